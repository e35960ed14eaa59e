package lower

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

func isFP8Pair(t ptx.Type) bool { return t == ptx.E4M3x2 || t == ptx.E5M2x2 }

func (l *Lowerer) cvt() {
	to, from := l.typ, l.in.Types[1]
	v := l.sourceAs(1, from)
	switch {
	case !to.IsFloat() && !from.IsFloat():
		v = l.convertInteger(v, to, from)
	case !to.IsFloat():
		v = l.floatToInteger(v, to, from)
	case !from.IsFloat():
		v = l.saturateIfAsked(l.integerToFloat(v, to, from), to)
	default:
		v = l.convertFloat(v, to, from)
	}
	if l.isWiderThan(&l.args[0], to) {
		v = l.extend(v, to)
	}
	l.assignWidened(&l.args[0], v, to)
}

func conversion(to, from ptx.Type) sass.Mods { return machineTypes[to] | sass.From(machineTypes[from]) }

func (l *Lowerer) convertInteger(v ir.Value, to, from ptx.Type) ir.Value {
	saturate := l.has(ptx.ModSat)
	if saturate || to.Bits() > from.Bits() {
		v = l.extend(v, from)
	}
	switch {
	case saturate && from == ptx.S32 && to.Bits() < 32:
		v = l.b.Simple(sass.I2I, conversion(to, from)|sass.Sat, v)
	case saturate && to.Bits() <= max(from.Bits(), 32):
		v = l.clamp(v, from.IsSigned(), to.Bits(), to.IsSigned())
	case saturate && from.IsSigned() && !to.IsSigned():
		v = l.clamp(v, true, 32, false)
	}
	if to.Bits() == 64 {
		return l.widen(v, from.IsSigned())
	}
	return l.resize(v, ir.B32)
}

// floatToInteger always saturates. NaN gives zero, except in the hardware's 64-bit conversions.
func (l *Lowerer) floatToInteger(v ir.Value, to, from ptx.Type) ir.Value {
	mods := conversion(to, from) | roundings[l.in.Round]
	if from == ptx.F32 {
		mods |= l.ftz()
	}
	if max(to.Bits(), from.Bits()) < 64 {
		mods |= sass.NTZ
	}
	return l.compute(sass.F2I, mods, plain(v))
}

func (l *Lowerer) integerToFloat(v ir.Value, to, from ptx.Type) ir.Value {
	rounding := roundings[l.in.Round]
	fast := to == ptx.F32 && from.Bits() == 32 && (rounding == sass.RoundN || rounding == sass.RoundZ)
	op := pick(fast && l.target.HasI2FP, sass.I2FP, sass.I2F)
	return l.compute(op, conversion(to, from)|rounding, plain(v))
}

func (l *Lowerer) convertFloat(v ir.Value, to, from ptx.Type) ir.Value {
	rounding := roundings[l.in.Round]
	if from == ptx.F32 && l.has(ptx.ModFtz) && (to == ptx.F64 || to == ptx.BF16) {
		v = l.flush(v)
	}
	switch {
	case isFP8Pair(to) || isFP8Pair(from):
		return l.convertFP8(v, to, from)
	case to == ptx.TF32:
		return l.toTF32(v)
	case toIntegral.Has(l.in.Round):
		v = l.compute(sass.FRND, machineTypes[to]|rounding|pick(to == ptx.F32, l.ftz(), 0), plain(v))
	case to == from:
		if to == ptx.F32 && l.has(ptx.ModFtz) {
			v = l.flush(v)
		}
	case to == ptx.F32 && from == ptx.F16:
		v = l.halfToFloat(v)
	case to == ptx.F32 && from == ptx.BF16:
		v = l.shift(ir.Shl, v, 16)
		if l.has(ptx.ModFtz) {
			v = l.flush(v)
		}
	case from == ptx.F32 && isHalf(to) && (rounding == sass.RoundN || rounding == sass.RoundZ):
		v = l.floatsToHalves(v, to)
	case to == ptx.F32 && l.has(ptx.ModFtz):
		v = l.narrowFlushing(v, rounding)
	default:
		v = l.compute(sass.F2F, conversion(to, from)|rounding, plain(v))
	}
	return l.saturateIfAsked(v, to)
}

func (l *Lowerer) flush(v ir.Value) ir.Value { return l.passThrough(plain(v), ptx.F32, sass.FTZ) }

func (l *Lowerer) halfToFloat(v ir.Value) ir.Value {
	return l.compute(sass.HADD2, sass.F32, negated(l.imm(0)), floatArg(v, ptx.F16))
}

func (l *Lowerer) packMods() sass.Mods {
	return roundings[l.in.Round] | l.modIf(ptx.ModRelu, sass.Relu) | l.modIf(ptx.ModSatfinite, sass.Sat)
}

// floatsToHalves converts one f32, or two with the first in the high half.
func (l *Lowerer) floatsToHalves(first ir.Value, to ptx.Type) ir.Value {
	mods := conversion(pick(isBF16(to), ptx.BF16, ptx.F16), ptx.F32) | sass.PackAB | l.packMods()
	if isPackedHalf(to) {
		return l.b.Simple(sass.F2FP, mods, first, l.sourceAs(2, ptx.F32))
	}
	return l.b.Simple(sass.F2FP, mods, l.imm(0), first)
}

// convertFP8 converts to or from a pair of 8-bit floats.
func (l *Lowerer) convertFP8(v ir.Value, to, from ptx.Type) ir.Value {
	switch from {
	case ptx.F32:
		return l.b.Simple(sass.F2FP, conversion(to, from)|sass.PackAB|l.packMods(), v, l.sourceAs(2, from), l.imm(0))
	case ptx.F16x2:
		return l.compute(sass.F2FP, conversion(to, ptx.F16)|sass.UnpackB|l.packMods(), ir.Arg{}, plain(v), plain(l.imm(0)))
	}
	return l.compute(sass.F2FP, conversion(ptx.F16, from)|sass.UnpackB|l.packMods(), ir.Arg{}, plain(v))
}

// toTF32 rounds ties away from zero in integer arithmetic. The hardware has the other roundings.
func (l *Lowerer) toTF32(v ir.Value) ir.Value {
	if l.in.Round != ptx.ModRna {
		return l.compute(sass.F2FP, conversion(ptx.TF32, ptx.F32)|sass.PackB|l.packMods(), ir.Arg{}, plain(v))
	}
	const unit = 1 << 13
	isFinite := func(x ir.Value) ir.Value {
		return l.compareFloats(ptx.F32, sass.CmpLT, absolute(x), plain(l.float32(float32(math.Inf(1)))))
	}
	v = l.mask(l.b.Select(isFinite(v), l.offset(v, unit/2), v), -unit)
	if l.has(ptx.ModSatfinite) {
		return l.b.Select(isFinite(v), v, l.offset(v, -unit))
	}
	return v
}

// narrowFlushing converts an f64 to an f32, flushing what would be subnormal if it were rounded
// to the full 24 bits.
func (l *Lowerer) narrowFlushing(v ir.Value, rounding sass.Mods) ir.Value {
	narrow := l.compute(sass.F2F, conversion(ptx.F32, ptx.F64)|rounding, plain(v))
	cmp, bound := sass.CmpLT, smallestNormal32*(1-0x1p-25)
	if rounding != sass.RoundN {
		narrow = l.flush(narrow)
		cmp = sass.CmpLE
		bound = smallestNormal32 * (1 - 0x1p-24)
	}
	tiny := l.compareFloats(ptx.F64, cmp, absolute(v), plain(l.float64(bound)))
	return l.b.Select(tiny, l.mask(narrow, signBit), narrow)
}

// saturateIfAsked clamps a float to [0, 1] under .sat. NaN gives zero.
func (l *Lowerer) saturateIfAsked(v ir.Value, t ptx.Type) ir.Value {
	switch {
	case !l.has(ptx.ModSat):
		return v
	case t == ptx.F16:
		return l.passThrough(floatArg(v, t), t, sass.Sat)
	case t == ptx.F32:
		return l.b.Simple(sass.FADD, sass.Sat, v, l.imm(0))
	case t != ptx.F64:
		l.unsupported()
		return v
	}
	zero, one := l.float64(0), l.float64(1)
	positive := l.compareFloats(t, sass.CmpGT, plain(v), plain(zero))
	return l.b.Select(l.compareFloats(t, sass.CmpGT, plain(v), plain(one)), one, l.b.Select(positive, v, zero))
}

func (l *Lowerer) cvtPack() {
	rest := l.imm(0)
	if len(l.args) > 3 {
		rest = l.word(3)
	}
	l.define(l.b.Simple(sass.I2IP, conversion(l.typ, ptx.S32)|sass.Sat, l.word(1), l.word(2), rest))
}
