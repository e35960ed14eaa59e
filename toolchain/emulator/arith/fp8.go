package arith

import (
	"math"
	"sort"
)

// FP8 is an 8-bit floating-point format.
type FP8 struct {
	fractionBits, bias int
	greatest           int // the code of the greatest finite value
}

// The formats. E4M3 has no infinity.
var (
	E4M3 = FP8{3, 7, 0x7e}
	E5M2 = FP8{2, 15, 0x7b}
)

const fp8NaN = 0x7f

// Value returns the low byte of x exactly.
func (q FP8) Value(x uint32) float64 {
	code, sign := int(x&0x7f), 1-float64(x>>6&2)
	switch {
	case code > q.greatest+1, code == fp8NaN:
		return math.NaN()
	case code > q.greatest:
		return math.Inf(int(sign))
	}
	field := max(code>>q.fractionBits, 1)
	return sign * math.Ldexp(float64(code-(field-1)<<q.fractionBits), field-q.bias-q.fractionBits)
}

// Round returns the nearest finite value, the even one in a tie.
func (q FP8) Round(x float64) uint32 {
	if x != x {
		return fp8NaN
	}
	code := sort.Search(q.greatest, func(code int) bool {
		tie := (q.Value(uint32(code)) + q.Value(uint32(code+1))) / 2
		return math.Abs(x) < tie || math.Abs(x) == tie && code%2 == 0
	})
	return uint32(code) | uint32(math.Float64bits(x)>>63)<<7
}
