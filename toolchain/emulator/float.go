package emulator

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"
)

const singleNaN = signBit - 1

func floatFormula(t *translator, operation sass.Op) formula {
	if operation == sass.MUFU {
		return t.multiFunction()
	}
	fn := t.singleOrDouble(operation)
	if fn != nil {
		t.takeSigns(signBit)
	}
	return fn
}

func (t *translator) singleOrDouble(operation sass.Op) formula {
	switch operation {
	case sass.FADD, sass.FMUL, sass.FFMA:
		return t.singleArithmetic(operation)
	case sass.FMNMX:
		return selectFormula(t.minMax(arith.F32))
	case sass.FSEL:
		if t.mods.Has(sass.FTZ) {
			return selectFormula(func(a, b uint32, p bool) uint32 { return arith.F32.Flush(choose(lanesIf(p), a, b)) })
		}
		return selectWords
	case sass.FSETP:
		return t.compareFormula(t.compareSingles())
	case sass.FSET:
		set, truth := t.compareFormula(t.compareSingles()), t.truth(arith.F32)
		return func(f *frame) {
			set(f)
			for lane := range lanes(f.mask) {
				f.out[0][lane] = truth * (f.predOut[0] >> lane & 1)
			}
		}
	case sass.FCHK:
		return t.checkDivision()
	case sass.DADD, sass.DMUL, sass.DFMA:
		return t.doubleArithmetic(operation)
	case sass.DSETP:
		return t.compareDoubles()
	}
	return nil
}

func (t *translator) rounding() arith.Rounding {
	switch t.mods.Round() {
	case sass.RoundM:
		return arith.Down
	case sass.RoundP:
		return arith.Up
	case sass.RoundZ:
		return arith.TowardZero
	}
	return arith.Nearest
}

// truth is the value that FSET or HSET2 gives for true.
func (t *translator) truth(format arith.Format) uint32 {
	if t.mods.Has(sass.BoolF) {
		return format.One()
	}
	return format.Sign() | format.NaN()
}

// arithmetic is addition, multiplication or both, under an instruction's modifiers.
type arithmetic struct {
	from, to                  arith.Format
	rounding                  arith.Rounding
	multiplies, adds          bool
	flush, zeroWins, saturate bool
	relu                      bool
	scale                     float64
}

func (t *translator) arithmetic(from, to arith.Format, multiplies, adds bool) *arithmetic {
	return &arithmetic{
		from: from, to: to, rounding: t.rounding(), multiplies: multiplies, adds: adds, scale: scaleOf(t.mods.Mode()),
		flush: t.mods.Has(sass.FTZ | sass.FMZ), zeroWins: t.mods.Has(sass.FMZ),
		saturate: t.mods.Has(sass.Sat), relu: t.mods.Has(sass.Relu),
	}
}

// scaleOf returns the factor by which FMUL scales its result.
func scaleOf(mode sass.Mods) float64 {
	switch mode {
	case sass.ScaleD8:
		return 0.125
	case sass.ScaleD4:
		return 0.25
	case sass.ScaleD2:
		return 0.5
	case sass.ScaleM2:
		return 2
	case sass.ScaleM4:
		return 4
	case sass.ScaleM8:
		return 8
	}
	return 1
}

// of returns a+b, a*b or a*b+c.
func (m *arithmetic) of(a, b, c uint32) uint32 {
	if m.flush {
		a = m.from.Flush(a)
		b = m.from.Flush(b)
		c = m.from.Flush(c)
	}
	x, y := m.from.Value(a), m.from.Value(b)
	if m.multiplies {
		if m.zeroWins && (x == 0 || y == 0) {
			x = 0
			y = 0
		}
		x = x * y * m.scale
		y = m.from.Value(c)
	}
	var result uint32
	if m.adds {
		result = m.to.Sum(x, y, m.rounding)
	} else {
		result = m.to.Round(x, m.rounding)
	}
	if m.flush {
		result = m.to.Flush(result)
	}
	if m.saturate {
		return m.to.Saturate(result)
	}
	if m.relu {
		return m.to.Relu(result)
	}
	return result
}

func single(x uint32) float32 { return math.Float32frombits(x) }

func singleBits(x float32) uint32 {
	if x != x {
		return singleNaN
	}
	return math.Float32bits(x)
}

func (t *translator) singleArithmetic(operation sass.Op) formula {
	general := t.arithmetic(arith.F32, arith.F32, operation != sass.FADD, operation != sass.FMUL)
	switch {
	case t.mods == sass.FTZ:
		t.mods = 0
		plain := t.singleArithmetic(operation)
		for place := range t.sources {
			t.adjust(place, flushSingles)
		}
		return func(f *frame) {
			plain(f)
			flushSingles(f.out[0], f.out[0])
		}
	case t.mods != 0 && operation == sass.FFMA:
		return ternaryFormula(general.of)
	case t.mods != 0:
		return binaryFormula(func(a, b uint32) uint32 { return general.of(a, b, 0) })
	case operation == sass.FADD:
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			d := f.out[0]
			for i := range d {
				d[i] = singleBits(single(a[i]) + single(b[i]))
			}
		}
	case operation == sass.FMUL:
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			d := f.out[0]
			for i := range d {
				d[i] = singleBits(single(a[i]) * single(b[i]))
			}
		}
	}
	return fusedSingles
}

// fusedSingles is plain FFMA. The product is exact in float64, and rounding the sum twice does harm only
// if the first rounding lands on a tie of the second, which for a subnormal result lies at another bit.
func fusedSingles(f *frame) {
	a := f.in[0]
	b := f.in[1]
	c := f.in[2]
	d := f.out[0]
	var needsExact uint32
	var sums [warpSize]uint32
	for i := range sums {
		sum := float64(single(a[i]))*float64(single(b[i])) + float64(single(c[i]))
		result := math.Float32bits(float32(sum))
		sums[i] = result
		// Magnitudes are doubled here, which drops the sign.
		const aboveLeastNormal, infinity = 0x00800001 << 1, 0x7f800000 << 1
		raw := math.Float64bits(sum)
		if uint32(raw)<<3 == signBit || // a tie
			result<<1-aboveLeastNormal > infinity-aboveLeastNormal && raw<<1 != 0 { // tiny but not 0, or NaN
			needsExact |= 1 << i
		}
	}
	for lane := range lanes(needsExact & f.mask) {
		product := arith.F32.Value(a[lane]) * arith.F32.Value(b[lane])
		sums[lane] = arith.F32.Sum(product, arith.F32.Value(c[lane]), arith.Nearest)
	}
	*d = sums
}

// minMax returns the minimum or maximum, in which -0 is less than +0.
func (t *translator) minMax(format arith.Format) func(a, b uint32, least bool) uint32 {
	flush := t.mods.Has(sass.FTZ)
	keepNaN := t.mods.Has(sass.NaN)
	xorSign := t.mods.Has(sass.XorSign)
	sign := format.Sign()
	nan := format.NaN()
	infinity := format.Infinity()
	var kept [2]uint32
	for i, slot := range [...]int{t.slot("a"), t.slot("b")} {
		// XORSIGN sees the signs from before Abs.
		kept[i] = ^(sign * bit(xorSign && t.take(slot, sass.Abs)))
		t.refuseIf(xorSign && t.args[slot].Flags&sass.Neg != 0, "a negated source under XORSIGN")
	}
	rank := func(x uint32) int32 { return int32(x&nan ^ lanesIf(x&sign != 0)) }
	return func(a, b uint32, least bool) uint32 {
		signs := a ^ b
		a &= kept[0]
		b &= kept[1]
		if flush {
			a, b = format.Flush(a), format.Flush(b)
		}
		result := b
		switch aNaN, bNaN := a&nan > infinity, b&nan > infinity; {
		case aNaN && bNaN, keepNaN && (aNaN || bNaN):
			return nan
		case bNaN, !aNaN && rank(a) < rank(b) == least:
			result = a
		}
		if xorSign {
			return choose(sign, signs, result)
		}
		return result
	}
}

// ordering collects how the values of two operands relate, from the last lane to the first.
type ordering struct{ less, equal, greater uint32 }

func order[T float32 | float64](o ordering, a, b T) ordering {
	return ordering{o.less<<1 + bit(a < b), o.equal<<1 + bit(a == b), o.greater<<1 + bit(a > b)}
}

func (t *translator) compareSingles() func(f *frame) uint32 {
	r := relationOf(t.mods)
	if t.mods.Has(sass.FTZ) {
		t.adjust(0, flushSingles)
		t.adjust(1, flushSingles)
	}
	return func(f *frame) uint32 {
		a, b := f.in[0], f.in[1]
		var o ordering
		for i := warpSize - 1; i >= 0; i-- {
			o = order(o, single(a[i]), single(b[i]))
		}
		return r.holds(o.less, o.equal, o.greater)
	}
}

// flushSingles is arith.F32.Flush for each lane. It is hot, and seldom changes a value.
func flushSingles(to, from *vec) {
	const exponentBits = 0x7f80_0000
	*to = *from
	for i := range to {
		if to[i]&exponentBits == 0 {
			to[i] &= signBit
		}
	}
}

// checkDivision is FCHK. Hardware's exact thresholds are unpublished; these flag every pair for which
// a reciprocal, a quotient or a remainder could leave the normal range.
func (t *translator) checkDivision() formula {
	t.compares = true
	return func(f *frame) {
		f.predOut[0] = f.invertCompare
		for lane := range lanes(f.mask) {
			a, b := int(f.in[0][lane]>>23&0xff)-127, int(f.in[1][lane]>>23&0xff)-127
			f.predOut[0] ^= bit(a <= -103 || a >= 128 || b <= -126 || b >= 125 || a-b >= 127 || a-b <= -125) << lane
		}
	}
}

func specialOf(mode sass.Mods) *arith.Special {
	switch mode {
	case sass.MufuCos:
		return &arith.Cos
	case sass.MufuSin:
		return &arith.Sin
	case sass.MufuEx2:
		return &arith.Ex2
	case sass.MufuLg2:
		return &arith.Lg2
	case sass.MufuRcp:
		return &arith.Rcp
	case sass.MufuRsq:
		return &arith.Rsq
	case sass.MufuRcp64H:
		return &arith.Rcp64H
	case sass.MufuRsq64H:
		return &arith.Rsq64H
	case sass.MufuSqrt:
		return &arith.Sqrt
	case sass.MufuTanh:
		return &arith.Tanh
	}
	return nil
}

func (t *translator) multiFunction() formula {
	special := specialOf(t.mods.Mode())
	t.refuseIf(special == nil, "this function")
	if typ := t.mods.Type(); typ == sass.F16 || typ == sass.BF16 {
		format := formatOf(typ)
		t.refuseIf(special != &arith.Ex2 && special != &arith.Tanh, "this function of a 16-bit value")
		t.takePart(t.slot("b"))
		t.takeSigns(format.Sign())
		return t.narrowResult(unaryFormula(func(a uint32) uint32 { return special.Half(format, a&lowHalf) }))
	}
	t.takeSigns(signBit)
	seed := t.module.device.options.MUFUSeed
	if seed != 0 {
		seed = arith.Scramble(seed) | 1<<63
	}
	if special == &arith.Rcp64H || special == &arith.Rsq64H {
		return unaryFormula(func(a uint32) uint32 { return special.High(a, seed) })
	}
	return unaryFormula(func(a uint32) uint32 { return special.Single(a, seed) })
}

func double(low, high uint32) float64 { return math.Float64frombits(uint64(high)<<32 | uint64(low)) }

func (f *frame) double(i, lane int) float64 { return math.Float64frombits(f.pair(i, lane)) }

// doubleBits encodes a result. FP64 keeps the payload of a NaN source, and the choice must not depend on the host.
func doubleBits(result, a, b, c float64) uint64 {
	if result == result {
		return math.Float64bits(result)
	}
	const quiet, invalid = 1 << 51, 0xfff8 << 48
	for _, x := range [...]float64{b, c, a} {
		if x != x {
			return math.Float64bits(x) | quiet
		}
	}
	return invalid
}

func (t *translator) doubleArithmetic(operation sass.Op) formula {
	mode := t.rounding()
	if operation != sass.DFMA {
		t.sources = append(t.sources, t.immediate(0), t.immediate(0))
	}
	return func(f *frame) {
		aLow := f.in[0]
		aHigh := f.in[1]
		bLow := f.in[2]
		bHigh := f.in[3]
		cLow := f.in[4]
		cHigh := f.in[5]
		low := f.out[0]
		high := f.out[1]
		for lane := range lanes(f.mask) {
			a := double(aLow[lane], aHigh[lane])
			b := double(bLow[lane], bHigh[lane])
			c := double(cLow[lane], cHigh[lane])
			var result float64
			switch {
			case operation == sass.DFMA && mode == arith.Nearest:
				result = math.FMA(a, b, c)
			case operation == sass.DFMA:
				result = arith.FMA64(a, b, c, mode)
			case operation == sass.DADD:
				result = arith.FMA64(a, 1, b, mode)
			default:
				result = arith.Mul64(a, b, mode)
			}
			raw := doubleBits(result, a, b, c)
			low[lane] = uint32(raw)
			high[lane] = uint32(raw >> 32)
		}
	}
}

func (t *translator) compareDoubles() formula {
	if cmp := t.mods.Cmp(); cmp == sass.CmpMin || cmp == sass.CmpMax {
		return t.pickDouble(cmp == sass.CmpMin)
	}
	r := relationOf(t.mods)
	return t.compareFormula(func(f *frame) uint32 {
		var o ordering
		for i := warpSize - 1; i >= 0; i-- {
			o = order(o, f.double(0, i), f.double(2, i))
		}
		return r.holds(o.less, o.equal, o.greater)
	})
}

// pickDouble is DSETP.MIN and MAX: the first result says to take a, and the second that both are NaN.
func (t *translator) pickDouble(least bool) formula {
	combine := t.combination()
	return func(f *frame) {
		var takeA, bothNaN uint32
		for lane := range lanes(f.mask) {
			a, b := f.double(0, lane), f.double(2, lane)
			less := a < b || a == b && math.Signbit(a)
			takeA |= bit(a == a && (b != b || less == least)) << lane
			bothNaN |= bit(a != a && b != b) << lane
		}
		f.predOut[0] = combine(takeA^f.invertCompare, f.predIn[0])
		f.predOut[1] = combine(bothNaN^f.invertCompare, f.predIn[0])
	}
}
