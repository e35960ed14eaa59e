// Package arith is the GPU's floating-point arithmetic on single values: formats, rounding modes, special functions and
// tensor-core sums.
package arith

import (
	"math"
	"math/bits"
)

// Rounding is an IEEE rounding direction.
type Rounding uint8

// The rounding directions.
const (
	Nearest Rounding = iota
	Down
	Up
	TowardZero
)

// Format is a binary floating-point format of at most 32 bits. A value lies in the low bits of a word.
type Format uint8

// The formats.
const (
	F32 Format = iota
	TF32
	BF16
	F16
	formatCount
)

// layout gives the fields of a format: sign, exponent and fraction, from the top down.
type layout struct {
	sign, exponent uint32 // masks
	fractionBits   uint8
	padding        uint8 // 32 less the width
	bias           int16
}

var layouts = [formatCount]layout{
	F32:  {sign: 0x8000_0000, exponent: 0x7f80_0000, fractionBits: 23, padding: 0, bias: 127},
	TF32: {sign: 0x4_0000, exponent: 0x3_fc00, fractionBits: 10, padding: 13, bias: 127},
	BF16: {sign: 0x8000, exponent: 0x7f80, fractionBits: 7, padding: 16, bias: 127},
	F16:  {sign: 0x8000, exponent: 0x7c00, fractionBits: 10, padding: 16, bias: 15},
}

// The remainders below change nothing. They spare the checks of an index and of a shift count.

func (f Format) fractionBits() uint { return uint(layouts[f%formatCount].fractionBits) % 32 }

func (f Format) bias() int { return int(layouts[f%formatCount].bias) }

// Sign returns the sign bit.
func (f Format) Sign() uint32 { return layouts[f%formatCount].sign }

// NaN returns the one NaN that the GPU's arithmetic produces.
func (f Format) NaN() uint32 { return f.Sign() - 1 }

// Infinity returns positive infinity.
func (f Format) Infinity() uint32 { return layouts[f%formatCount].exponent }

// One returns 1.0.
func (f Format) One() uint32 { return uint32(f.bias()) << f.fractionBits() }

// IsNaN reports whether x is a NaN.
func (f Format) IsNaN(x uint32) bool { return x&f.NaN() > f.Infinity() }

// Flush turns a subnormal into the zero of its sign.
func (f Format) Flush(x uint32) uint32 {
	if x&f.Infinity() == 0 {
		return x & f.Sign()
	}
	return x
}

// Saturate clamps x to [+0, 1]. NaN becomes 0.
func (f Format) Saturate(x uint32) uint32 {
	if x > f.Infinity() {
		return 0
	}
	return min(x, f.One())
}

// Relu turns a negative x into +0, and keeps NaN.
func (f Format) Relu(x uint32) uint32 {
	if x&f.Sign() != 0 && !f.IsNaN(x) {
		return 0
	}
	return x
}

// Value returns x exactly. Bits above the format's width are ignored.
func (f Format) Value(x uint32) float64 {
	if f != F16 {
		return float64(math.Float32frombits(x << (layouts[f%formatCount].padding % 32)))
	}
	// Moved to float32's fields, a finite half is too small by the difference of the biases.
	x = uint32(int32(x<<16)>>3) &^ 0x70000000
	if x&0x0f800000 == 0x0f800000 {
		x |= 0x70000000
	}
	return float64(math.Float32frombits(x)) * 0x1p112
}

// Round returns x in the format.
func (f Format) Round(x float64, mode Rounding) uint32 {
	raw := math.Float64bits(x)
	negative, sign := raw>>63 != 0, uint32(raw>>63)*f.Sign()
	exponent := int(raw>>52&0x7ff) - 1023 + f.bias()
	if mode == Nearest && exponent > 0 && exponent <= 2*f.bias() {
		// The usual case, a normal number: add just under a half, and the last kept bit to break a tie.
		dropped := (52 - f.fractionBits()) % 64
		magnitude := uint64(exponent)<<52 | raw&(1<<52-1)
		return sign | uint32((magnitude+(1<<dropped>>1-1)+magnitude>>dropped&1)>>dropped)
	}
	switch {
	case x != x:
		return f.NaN()
	case x == 0:
		return sign
	case math.IsInf(x, 0):
		return sign | f.Infinity()
	}
	significand := raw&(1<<52-1) | 1<<52
	dropped := 52 - int(f.fractionBits())
	if exponent < 1 {
		dropped = min(dropped+1-exponent, 60)
		exponent = 1
	}
	// The hidden bit adds one to the exponent field, so a carry out of the fraction needs no care.
	magnitude := uint64(exponent-1)<<f.fractionBits() + shiftRounding(significand, uint(dropped), mode, negative)
	if magnitude < uint64(f.Infinity()) {
		return sign | uint32(magnitude)
	}
	if mode == Nearest || mode.awayFromZero(negative) {
		return sign | f.Infinity()
	}
	return sign | (f.Infinity() - 1)
}

func (r Rounding) awayFromZero(negative bool) bool {
	return r == Up && !negative || r == Down && negative
}

// shiftRounding divides a magnitude by 2^count.
func shiftRounding(magnitude uint64, count uint, mode Rounding, negative bool) uint64 {
	kept := magnitude >> count
	rest := magnitude & (1<<count - 1)
	half := uint64(1) << count >> 1
	if rest != 0 && (mode.awayFromZero(negative) || mode == Nearest && rest+kept&1 > half) {
		kept++
	}
	return kept
}

// FromInteger returns the integer of the given magnitude and sign in the format.
func (f Format) FromInteger(magnitude uint64, negative bool, mode Rounding) uint32 {
	if magnitude>>53 != 0 && magnitude&0x7ff != 0 {
		magnitude = magnitude&^0x7ff | 0x800 // a sticky bit keeps the conversion to float64 exact
	}
	if negative {
		return f.Round(-float64(magnitude), mode)
	}
	return f.Round(float64(magnitude), mode)
}

// FromInteger64 is FromInteger for float64.
func FromInteger64(magnitude uint64, negative bool, mode Rounding) float64 {
	dropped := uint(max(bits.Len64(magnitude)-53, 0))
	x := float64(shiftRounding(magnitude, dropped, mode, negative)) * float64(uint64(1)<<dropped)
	if negative {
		return -x
	}
	return x
}

// ToIntegral rounds x to a whole number.
func ToIntegral(x float64, mode Rounding) float64 {
	switch mode {
	case Down:
		return math.Floor(x)
	case Up:
		return math.Ceil(x)
	case TowardZero:
		return math.Trunc(x)
	}
	return math.RoundToEven(x)
}
