//go:build bazel

package e2e

import (
	"math"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

func openKernels(t *testing.T, name string) *launch.Session {
	shared.run(t, "build", "//prelude:"+name)
	session, err := launch.Open(launch.Options{}, []byte(read(t, shared.bin("prelude/"+name+".cubin"))))
	check(t, err)
	t.Cleanup(func() { check(t, session.Close()) })
	return session
}

func TestHeaderIntrinsics(t *testing.T) {
	session := openKernels(t, "intrinsics")
	for _, kernel := range []string{"warp", "atomics", "scalars", "halves"} {
		failed, err := launch.Upload(session, []int32{0})
		check(t, err)
		_, err = session.Launch(t.Context(), launch.Config{Kernel: kernel, Grid: launch.Dim{1}, Block: launch.Dim{32}},
			failed, int32(1))
		check(t, err)
		line, err := launch.Download[int32](session, failed)
		check(t, err)
		if line[0] != 0 {
			t.Errorf("the check at intrinsics.cu:%d failed", line[0])
		}
	}
}

func TestHeaderMath(t *testing.T) {
	functions := map[string]func(x, y float64) float64{
		"pow": math.Pow, "atan2": math.Atan2, "hypot": math.Hypot, "fmod": math.Mod, "remainder": math.Remainder,
		"fdim": math.Dim, "copysign": math.Copysign, "ldexp": func(x, y float64) float64 { return math.Ldexp(x, int(y)) },
	}
	for name, f := range map[string]func(float64) float64{
		"exp": math.Exp, "exp2": math.Exp2, "expm1": math.Expm1, "exp10": func(x float64) float64 { return math.Pow(10, x) },
		"log": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p, "logb": math.Logb,
		"sqrt": math.Sqrt, "cbrt": math.Cbrt, "rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinpi": func(x float64) float64 { return math.Sin(math.Pi * x) },
		"cospi": func(x float64) float64 { return math.Cos(math.Pi * x) },
		"sinh":  math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
		"erf": math.Erf, "erfc": math.Erfc, "tgamma": math.Gamma,
		"lgamma": func(x float64) float64 { y, _ := math.Lgamma(x); return y },
		"floor":  math.Floor, "round": math.Round, "rint": math.RoundToEven,
	} {
		functions[name] = func(x, _ float64) float64 { return f(x) }
	}
	session := openKernels(t, "math")
	for name, f := range functions {
		compareWithGo[float32](t, session, name+"_f32", f, 4e-6)
		compareWithGo[float64](t, session, name+"_f64", f, 1e-12)
	}
}

func compareWithGo[T float32 | float64](
	t *testing.T, session *launch.Session, kernel string, f func(x, y float64) float64, tolerance float64,
) {
	var xs, ys, want []T
	for _, x := range []T{-7.3, -2.4, -0.9, -0.3, 0.001, 0.2, 0.7, 1.1, 2.6, 5.9, 8.2} {
		for _, y := range []T{-3, 0.45, 2.2} {
			xs = append(xs, x)
			ys = append(ys, y)
			want = append(want, T(f(float64(x), float64(y))))
		}
	}
	x, err := launch.Upload(session, xs)
	check(t, err)
	y, err := launch.Upload(session, ys)
	check(t, err)
	_, err = session.Launch(t.Context(),
		launch.Config{Kernel: kernel, Grid: launch.Dim{1}, Block: launch.Dim{uint32(len(xs))}}, x, y)
	if err != nil {
		t.Error(err)
		return
	}
	got, err := launch.Download[T](session, x)
	check(t, err)
	if err := launch.Compare(got, want, &launch.Tolerance{Relative: tolerance}); err != nil {
		t.Errorf("%s: %v", kernel, err)
	}
}
