package opt

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A split writes a value as base + offset. A base of None is zero; an offset of 0 means that there is no split.
type split struct {
	base   ir.Value
	exact  bool // the sum holds for the values as numbers, without wrapping, and no part is negative
	offset int64
}

// FoldOffsets moves the constant terms of addresses of the given type into the instructions' immediates.
// Addresses that differed by constants then share a register.
func (o *Optimizer) FoldOffsets(t ir.Type) {
	if !o.markAddresses(t) {
		return
	}
	o.resetNumbersFor(len(o.Insts))
	o.splits = ir.Zeroed(o.splits, len(o.Insts))
	for _, b := range o.Order {
		for _, v := range o.Rebuild(b) {
			o.Blocks[b].Code = append(o.Blocks[b].Code, v)
			if o.marks[v] {
				// The base is computed where the value was, so that it stays out of loops.
				o.Line = o.Inst(v).Line
				o.number(v)
				o.splits[v] = o.splitValue(v)
			}
			o.eachAddress(v, t, o.useSplit)
		}
	}
}

// eachAddress visits the base arguments of v that have the given type and an offset slot.
func (o *Optimizer) eachAddress(v ir.Value, t ir.Type, visit func(v ir.Value, arg int, offset *sass.Slot)) {
	op := o.Op(v)
	if !op.IsMachine() || !op.Sass().Has(sass.MayLoad|sass.MayStore) {
		return
	}
	info := op.Sass().InfoFor(o.Target)
	for i := len(o.Args(v)) - 1; i >= 0; i-- {
		a := o.Args(v)[i]
		slot := int(a.Slot)
		if op.Is(sass.LDC) {
			if slot == ldcIndex && t == ir.B32 {
				visit(v, i, nil)
			}
			continue
		}
		if slot+ir.OffsetAfterBase < len(info.Slots) && info.Slots[slot].Role == sass.RoleBase && o.Type(a.Value) == t && a.Flags == 0 &&
			info.Width(o.Inst(v).Mods(), slot) == int(t.Bits()/32) && info.Slots[slot+ir.OffsetAfterBase].Role == sass.RoleOffset {
			visit(v, i, &info.Slots[slot+ir.OffsetAfterBase])
		}
	}
}

// markAddresses marks the arithmetic that feeds addresses, and reports whether there are any.
func (o *Optimizer) markAddresses(t ir.Type) (found bool) {
	o.marks = ir.Zeroed(o.marks, len(o.Insts))
	mark := func(v ir.Value) {
		switch o.Op(v) {
		case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.Mul, ir.Shl, ir.MulWideU, ir.MulWideS, ir.ZeroExtend, ir.SignExtend:
			o.marks[v] = true
		}
	}
	markBase := func(v ir.Value, arg int, _ *sass.Slot) {
		mark(o.Arg(v, arg))
		found = true
	}
	for _, b := range slices.Backward(o.Order) {
		for _, v := range slices.Backward(o.Blocks[b].Code) {
			if o.marks[v] {
				for _, a := range o.Args(v) {
					mark(a.Value)
				}
			}
			o.eachAddress(v, t, markBase)
		}
	}
	return found
}

func (o *Optimizer) splitOf(v ir.Value) split {
	if c, ok := o.ConstOf(v); ok {
		offset := o.Type(v).Signed(c)
		return split{ir.None, offset >= 0, offset}
	}
	if int(v) < len(o.splits) && o.splits[v].offset != 0 {
		return o.splits[v]
	}
	return split{v, true, 0}
}

// maxOffset bounds the constants that are worth carrying along.
const maxOffset = 1 << 23

func (o *Optimizer) splitValue(v ir.Value) split {
	op := o.Op(v)
	t := o.Type(v)
	args := o.Args(v)
	left, right := args[0].Value, args[len(args)-1].Value
	x, y := o.splitOf(left), o.splitOf(right)
	for _, s := range []struct {
		*split
		whole ir.Value
	}{{&x, left}, {&y, right}} {
		if s.offset <= -maxOffset || s.offset >= maxOffset {
			*s.split = split{s.whole, true, 0}
		}
	}
	factor, scaled := o.ConstOf(right)
	switch op {
	case ir.Or, ir.Xor:
		if o.maxOf(left)&o.maxOf(right) != 0 {
			return o.splitThroughXor(op, left, right)
		}
		fallthrough
	case ir.Add:
		s := split{exact: x.exact && y.exact && (op != ir.Add || o.maxOf(left)+o.maxOf(right) < 1<<31), offset: x.offset + y.offset}
		if s.offset != 0 {
			s.base = o.combine(ir.Add, x.base, y.base)
		}
		return s
	case ir.Sub:
		if x.offset == y.offset || x.base == ir.None && y.offset == 0 {
			return split{}
		}
		return split{o.combine(ir.Sub, x.base, y.base), false, x.offset - y.offset}
	case ir.Shl:
		factor, scaled = 1<<factor, scaled && factor < 32
	case ir.ZeroExtend, ir.SignExtend:
		factor = 1
		scaled = true
	}
	widens := t != o.Type(left)
	if !scaled || factor >= maxOffset || x.offset == 0 || x.base == ir.None ||
		widens && (!x.exact || op != ir.ZeroExtend && op != ir.MulWideU && !o.nonNegative(left) && !o.signSurvives(left)) {
		return split{}
	}
	s := split{exact: x.exact && o.maxOf(left) < 1<<31 && o.maxOf(left)*factor < 1<<31, offset: x.offset * int64(factor)}
	if len(args) == 1 {
		s.base = o.unary(op, x.base)
	} else {
		s.base = o.binary(op, x.base, right)
	}
	return s
}

// signSurvives reports whether v only sets low bits in a value that has no split of its own.
func (o *Optimizer) signSurvives(v ir.Value) bool {
	return o.Op(v) != ir.Add && o.splits[v].base == o.Arg(v, 0)
}

// splitThroughXor separates the bits of a constant that cannot meet a bit of x, as swizzled tiles have them.
func (o *Optimizer) splitThroughXor(op ir.Op, x, constant ir.Value) split {
	c, ok := o.ConstOf(constant)
	if free := c &^ o.maxOf(x); ok && free != 0 && free < maxOffset {
		return split{o.binaryConst(op, x, c&^free), true, int64(free)}
	}
	return split{}
}

// combine adds or subtracts bases, either of which may be None.
func (o *Optimizer) combine(op ir.Op, x, y ir.Value) ir.Value {
	switch {
	case y == ir.None:
		return x
	case x == ir.None:
		x = o.Const(o.Type(y), 0)
	}
	return o.binary(op, x, y)
}

func (o *Optimizer) useSplit(v ir.Value, arg int, slot *sass.Slot) {
	base := o.Args(v)[arg]
	s := o.splitOf(base.Value)
	t := o.Type(base.Value)
	offsetSlot := int(base.Slot) + ir.OffsetAfterBase
	if s.offset == 0 {
		return
	}
	if slot == nil {
		o.splitConstantAddress(v, s)
		return
	}
	if old := o.SlotArg(v, offsetSlot); old != nil {
		s.offset += ir.B32.Signed(o.Inst(old.Value).Aux)
	}
	// A copy that fills with zeros keeps a count in the low bits.
	mods := o.Inst(v).Mods()
	if s.offset < slot.Min || s.offset > slot.Max || s.base == ir.None && (t == ir.B64 || s.offset < 0) ||
		mods.Has(sass.ZFill) && s.offset%int64(mods.Bytes()) != 0 {
		return
	}
	if s.base == ir.None {
		s.base = o.Const32(0)
	}
	o.Args(v)[arg].Value = s.base
	o.SetSlot(v, ir.In(offsetSlot, o.Const32(uint32(s.offset))))
}

// The slots of LDC.
const (
	ldcConstant = 1 + iota
	ldcIndex
)

// maxConstantOffset bounds the offset in a constant operand that an index is added to.
const maxConstantOffset = 1 << 15

func (o *Optimizer) splitConstantAddress(v ir.Value, s split) {
	place := o.Inst(o.Arg(v, 0)).Aux
	if offset := int64(uint32(place)) + s.offset; s.base != ir.None && s.offset > 0 && offset < maxConstantOffset && s.offset%int64(o.Inst(v).Mods().Bytes()) == 0 {
		o.SetSlot(v, ir.In(ldcConstant, o.ConstBank(uint8(place>>32), uint32(offset))))
		o.SetSlot(v, ir.In(ldcIndex, s.base))
	}
}
