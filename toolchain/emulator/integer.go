package emulator

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

const signBit = 1 << 31

func integerFormula(t *translator, operation sass.Op) formula {
	switch operation {
	case sass.IADD3:
		return t.add3()
	case sass.IMAD:
		return t.multiplyAdd()
	case sass.IMADWide, sass.IMADHi:
		return t.multiplyWide(operation == sass.IMADHi)
	case sass.LEA:
		return t.shiftAdd()
	case sass.ISETP:
		return t.compareIntegers()
	case sass.IABS:
		return unaryFormula(func(a uint32) uint32 { return choose(lanesIf(int32(a) < 0), -a, a) })
	case sass.IMNMX, sass.VIMNMX:
		return selectFormula(t.integerMinMax())
	case sass.VIADD:
		t.takeNegation(t.slotA())
		t.takeNegation(t.slotB())
		if t.mods.Type() == sass.U16x2 {
			t.refuseIf(len(t.adjustments) > 0, "a negated pair")
			return binaryFormula(addHalves)
		}
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			d := f.out[0]
			for i := range d {
				d[i] = a[i] + b[i]
			}
		}
	case sass.VIADDMNMX:
		return t.addMinMax()
	case sass.VIMNMX3:
		return select3Formula(t.integerMinMax(), t.integerMinMax())
	case sass.IDP:
		return t.dotProduct()
	case sass.VABSDIFF, sass.VABSDIFF4:
		return t.absoluteDifference(operation == sass.VABSDIFF4)
	}
	return nil
}

// signBias is what to XOR into two integers so that an unsigned comparison orders them.
func (t *translator) signBias() uint32 { return signBit * bit(t.mods.Type() != sass.U32) }

// carries returns the lanes in which the instruction heeds its carry sources.
func (t *translator) carries() uint32 { return lanesIf(t.mods.Has(sass.X)) }

// writesPredicate reports whether any predicate result goes elsewhere than to PT.
func (t *translator) writesPredicate() bool {
	for _, index := range t.predResults {
		if index != discardPredicate {
			return true
		}
	}
	return false
}

func (t *translator) add3() formula {
	ones := t.takeComplement(t.slotA()) + t.takeComplement(t.slotB()) + t.takeComplement(t.slotC())
	carries := t.carries()
	if carries == 0 && !t.writesPredicate() {
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			c := f.in[2]
			d := f.out[0]
			for i := range d {
				d[i] = a[i] + b[i] + c[i] + ones
			}
		}
	}
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		first, second := f.predIn[0]&carries, f.predIn[1]&carries
		var once, twice uint32
		for i := warpSize - 1; i >= 0; i-- {
			sum := uint64(a[i]) + uint64(b[i]) + uint64(c[i]) + uint64(ones+first>>31+second>>31)
			d[i] = uint32(sum)
			first <<= 1
			second <<= 1
			once = once<<1 | uint32(sum>>32)&1
			twice = twice<<1 | uint32(sum>>33)
		}
		f.predOut[0], f.predOut[1] = once|twice, twice
	}
}

func (t *translator) multiplyAdd() formula {
	t.takeNegation(t.slotA())
	t.takeNegation(t.slotB())
	one := t.takeComplement(t.slotC())
	switch {
	case t.mods.Has(sass.X):
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			c := f.in[2]
			d := f.out[0]
			carry := f.predIn[0]
			for i := range d {
				d[i] = a[i]*b[i] + c[i] + one + carry&1
				carry >>= 1
			}
		}
	case t.args[t.slotA()] == sass.RZ && one == 0:
		return func(f *frame) { *f.out[0] = *f.in[2] }
	}
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		for i := range d {
			d[i] = a[i]*b[i] + c[i] + one
		}
	}
}

func (t *translator) multiplyWide(highOnly bool) formula {
	t.refuseIf(t.args[t.slotC()].Kind == sass.KindImm && t.args[t.slotC()].Value != 0, "an immediate 64-bit addend")
	one := t.takeComplement(t.slotC())
	carries := t.carries()
	bias := t.signBias()
	product := func(a, b uint32) uint64 { return (uint64(a^bias) - uint64(bias)) * (uint64(b^bias) - uint64(bias)) }
	if !highOnly && one|carries == 0 && !t.writesPredicate() {
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			cLow := f.in[2]
			cHigh := f.in[3]
			low := f.out[0]
			high := f.out[1]
			for i := range low {
				sum := product(a[i], b[i]) + (uint64(cHigh[i])<<32 | uint64(cLow[i]))
				low[i] = uint32(sum)
				high[i] = uint32(sum >> 32)
			}
		}
	}
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		cLow := f.in[2]
		cHigh := f.in[3]
		low := f.out[0]
		high := f.out[bit(!highOnly)]
		carryIn, carryOut := f.predIn[0]&carries|-one, uint32(0)
		for i := warpSize - 1; i >= 0; i-- {
			sum, carry := bits.Add64(product(a[i], b[i]), uint64(cHigh[i])<<32|uint64(cLow[i]), uint64(carryIn>>31))
			low[i] = uint32(sum)
			high[i] = uint32(sum >> 32)
			carryIn <<= 1
			carryOut = carryOut<<1 | uint32(carry)
		}
		f.predOut[0] = carryOut
	}
}

func (t *translator) shiftAdd() formula {
	// A's modifier applies to the shifted value.
	negated := t.take(t.slotA(), sass.Neg)
	flip := lanesIf(t.take(t.slotA(), sass.Not) || negated)
	ones := bit(negated) + t.takeComplement(t.slotB())
	carries := t.carries()
	count, extend := t.arg("shift").Value&31, t.mods.Has(sass.SX32)
	if !t.mods.Has(sass.Hi) && flip|carries == 0 && !t.writesPredicate() {
		return func(f *frame) {
			a := f.in[0]
			b := f.in[1]
			d := f.out[0]
			for i := range d {
				d[i] = a[i]<<(count&31) + b[i] + ones
			}
		}
	}
	down := 32 * bit(t.mods.Has(sass.Hi))
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		carryIn, carryOut := f.predIn[0]&carries, uint32(0)
		for i := warpSize - 1; i >= 0; i-- {
			wide := uint64(c[i])<<32 | uint64(a[i])
			if extend {
				wide = uint64(int32(a[i]))
			}
			sum := uint64(uint32(wide<<(count&31)>>(down&63))^flip) + uint64(b[i]) + uint64(ones+carryIn>>31)
			d[i] = uint32(sum)
			carryIn, carryOut = carryIn<<1, carryOut<<1|bit(sum>>32 != 0)
		}
		f.predOut[0] = carryOut
	}
}

// relation is a comparison: for each way in which two values may relate, all lanes if it then holds.
type relation struct{ less, equal, greater, unordered uint32 }

func relationOf(m sass.Mods) relation {
	has := func(part sass.Mods) uint32 { return lanesIf(m.Cmp()&part != 0) }
	return relation{has(sass.CmpLT), has(sass.CmpEQ), has(sass.CmpGT), has(sass.CmpNaN)}
}

func (r *relation) holds(less, equal, greater uint32) uint32 {
	return less&r.less | equal&r.equal | greater&r.greater | ^(less|equal|greater)&r.unordered
}

// combination returns how a comparison joins its predicate source.
func (t *translator) combination() func(a, b uint32) uint32 {
	t.compares = true
	switch t.mods.Bool() {
	case sass.BoolOr:
		return func(a, b uint32) uint32 { return a | b }
	case sass.BoolXor:
		return func(a, b uint32) uint32 { return a ^ b }
	}
	return func(a, b uint32) uint32 { return a & b }
}

// compareFormula makes a formula that gives a comparison and its opposite, each joined with the predicate source.
func (t *translator) compareFormula(compare func(f *frame) uint32) formula {
	combine := t.combination()
	return func(f *frame) {
		result := compare(f) ^ f.invertCompare
		f.predOut[0], f.predOut[1] = combine(result, f.predIn[0]), combine(^result, f.predIn[0])
	}
}

func (t *translator) compareIntegers() formula {
	r := relationOf(t.mods)
	bias := t.signBias()
	chained := t.mods.Has(sass.X)
	return t.compareFormula(func(f *frame) uint32 {
		a, b := f.in[0], f.in[1]
		var less, equal uint32
		for i := warpSize - 1; i >= 0; i-- {
			x, y := a[i]^bias, b[i]^bias
			less, equal = less<<1+bit(x < y), equal<<1+bit(x == y)
		}
		result := r.holds(less, equal, ^(less | equal))
		if chained {
			return choose(equal, f.predIn[1], result)
		}
		return result
	})
}

func addHalves(a, b uint32) uint32 { return (a+b)&0xffff | (a>>16+b>>16)<<16 }

func (t *translator) paired() bool { return t.mods.Type() == sass.S16x2 || t.mods.Type() == sass.U16x2 }

func (t *translator) integerMinMax() func(a, b uint32, least bool) uint32 {
	relu := t.mods.Has(sass.Relu)
	bias := signBit * bit(t.mods.Type() != sass.U32 && t.mods.Type() != sass.U16x2)
	minMax := func(a, b uint32, least bool) uint32 {
		result := choose(lanesIf(a^bias < b^bias == least), a, b)
		return result &^ lanesIf(relu && result&bias != 0)
	}
	if !t.paired() {
		return minMax
	}
	return func(a, b uint32, least bool) uint32 {
		return minMax(a<<16, b<<16, least)>>16 | minMax(a&^0xffff, b&^0xffff, least)
	}
}

// addMinMax compares the sum of a and b with c.
func (t *translator) addMinMax() formula {
	t.takeNegation(t.slotA())
	t.takeNegation(t.slotB())
	add := func(a, b uint32, _ bool) uint32 { return a + b }
	if t.paired() {
		t.refuseIf(len(t.adjustments) > 0, "a negated pair")
		add = func(a, b uint32, _ bool) uint32 { return addHalves(a, b) }
	}
	return select3Formula(add, t.integerMinMax())
}

// integerType is a signed or unsigned integer of some width.
type integerType struct {
	bits   uint32
	signed bool
}

func integerTypeOf(typ sass.Mods) integerType {
	switch typ {
	case sass.U2, sass.S2:
		return integerType{2, typ == sass.S2}
	case sass.U4, sass.S4:
		return integerType{4, typ == sass.S4}
	}
	signed := typ == 0 || typ == sass.S8 || typ == sass.S16 || typ == sass.S32 || typ == sass.S64
	return integerType{8 * uint32(typ.Bytes()), signed}
}

// element returns the i-th value of the type in a word, counting from the bottom.
func (n integerType) element(word, i uint32) int64 {
	top := uint64(word) << ((64 - (i+1)*n.bits) & 63)
	if n.signed {
		return int64(top) >> ((64 - n.bits) & 63)
	}
	return int64(top >> ((64 - n.bits) & 63))
}

// saturate clamps x to a type of at most 32 bits.
func (n integerType) saturate(x int64) uint32 {
	if n.signed {
		return uint32(min(max(x, -1<<(n.bits-1)), 1<<(n.bits-1)-1))
	}
	return uint32(min(max(x, 0), 1<<n.bits-1))
}

func (t *translator) dotProduct() formula {
	t.takeNegation(t.slotC())
	typeA, typeB := integerTypeOf(t.mods.From()), integerTypeOf(t.mods.FromB())
	skipped := 2 * bit(t.mods.Mode() == sass.Dot2AHi)
	return ternaryFormula(func(a, b, c uint32) uint32 {
		for i := range 32 / typeA.bits {
			c += uint32(typeA.element(a, i) * typeB.element(b, i+skipped))
		}
		return c
	})
}

func (t *translator) absoluteDifference(bytewise bool) formula {
	t.refuseIf(t.writesPredicate(), "VABSDIFF's predicate")
	typ := integerTypeOf(t.mods.Type())
	spread := 8 * bit(bytewise && !t.mods.Has(sass.Accumulate))
	t.refuseIf(spread != 0 && t.args[t.slotC()] != sass.RZ, "an addend without .ACC")
	if bytewise {
		typ.bits = 8
	}
	return ternaryFormula(func(a, b, c uint32) uint32 {
		for i := range 32 / typ.bits {
			difference := typ.element(a, i) - typ.element(b, i)
			c += uint32(max(difference, -difference)) << (i * spread)
		}
		return c
	})
}
