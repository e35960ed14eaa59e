package opt

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// byteSource says where one byte of a word comes from. With no value, the byte is zero.
type byteSource struct {
	value ir.Value
	index uint8
	sign  bool // eight copies of the byte's top bit
}

// A layout describes a word that only moves bytes: a shift, a mask or a PRMT.
type layout [4]byteSource

func wholeWord(v ir.Value) layout {
	return layout{{v, 0, false}, {v, 1, false}, {v, 2, false}, {v, 3, false}}
}

// layoutOf describes v by the bytes of its own arguments.
func (o *Optimizer) layoutOf(v ir.Value) (l layout, ok bool) {
	in := o.Inst(v)
	if in.Op.Is(sass.PRMT) {
		return o.permutedLayout(v)
	}
	if in.Type != ir.B32 || in.Op != ir.And && (in.Op < ir.Shl || in.Op > ir.ShrS) {
		return l, false
	}
	x, c, ok := o.withConst(v, in.Op)
	if !ok || in.Op != ir.And && (c%8 != 0 || c >= 32) {
		return l, false
	}
	for i := range uint8(4) {
		switch shift := uint8(c / 8); {
		case in.Op == ir.And && uint8(c>>(8*i)) == 0xff:
			l[i] = byteSource{x, i, false}
		case in.Op == ir.And && uint8(c>>(8*i)) != 0:
			return l, false
		case in.Op == ir.Shl && i >= shift:
			l[i] = byteSource{x, i - shift, false}
		case in.Op == ir.ShrS || in.Op == ir.ShrU && i+shift < 4:
			l[i] = byteSource{x, min(i+shift, 3), i+shift > 3}
		}
	}
	return l, true
}

// The slots of PRMT.
const (
	prmtLow = 1 + iota
	prmtSelector
	prmtHigh
)

func (o *Optimizer) permutedLayout(v ir.Value) (l layout, ok bool) {
	var slots [prmtHigh + 1]ir.Value
	for _, a := range o.Args(v) {
		if a.Slot <= prmtHigh && !o.IsConst(a.Value, 0) {
			slots[a.Slot] = a.Value
		}
	}
	selector, ok := o.ConstOf(slots[prmtSelector])
	if o.Inst(v).Aux != 0 || !ok && slots[prmtSelector] != ir.None {
		return l, false
	}
	for i := range l {
		nibble := uint8(selector >> (4 * i))
		if source := slots[prmtLow+nibble&4/2]; source != ir.None {
			l[i] = byteSource{source, nibble & 3, nibble&8 != 0}
		}
	}
	return l, true
}

// lookThrough rewrites the bytes that come from x in terms of x's own sources.
func (o *Optimizer) lookThrough(l layout, x ir.Value) (layout, bool) {
	inner, ok := o.layoutOf(x)
	for i, b := range l {
		if ok && b.value == x {
			l[i] = inner[b.index]
			l[i].sign = l[i].value != ir.None && (l[i].sign || b.sign)
		}
	}
	return l, ok
}

// dropZeros marks the bytes that are known to be zero.
func (o *Optimizer) dropZeros(l layout) layout {
	for i, b := range l {
		if b.value == ir.None {
			continue
		}
		if possible := uint8(o.maxOf(b.value) >> (8 * b.index)); possible == 0 || b.sign && possible < 0x80 {
			l[i] = byteSource{}
		}
	}
	return l
}

// sources returns the one or two words from which PRMT can make the layout. None stands for zero.
func (l *layout) sources() (first, second ir.Value, ok bool) {
	first = l[0].value
	second = l[0].value
	for _, b := range l[1:] {
		if b.value != first && b.value != second {
			if second != first {
				return first, second, false
			}
			second = b.value
		}
	}
	if first == ir.None {
		first, second = second, first
	}
	return first, second, true
}

// foldBytes merges a chain of byte moves into one instruction, or none.
func (o *Optimizer) foldBytes(v ir.Value) ir.Value {
	l, ok := o.layoutOf(v)
	if !ok {
		return o.foldDisjointBytes(v)
	}
	x, y, _ := l.sources()
	merged := false
	for _, operands := range [][2]ir.Value{{x, y}, {x, ir.None}, {y, ir.None}} {
		deeper, first := o.lookThrough(l, operands[0])
		deeper, second := o.lookThrough(deeper, operands[1])
		if _, _, fits := deeper.sources(); fits && (first || second) {
			l = deeper
			merged = true
			break
		}
	}
	if word := o.plainWord(l); word != ir.None {
		return word
	}
	if merged {
		return o.permute(l)
	}
	return o.foldPackedConversions(l)
}

// foldDisjointBytes handles an Or of two byte moves that fill different bytes.
func (o *Optimizer) foldDisjointBytes(v ir.Value) ir.Value {
	x, y, ok := o.operandsOf(v, ir.Or)
	if !ok || o.Op(y) == ir.Const {
		return ir.None
	}
	l, xMoves := o.lookThrough(wholeWord(x), x)
	other, yMoves := o.lookThrough(wholeWord(y), y)
	l, other = o.dropZeros(l), o.dropZeros(other)
	for i, b := range other {
		if b.value != ir.None && l[i].value != ir.None {
			return ir.None
		} else if b.value != ir.None {
			l[i] = b
		}
	}
	// A zero byte can come from either word, if that has one.
	for i := range l {
		for _, b := range l {
			for index := uint8(0); index < 4 && l[i].value == ir.None && b.value != ir.None; index++ {
				if uint8(o.maxOf(b.value)>>(8*index)) == 0 {
					l[i] = byteSource{b.value, index, false}
				}
			}
		}
	}
	if _, _, fits := l.sources(); !fits || !xMoves && !yMoves {
		return ir.None
	}
	return o.permute(l)
}

// plainWord returns an existing value or a constant that has the layout, or None.
func (o *Optimizer) plainWord(l layout) ir.Value {
	var bits uint32
	for i, b := range l {
		c, ok := o.ConstOf(b.value)
		if !ok && b.value != ir.None {
			if o.dropZeros(l) == o.dropZeros(wholeWord(b.value)) {
				return b.value
			}
			return ir.None
		}
		part := uint8(c >> (8 * b.index))
		if b.sign {
			part = uint8(int8(part) >> 7)
		}
		bits |= uint32(part) << (8 * i)
	}
	return o.Const32(bits)
}

func (o *Optimizer) permute(l layout) ir.Value {
	x, y, _ := l.sources()
	var selector, mask uint32
	masksOnly := x != ir.None
	for i, b := range l {
		nibble := uint32(b.index)
		if b.value != x {
			nibble |= 4
		}
		if b.sign {
			nibble |= 8
		}
		selector |= nibble << (4 * i)
		if b.value != ir.None {
			mask |= 0xff << (8 * i)
			masksOnly = masksOnly && nibble == uint32(i)
		}
	}
	zero := o.Const32(0)
	switch {
	case x == ir.None:
		return zero
	case masksOnly:
		return o.binaryConst(ir.And, x, uint64(mask))
	case y == ir.None || y == x:
		y = zero
	}
	return o.resettle(o.Simple(sass.PRMT, 0, x, o.Const32(selector), y))
}

// half returns the word of which bytes i and i+1 of the layout are a half, and whether it is the high one.
func (l *layout) half(i int) (word ir.Value, high, ok bool) {
	b := l[i]
	return b.value, b.index == 2, b.value != ir.None && !b.sign && b.index%2 == 0 && l[i+1] == byteSource{b.value, b.index + 1, false}
}

// foldPackedConversions converts two floats to a pair of halves with one instruction.
func (o *Optimizer) foldPackedConversions(l layout) ir.Value {
	const highSlot, lowSlot = 1, 2
	var sources [2]ir.Arg
	for i := range sources {
		word, high, ok := l.half(2 * i)
		in := o.Inst(word)
		if !ok || high || !in.Op.Is(sass.F2FP) || in.Mods().Mode() != sass.PackAB || in.Mods().Bytes() != 2 ||
			in.Aux != o.Inst(l[0].value).Aux || o.SlotArg(word, lowSlot) == nil {
			return ir.None
		}
		sources[i] = *o.SlotArg(word, lowSlot)
	}
	sources[1].Slot = highSlot
	return o.resettle(o.Machine(sass.F2FP, o.Inst(l[0].value).Mods(), 1, sources[1], sources[0]))
}
