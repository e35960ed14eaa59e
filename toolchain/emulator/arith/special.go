package arith

import "math"

// Special is a function of the multi-function unit.
type Special struct {
	exact func(float64) float64
	// The error measured on an H100, in units of the last place; one unit either way where none was measured.
	least, most     float64
	keepsSubnormals bool
}

func reciprocal(x float64) float64     { return 1 / x }
func reciprocalRoot(x float64) float64 { return 1 / math.Sqrt(x) }

// The special functions. Sin and Cos take revolutions, not radians.
var (
	Rcp    = Special{exact: reciprocal, least: -0.98, most: 0.98}
	Rsq    = Special{exact: reciprocalRoot, least: -1.52, most: 1.38}
	Sqrt   = Special{exact: math.Sqrt, least: -0.95, most: 0.89}
	Ex2    = Special{exact: exp2, least: -0.75, most: 1.39}
	Lg2    = Special{exact: log2, least: -1, most: 1}
	Sin    = Special{exact: sinTurns, least: -1, most: 1}
	Cos    = Special{exact: cosTurns, least: -1, most: 1}
	Tanh   = Special{exact: math.Tanh, least: -1, most: 1, keepsSubnormals: true}
	Rcp64H = Special{exact: reciprocal, least: -0.99, most: 0.12}
	Rsq64H = Special{exact: reciprocalRoot, least: -1.07, most: 0.18}
)

// exp2 is math.Exp2 over float32's range, several times faster.
func exp2(x float64) float64 {
	if !(x > -160 && x < 130) {
		return math.Exp2(x)
	}
	whole := int(x+1000.5) - 1000
	r := (x - float64(whole)) * math.Ln2
	r2 := r * r
	r4 := r2 * r2
	low := 1 + r + r2*(1.0/2+r*(1.0/6))
	middle := 1.0/24 + r*(1.0/120) + r2*(1.0/720+r*(1.0/5040))
	high := 1.0/40320 + r*(1.0/362880) + r2*(1.0/3628800+r*(1.0/39916800))
	return (low + r4*(middle+r4*high)) * powerOfTwo(whole)
}

func log2(x float64) float64 {
	if x > 0.5 && x < 2 {
		return math.Log(x) / math.Ln2 // math.Log2 cancels near 1
	}
	return math.Log2(x)
}

func sinTurns(x float64) float64 { return math.Sin(2 * math.Pi * (x - math.Trunc(x))) }
func cosTurns(x float64) float64 { return math.Cos(2 * math.Pi * (x - math.Trunc(x))) }

// Single applies the function to a float32. With seed 0 the result is correctly rounded.
// Any other seed picks, for each input, one of the results that hardware's error allows.
func (s *Special) Single(x uint32, seed uint64) uint32 {
	if !s.keepsSubnormals {
		x = F32.Flush(x)
	}
	exact := s.exact(F32.Value(x))
	if exact != exact {
		return F32.NaN()
	}
	result := math.Float32bits(float32(exact))
	if seed != 0 && math.Abs(exact) >= 0x1p-126 && math.Abs(exact) < math.MaxFloat32 {
		result = math.Float32bits(float32(s.perturb(exact, 52-F32.fractionBits(), seed^uint64(x))))
	}
	if !s.keepsSubnormals {
		return F32.Flush(result)
	}
	return result
}

// Half applies the function to a 16-bit value.
func (s *Special) Half(f Format, x uint32) uint32 {
	if f == F16 || s.keepsSubnormals {
		return f.Round(s.exact(f.Value(x)), Nearest)
	}
	return f.Flush(f.Round(s.exact(f.Value(f.Flush(x))), Nearest))
}

// High applies the function to the high word of a float64, and returns the high word, truncated unless seed says
// otherwise.
func (s *Special) High(x uint32, seed uint64) uint32 {
	const exponent, sign = 0x7ff00000, 1 << 31
	if x&exponent == 0 {
		x &= sign
	}
	exact := s.exact(math.Float64frombits(uint64(x) << 32))
	switch magnitude := math.Abs(exact); {
	case exact != exact:
		return sign - 1
	case magnitude < 0x1p-1022:
		return x & sign
	case seed != 0 && magnitude < math.MaxFloat64:
		exact = s.perturb(exact, 32, seed^uint64(x))
	}
	return uint32(math.Float64bits(exact) >> 32)
}

// perturb returns a value within the error bounds whose lowest dropped bits are zero.
// Powers of two stay exact, as on hardware.
func (s *Special) perturb(exact float64, dropped uint, choice uint64) float64 {
	raw := math.Float64bits(exact)
	if raw<<12 == 0 {
		return exact
	}
	fraction := float64(raw&(1<<dropped-1)) / float64(uint64(1)<<dropped)
	first, last := int64(math.Ceil(fraction+s.least)), int64(math.Floor(fraction+s.most))
	step := first + int64(Scramble(choice)%uint64(last-first+1))
	return math.Float64frombits((raw>>dropped + uint64(step)) << dropped)
}

// Scramble is a fixed, well-mixed function of x.
func Scramble(x uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	x = (x ^ x>>32 + 1) * golden
	x = (x ^ x>>29) * golden
	return x ^ x>>32
}
