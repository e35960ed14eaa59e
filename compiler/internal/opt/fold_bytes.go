package opt

// Byte moves. Code for 8-bit and 16-bit data packs and unpacks words by shifts, masks and ors. One PRMT
// builds a word from any four of the eight bytes of two others, so it can do the work of a whole chain.
//
// This is byte provenance tracking, as compilers use to find byte swaps. An instruction that only moves
// whole bytes has a layout, which says where each byte of its result comes from. Layouts compose.
// With the lowest byte first, and x1 for byte 1 of x:
//
//	r3 = shr.u x, 16      [x2 x3 0  0 ]
//	r4 = shl y, 16        [0  0  y0 y1]
//	r5 = or r3, r4        [x2 x3 y0 y1]    =>    r5 = PRMT x, 0x5432, y
//
// A layout fits one PRMT if it has at most two sources, where zero counts as one. The rules look only one
// instruction deep, which is enough because the arguments are already folded. One instruction is never replaced by
// more than one, so nothing is lost if the inner ones have other users.

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// byteSource says where one byte of a word comes from. With no value, the byte is zero.
type byteSource struct {
	value ir.Value
	index uint8
	sign  bool // eight copies of the byte's top bit
}

// A layout describes a word that only moves bytes: a shift, a mask or a PRMT.
type layout [wordBytes]byteSource

func wholeWord(v ir.Value) layout {
	return layout{{v, 0, false}, {v, 1, false}, {v, 2, false}, {v, 3, false}}
}

// layoutOf describes v by the bytes of its own arguments, if it only moves bytes.
func (o *Optimizer) layoutOf(v ir.Value) (l layout, ok bool) {
	in := o.Inst(v)
	if in.Op.Is(sass.PRMT) {
		return o.permutedLayout(v)
	}
	if in.Type != ir.B32 || in.Op != ir.And && !in.Op.IsShift() {
		return l, false
	}
	x, c, ok := o.withConst(v, in.Op)
	switch {
	case !ok:
		return l, false
	case in.Op == ir.And:
		return maskedLayout(x, c)
	case c%8 != 0 || c >= 32:
		return l, false
	}
	return shiftedLayout(in.Op, x, uint8(c/8)), true
}

func maskedLayout(x ir.Value, mask uint64) (l layout, ok bool) {
	for i := range uint8(wordBytes) {
		switch uint8(mask >> (8 * i)) {
		case 0:
		case 0xff:
			l[i] = byteSource{value: x, index: i}
		default:
			return l, false
		}
	}
	return l, true
}

func shiftedLayout(op ir.Op, x ir.Value, bytes uint8) (l layout) {
	for i := range uint8(wordBytes) {
		switch {
		case op == ir.Shl && i >= bytes:
			l[i] = byteSource{value: x, index: i - bytes}
		case op != ir.Shl && i+bytes < wordBytes:
			l[i] = byteSource{value: x, index: i + bytes}
		case op == ir.ShrS:
			l[i] = byteSource{value: x, index: wordBytes - 1, sign: true}
		}
	}
	return l
}

// PRMT's selector has a nibble for each byte of the result, with these fields.
const (
	nibbleIndex = 0b0011 // which byte
	nibbleHigh  = 0b0100 // of the second word, and not the first
	nibbleSign  = 0b1000 // its sign, and not itself
)

func (o *Optimizer) permutedLayout(v ir.Value) (l layout, ok bool) {
	var slots [sass.PRMTHigh + 1]ir.Value // None for zero
	for _, a := range o.Args(v) {
		if a.Slot <= sass.PRMTHigh && !o.IsConst(a.Value, 0) {
			slots[a.Slot] = a.Value
		}
	}
	selector, ok := o.ConstOf(slots[sass.PRMTSelector])
	// With a mode, the selector means something else.
	if o.Inst(v).Mods() != 0 || !ok && slots[sass.PRMTSelector] != ir.None {
		return l, false
	}
	for i := range l {
		nibble := uint8(selector >> (4 * i))
		source := slots[sass.PRMTLow]
		if nibble&nibbleHigh != 0 {
			source = slots[sass.PRMTHigh]
		}
		if source != ir.None {
			l[i] = byteSource{value: source, index: nibble & nibbleIndex, sign: nibble&nibbleSign != 0}
		}
	}
	return l, true
}

// lookThrough rewrites the bytes that come from x in terms of x's own sources, and reports whether x has a layout.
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
		if possible := o.possibleByte(b.value, b.index); possible == 0 || b.sign && possible < 0x80 {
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
	// Look through both sources, or else through either, as long as the result fits one PRMT.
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

// foldDisjointBytes applies x | y => PRMT, where x and y fill different bytes and at least one is a byte move.
func (o *Optimizer) foldDisjointBytes(v ir.Value) ir.Value {
	x, y, ok := o.operandsOf(v, ir.Or)
	if !ok || o.Op(y) == ir.Const {
		return ir.None
	}
	left, xMoves := o.lookThrough(wholeWord(x), x)
	right, yMoves := o.lookThrough(wholeWord(y), y)
	if !xMoves && !yMoves {
		return ir.None
	}
	l := o.dropZeros(left)
	for i, b := range o.dropZeros(right) {
		switch {
		case b.value == ir.None:
		case l[i].value != ir.None:
			return ir.None
		default:
			l[i] = b
		}
	}
	// Zero would be a third source, unless one of the two words has a zero byte to give.
	for i := range l {
		if l[i].value == ir.None {
			l[i] = o.zeroByteIn(&l)
		}
	}
	if _, _, fits := l.sources(); !fits {
		return ir.None
	}
	return o.permute(l)
}

// zeroByteIn returns a byte of one of the layout's sources that is known to be zero, or else the plain zero.
func (o *Optimizer) zeroByteIn(l *layout) byteSource {
	for _, b := range l {
		if b.value == ir.None {
			continue
		}
		for index := range uint8(wordBytes) {
			if o.possibleByte(b.value, index) == 0 {
				return byteSource{value: b.value, index: index}
			}
		}
	}
	return byteSource{}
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

// permute builds a layout of at most two sources: as an And if no byte changes its place, and else as a PRMT.
func (o *Optimizer) permute(l layout) ir.Value {
	x, y, _ := l.sources()
	var selector, mask uint32
	masksOnly := x != ir.None
	for i, b := range l {
		nibble := uint32(b.index)
		if b.value != x {
			nibble |= nibbleHigh
		}
		if b.sign {
			nibble |= nibbleSign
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
	return o.simplifyLast(o.Simple(sass.PRMT, 0, x, o.Const32(selector), y))
}

// half returns the word of which bytes i and i+1 of the layout are a half, and whether it is the high one.
func (l *layout) half(i int) (word ir.Value, high, ok bool) {
	b := l[i]
	startsHalf := b.value != ir.None && !b.sign && b.index%2 == 0
	return b.value, b.index == 2, startsHalf && l[i+1] == byteSource{value: b.value, index: b.index + 1}
}

// foldPackedConversions converts two floats to a pair of halves with one instruction:
// the low halves of F2FP(_, x) and F2FP(_, y) => F2FP(y, x).
func (o *Optimizer) foldPackedConversions(l layout) ir.Value {
	var sources [2]ir.Arg
	for i := range sources {
		word, high, ok := l.half(2 * i)
		in := o.Inst(word)
		if !ok || high || !in.Op.Is(sass.F2FP) || in.Mods().Mode() != sass.PackAB || in.Mods().Bytes() != 2 ||
			in.Aux != o.Inst(l[0].value).Aux || o.SlotArg(word, sass.F2FPLow) == nil {
			return ir.None
		}
		sources[i] = *o.SlotArg(word, sass.F2FPLow)
	}
	sources[1].Slot = sass.F2FPHigh
	return o.simplifyLast(o.Machine(sass.F2FP, o.Inst(l[0].value).Mods(), sass.FirstResult, sources[1], sources[0]))
}
