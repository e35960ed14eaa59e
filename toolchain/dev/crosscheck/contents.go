package crosscheck

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
)

const (
	bufferSize = 1 << 20
	margin     = 64 << 10 // a pointer lies this far into its buffer, to allow for negative offsets
	maxBuffers = 24
)

// contents is what a buffer starts with.
type contents uint8

const (
	// numbers are random, and of moderate size as f16, as bf16, and in pairs as f32.
	numbers contents = iota
	zeros
	counting    // 0, 1, 2 in 32 bits: threads that scatter through it do not collide
	leaping     // 0, 200, 400 in 32 bits, as the bounds of segments
	leapingWide // the same in 64 bits
)

var contentsNames = [...]string{"numbers", "zeros", "counting", "leaping", "leapingWide"}

// patterns are twice as long as a buffer.
var patterns = sync.OnceValue(func() (all [len(contentsNames)][]byte) {
	const leap = 200
	for i := range all {
		all[i] = make([]byte, 2*bufferSize)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range bufferSize / 2 {
		binary.LittleEndian.PutUint32(all[numbers][4*i:], 0x3c003c00|random.Uint32()&0x83ff83ff)
	}
	for i := range bufferSize / 8 {
		binary.LittleEndian.PutUint32(all[counting][margin+4*i:], uint32(i))
		binary.LittleEndian.PutUint32(all[leaping][margin+4*i:], uint32(leap*i))
		binary.LittleEndian.PutUint64(all[leapingWide][margin+8*i:], uint64(leap*i))
	}
	return all
})

// bytes returns what a launch's n-th buffer holds. Each has numbers of its own.
func (c contents) bytes(n int) []byte {
	if c == numbers {
		return patterns()[c][n*bufferSize/32:][:bufferSize]
	}
	return patterns()[c][:bufferSize]
}
