package emulator

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"
)

const lowHalf = 0xffff

// formatOf returns the format of a type or of its halves. The plain type is that of half operations.
func formatOf(typ sass.Mods) arith.Format {
	switch typ {
	case sass.F32:
		return arith.F32
	case sass.TF32:
		return arith.TF32
	case sass.BF16, sass.BF16x2:
		return arith.BF16
	}
	return arith.F16
}

func halfFormula(t *translator, operation sass.Op) formula {
	switch operation {
	case sass.HADD2, sass.HMUL2, sass.HFMA2, sass.HMNMX2, sass.VHMNMX, sass.HSET2, sass.HSETP2:
		t.takeSwizzles()
		fn := t.halfPairs(operation)
		t.takeSigns(0x80008000)
		return fn
	}
	return nil
}

func (t *translator) halfPairs(operation sass.Op) formula {
	format := formatOf(t.mods.Type())
	switch operation {
	case sass.HMNMX2, sass.VHMNMX:
		minMax := t.minMax(format)
		both := func(a, b uint32, least bool) uint32 {
			return minMax(a&lowHalf, b&lowHalf, least) | minMax(a>>16, b>>16, least)<<16
		}
		if operation == sass.HMNMX2 {
			return selectFormula(both)
		}
		t.refuseIf(t.mods.Has(sass.XorSign), "XORSIGN of three values")
		return select3Formula(both, both)
	case sass.HSETP2:
		return t.compareHalves(format)
	case sass.HSET2:
		compare, truth := t.compareHalves(format), t.truth(format)
		return func(f *frame) {
			compare(f)
			for lane := range lanes(f.mask) {
				f.out[0][lane] = truth * (f.predOut[0]>>lane&1 | f.predOut[1]>>lane&1<<16)
			}
		}
	}
	if operation != sass.HFMA2 {
		t.sources = append(t.sources, t.immediate(0))
	}
	if format == arith.F32 {
		t.refuseIf(operation != sass.HADD2, "an FP32 result of a half multiplication")
		sum := t.arithmetic(arith.F16, arith.F32, false, true)
		if t.mods == sass.F32 {
			return binaryFormula(func(a, b uint32) uint32 {
				return singleBits(float32(arith.F16.Value(a) + arith.F16.Value(b)))
			})
		}
		return ternaryFormula(func(a, b, _ uint32) uint32 { return sum.of(a&lowHalf, b&lowHalf, 0) })
	}
	half := t.arithmetic(format, format, operation != sass.HADD2, operation != sass.HMUL2)
	both := ternaryFormula(func(a, b, c uint32) uint32 {
		return half.of(a&lowHalf, b&lowHalf, c&lowHalf) | half.of(a>>16, b>>16, c>>16)<<16
	})
	if operation != sass.HFMA2 || !t.loadsHalves() {
		return both
	}
	// The result is the same in every lane, so one stands for all.
	return func(f *frame) {
		mask := f.mask
		f.mask = 1
		both(f)
		f.mask, *f.out[0] = mask, broadcast(f.out[0][0])
	}
}

// loadsHalves reports whether an HFMA2 adds an immediate to 0 * 0, which is a way in which compilers load constants.
func (t *translator) loadsHalves() bool {
	a := t.args[t.slotA()]
	isZero := a.Kind == sass.KindR && a.Value == sass.ZeroReg // with any sign
	return isZero && t.args[t.slotB()] == sass.RZ && t.args[t.slotC()].Kind == sass.KindImm
}

func (t *translator) takeSwizzles() {
	for slot := t.info.Dsts; slot < len(t.info.Slots); slot++ {
		high := t.take(slot, sass.H1H1)
		low := t.take(slot, sass.H0H0)
		if low || high {
			shift := 16 * bit(high)
			t.adjust(t.place[slot], func(to, from *vec) {
				for i := range to {
					to[i] = from[i] >> (shift & 31) & lowHalf * 0x10001
				}
			})
		}
		if t.take(slot, sass.H0NH1) {
			// The name gives the high half first. As a complex number, the pair is multiplied by i.
			t.refuseIf(t.args[slot].Flags&sass.Abs != 0, "the absolute value of a half-negated pair")
			t.adjust(t.place[slot], func(to, from *vec) {
				for i := range to {
					to[i] = bits.RotateLeft32(from[i]^signBit, 16)
				}
			})
		}
	}
}

// compareHalves gives the low halves' result as the first predicate, and the high halves' as the second.
func (t *translator) compareHalves(format arith.Format) formula {
	r := relationOf(t.mods)
	combine := t.combination()
	flush := t.mods.Has(sass.FTZ)
	conjoin := t.mods.Has(sass.BothHalves)
	t.compares = false // one half may be defined without the other, which frame.invertCompare cannot tell
	value := func(x uint32) float64 {
		if flush {
			x = format.Flush(x)
		}
		return format.Value(x)
	}
	return func(f *frame) {
		a, b := f.in[0], f.in[1]
		var low, high ordering
		for i := warpSize - 1; i >= 0; i-- {
			low, high = order(low, value(a[i]), value(b[i])), order(high, value(a[i]>>16), value(b[i]>>16))
		}
		first := r.holds(low.less, low.equal, low.greater)
		second := r.holds(high.less, high.equal, high.greater)
		if conjoin {
			first, second = first&second, ^(first & second)
		}
		f.predOut[0], f.predOut[1] = combine(first, f.predIn[0]), combine(second, f.predIn[0])
	}
}
