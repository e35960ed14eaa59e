package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/launchtest"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/standin"
)

const ops = "../../conformance/testdata/ops.zip"

func expect(t *testing.T, args []string, status int, want ...string) {
	t.Helper()
	var output bytes.Buffer
	ok := run(args, &output, &output) == status
	for _, text := range want {
		ok = ok && strings.Contains(output.String(), text)
	}
	if !ok {
		t.Errorf("%q prints:\n%s\nwant status %d and %q", args, &output, status, want)
	}
}

func expectZipPasses(t *testing.T, flags ...string) {
	t.Helper()
	args := append(flags, "-v", "-run", `int.abs\.s`, "-skip", "s16", ops)
	expect(t, args, 0, "ok   ", "abs.s32.case.json", "2 passed, 0 failed\n")
}

func TestZipWithTheBuiltInCompiler(t *testing.T) {
	expectZipPasses(t)
	expectZipPasses(t, "-arch", "sm_80", "-O0", "-check-ir", "-mufu", "3")
}

func TestFolderWithReadyCubins(t *testing.T) {
	const description = `{"ptx": "k.ptx", "buffers": [
		{"name": "t", "symbol": "table", "type": "u8", "count": 16, "output": true, "expect": "../data/%s"}],
		"launches": [{"kernel": "echo2", "grid": [1, 1, 1], "block": [1, 1, 1],
			"args": [{"buffer": "t", "offset": 4}, {"bytes": "4142"}]}]}`
	const table = ")\x00\x00\x00AB\x00\x00+\x00\x00\x00,\x00\x00\x00"
	root := t.TempDir()
	for name, contents := range map[string]string{
		"suite/a b/good.case.json":   "\ufeff" + fmt.Sprintf(description, "good"),
		"suite/a b/wrong.case.json":  fmt.Sprintf(description, "wrong"),
		"suite/a b/broken.case.json": "{",
		"suite/a b/k.ptx":            "",
		"suite/data/good":            table,
		"suite/data/wrong":           strings.ToLower(table),
		"cubins/a b/k.cubin":         string(launchtest.Cubin(t, target.SM86)),
	} {
		path := filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(contents), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
	expect(t, []string{"-cubins", "cubins", "suite"}, 1,
		"FAIL suite/a b/broken.case.json: unexpected end", `wrong.case.json: step "expect t": 2 of 16`,
		"[4] got 65", "1 passed, 2 failed\n")
	expect(t, []string{"-cubins", "cubins", "suite/a b/good.case.json"}, 0, "1 passed, 0 failed\n")
	expect(t, []string{"-cubins", "suite", "-run", "good", "suite"}, 1, "holds no cubin")
	expect(t, []string{"cubins"}, 2, "no *.case.json files")
}

func TestMisuse(t *testing.T) {
	expect(t, nil, 2, "usage")
	expect(t, []string{"-arch", "sm_70", ops}, 2, "unknown architecture")
	expect(t, []string{"-run", "no such case", ops}, 2, "leave no case")
	expect(t, []string{"-cubins", ".", "-O0", ops}, 2, "compiles nothing")
	expect(t, []string{"-compiler", "ptxas", "-check-ir", ops}, 2, "built-in")
}

func TestMain(m *testing.M) {
	standin.Main()
	conformance.ServeIfChild()
	m.Run()
}
