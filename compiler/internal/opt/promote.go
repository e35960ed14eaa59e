package opt

// Promotion of the frame to registers: scalar replacement of aggregates, then SSA construction.
// Front ends leave an array in local memory if its index is not constant, and local memory is as far away as global.
// After inlining and unrolling most such indexes are constants, or have only a few possible values.
//
// Each word of the frame becomes a variable. A load reads it, a store assigns it, and ir.Variables places the phis.
// An access to part of a word becomes a PRMT. One with a run-time index becomes a chain of selects over
// the places that the index's known bits allow (known.go). If r1 is 0 or 4, and w0 and w1 hold the first two words:
//
//	r2 = add sp, r1                 p4 = compare.eq r1, 4
//	r3 = LDL [r2]             =>    r3 = select p4, w1, w0
//
// The IR does not say where one PTX variable ends and the next starts, so it is the whole frame or nothing.
// The condition is that the frame's address does not escape: the stack pointer, alone or plus one index, is only
// ever the base of a local load or store. No other access can then reach the frame, short of going out of bounds.

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// frameAccess is a load or a store at offset + index in the frame.
type frameAccess struct {
	index        ir.Value // None for 0
	offset, size int      // in bytes
	// The index is one of count values, stride apart from lowest on.
	lowest, stride, count int
}

// words returns how many words the access touches at any one index.
func (a *frameAccess) words() int { return max(a.size/wordBytes, 1) }

// gain returns how many instructions promotion saves. Each further place takes a comparison, and a select a word.
func (a *frameAccess) gain() int { return localAccessCost - (a.count-1)*(1+a.words()) }

// PromoteFrame keeps the words of a small frame in registers, if its address goes nowhere but into
// loads and stores. It reports whether it did. It reads the known bits of the last Simplify.
func (o *Optimizer) PromoteFrame() bool {
	words := int(o.FrameBytes+wordBytes-1) / wordBytes
	if words == 0 || words > maxPromotedWords || !o.worthPromoting() {
		return false
	}
	o.variables.Reset(o.Func)
	first := o.variables.NewVar(ir.B32)
	for range words - 1 {
		o.variables.NewVar(ir.B32)
	}
	for _, b := range o.Order {
		for _, v := range o.Rebuild(b) {
			if a, ok := o.frameAccessOf(v); ok {
				o.Line = o.Inst(v).Line
				o.promote(v, a, first)
			} else {
				o.Append(v)
			}
		}
	}
	o.variables.BuildSSA()
	o.FrameBytes = 0
	return true
}

// frameIndex returns what is added to the stack pointer to give v. That is None for the pointer itself.
func (o *Optimizer) frameIndex(v ir.Value) (index ir.Value, ok bool) {
	if x, y, ok := o.operandsOf(v, ir.Add); ok && (o.Op(x) == ir.StackPointer) != (o.Op(y) == ir.StackPointer) {
		return other(x, y, o.StackPointer()), true
	}
	return ir.None, o.Op(v) == ir.StackPointer
}

// worthPromoting reports whether every use of the frame can be promoted, and whether that pays.
func (o *Optimizer) worthPromoting() bool {
	var gain float32
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			args := o.Args(v) // those that must not be addresses in the frame
			if a, ok := o.frameAccessOf(v); ok {
				args = args[1:]
				// The conversion keeps Go from fusing the multiply and the add, which only some hosts would do.
				gain += float32(o.Frequency(b) * float32(a.gain()))
			} else if index, ok := o.frameIndex(v); ok {
				args = []ir.Arg{{Value: index}}
			}
			for _, a := range args {
				if _, escapes := o.frameIndex(a.Value); escapes {
					return false
				}
			}
		}
	}
	return gain >= 0
}

// frameAccessOf describes v, if it is an access to the frame that can be promoted.
func (o *Optimizer) frameAccessOf(v ir.Value) (a frameAccess, ok bool) {
	in := o.Inst(v)
	if !in.Op.Is(sass.LDL) && !in.Op.Is(sass.STL) || in.Flags&ir.Volatile != 0 {
		return a, false
	}
	a.size = in.Mods().Bytes()
	a.count = 1
	a.offset = int(o.addressOffset(v))
	a.index, ok = o.frameIndex(o.Arg(v, 0))
	if !ok || a.offset < 0 || a.offset%a.size != 0 || a.offset+a.size > int(o.FrameBytes) {
		return a, false
	}
	if a.index == ir.None {
		return a, true
	}
	possible := o.possibleBits(a.index)
	const maxStrideBits = 30 // an index that is known to be 0 has 64 trailing zeros
	a.stride = max(1<<min(bits.TrailingZeros64(possible), maxStrideBits), a.size)
	last := min(a.offset+int(possible), int(o.FrameBytes)-a.size)
	// An index that may be negative can reach the places below the offset too.
	if !o.nonNegative(a.index) {
		a.lowest = a.offset%a.stride - a.offset
	}
	a.count = (last-a.offset-a.lowest)/a.stride + 1
	return a, a.count*a.words() <= maxChoices
}

// promote replaces the access v by uses of the variables, of which first holds word 0 of the frame.
func (o *Optimizer) promote(v ir.Value, a frameAccess, first ir.Var) {
	var loaded [maxVectorBytes / wordBytes]ir.Value
	for choice := range a.count {
		index := a.lowest + choice*a.stride
		chosen := o.Bool(true)
		if a.count > 1 {
			chosen = o.Compare(ir.Equal, a.index, o.Const32(uint32(index)))
		}
		for word := range a.words() {
			at := a.offset + index + wordBytes*word
			variable := first + ir.Var(at/wordBytes)
			old := o.variables.GetIn(o.Block, variable)
			if o.Op(v).Is(sass.STL) {
				happens := o.andGuard(chosen, v)
				stored := o.insertBytes(old, o.storedWord(v, word), at%wordBytes, a.size)
				o.variables.SetIn(o.Block, variable, o.Select(happens, stored, old))
				continue
			}
			value := o.extractBytes(old, at%wordBytes, o.Inst(v).Mods())
			if choice > 0 {
				value = o.Select(chosen, value, loaded[word])
			}
			loaded[word] = value
		}
	}
	for i := range ir.Value(o.Inst(v).Results) {
		o.Replace(v+i, loaded[i])
	}
}

// insertBytes returns word with size bytes, from the given one on, replaced by the low bytes of part.
func (o *Optimizer) insertBytes(word, part ir.Value, at, size int) ir.Value {
	if size >= wordBytes {
		return part
	}
	var selector uint32
	for i := range wordBytes {
		nibble := i
		if at <= i && i < at+size {
			nibble = nibbleHigh | (i - at)
		}
		selector |= uint32(nibble) << (4 * i)
	}
	return o.Simple(sass.PRMT, 0, word, o.Const32(selector), part)
}

// extractBytes returns what a load of the given type gives, from the given byte of a word on.
func (o *Optimizer) extractBytes(word ir.Value, at int, load sass.Mods) ir.Value {
	size := load.Bytes()
	if size >= wordBytes {
		return word
	}
	fill := nibbleHigh // a byte of the second word, which is zero
	if load.Type() == sass.S8 || load.Type() == sass.S16 {
		fill = nibbleSign | (at + size - 1)
	}
	var selector uint32
	for i := range wordBytes {
		nibble := fill
		if i < size {
			nibble = at + i
		}
		selector |= uint32(nibble) << (4 * i)
	}
	return o.Simple(sass.PRMT, 0, word, o.Const32(selector), o.Const32(0))
}
