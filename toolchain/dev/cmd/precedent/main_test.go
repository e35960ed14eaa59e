//go:build nvidia

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func kernel(instruction string) string {
	return `.version 7.0
.target sm_70
.address_size 64
.visible .entry k(.param .u64 p) { .reg .b64 a; .reg .b32 x;
ld.param.u64 a, [p]; ld.global.u32 x, [a]; ` + instruction + ` x, x; st.global.u32 [a], x; ret; }`
}

// The compiler under judgement is ptxas, but it makes a BREV of every POPC.
const impostor = `#!/bin/sh
arch=$2
shift $(($# - 3))
sed -i s/popc/brev/ "$1"
exec ptxas -arch "$arch" "$@"
`

func TestCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"cubinc":                 impostor,
		"corpus/plain/not.ptx":   kernel("not.b32"),
		"corpus/bits/popc.ptx":   kernel("popc.b32") + strings.Repeat("\n", 1000),
		"corpus/plain/wrong.ptx": "no PTX",
		"witness/brev.ptx":       kernel("brev.b32"),
		"none/README":            "",
		"empty.txt":              "",
		"stale.txt":              "NAK: a file\n- sm_86 modifiers: FLO\n",
	} {
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o700))
		if err != nil {
			t.Fatal(err)
		}
	}
	const common = "--cubinc ./cubinc --cache cache --corpus corpus --arch sm_86 --witnesses none --accepted empty.txt "
	for _, c := range []struct {
		args   string
		status int
		output string
	}{
		{"", 1, "sm_86 modifiers: BREV\n    in 2 kernels, such as bits/popc.ptx: k at 0x"},
		{"--witnesses witness", 0, "sm_86 has 0 findings and 0 accepted ones, in 6 kernels against 4 of ptxas's"},
		{"--suite plain", 0, "in 2 kernels against 2 of ptxas's"},
		{"--max-bytes 1000", 0, "in 2 kernels against 1 of ptxas's"},
		{"corpus/bits/popc.ptx", 1, "such as popc.ptx: k"},
		{"--witnesses witness --accepted stale.txt", 1, "sm_86 stale: stale.txt:2: modifiers: FLO"},
		{"--suite plain --accepted stale.txt", 0, "has 0 findings"},
		{"--suite plane", 2, "there is no PTX in plane"},
		{"--arch sm_75", 2, `"sm_75" is none of`},
		{"--cubinc ./missing", 2, "./missing"},
	} {
		var output strings.Builder
		status := run(strings.Fields(common+c.args), &output, &output)
		if status != c.status || !strings.Contains(output.String(), c.output) {
			t.Errorf("%q: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.output, &output)
		}
	}
}
