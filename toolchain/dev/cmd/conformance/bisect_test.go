package main

import (
	"os"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/standin"
)

// The square of 1 + 2^-12, less 1 + 2^-11, is 0 if the product is rounded first. The recipe expects that, so to this
// case the pass that fuses the two operations is a fault.
const (
	fusable = `.version 7.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out, .param .f32 x) {
	.reg .b64 %out;
	.reg .f32 %x;
	ld.param.u64 %out, [out];
	ld.param.f32 %x, [x];
	mul.f32 %x, %x, %x;
	add.f32 %x, %x, 0fBF801000;
	st.f32 [%out], %x;
	ret;
}`
	unfused = `{"ptx": "k.ptx", "buffers": [{"name": "out", "type": "u32", "count": 1, "output": true, "expect": "want"}],
"launches": [{"kernel": "k", "grid": [1], "block": [1], "args": [{"buffer": "out"}, {"f32": 1.000244140625}]}]}`
)

func writeCase(t *testing.T, want string) {
	t.Helper()
	for name, contents := range map[string]string{"k.ptx": fusable, "k.case.json": unfused, "want": want} {
		if err := os.WriteFile(name, []byte(contents), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestBisectionNamesThePass(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCase(t, "\x00\x00\x00\x00")
	expect(t, []string{"-bisect", "."}, 1, "BISECT k.case.json: first bad pass: contract\n0 passed, 1 failed\n")
	expect(t, []string{"-bisect", "-serialize", "-disable-pass=hoist", "."}, 1, "first bad pass: contract\n")
	expect(t, []string{"-bisect", "-disable-pass=hoist,contract", "."}, 0, "1 passed, 0 failed\n")
	expect(t, []string{"-bisect", "-compiler", "false", "."}, 1, "no pass to blame: the compiler cannot leave passes out")
	writeCase(t, "oops")
	expect(t, []string{"-bisect", "."}, 1, "no pass to blame: it fails with no optional pass too")
}

func TestDebuggingFlagsReachACommand(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCase(t, "")
	showFlags := standin.Line(standin.Fail)
	args := []string{"-compiler", showFlags, "-disable-pass=hoist", "-disable-pass=contract", "-serialize", "."}
	expect(t, args, 1, "--disable-pass=hoist,contract --serialize -arch=sm_86")
}

func TestMisuseOfDebuggingFlags(t *testing.T) {
	expect(t, []string{"-disable-pass=nothing", ops}, 2, `there is no pass "nothing"`)
	expect(t, []string{"-cubins", ".", "-bisect", ops}, 2, "compiles nothing")
}
