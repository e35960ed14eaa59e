package lower

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

func (l *Lowerer) bitAnd() { l.define(l.and(l.source(1), l.source(2))) }
func (l *Lowerer) bitOr()  { l.define(l.or(l.source(1), l.source(2))) }
func (l *Lowerer) bitXor() { l.define(l.xor(l.source(1), l.source(2))) }
func (l *Lowerer) bitNot() { l.define(l.not(l.source(1))) }
func (l *Lowerer) shl()    { l.define(l.b.Binary(ir.Shl, l.source(1), l.word(2))) }
func (l *Lowerer) shr()    { l.define(l.b.Binary(shiftRight(l.typ.IsSigned()), l.exact(1), l.word(2))) }

func (l *Lowerer) cnot() {
	v := l.exact(1)
	l.define(l.b.Select(l.isZero(v), l.like(v, 1), l.like(v, 0)))
}

func (l *Lowerer) lop3() {
	v := l.b.Simple(sass.LOP3, 0, l.word(1), l.word(2), l.word(3), l.mask(l.word(4), 0xff))
	if l.definesPair() {
		l.definePair(v, l.combine(l.isNonzero(v), 5))
	} else {
		l.define(v)
	}
}

func (l *Lowerer) funnelShift() {
	mods, count := sass.U32|pick(l.has(ptx.ModL), sass.Hi, sass.Right), l.word(3)
	if c, ok := l.b.ConstOf(count); ok && l.has(ptx.ModWrap) {
		count = l.imm(uint32(c & 31))
	} else {
		mods |= l.modIf(ptx.ModWrap, sass.Wrap)
	}
	l.define(l.b.Simple(sass.SHF, mods, l.word(1), count, l.word(2)))
}

var permuteModes = []choice{
	{ptx.ModF4e, sass.PrmtF4E}, {ptx.ModB4e, sass.PrmtB4E}, {ptx.ModRc8, sass.PrmtRC8},
	{ptx.ModEcl, sass.PrmtECL}, {ptx.ModEcr, sass.PrmtECR}, {ptx.ModRc16, sass.PrmtRC16},
}

func (l *Lowerer) prmt() {
	l.define(l.b.Simple(sass.PRMT, l.choose(permuteModes), l.word(1), l.word(3), l.word(2)))
}

func (l *Lowerer) popc() { l.define(l.countOnes(l.source(1))) }

func (l *Lowerer) countOnes(v ir.Value) ir.Value {
	if l.b.Type(v) == ir.B64 {
		return l.add(l.countOnes(l.low(v)), l.countOnes(l.high(v)))
	}
	return l.b.Simple(sass.POPC, 0, v)
}

func (l *Lowerer) brev() { l.define(l.reverse(l.source(1))) }

func (l *Lowerer) reverse(v ir.Value) ir.Value {
	if l.b.Type(v) == ir.B64 {
		return l.pack(l.reverse(l.high(v)), l.reverse(l.low(v)))
	}
	return l.b.Simple(sass.BREV, 0, v)
}

// highestOne returns the position of the highest set bit, or -1.
func (l *Lowerer) highestOne(v ir.Value) ir.Value {
	if l.b.Type(v) == ir.B32 {
		return l.b.Simple(sass.FLO, sass.U32, v)
	}
	inHigh := l.isNonzero(l.high(v))
	return l.add(l.highestOne(l.b.Select(inHigh, l.high(v), l.low(v))), l.b.Select(inHigh, l.imm(32), l.imm(0)))
}

func (l *Lowerer) clz() {
	l.define(l.sub(l.imm(uint32(l.typ.Bits()-1)), l.highestOne(l.source(1))))
}

func (l *Lowerer) bfind() {
	v := l.source(1)
	if l.typ.Bits() == 32 {
		l.define(l.b.Simple(sass.FLO, unsignedIf(!l.typ.IsSigned())|l.modIf(ptx.ModShiftamt, sass.ShiftAmt), v))
		return
	}
	if l.typ.IsSigned() {
		v = l.xor(v, l.signFill(v))
	}
	position := l.highestOne(v)
	if l.has(ptx.ModShiftamt) {
		position = l.b.Select(l.isNegative(position), position, l.sub(l.imm(63), position))
	}
	l.define(position)
}

// fns bisects on the count of ones. A search downward is one upward in the reversed word.
func (l *Lowerer) fns() {
	word := l.word(1)
	base := l.word(2)
	offset := l.word(3)
	downward := l.isNegative(offset)
	mirror := l.b.Select(downward, l.imm(31), l.imm(0))
	window := l.b.Binary(ir.Shl, l.b.Select(l.isZero(offset), l.imm(1), l.imm(allOnes)), l.xor(base, mirror))
	ones := l.and(l.b.Select(downward, l.reverse(word), word), window)
	wanted := l.b.Binary(ir.MaxU, l.magnitude(offset), l.imm(1))
	position := l.imm(0)
	for step := int64(16); step > 0; step /= 2 {
		further := l.offset(position, step)
		tooFew := l.b.Compare(ir.Less, l.countOnes(l.lowBits(ones, further, false)), wanted)
		position = l.b.Select(tooFew, further, position)
	}
	l.define(l.b.Select(l.b.Compare(ir.Less, l.countOnes(ones), wanted), l.imm(allOnes), l.xor(position, mirror)))
}

// onesBelow returns a value of the same type as like, with its low count bits set.
func (l *Lowerer) onesBelow(like, count ir.Value) ir.Value {
	if c, ok := l.b.ConstOf(count); ok {
		return l.like(like, 1<<c-1)
	}
	return l.not(l.b.Binary(ir.Shl, l.like(like, -1), count))
}

// lowBits extends the low count bits of v. No bits give zero.
func (l *Lowerer) lowBits(v, count ir.Value, signed bool) ir.Value {
	switch isWord := l.b.Type(v) == ir.B32; {
	case isWord && (signed || l.b.Op(count) != ir.Const):
		return l.b.Simple(sass.SGXT, unsignedIf(!signed), v, count)
	case !signed:
		return l.and(v, l.onesBelow(v, count))
	}
	spare := l.sub(l.imm(64), l.b.Binary(ir.MinU, count, l.imm(64)))
	return l.b.Binary(ir.ShrS, l.b.Binary(ir.Shl, v, spare), spare)
}

// fieldOperand returns the position or the length of a bit field.
func (l *Lowerer) fieldOperand(i int) ir.Value { return l.mask(l.word(i), 0xff) }

// byteField reports whether a field is a constant run of whole bytes within a word.
func (l *Lowerer) byteField(position, length ir.Value) (first, size int, ok bool) {
	p, constantPosition := l.b.ConstOf(position)
	n, constantLength := l.b.ConstOf(length)
	ok = l.typ.Bits() == 32 && constantPosition && constantLength && (p|n)%8 == 0 && n > 0 && p+n <= 32
	return int(p / 8), int(n / 8), ok
}

func (l *Lowerer) bfe() {
	v := l.source(1)
	position := l.fieldOperand(2)
	length := l.fieldOperand(3)
	signed := l.typ.IsSigned()
	if first, size, ok := l.byteField(position, length); ok {
		l.define(l.field(v, first, size, signed))
	} else {
		l.define(l.lowBits(l.b.Binary(shiftRight(signed), v, position), length, signed))
	}
}

func (l *Lowerer) bfi() {
	part := l.source(1)
	whole := l.source(2)
	position := l.fieldOperand(3)
	length := l.fieldOperand(4)
	if first, size, ok := l.byteField(position, length); ok {
		l.define(l.insert(whole, part, first, size))
	} else {
		l.define(l.blend(l.fieldMask(whole, position, length), l.b.Binary(ir.Shl, part, position), whole))
	}
}

func (l *Lowerer) fieldMask(like, position, length ir.Value) ir.Value {
	if l.b.Type(like) == ir.B32 && l.b.Op(length) != ir.Const {
		return l.b.Simple(sass.BMSK, 0, position, length)
	}
	return l.b.Binary(ir.Shl, l.onesBelow(like, length), position)
}

func (l *Lowerer) bmsk() {
	if l.has(ptx.ModWrap) {
		l.define(l.b.Simple(sass.BMSK, sass.Wrap, l.word(1), l.word(2)))
	} else {
		l.define(l.fieldMask(l.imm(0), l.word(1), l.word(2)))
	}
}

func (l *Lowerer) szext() {
	l.define(l.b.Simple(sass.SGXT, unsignedIf(!l.typ.IsSigned())|l.modIf(ptx.ModWrap, sass.Wrap), l.word(1), l.word(2)))
}
