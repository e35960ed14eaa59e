package emulator_test

import (
	"archive/zip"
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// miscompilation is a case that fails because the code of ptxas 13.0 is wrong.
type miscompilation struct {
	why     string
	offsets map[*target.Target]int // of the faulty instruction, on the targets where the code is wrong
	text    string                 // the start of that instruction
}

var miscompiled = map[string]miscompilation{
	"szext.clamp.s32": {"reads a constant bank that does not exist",
		map[*target.Target]int{target.SM86: 0x100}, "SGXT.U32 R15, R2, c[0x1e]"},
	"large_028": {"overwrites R3, which only the first target of the jump table reloads",
		map[*target.Target]int{target.SM86: 0x3df0}, "SHF.R.S32.HI R3"},
	"large_040": {"prepares an unrolled loop's second IMAD.HI, which is missing",
		map[*target.Target]int{target.SM86: 0x67c0, target.SM90: 0x6850}, "@P2 IMAD.MOV.U32 R5"},
	"large_041": {"sets P0 to true, where the PTX moves another predicate there",
		map[*target.Target]int{target.SM86: 0x4dd0, target.SM90: 0x4e30}, "PLOP3.LUT P0, PT, PT, PT, PT"},
	"pressure_002": {"votes although nothing has joined the lanes after irreducible loops",
		map[*target.Target]int{target.SM86: 0x4080, target.SM90: 0x4330}, "VOTE.EQ"},
}

// misguarded returns the cases of ops in which ptxas 13.0 ignores or misapplies the guard of testp or set, on every
// target.
func misguarded(t *testing.T) []string {
	suite, err := zip.OpenReader(packedSuites + "ops.zip")
	must(t, err)
	list, err := fs.ReadFile(suite, "ops/ptxas-faults.txt")
	must(t, errors.Join(err, suite.Close()))
	return strings.Fields(string(list))
}

func ptxas(t testing.TB, arch *target.Target) conformance.Compiler {
	t.Helper()
	_, err := exec.LookPath("ptxas")
	must(t, err)
	return conformance.Command([]string{"ptxas"}, compiler.Options{Target: arch})
}

// checkPtxasCode runs every n-th case, and all that are miscompiled, on both targets.
func checkPtxasCode(t *testing.T, n int, paths ...string) {
	cases, err := conformance.Find(paths...)
	must(t, err)
	wrongGuards := misguarded(t)
	for shift, arch := range []*target.Target{target.SM86, target.SM90} {
		compile := ptxas(t, arch)
		for i, c := range cases {
			name := strings.TrimSuffix(path.Base(c.Name), ".case.json")
			wrong := miscompiled[name]
			offset, isWrong := wrong.offsets[arch]
			hasWrongGuard := slices.Contains(wrongGuards, name)
			if !isWrong && !hasWrongGuard && (i+shift)%n != 0 {
				continue
			}
			var image []byte
			runner := conformance.Runner{Compile: func(ctx context.Context, source compiler.Source) (_ []byte, err error) {
				image, err = compile(ctx, source)
				return image, err
			}}
			switch err := runner.Check(t.Context(), c); {
			case hasWrongGuard:
				if _, differs := errors.AsType[*launch.Mismatch](err); !differs {
					t.Errorf("%s on %s: got %v, want wrong values", c.Name, arch.Name, err)
				}
			case !isWrong && err != nil:
				t.Errorf("%s on %s: %v", c.Name, arch.Name, err)
			case isWrong && err == nil:
				t.Errorf("%s passes on %s, although its code %s", c.Name, arch.Name, wrong.why)
			case isWrong:
				if text := instructionAt(t, image, offset); !strings.HasPrefix(text, wrong.text) {
					t.Errorf("%s on %s has %q at %#x, not %q", c.Name, arch.Name, text, offset, wrong.text)
				}
			}
		}
	}
}

func instructionAt(t *testing.T, image []byte, offset int) string {
	module, err := cubin.Read(image)
	must(t, err)
	index := offset / sass.InstBytes
	in, err := sass.Decode(module.Target, sass.WordAt(module.Kernels[0].Code, index), index)
	must(t, err)
	return sass.Format(module.Target, &in, index)
}

const packedSuites = "../dev/conformance/testdata/"

// systemCalls prints through the heap, and then fails an assertion in thread 1.
const systemCalls = `.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);
.extern .func (.param .b64 p) malloc(.param .b64 size);
.extern .func free(.param .b64 p);
.extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,
	.param .b64 function, .param .b64 width);
.global .b8 format[] = {37, 100, 59, 0};
.global .b8 file[] = {102, 0};
.global .b8 function[] = {103, 0};
.entry k(.param .u32 line) {
	.reg .b32 thread, n;
	.reg .b64 p, a, b, c;
	.reg .pred passes;
	mov.u32 thread, %tid.x;
	call (p), malloc, (4);
	st.u32 [p], thread;
	cvta.global.u64 a, format;
	call (n), vprintf, (a, p);
	call free, (p);
	bar.sync 0;
	setp.ne.u32 passes, thread, n;
	@passes ret;
	cvta.global.u64 b, file;
	cvta.global.u64 c, function;
	ld.param.u32 n, [line];
	call __assertfail, (a, b, n, c, 1);
}`
