package lower

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

func isPackedInteger(t ptx.Type) bool { return t == ptx.U16x2 || t == ptx.S16x2 }

func (l *Lowerer) addition() {
	subtract := l.in.Op == ptx.OpSub || l.in.Op == ptx.OpSubc
	if l.typ.IsFloat() {
		l.floatAdd(subtract)
		return
	}
	a, b := l.source(1), l.source(2)
	switch {
	case l.usesCarry():
		l.define(l.addWithCarry(a, l.notIf(subtract, b), subtract))
	case l.has(ptx.ModSat):
		l.define(l.addSaturating(a, b, subtract))
	case isPackedInteger(l.typ):
		l.define(l.b.Simple(sass.VIADD, sass.U16x2, a, b))
	case subtract:
		l.define(l.sub(a, b))
	default:
		if c, ok := l.b.ConstOf(b); ok {
			l.define(l.offset(a, int64(c)))
		} else {
			l.define(l.add(a, b))
		}
	}
}

func (l *Lowerer) readsCarry() bool {
	return l.in.Op == ptx.OpAddc || l.in.Op == ptx.OpSubc || l.in.Op == ptx.OpMadc
}

func (l *Lowerer) usesCarry() bool { return l.has(ptx.ModCC) || l.readsCarry() }

// carryIn returns the carry that the instruction adds, or None.
func (l *Lowerer) carryIn() ir.Value {
	if l.carry == 0 {
		l.carry = l.b.NewVar(ir.Pred)
	}
	if l.readsCarry() {
		return l.b.Get(l.carry)
	}
	return ir.None
}

// addWithCarry adds under the instruction's carry modifiers. As in the hardware, a subtraction
// adds the complement, so that a set flag means no borrow.
func (l *Lowerer) addWithCarry(a, b ir.Value, subtract bool) ir.Value {
	var sum ir.Value
	carry := l.carryIn()
	if carry == ir.None && subtract {
		carry = l.b.Bool(true)
	}
	if l.b.Type(a) == ir.B64 {
		var high ir.Value
		sum, carry = l.addWords(l.low(a), l.low(b), carry)
		high, carry = l.addWords(l.high(a), l.high(b), carry)
		sum = l.pack(sum, high)
	} else {
		sum, carry = l.addWords(a, b, carry)
	}
	if l.has(ptx.ModCC) {
		l.update(l.carry, carry)
	}
	return sum
}

// carryMods returns the modifier of an instruction that adds a carry, which may be None.
func carryMods(carry ir.Value) sass.Mods { return pick(carry != ir.None, sass.X, 0) }

// addWords adds two words and a carry, which may be None.
func (l *Lowerer) addWords(a, b, carry ir.Value) (sum, carryOut ir.Value) {
	sum = l.machine(sass.IADD3, carryMods(carry), sass.BothResults, plain(a), plain(b), ir.Arg{}, plain(carry))
	return sum, sum + 1
}

// addSaturating adds or subtracts signed words.
func (l *Lowerer) addSaturating(a, b ir.Value, subtract bool) ir.Value {
	sum := l.b.Binary(pick(subtract, ir.Sub, ir.Add), a, b)
	overflowTable := (sass.TableA ^ sass.TableC) & pick[uint32](subtract, sass.TableA^sass.TableB, sass.TableB^sass.TableC)
	overflow := l.isNegative(l.b.Simple(sass.LOP3, 0, a, b, sum, l.imm(overflowTable)))
	return l.b.Select(overflow, l.xor(l.signFill(a), l.imm(math.MaxInt32)), sum)
}

func (l *Lowerer) multiplication() {
	if l.typ.IsFloat() {
		l.floatMultiply()
	} else {
		l.define(l.product())
	}
}

// product returns the part of the product of operands 1 and 2 that the instruction asks for.
func (l *Lowerer) product() ir.Value {
	signed := l.typ.IsSigned()
	switch {
	case l.in.Op == ptx.OpMul24 || l.in.Op == ptx.OpMad24:
		a := l.lowBits(l.source(1), l.imm(24), signed)
		b := l.lowBits(l.source(2), l.imm(24), signed)
		if l.has(ptx.ModHi) {
			return l.low(l.shift(ir.ShrU, l.mulWide(a, b, signed), 16))
		}
		return l.mul(a, b)
	case !l.has(ptx.ModHi) && !l.has(ptx.ModWide):
		return l.mul(l.source(1), l.source(2))
	case l.typ.Bits() == 16:
		return l.shift(ir.ShrU, l.mul(l.exact(1), l.exact(2)), pick(l.has(ptx.ModHi), 16, 0))
	case l.has(ptx.ModWide):
		return l.mulWide(l.source(1), l.source(2), signed)
	}
	return l.mulHigh(l.source(1), l.source(2), signed)
}

func (l *Lowerer) mulWide(a, b ir.Value, signed bool) ir.Value {
	return l.b.Binary(pick(signed, ir.MulWideS, ir.MulWideU), a, b)
}

func (l *Lowerer) mulHigh(a, b ir.Value, signed bool) ir.Value {
	if l.b.Type(a) == ir.B32 {
		return l.b.Binary(pick(signed, ir.MulHiS, ir.MulHiU), a, b)
	}
	a0 := l.low(a)
	a1 := l.high(a)
	b0 := l.low(b)
	b1 := l.high(b)
	middle := l.add(l.mulWide(a0, b1, false), l.widen(l.mulHigh(a0, b0, false), false))
	// The second cross product overflows the middle 64 bits into a carry.
	cross := l.machine(sass.IMADWide, sass.U32, sass.BothResults, plain(a1), plain(b0), plain(middle))
	high := l.add(l.mulWide(a1, b1, false), l.pack(cross+1, l.b.Select(cross+2, l.imm(1), l.imm(0))))
	if signed {
		high = l.sub(l.sub(high, l.and(l.signFill(a), b)), l.and(l.signFill(b), a))
	}
	return high
}

func (l *Lowerer) multiplyAdd() {
	if l.typ.IsFloat() {
		l.fma()
		return
	}
	if l.has(ptx.ModCC) && l.has(ptx.ModLo) && l.typ == ptx.U32 && l.nextAddsHighHalf() {
		l.multiplyAddBothHalves()
		return
	}
	product := l.product()
	addend := l.sourceAs(3, bitsType(l.typ.Bits()*pick(l.has(ptx.ModWide), 2, 1)))
	switch {
	case l.usesCarry():
		l.define(l.addWithCarry(product, addend, false))
	case l.has(ptx.ModSat):
		l.define(l.addSaturating(product, addend, false))
	default:
		l.define(l.add(product, addend))
	}
}

// nextAddsHighHalf reports whether the next instruction is the madc.hi of the same product, and
// does not depend on this one's result.
func (l *Lowerer) nextAddsHighHalf() bool {
	if l.next == len(l.Instrs) {
		return false
	}
	next := &l.Instrs[l.next]
	sameGuard := next.Guard == l.in.Guard && next.GuardNot == l.in.GuardNot
	if next.Op != ptx.OpMadc || !next.Has(ptx.ModHi) || next.Type() != l.typ || !sameGuard {
		return false
	}
	same := func(a, b ptx.Operand) bool { return a.Kind == b.Kind && a.Index == b.Index && a.Value == b.Value }
	low, high := l.args, l.Args(next)
	readsLow := same(low[0], high[1]) || same(low[0], high[2]) || same(low[0], high[3])
	return same(low[1], high[1]) && same(low[2], high[2]) && !readsLow
}

// multiplyAddBothHalves lowers this instruction and the next as one 64-bit step.
func (l *Lowerer) multiplyAddBothHalves() {
	next := &l.Instrs[l.next]
	l.next++
	high, carry := l.Args(next), l.carryIn()
	addend := l.pack(l.word(3), l.value(&high[3], l.typ))
	results := pick[uint8](next.Has(ptx.ModCC), sass.BothResults, sass.FirstResult)
	sum := l.machine(sass.IMADWide, sass.U32|carryMods(carry), results,
		plain(l.word(1)), plain(l.word(2)), plain(addend), plain(carry))
	if next.Has(ptx.ModCC) {
		carry = sum + 2
	} else { // the flag keeps the carry between the halves, which hardly anything reads
		_, carry = l.addWords(l.mul(l.word(1), l.word(2)), l.word(3), carry)
	}
	l.update(l.carry, carry)
	l.define(sum)
	l.assign(&high[0], sum+1)
}

func (l *Lowerer) sad() {
	a := l.exact(1)
	b := l.exact(2)
	signed := l.typ.IsSigned()
	if l.typ.Bits() < 64 {
		l.define(l.b.Simple(sass.VABSDIFF, unsignedIf(!signed), a, b, l.source(3)))
		return
	}
	less := l.b.Compare(ir.Less|pick(signed, ir.Signed, 0), a, b)
	l.define(l.add(l.b.Select(less, l.sub(b, a), l.sub(a, b)), l.source(3)))
}

func (l *Lowerer) abs() {
	if l.typ.IsFloat() {
		l.changeSign(ir.FAbs, sass.Abs)
	} else {
		l.define(l.magnitude(l.exact(1)))
	}
}

func (l *Lowerer) magnitude(v ir.Value) ir.Value {
	if l.b.Type(v) == ir.B32 {
		return l.b.Simple(sass.IABS, 0, v)
	}
	return l.b.Select(l.isNegative(l.high(v)), l.negate(v), v)
}

func (l *Lowerer) neg() {
	if l.typ.IsFloat() {
		l.changeSign(ir.FNeg, sass.Neg)
	} else {
		l.define(l.negate(l.source(1)))
	}
}

func (l *Lowerer) minMax() {
	isMin, signed := l.in.Op == ptx.OpMin, l.typ.IsSigned()
	switch {
	case len(l.args) != 3:
		l.unsupported()
	case l.typ.IsFloat():
		l.floatMinMax(isMin)
	case isPackedInteger(l.typ):
		mods := machineTypes[l.typ] | l.modIf(ptx.ModRelu, sass.Relu)
		l.define(l.b.Simple(sass.VIMNMX, mods, l.source(1), l.source(2), l.b.Bool(isMin)))
	default:
		v := l.b.Binary(pick(isMin, minimum(signed), maximum(signed)), l.exact(1), l.exact(2))
		if l.has(ptx.ModRelu) {
			v = l.b.Binary(ir.MaxS, v, l.imm(0))
		}
		l.define(v)
	}
}

func (l *Lowerer) dotProduct() {
	aSigned, bSigned := l.typ.IsSigned(), l.in.Types[1].IsSigned()
	mods := sass.Dot4A | sass.From(pick(aSigned, sass.S8, sass.U8))
	if l.in.Op == ptx.OpDp2a {
		mods = pick(l.has(ptx.ModHi), sass.Dot2AHi, sass.Dot2ALo) | sass.From(pick(aSigned, sass.S16, sass.U16))
	}
	l.define(l.b.Simple(sass.IDP, mods|sass.FromB(pick(bSigned, sass.S8, sass.U8)), l.word(1), l.word(2), l.word(3)))
}
