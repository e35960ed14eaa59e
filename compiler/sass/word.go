package sass

import (
	"encoding/binary"
	"fmt"
)

// Word is an encoded instruction: bits 0 to 63, then 64 to 127.
type Word [2]uint64

// WordAt returns the word with the given index in a kernel's code.
func WordAt(code []byte, index int) Word {
	b := code[index*InstBytes:]
	return Word{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])}
}

// Append appends the word's bytes to code.
func (w Word) Append(code []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(code, w[0]), w[1])
}

// String returns the word as one hexadecimal number.
func (w Word) String() string { return fmt.Sprintf("0x%016x%016x", w[1], w[0]) }

// put sets the bits of v from pos on.
func (w *Word) put(pos uint8, v uint64) {
	if pos >= 64 {
		w[1] |= v << (pos & 63)
		return
	}
	w[0] |= v << pos
	w[1] |= v >> 1 >> (63 - pos)
}

// from returns the 64 bits from pos on.
func (w *Word) from(pos uint8) uint64 {
	if pos >= 64 {
		return w[1] >> (pos & 63)
	}
	return w[0]>>pos | w[1]<<1<<(63-pos)
}

func lowMask(bits uint8) uint64 { return 1<<(bits&63) - 1 }

// The positions of a constant's bank and of the control fields.
const (
	posBank  = 54
	bankBits = 5

	posStall   = 105
	posNoYield = 109
	posWriteSB = 110
	posReadSB  = 113
	posWait    = 116
	posReuse   = 122

	reuseBits        = 3
	noScoreboardCode = 7
)

// commonBits covers the guard and the control fields.
var commonBits = Word{15 << posGuard, (1<<(posReuse+reuseBits-posStall) - 1) << (posStall - 64)}
