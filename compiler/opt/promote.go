package opt

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

const (
	// maxPromotedWords is the largest frame that moves to registers.
	maxPromotedWords = 64
	// maxChoices is how many places a run-time index may choose among, at two instructions each.
	maxChoices = 8
	// accessCost is what a local load or store is worth in plain instructions.
	accessCost = 4
)

// frameAccess is a load or a store at offset + index in the frame.
type frameAccess struct {
	index        ir.Value // None for 0
	offset, size int
	// The index is one of count values, stride apart.
	lowest, stride, count int
}

// PromoteFrame keeps the words of a small frame in registers, if its address goes nowhere but into
// loads and stores. It reports whether it did.
func (o *Optimizer) PromoteFrame() bool {
	words := int(o.FrameBytes+3) / 4
	if words == 0 || words > maxPromotedWords || !o.frameStaysPrivate() {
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
		return x + y - o.StackPointer(), true
	}
	return ir.None, o.Op(v) == ir.StackPointer
}

// frameStaysPrivate reports whether every use of the frame can be promoted, and whether that pays.
func (o *Optimizer) frameStaysPrivate() bool {
	var gain float32
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			args := o.Args(v)
			if a, ok := o.frameAccessOf(v); ok {
				args, gain = args[1:], gain+float32(o.Frequency(b)*float32(accessCost-(a.count-1)*(1+max(a.size/4, 1))))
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

func (o *Optimizer) frameAccessOf(v ir.Value) (a frameAccess, ok bool) {
	in := o.Inst(v)
	if !in.Op.Is(sass.LDL) && !in.Op.Is(sass.STL) || in.Flags&ir.Volatile != 0 {
		return a, false
	}
	a.size = in.Mods().Bytes()
	a.count = 1
	if offset := o.SlotArg(v, ir.FirstSource(in.Op.Sass())+ir.OffsetAfterBase); offset != nil {
		a.offset = int(int32(o.Inst(offset.Value).Aux))
	}
	a.index, ok = o.frameIndex(o.Arg(v, 0))
	if !ok || a.offset < 0 || a.offset%a.size != 0 || a.offset+a.size > int(o.FrameBytes) {
		return a, false
	}
	if a.index == ir.None {
		return a, true
	}
	// An index that may be negative can reach the places below the offset too.
	possible := o.maxOf(a.index)
	a.stride = max(1<<min(bits.TrailingZeros64(possible), 30), a.size)
	last := min(a.offset+int(possible), int(o.FrameBytes)-a.size)
	if !o.nonNegative(a.index) {
		a.lowest = a.offset%a.stride - a.offset
	}
	a.count = (last-a.offset-a.lowest)/a.stride + 1
	return a, a.count*max(a.size/4, 1) <= maxChoices
}

func (o *Optimizer) promote(v ir.Value, a frameAccess, first ir.Var) {
	var loaded [maxVectorBytes / 4]ir.Value
	for choice := range a.count {
		distance, chosen := a.lowest+choice*a.stride, o.Bool(true)
		if a.count > 1 {
			chosen = o.Compare(ir.Equal, a.index, o.Const32(uint32(distance)))
		}
		for word := range max(a.size/4, 1) {
			at := a.offset + distance + 4*word
			x := first + ir.Var(at/4)
			old := o.variables.GetIn(o.Block, x)
			if o.Op(v).Is(sass.STL) {
				o.variables.SetIn(o.Block, x, o.Select(o.andGuard(chosen, v), o.insert(old, o.storedWord(v, word), at%4, a.size), old))
				continue
			}
			value := o.extract(old, at%4, o.Inst(v).Mods())
			if choice > 0 {
				value = o.Select(chosen, value, loaded[word])
			}
			loaded[word] = value
		}
	}
	for r := range ir.Value(o.Inst(v).Results) {
		o.Replace(v+r, loaded[r])
	}
}

// insert returns word with size bytes, from the given one on, replaced by the low bytes of part.
func (o *Optimizer) insert(word, part ir.Value, at, size int) ir.Value {
	if size >= 4 {
		return part
	}
	mask := uint32(1)<<(4*size) - 1
	return o.Simple(sass.PRMT, 0, word, o.Const32(0x3210&^(mask<<(4*at))|0x54&mask<<(4*at)), part)
}

// extract returns what a load of the given type gives, from the given byte of a word on.
func (o *Optimizer) extract(word ir.Value, at int, load sass.Mods) ir.Value {
	size, fill := load.Bytes(), uint32(4)
	if size >= 4 {
		return word
	}
	if load.Type() == sass.S8 || load.Type() == sass.S16 {
		fill = uint32(at+size-1) | 8
	}
	mask := uint32(1)<<(4*size) - 1
	return o.Simple(sass.PRMT, 0, word, o.Const32(0x3210>>(4*at)&mask|0x1111*fill&^mask), o.Const32(0))
}
