package opt

// Offset folding. A load or a store adds an immediate to its base register for free. But in a[i], a[i+1], a[i+2]
// the constants lie deep inside the address, under a scaling and an extension, and each address takes
// its own arithmetic and registers.
//
// This is reassociation, like LLVM's SeparateConstOffsetFromGEP. A backward sweep marks the arithmetic
// that feeds addresses. A forward sweep then splits each marked value into base + offset, from the splits of its
// arguments, and builds the base through the value table, so that equal bases are one value:
//
//	r2 = add r1, 1                    r1 + 1
//	r3 = shl r2, 2                    r5 + 4, with a new r5 = shl r1, 2
//	r4 = LDS [r3]               =>    r4 = LDS [r5+4]
//
// The invariant is that value = base + offset in the wrapping arithmetic of the value's type. That carries through
// sums, differences and scalings, but not through a widening: zext(i + 1) is not zext(i) + 1 if the sum wraps.
// So a split also records whether it is exact, which the known bits prove (known.go), and only such a one is widened.
//
// The old arithmetic stays for its other users, or for RemoveDead.

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A split writes a value as base + offset. A base of None is zero; an offset of 0 means that there is no split.
type split struct {
	base   ir.Value
	exact  bool // the sum holds for the values as numbers, without wrapping, and no part is negative
	offset int64
}

// whole returns the split that leaves v as it is.
func whole(v ir.Value) split { return split{base: v, exact: true} }

// maxOffset bounds the constants that are carried along: an instruction's offset has 24 bits, with its sign.
const maxOffset = 1 << 23

// FoldOffsets moves the constant terms of addresses of the given type into the instructions' immediates.
// Addresses that differed by constants then share a register. It reads the known bits of the last Simplify.
func (o *Optimizer) FoldOffsets(t ir.Type) {
	if !o.markAddresses(t) {
		return
	}
	o.numbers.reset(len(o.Insts))
	o.splits = scratch.Zeroed(o.splits, len(o.Insts))
	for _, b := range o.Order {
		for _, v := range o.Rebuild(b) {
			o.Blocks[b].Code = append(o.Blocks[b].Code, v)
			if o.feedsAddress[v] {
				// The base is computed where the value was, so that it stays out of loops.
				o.Line = o.Inst(v).Line
				o.number(v) // a later base may be this very value
				o.splits[v] = o.splitValue(v)
			}
			o.eachAddress(v, t, o.useSplit)
		}
	}
}

// eachAddress visits the arguments of v that are bases of the given type, and have an offset beside them.
// It goes from last to first, so that visit may add the offset as an argument.
func (o *Optimizer) eachAddress(v ir.Value, t ir.Type, visit func(v ir.Value, arg int)) {
	op := o.Op(v)
	if !op.IsMachine() || !op.Sass().Has(sass.MayLoad|sass.MayStore) {
		return
	}
	info := op.Sass().InfoFor(o.Target)
	for i := len(o.Args(v)) - 1; i >= 0; i-- {
		a := o.Args(v)[i]
		slot := int(a.Slot)
		if op.Is(sass.LDC) {
			if slot == sass.LDCIndex && t == ir.B32 {
				visit(v, i)
			}
			continue
		}
		if isBaseWithOffset(info, slot) && o.Type(a.Value) == t && a.Flags == 0 &&
			info.Width(o.Inst(v).Mods(), slot) == int(t.Bits()/32) {
			visit(v, i)
		}
	}
}

func isBaseWithOffset(info *sass.Info, slot int) bool {
	offset := slot + sass.OffsetAfterBase
	return offset < len(info.Slots) && info.Slots[slot].Role == sass.RoleBase && info.Slots[offset].Role == sass.RoleOffset
}

// markAddresses marks the arithmetic that feeds addresses, and reports whether there are any.
func (o *Optimizer) markAddresses(t ir.Type) (found bool) {
	o.feedsAddress = scratch.Zeroed(o.feedsAddress, len(o.Insts))
	mark := func(v ir.Value) {
		switch o.Op(v) { // those that splitValue knows
		case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.Mul, ir.Shl, ir.MulWideU, ir.MulWideS, ir.ZeroExtend, ir.SignExtend:
			o.feedsAddress[v] = true
		}
	}
	markBase := func(v ir.Value, arg int) {
		mark(o.Arg(v, arg))
		found = true
	}
	for _, b := range slices.Backward(o.Order) {
		for _, v := range slices.Backward(o.Blocks[b].Code) {
			if o.feedsAddress[v] {
				for _, a := range o.Args(v) {
					mark(a.Value)
				}
			}
			o.eachAddress(v, t, markBase)
		}
	}
	return found
}

// splitOf returns the split of a value that the sweep has passed.
func (o *Optimizer) splitOf(v ir.Value) split {
	if c, ok := o.ConstOf(v); ok {
		offset := o.Type(v).Signed(c)
		return split{base: ir.None, exact: offset >= 0, offset: offset}
	}
	if int(v) < len(o.splits) && o.splits[v].offset != 0 {
		return o.splits[v]
	}
	return whole(v)
}

// smallSplitOf is splitOf, but leaves a value whole whose offset no instruction could hold.
func (o *Optimizer) smallSplitOf(v ir.Value) split {
	if s := o.splitOf(v); -maxOffset < s.offset && s.offset < maxOffset {
		return s
	}
	return whole(v)
}

// splitValue splits a marked value, and emits its base.
func (o *Optimizer) splitValue(v ir.Value) split {
	switch op := o.Op(v); op {
	case ir.Add:
		left, right := o.Arg(v, 0), o.Arg(v, 1)
		return o.splitSum(left, right, o.possibleBits(left)+o.possibleBits(right) < 1<<31)
	case ir.Or, ir.Xor:
		left, right := o.Arg(v, 0), o.Arg(v, 1)
		if o.possibleBits(left)&o.possibleBits(right) == 0 { // a sum in which nothing carries
			return o.splitSum(left, right, true)
		}
		return o.splitFreeBits(op, left, right)
	case ir.Sub:
		return o.splitDifference(o.Arg(v, 0), o.Arg(v, 1))
	case ir.ZeroExtend, ir.SignExtend:
		return o.splitScaled(v, 1)
	case ir.Shl:
		if shift, ok := o.ConstOf(o.Arg(v, 1)); ok && shift < 32 {
			return o.splitScaled(v, 1<<shift)
		}
	case ir.Mul, ir.MulWideU, ir.MulWideS:
		if factor, ok := o.ConstOf(o.Arg(v, 1)); ok {
			return o.splitScaled(v, factor)
		}
	}
	return split{}
}

// splitSum applies (x + c) + (y + d) => (x + y) + (c+d).
func (o *Optimizer) splitSum(left, right ir.Value, neverWraps bool) split {
	x, y := o.smallSplitOf(left), o.smallSplitOf(right)
	s := split{exact: x.exact && y.exact && neverWraps, offset: x.offset + y.offset}
	if s.offset != 0 {
		s.base = o.combineBases(ir.Add, x.base, y.base)
	}
	return s
}

// splitDifference applies (x + c) - (y + d) => (x - y) + (c-d). It leaves c - y, which would only become a negation.
func (o *Optimizer) splitDifference(left, right ir.Value) split {
	x, y := o.smallSplitOf(left), o.smallSplitOf(right)
	if x.offset == y.offset || x.base == ir.None && y.offset == 0 {
		return split{}
	}
	return split{base: o.combineBases(ir.Sub, x.base, y.base), offset: x.offset - y.offset}
}

// splitScaled applies (x + c) * factor => x*factor + c*factor, to a v that scales or widens its first argument.
func (o *Optimizer) splitScaled(v ir.Value, factor uint64) split {
	op, scaled := o.Op(v), o.Arg(v, 0)
	x := o.smallSplitOf(scaled)
	if factor >= maxOffset || x.offset == 0 || x.base == ir.None {
		return split{}
	}
	if o.Type(v) != o.Type(scaled) {
		signed := op == ir.SignExtend || op == ir.MulWideS
		if !x.exact || signed && !o.nonNegative(scaled) && !o.sharesSignWithBase(scaled) {
			return split{}
		}
	}
	bound := o.possibleBits(scaled)
	s := split{exact: x.exact && bound < 1<<31 && bound*factor < 1<<31, offset: x.offset * int64(factor)}
	if len(o.Args(v)) == 1 {
		s.base = o.unary(op, x.base)
	} else {
		s.base = o.binary(op, x.base, o.Arg(v, 1))
	}
	return s
}

// sharesSignWithBase reports whether v, whose split is exact, only sets low bits in its base.
func (o *Optimizer) sharesSignWithBase(v ir.Value) bool {
	return o.Op(v) != ir.Add && o.splits[v].base == o.Arg(v, 0)
}

// splitFreeBits applies x ^ (c|d) => (x ^ c) + d, for the bits d that x cannot have, and likewise to an Or.
// The addresses of swizzled tiles have this form.
func (o *Optimizer) splitFreeBits(op ir.Op, x, constant ir.Value) split {
	c, ok := o.ConstOf(constant)
	free := c &^ o.possibleBits(x)
	if !ok || free == 0 || free >= maxOffset {
		return split{}
	}
	return split{base: o.binaryConst(op, x, c&^free), exact: true, offset: int64(free)}
}

// combineBases adds or subtracts bases, either of which may be None.
func (o *Optimizer) combineBases(op ir.Op, x, y ir.Value) ir.Value {
	switch {
	case y == ir.None:
		return x
	case x == ir.None:
		x = o.Const(o.Type(y), 0)
	}
	return o.binary(op, x, y)
}

// useSplit replaces the address in an argument of v by its base, if the instruction can hold the offset.
func (o *Optimizer) useSplit(v ir.Value, arg int) {
	address := o.Args(v)[arg]
	s := o.splitOf(address.Value)
	if s.offset == 0 {
		return
	}
	if o.Op(v).Is(sass.LDC) {
		o.useSplitIndex(v, s)
		return
	}
	offsetSlot := int(address.Slot) + sass.OffsetAfterBase
	if old := o.SlotArg(v, offsetSlot); old != nil {
		s.offset += ir.B32.Signed(o.Inst(old.Value).Aux)
	}
	field := &o.Op(v).Sass().InfoFor(o.Target).Slots[offsetSlot]
	if s.offset < field.Min || s.offset > field.Max {
		return
	}
	// A copy that fills with zeros keeps a count in the low bits of its address.
	mods := o.Inst(v).Mods()
	if o.Op(v).Is(sass.LDGSTS) && mods.Has(sass.ZFill) && s.offset%int64(mods.Bytes()) != 0 {
		return
	}
	if s.base == ir.None {
		if o.Type(address.Value) == ir.B64 || s.offset < 0 {
			return
		}
		s.base = o.Const32(0)
	}
	o.Args(v)[arg].Value = s.base
	o.SetSlot(v, ir.In(offsetSlot, o.Const32(uint32(s.offset))))
}

// maxConstantOffset bounds the offset in a constant operand that an index is added to.
const maxConstantOffset = 1 << 15

// constantPlace returns the place to which an LDC adds its index.
func (o *Optimizer) constantPlace(ldc ir.Value) (bank uint8, offset uint32) {
	place := o.Inst(o.Arg(ldc, 0)).Aux
	return uint8(place >> 32), uint32(place)
}

// useSplitIndex moves the offset of an LDC's index into its constant operand.
func (o *Optimizer) useSplitIndex(v ir.Value, s split) {
	bank, start := o.constantPlace(v)
	offset := int64(start) + s.offset
	aligned := s.offset%int64(o.Inst(v).Mods().Bytes()) == 0
	if s.base != ir.None && s.offset > 0 && offset < maxConstantOffset && aligned {
		o.SetSlot(v, ir.In(sass.LDCConstant, o.ConstBank(bank, uint32(offset))))
		o.SetSlot(v, ir.In(sass.LDCIndex, s.base))
	}
}
