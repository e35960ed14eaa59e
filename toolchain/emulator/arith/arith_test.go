package arith

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var (
	formats = []Format{F16, BF16, TF32, F32}
	modes   = map[Rounding]big.RoundingMode{
		Nearest: big.ToNearestEven, Down: big.ToNegativeInf, Up: big.ToPositiveInf, TowardZero: big.ToZero,
	}
)

func exactly(x float64) *big.Float { return new(big.Float).SetPrec(5000).SetFloat64(x) }

// reference rounds with math/big, to a format whose least step is 2^least.
func reference(x *big.Float, precision uint, least int, greatest float64, mode Rounding) float64 {
	// Adding a power of two makes a subnormal normal, with the same step.
	bias := new(big.Float)
	if x.MantExp(nil) < least+int(precision) {
		bias.SetMantExp(big.NewFloat(float64(x.Sign())), least+int(precision)-1)
	}
	rounded := new(big.Float).SetPrec(precision).SetMode(modes[mode]).Add(x, bias)
	result, _ := rounded.Sub(rounded, bias).Float64()
	if math.Abs(result) > greatest && (mode == Nearest || mode.awayFromZero(result < 0)) {
		return math.Inf(x.Sign())
	}
	return min(max(result, -greatest), greatest)
}

func (f Format) reference(x *big.Float, mode Rounding) float64 {
	return reference(x, f.fractionBits()+1, 1-f.bias()-int(f.fractionBits()), f.Value(f.Infinity()-1), mode)
}

// finite returns a value with few bits set in its fraction, so that ties are common.
func (f Format) finite(r *rand.Rand) float64 {
	return f.Value(r.Uint32N(f.Infinity())&(r.Uint32()|f.Infinity()) | f.Sign()*r.Uint32N(2))
}

func TestSumsRoundOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 40000 {
		f, mode := formats[r.IntN(len(formats))], Rounding(r.IntN(4))
		product, c := f.finite(r)*f.finite(r), f.finite(r)
		exact := exactly(product)
		if got, want := f.Value(f.Sum(product, c, mode)), f.reference(exact.Add(exact, exactly(c)), mode); got != want {
			t.Fatalf("format %d, mode %d: %x + %x = %x, want %x", f, mode, product, c, got, want)
		}
		n := r.Uint64() & r.Uint64() >> r.IntN(64)
		if got, want := f.Value(f.FromInteger(n, false, mode)), f.reference(exactly(0).SetUint64(n), mode); got != want {
			t.Fatalf("format %d, mode %d: %d becomes %x, want %x", f, mode, n, got, want)
		}
	}
}

func TestDoublesRoundOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		random := func(spread int) float64 { return math.Ldexp(r.Float64()-0.5, r.IntN(2*spread)-spread) }
		a := random(560)
		b := random(560)
		mode := Rounding(r.IntN(4))
		c := min(max(a*b*random(60), -math.MaxFloat64), math.MaxFloat64)
		exact := exactly(a)
		exact.Mul(exact, exactly(b)).Add(exact, exactly(c))
		if got, want := FMA64(a, b, c, mode), reference(exact, 53, -1074, math.MaxFloat64, mode); got != want {
			t.Fatalf("mode %d: %x * %x + %x = %x, want %x", mode, a, b, c, got, want)
		}
	}
}

func TestEveryNarrowValueSurvivesARoundTrip(t *testing.T) {
	for _, f := range formats[:2] {
		for x := range uint32(1 << 16) {
			if got := f.Round(f.Value(x), Rounding(x%4)); got != x && (!f.IsNaN(x) || got != f.NaN()) {
				t.Fatalf("format %d: %#x comes back as %#x", f, x, got)
			}
		}
	}
	for q, greatest := range map[FP8]float64{E4M3: 448, E5M2: 57344} {
		for x := range uint32(256) {
			if got := q.Round(q.Value(x)); int(x&0x7f) <= q.greatest && got != x {
				t.Fatalf("%v: %#x comes back as %#x", q, x, got)
			}
		}
		if got := q.Value(q.Round(math.Inf(-1))); got != -greatest {
			t.Errorf("%v saturates at %v", q, got)
		}
	}
}

func TestSpecialFunctionsStayWithinTheirBounds(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for s, exact := range map[*Special]func(float64) float64{
		&Rcp: reciprocal, &Rsq: reciprocalRoot, &Sqrt: math.Sqrt, &Ex2: math.Exp2,
	} {
		var least, most float64
		for range 20000 {
			x := math.Float32bits(1 + 3*r.Float32())
			want := exact(F32.Value(x))
			if got := s.Single(x, 0); got != F32.Round(want, Nearest) {
				t.Fatalf("%#x gives %#x, want %x", x, got, want)
			}
			_, exponent := math.Frexp(want)
			units := math.Ldexp(F32.Value(s.Single(x, 9))-want, 24-exponent)
			least = min(least, units)
			most = max(most, units)
		}
		if least < s.least-1e-4 || least > s.least+0.01 || most > s.most+1e-4 || most < s.most-0.01 {
			t.Errorf("the error spans %v to %v units, want %v to %v", least, most, s.least, s.most)
		}
	}
}

func TestTensorCoreTruncatesEachProduct(t *testing.T) {
	// Eight products of 2^-25 would add two units to 1, but Ampere drops each as it aligns them.
	for fractionBits, want := range map[int]uint32{24: F32.One(), 25: F32.One() + 2} {
		core := TensorCore{Block: 8, FractionBits: fractionBits, Factor: F16, Result: F32}
		var factors Factors
		a, b := F16.Round(0x1p-12, Nearest), F16.Round(0x1p-13, Nearest)
		core.SetRow(&factors, 0, []uint32{a, a, a, a, a, a, a, a})
		core.SetColumn(&factors, 5, []uint32{b, b, b, b, b, b, b, b})
		sums := [Columns]uint32{5: F32.One()}
		core.Accumulate(&factors, 0, 8, &sums)
		if sums != [Columns]uint32{5: want} {
			t.Errorf("with %d bits the sums are %#x, want %#x in column 5", fractionBits, sums, want)
		}
	}
}
