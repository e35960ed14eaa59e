package emulator

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"
)

func conversionFormula(t *translator, operation sass.Op) formula {
	fn := t.conversion(operation)
	if fn == nil || operation == sass.F2FP || operation == sass.I2IP || operation == sass.F2IP {
		return fn
	}
	return t.narrowResult(fn)
}

// narrowResult leaves a register undefined above an 8-bit or 16-bit result. No recorded result tells what
// hardware puts there.
func (t *translator) narrowResult(fn formula) formula {
	if t.mods.Bytes() >= 4 {
		return fn
	}
	t.slowPath = true
	upperBits := ^uint32(0) << (8 * t.mods.Bytes())
	return func(f *frame) {
		fn(f)
		f.garbage = f.mask
		f.garbageBits = upperBits
	}
}

func (t *translator) conversion(operation sass.Op) formula {
	to, from := t.mods.Type(), t.mods.From()
	switch operation {
	case sass.F2F:
		read, write := t.floatReader(from), t.floatWriter(to, from)
		return t.convertFormula(func(x uint64) uint64 { return write(read(x)) })
	case sass.FRND:
		if to == 0 {
			to = sass.F32
		}
		read := t.floatReader(to)
		write := t.floatWriter(to, to)
		mode := t.rounding()
		return t.convertFormula(func(x uint64) uint64 { return write(arith.ToIntegral(read(x), mode)) })
	case sass.F2I:
		read, write := t.floatReader(from), t.integerWriter(integerTypeOf(to))
		return t.convertFormula(func(x uint64) uint64 { return write(read(x)) })
	case sass.I2F, sass.I2FP:
		return t.integerToFloat(to, integerTypeOf(from))
	case sass.F2FP:
		return t.packFloats(to, from)
	case sass.I2I:
		typ := integerTypeOf(to)
		return unaryFormula(func(a uint32) uint32 { return typ.saturate(int64(int32(a))) })
	case sass.I2IP:
		typ := integerTypeOf(to)
		return t.packIntegers(typ, func(x uint32) uint32 { return typ.saturate(int64(int32(x))) })
	case sass.F2IP:
		write := t.integerWriter(integerTypeOf(to))
		return t.packIntegers(integerTypeOf(to), func(x uint32) uint32 { return uint32(write(arith.F32.Value(x))) })
	}
	return nil
}

// convertFormula makes a formula whose source and result each take one word or two.
func (t *translator) convertFormula(convert func(uint64) uint64) formula {
	if len(t.sources) == 1 {
		t.sources = append(t.sources, t.immediate(0))
	}
	last := len(t.results) - 1
	return func(f *frame) {
		low, high := f.out[0], f.out[last]
		for lane := range lanes(f.mask) {
			x := convert(f.pair(0, lane))
			high[lane] = uint32(x >> 32)
			low[lane] = uint32(x)
		}
	}
}

// floatReader applies the modifiers of a conversion's source, and returns its decoder.
func (t *translator) floatReader(typ sass.Mods) func(uint64) float64 {
	if typ == sass.F64 {
		t.takeSigns(signBit)
		return math.Float64frombits
	}
	format := formatOf(typ)
	t.takePart(t.slot("b"))
	t.takeSigns(format.Sign())
	if t.mods.Has(sass.FTZ) && typ == sass.F32 {
		t.adjust(0, flushSingles)
	}
	return func(x uint64) float64 { return format.Value(uint32(x)) }
}

func (t *translator) floatWriter(typ, from sass.Mods) func(float64) uint64 {
	if typ == sass.F64 {
		return func(x float64) uint64 { return doubleBits(x, x, 0, 0) }
	}
	format := formatOf(typ)
	mode := t.rounding()
	flush := t.mods.Has(sass.FTZ) && typ == sass.F32
	keepsPayload := typ == sass.F32 && from == sass.F64
	return func(x float64) uint64 {
		if x != x && keepsPayload {
			return uint64(math.Float32bits(float32(x)))
		}
		result := format.Round(x, mode)
		if flush {
			result = format.Flush(result)
		}
		return uint64(result)
	}
}

func (t *translator) integerWriter(typ integerType) func(float64) uint64 {
	least, most := uint64(0), ^uint64(0)>>(64-typ.bits)
	low, beyond := 0.0, math.Ldexp(1, int(typ.bits))
	forNaN := uint64(1) << (typ.bits - 1)
	if typ.signed {
		least = -forNaN
		most >>= 1
		low = -beyond / 2
		beyond /= 2
		forNaN = least
	}
	if t.mods.Has(sass.NTZ) {
		forNaN = 0
	}
	mode := t.rounding()
	return func(x float64) uint64 {
		x = arith.ToIntegral(x, mode)
		switch {
		case x != x:
			return forNaN
		case x >= beyond:
			return most
		case x <= low:
			return least
		case x < 0:
			return uint64(int64(x))
		}
		return uint64(x)
	}
}

func (t *translator) integerToFloat(to sass.Mods, from integerType) formula {
	t.takePart(t.slot("b"))
	format, mode := formatOf(to), t.rounding()
	if to == sass.F32 && from.bits <= 32 && mode == arith.Nearest {
		return unaryFormula(func(a uint32) uint32 { return math.Float32bits(float32(from.element(a, 0))) })
	}
	return t.convertFormula(func(x uint64) uint64 {
		if from.bits < 64 {
			x = uint64(from.element(uint32(x), 0))
		}
		negative := from.signed && int64(x) < 0
		if negative {
			x = -x
		}
		if to == sass.F64 {
			return math.Float64bits(arith.FromInteger64(x, negative, mode))
		}
		return uint64(format.FromInteger(x, negative, mode))
	})
}

func (t *translator) packFloats(to, from sass.Mods) formula {
	if _, ok := fp8Of(to); ok || from != sass.F32 && from != 0 {
		return t.convertFP8(to, from)
	}
	t.takeSigns(signBit)
	format := formatOf(to)
	mode := t.rounding()
	relu := t.mods.Has(sass.Relu)
	finite := t.mods.Has(sass.Sat)
	narrow := func(x uint32) uint32 {
		result := format.Round(arith.F32.Value(x), mode)
		if finite && result&format.NaN() == format.Infinity() {
			result--
		}
		if relu {
			return format.Relu(result)
		}
		return result
	}
	switch {
	case to == sass.TF32:
		return binaryFormula(func(_, b uint32) uint32 { return narrow(b) << tf32Padding })
	case t.mods.Mode() == sass.MergeC:
		t.takePart(t.slot("c"))
		return ternaryFormula(func(_, b, c uint32) uint32 { return c<<16 | narrow(b) })
	}
	return binaryFormula(func(a, b uint32) uint32 { return narrow(a)<<16 | narrow(b) })
}

func fp8Of(typ sass.Mods) (arith.FP8, bool) {
	if typ == sass.E4M3 {
		return arith.E4M3, true
	}
	return arith.E5M2, typ == sass.E5M2
}

// convertFP8 converts to or from a pair of 8-bit floats.
func (t *translator) convertFP8(to, from sass.Mods) formula {
	relu := t.mods.Has(sass.Relu)
	clamp := func(x float64) float64 {
		if relu && x <= 0 {
			return 0
		}
		return x
	}
	if fp8, ok := fp8Of(from); ok {
		t.takePart(t.slot("b"))
		widen := func(x uint32) uint32 { return arith.F16.Round(clamp(fp8.Value(x)), arith.Nearest) }
		return binaryFormula(func(_, b uint32) uint32 { return widen(b>>8)<<16 | widen(b) })
	}
	fp8, ok := fp8Of(to)
	t.refuseIf(!ok || !t.mods.Has(sass.Sat), "this conversion")
	t.takePart(t.slot("c"))
	format := formatOf(from)
	t.takeSigns(signBit | format.Sign())
	narrow := func(x uint32) uint32 { return fp8.Round(clamp(format.Value(x))) }
	return ternaryFormula(func(a, b, c uint32) uint32 {
		if format == arith.F16 {
			a = b >> 16
		}
		return c<<16 | narrow(a)<<8 | narrow(b)
	})
}

// tf32Padding counts the low bits of a word that a TF32 value leaves out.
const tf32Padding = 13

func (t *translator) packIntegers(typ integerType, narrow func(uint32) uint32) formula {
	t.takePart(t.slot("c"))
	kept, relu := uint32(1)<<typ.bits-1, t.mods.Has(sass.Relu)
	field := func(x uint32) uint32 {
		x = narrow(x)
		return x & kept &^ lanesIf(relu && int32(x) < 0)
	}
	return ternaryFormula(func(a, b, c uint32) uint32 { return (c<<typ.bits|field(a))<<typ.bits | field(b) })
}
