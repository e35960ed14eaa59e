package library_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

var inputCount = flag.Int("inputs", 1<<20, "how many inputs each instruction gets")

const blockThreads = 256

// run applies an instruction to every pair of inputs, on the emulator with MUFU perturbed.
func run(t *testing.T, instruction string, width int, options compiler.Options, a, b []uint64) []uint64 {
	t.Helper()
	operands := "d, a, b"
	if !strings.HasPrefix(instruction, "div") && !strings.HasPrefix(instruction, "rem") {
		operands = "d, b"
	}
	source := fmt.Sprintf(`.version 7.8
.target sm_80
.entry k(.param .u64 as, .param .u64 bs) {
	.reg .b%[1]d a, b, d;
	.reg .b32 i, j;
	.reg .b64 x, y;
	mov.u32 i, %%ctaid.x;
	mov.u32 j, %%tid.x;
	mad.lo.u32 i, i, %[4]d, j;
	ld.param.u64 x, [as];
	ld.param.u64 y, [bs];
	mad.wide.u32 x, i, 8, x;
	mad.wide.u32 y, i, 8, y;
	ld.global.b%[1]d a, [x];
	ld.global.b%[1]d b, [y];
	%[2]s %[3]s;
	st.global.b%[1]d [x], d;
}`, width, instruction, operands, blockThreads)
	check := func(err error) {
		if err != nil {
			t.Fatalf("%s: %v", instruction, err)
		}
	}
	result, err := compiler.Compile(t.Context(), []compiler.Source{{Name: "test.ptx", Data: []byte(source)}}, options)
	check(err)
	device := emulator.Options{MUFUSeed: uint64(len(a) + len(instruction))}
	session, err := launch.Open(launch.Options{Emulator: device}, result.Cubin)
	check(err)
	defer func() { check(session.Close()) }()
	x, err := launch.Upload(session, a)
	check(err)
	y, err := launch.Upload(session, b)
	check(err)
	config := launch.Config{Kernel: "k", Grid: launch.Dim{uint32(len(a) / blockThreads)}, Block: launch.Dim{blockThreads}}
	_, err = session.Launch(t.Context(), config, x, y)
	check(err)
	got, err := launch.Download[uint64](session, x)
	check(err)
	return got
}

// compare runs all inputs on sm_86, and the first ones on sm_90 and unoptimized too.
func compare(t *testing.T, instruction string, width int, a, b []uint64, matches func(a, b, got uint64) bool) {
	t.Helper()
	n := len(a) / blockThreads * blockThreads
	for _, options := range []compiler.Options{
		{Target: target.SM86}, {Target: target.SM90, CheckIR: true}, {Target: target.SM80, Unoptimized: true},
	} {
		for i, got := range run(t, instruction, width, options, a[:n], b[:n]) {
			if !matches(a[i], b[i], got) {
				t.Errorf("%s on %s of %#x, %#x gives %#x", instruction, options.Target.Name, a[i], b[i], got)
				break
			}
		}
		n = min(n, 1<<14)
	}
}

// floatInputs returns every pair of edge values, then the hard square roots, then runs of each kind of hard quotient.
func floatInputs(f format) (a, b []uint64) {
	r := rand.New(rand.NewPCG(1, uint64(f.width)))
	add := func(x, y uint64) {
		a = append(a, x)
		b = append(b, y)
	}
	mask := uint64(1)<<f.fraction - 1
	var edges []uint64
	for _, field := range []int{0, 1, 2, f.fraction + 3, f.bias - 1, f.bias, 2*f.bias - 1, 2 * f.bias, 2*f.bias + 1} {
		for _, fraction := range []uint64{0, 1, mask/2 + 1, mask} {
			edges = append(edges, uint64(field)<<f.fraction|fraction, f.sign()|uint64(field)<<f.fraction|fraction)
		}
	}
	for _, x := range edges {
		for _, y := range edges {
			add(x, y)
		}
	}
	scaled := func(x uint64, exponent int) uint64 { return f.nearest(math.Ldexp(f.value(x), exponent)) }
	for range 24 { // each exponent draws another MUFU error
		for _, x := range f.hardRoots() {
			add(f.one(), scaled(x, 2*(r.IntN(f.bias)-f.bias/2)))
		}
	}
	significand := func() uint64 { // often with long runs of ones or zeros
		run := mask >> r.IntN(f.fraction)
		fractions := [...]uint64{r.Uint64(), r.Uint64(), r.Uint64() &^ run, r.Uint64() & run, ^(r.Uint64() & run), mask}
		return f.one() | fractions[r.IntN(6)]&mask
	}
	for len(a) < *inputCount {
		kind := len(a) / 1024 % 8
		x := significand()
		y := significand()
		exponent := r.IntN(f.bias) - f.bias/2
		gap := r.IntN(40) - 20
		if kind%2 == 0 {
			y |= 1
			x = f.hardQuotient(y, r.Int64N(7)-3, 1+r.IntN(3))
		}
		switch kind {
		case 4, 5: // around the subnormal results
			exponent, gap = r.IntN(f.bias+1), 3-f.bias-r.IntN(f.fraction+6)
		case 6: // anywhere
			exponent, gap = r.IntN(2*f.bias+f.fraction)-f.bias-f.fraction+1, r.IntN(4*f.bias)-2*f.bias
		case 7: // around overflow
			exponent, gap = -r.IntN(f.bias+f.fraction), f.bias-1+r.IntN(3)
		}
		add(scaled(x, exponent+gap)^r.Uint64()&f.sign(), scaled(y, exponent)^r.Uint64()&r.Uint64()&f.sign())
	}
	return a, b
}

func TestFloatsAreCorrectlyRounded(t *testing.T) {
	for _, f := range []format{single, double} {
		a, b := floatInputs(f)
		flushes := []string{"", ".ftz"}[:64/f.width]
		for _, mode := range []string{".rn", ".rz", ".rm", ".rp"} {
			for _, flush := range flushes {
				ftz := flush != ""
				for op, exact := range map[string]func(a, b uint64) uint64{
					"div":  func(a, b uint64) uint64 { return f.divide(a, b, mode, ftz) },
					"rcp":  func(_, b uint64) uint64 { return f.divide(f.one(), b, mode, ftz) },
					"sqrt": func(_, b uint64) uint64 { return f.root(b, mode, ftz) },
				} {
					compare(t, fmt.Sprintf("%s%s%s.f%d", op, mode, flush, f.width), f.width, a, b, func(a, b, got uint64) bool {
						want := exact(a, b)
						return got == want || f.isNaN(got) && f.isNaN(want)
					})
				}
			}
		}
	}
}

func TestTheReferenceAgreesWithGo(t *testing.T) {
	for _, f := range []format{single, double} {
		a, b := floatInputs(f)
		for i := range a {
			// Rounding to a double first changes neither result of two singles.
			quotient := f.nearest(f.value(a[i]) / f.value(b[i]))
			root := f.nearest(math.Sqrt(f.value(b[i])))
			if f.divide(a[i], b[i], ".rn", false) != quotient || f.root(b[i], ".rn", false) != root {
				t.Fatalf("%#x, %#x", a[i], b[i])
			}
		}
	}
}

func TestInverseRootOfDoublesIsWithinTwoUlps(t *testing.T) {
	a, b := floatInputs(double)
	compare(t, "rsqrt.approx.f64", 64, a, b, func(_, b, got uint64) bool {
		want := math.Float64bits(1 / math.Sqrt(math.Float64frombits(b)))
		return got == want || double.isNaN(got) && double.isNaN(want) || double.isOrdinary(want) && got-want+2 <= 4
	})
}

func TestIntegersDivideExactly(t *testing.T) {
	for _, width := range []int{32, 64} {
		r := rand.New(rand.NewPCG(2, uint64(width)))
		mask := uint64(math.MaxUint64) >> (64 - width)
		value := func() uint64 {
			x := [...]uint64{r.Uint64() & mask >> r.IntN(width), 1<<r.IntN(width) + r.Uint64N(5) - 2, r.Uint64()}[r.IntN(3)]
			return [...]uint64{x, x, -x}[r.IntN(3)] & mask
		}
		a, b := make([]uint64, *inputCount), make([]uint64, *inputCount)
		for i := range a {
			a[i], b[i] = value(), value()
			if i%2 == 0 && b[i] != 0 { // next to a multiple
				a[i] = (a[i]/b[i]*b[i] + r.Uint64N(3) - 1) & mask
			}
		}
		signed := func(x uint64) int64 { return int64(x<<(64-width)) >> (64 - width) }
		for name, exact := range map[string]func(a, b uint64) uint64{
			"div.u": func(a, b uint64) uint64 { return a / b },
			"rem.u": func(a, b uint64) uint64 { return a % b },
			"div.s": func(a, b uint64) uint64 { return uint64(signed(a) / signed(b)) },
			"rem.s": func(a, b uint64) uint64 { return uint64(signed(a) % signed(b)) },
		} {
			compare(t, fmt.Sprint(name, width), width, a, b, func(a, b, got uint64) bool {
				return b == 0 && got == mask || b != 0 && got == exact(a, b)&mask
			})
		}
	}
}
