package lower

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

// division lowers div and rem.
func (l *Lowerer) division() {
	if l.typ.IsFloat() {
		l.floatDivide()
		return
	}
	x := l.exact(1)
	y := l.exact(2)
	signed := l.typ.IsSigned()
	divisor, ok := l.b.ConstOf(y)
	if !ok || divisor == 0 {
		l.callLibrary(pick(l.typ.Bits() == 16, pick(signed, ptx.S32, ptx.U32), l.typ), x, y)
		return
	}
	remainder := l.in.Op == ptx.OpRem
	if remainder && !signed && divisor&(divisor-1) == 0 {
		l.define(l.mask(x, int64(divisor-1)))
		return
	}
	negative := signed && l.b.Type(y).Signed(divisor) < 0
	if negative {
		divisor = -divisor & l.b.Type(y).Mask()
	}
	var quotient ir.Value
	if signed {
		quotient = l.divideSigned(x, divisor)
	} else {
		quotient = l.divideUnsigned(x, divisor)
	}
	switch {
	case remainder:
		l.define(l.add(l.mul(quotient, l.like(x, -int64(divisor))), x))
	case negative:
		l.define(l.negate(quotient))
	default:
		l.define(quotient)
	}
}

// reciprocal returns the low 64 bits of 2^power / d rounded up, and by how much d times that
// quotient exceeds 2^power. d is not a power of two.
func reciprocal(power int, d uint64) (multiplier, excess uint64) {
	var high, low uint64
	if power < 64 {
		low = 1 << power
	} else {
		high = (uint64(1)<<(power-64)-1)%d + 1
		high %= d
	}
	quotient, remainder := bits.Div64(high, low, d)
	return quotient + 1, d - remainder
}

// divideUnsigned multiplies by a reciprocal. Rounded up at 2^(width+log), it is exact for every
// dividend if its excess is at most 2^log; if it is not, the one rounded down is exact for x+1.
func (l *Lowerer) divideUnsigned(x ir.Value, d uint64) ir.Value {
	width, log := int(l.b.Type(x).Bits()), bits.Len64(d)-1
	if d&(d-1) == 0 {
		return l.shift(ir.ShrU, x, log)
	}
	if l.typ.Bits() == 16 {
		multiplier, _ := reciprocal(32, d)
		return l.mulHigh(x, l.imm(uint32(multiplier)), false)
	}
	multiplier, excess := reciprocal(width+log, d)
	var high ir.Value
	switch {
	case excess <= 1<<log:
		high = l.mulHigh(x, l.like(x, int64(multiplier)), false)
	case width == 32:
		high = l.high(l.offset(l.mulWide(x, l.imm(uint32(multiplier-1)), false), int64(multiplier-1)))
	default:
		// The multiplier takes 65 bits; its top bit is the addition of x.
		multiplier, _ = reciprocal(width+log+1, d)
		high = l.mulHigh(x, l.like(x, int64(multiplier)), false)
		high = l.add(l.shift(ir.ShrU, l.sub(x, high), 1), high)
	}
	return l.shift(ir.ShrU, high, log)
}

// divideSigned divides by a positive d, toward zero.
func (l *Lowerer) divideSigned(x ir.Value, d uint64) ir.Value {
	width, log := int(l.b.Type(x).Bits()), bits.Len64(d)-1
	if d == 1 {
		return x
	}
	if d&(d-1) == 0 {
		return l.shift(ir.ShrS, l.add(x, l.shift(ir.ShrU, l.signFill(x), width-log)), log)
	}
	multiplier, excess := reciprocal(width-1+log, d)
	var floor ir.Value
	if excess < 1<<log {
		floor = l.shift(ir.ShrS, l.mulHigh(x, l.like(x, int64(multiplier)), true), log-1)
	} else {
		// The multiplier reads as negative, which adding x makes up for.
		multiplier, _ = reciprocal(width+log, d)
		floor = l.shift(ir.ShrS, l.add(l.mulHigh(x, l.like(x, int64(multiplier)), true), x), log)
	}
	return l.add(floor, l.shift(ir.ShrU, floor, width-1))
}
