package launch_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// Just beside a tie, rounding through float32 would land on the tie and then go the wrong way.
func TestRoundHalvesOnce(t *testing.T) {
	for _, typ := range []launch.Type{launch.F16, launch.BF16} {
		for bits := uint64(0); !math.IsInf(typ.Float(bits+1), 0); bits++ {
			tie := (typ.Float(bits) + typ.Float(bits+1)) / 2
			for v, want := range map[float64]uint64{
				typ.Float(bits): bits, math.Nextafter(tie, 0): bits, tie: bits + bits&1,
				-math.Nextafter(tie, 2*tie): bits + 1 | 0x8000,
			} {
				if got := typ.Round(v); got != want {
					t.Fatalf("%v: %x rounds to %#x, want %#x", typ, v, got, want)
				}
			}
		}
		huge, nan := typ.Float(typ.Round(1e300)), typ.Float(typ.Round(math.NaN()))
		if !math.IsInf(huge, 1) || !math.IsNaN(nan) {
			t.Errorf("%v: 1e300 gives %v, and NaN gives %v", typ, huge, nan)
		}
	}
}

func TestFromFloatRefusesWhatDoesNotFit(t *testing.T) {
	for _, c := range []struct {
		typ launch.Type
		v   float64
	}{{launch.U8, 256}, {launch.I8, -129}, {launch.U32, -1}, {launch.U64, -1}, {launch.I32, 0.5}, {launch.I64, 1 << 53},
		{launch.I32, math.NaN()}} {
		if bits, err := c.typ.FromFloat(c.v); err == nil {
			t.Errorf("%v as %v gives %#x", c.v, c.typ, bits)
		}
	}
}

func TestCompare(t *testing.T) {
	nan := math.NaN()
	inf := math.Inf(1)
	loose := &launch.Tolerance{Relative: 0.1, Absolute: 1}
	for _, c := range []struct {
		got, want float64
		tolerance *launch.Tolerance
		matches   bool
	}{
		{nan, -nan, nil, true}, {0, math.Copysign(0, -1), nil, false}, {0, math.Copysign(0, -1), &launch.Tolerance{}, true},
		{111, 100, loose, true}, {111.5, 100, loose, false}, {nan, 1, loose, false}, {1, nan, loose, false},
		{1e300, inf, loose, false}, {inf, inf, loose, true}, {inf, 1, loose, false},
	} {
		if err := launch.Compare([]float64{c.got}, []float64{c.want}, c.tolerance); (err == nil) != c.matches {
			t.Errorf("%+v: %v", c, err)
		}
	}
	one := &launch.Tolerance{Absolute: 1}
	if launch.Compare([]uint64{1<<63 + 2}, []uint64{1 << 63}, one) == nil ||
		launch.Compare([]int64{-1}, []int64{0}, one) != nil {
		t.Error("64-bit integers are not compared exactly")
	}
	if launch.Compare([]int8{1}, []int8{1, 2}, nil) == nil {
		t.Error("arrays of different lengths match")
	}
}

func TestMismatchListsTheFirstElements(t *testing.T) {
	got, want := make([]int16, 20), make([]int16, 20)
	for i := 3; i < 20; i++ {
		got[i] = -int16(i)
	}
	m, ok := errors.AsType[*launch.Mismatch](launch.Compare(got, want, nil))
	if !ok || len(m.First) != 8 ||
		!strings.HasPrefix(m.Error(), "17 of 20 i16 elements differ\n  [3] got -3 (0xfffd), want 0 (0x0)\n") {
		t.Errorf("got %v", m)
	}
}
