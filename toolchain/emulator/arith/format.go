// Package arith is the GPU's floating-point arithmetic on single values: formats, rounding modes, special functions and tensor-core sums.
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

// Format is a binary floating-point format of at most 32 bits. It is the number of bits that it has less than
// float32 in the exponent, times 32, plus those in the fraction, so that its properties cost a shift or two.
type Format uint8

// The formats.
const (
	F32  Format = 0
	TF32 Format = 13
	BF16 Format = 16
	F16  Format = 3*32 + 13
)

func (f Format) fractionBits() uint { return uint(23-f) % 32 }

func (f Format) bias() int { return 127 >> (f / 32) }

// Sign returns the sign bit.
func (f Format) Sign() uint32 { return 1 << 31 >> ((f + f/32) % 32) }

// NaN returns the one NaN that the GPU's arithmetic produces.
func (f Format) NaN() uint32 { return f.Sign() - 1 }

// Infinity returns positive infinity.
func (f Format) Infinity() uint32 { return f.Sign() - 1<<f.fractionBits() }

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
	scale := 1.0
	x <<= f % 32
	if f == F16 {
		// Moved to float32's fields, a finite half is too small by the difference of the biases.
		x = uint32(int32(x<<3)>>3) &^ 0x70000000
		scale = 0x1p112
		if x&0x0f800000 == 0x0f800000 {
			x |= 0x70000000
		}
	}
	return float64(math.Float32frombits(x)) * scale
}

// Round returns x in the format.
func (f Format) Round(x float64, mode Rounding) uint32 {
	raw := math.Float64bits(x)
	negative, sign := raw>>63 != 0, uint32(raw>>63)*f.Sign()
	if field := int(raw>>52&0x7ff) - 1023 + f.bias(); mode == Nearest && field > 0 && field <= 2*f.bias() {
		dropped, magnitude := (52-f.fractionBits())%64, uint64(field)<<52|raw&(1<<52-1)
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
	exponent := int(raw>>52&0x7ff) - 1023 + f.bias()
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
