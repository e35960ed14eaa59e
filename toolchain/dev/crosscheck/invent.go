package crosscheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

// A style gives the value of each kind of integer, and the other choices of a launch.
type style struct {
	length, bound, factor, stride, shift uint64

	optionsOff bool     // pointers and flags that the kernel tests for zero are zero
	indices    contents // of the buffers whose values go into addresses
	data       contents // of the others
	warps      int      // in a block, unless the kernel has launch bounds
	flat       bool     // the block has one row, although the kernel reads %tid.y
	blocks     uint32
}

// styles are tried in order. After them, each word takes its value from a style chosen at random.
var styles = []style{
	{length: 256, bound: 256, factor: 1, stride: 256, optionsOff: true, indices: counting, warps: 4, blocks: 1},
	{length: 512, bound: 77, factor: 2, stride: 1024, shift: 1, indices: counting, warps: 2, blocks: 2},
	{length: 256, bound: 128, factor: 1, stride: 128, shift: 3, indices: leaping, warps: 1, blocks: 3},
	{length: 64, bound: 64, factor: 4, stride: 64, shift: 2, optionsOff: true, indices: zeros, warps: 8, blocks: 2},
	{length: 1024, bound: 1024, factor: 1, stride: 16, indices: leaping, warps: 4, blocks: 1},
	{length: 1024, bound: 1, factor: 1, stride: 512, optionsOff: true, indices: leapingWide, warps: 1, blocks: 3},
	{length: 33, bound: 3, factor: 3, stride: 48, shift: 4, indices: counting, warps: 4, blocks: 5},
	{length: 8192, bound: 10007, factor: 1, stride: 4, indices: leapingWide, warps: 32, flat: true, blocks: 2},
	{length: 1, bound: 0, factor: 1, stride: 0, indices: zeros, data: zeros, warps: 32, flat: true, blocks: 1},
}

// argument is the value of one word.
type argument struct {
	word
	pointer  bool // to a buffer of its own, in place of bits
	contents contents
	bits     uint64
}

// invented is a made-up launch.
type invented struct {
	grid, block   [3]uint32
	dynamicShared bool
	arguments     []argument
}

func (l *invented) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "grid %v, block %v,", l.grid, l.block)
	for _, a := range l.arguments {
		fmt.Fprintf(&text, " %d+%d=", a.param, a.offset)
		if a.pointer {
			text.WriteString(contentsNames[a.contents])
		} else {
			fmt.Fprintf(&text, "%#x", a.bits)
		}
	}
	return text.String()
}

// invent makes up the given attempt at a launch. It depends only on what the kernel does, never on its name.
func invent(kernel *ptx.Function, u usage, attempt int) *invented {
	random := rand.New(rand.NewPCG(uint64(attempt), 0))
	choose := func() style {
		if attempt < len(styles) {
			return styles[attempt]
		}
		return styles[random.IntN(len(styles))]
	}
	shape := choose()
	l := &invented{dynamicShared: u.dynamicShared}
	l.grid, l.block = [3]uint32{shape.blocks, 1, 1}, blockFor(kernel, u, shape)
	var previous argument
	for _, w := range u.words {
		previous = choose().argument(w, previous)
		l.arguments = append(l.arguments, previous)
	}
	return l
}

func blockFor(kernel *ptx.Function, u usage, s style) [3]uint32 {
	const warpSize = 32
	if required := kernel.RequiredThreads; required[0] != 0 {
		return [3]uint32{uint32(required[0]), uint32(required[1]), uint32(required[2])}
	}
	threads := uint32(warpSize * s.warps)
	if most := kernel.MaxThreads; most[0] != 0 {
		threads = uint32(most[0] * most[1] * most[2])
	}
	if u.usesY && !s.flat && threads > warpSize {
		return [3]uint32{warpSize, threads / warpSize, 1}
	}
	return [3]uint32{threads, 1, 1}
}

func (s style) argument(w word, previous argument) argument {
	const float = 0.375
	a := argument{word: w}
	has := func(uses use) bool { return w.uses&uses != 0 }
	switch {
	case has(asBase) && w.size == 8:
		a.pointer = !has(asOption) || !s.optionsOff
		a.contents = s.data
		if has(asIndexTable) {
			a.contents = s.indices
		}
	case has(asFloat) && w.size == 8:
		a.bits = math.Float64bits(float)
	case has(asFloat):
		a.bits = uint64(math.Float32bits(float))
	case has(asReciprocal):
		a.bits = 1 // that of every power of two
	case has(asShift):
		a.bits = s.shift
	case previous.uses&asShift != 0 && previous.param == w.param:
		a.bits = 1 << previous.bits // the divisor that goes with a reciprocal and a shift
	case has(asLength):
		a.bits = s.length
	case has(asFactor), has(asDivisor) && !has(asBound):
		a.bits = s.factor
	case has(asBound):
		a.bits = s.bound
	case has(asOffset):
		a.bits = s.stride
	case !has(asOption) || !s.optionsOff:
		a.bits = 1
	}
	return a
}
