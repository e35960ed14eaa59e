package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/standin"
)

func TestMain(m *testing.M) {
	standin.Main()
	m.Run()
}

func expect(t *testing.T, status int, want string, args ...string) {
	t.Helper()
	var output bytes.Buffer
	if got := run(args, &output, &output); got != status || !strings.Contains(output.String(), want) {
		t.Errorf("%q exits %d with:\n%s\nwant %d with %q", args, got, &output, status, want)
	}
}

func TestCommand(t *testing.T) {
	expect(t, 0, "3 passed, 0 failed\n", "-arch", "sm_90", "-n", "3", "-seed", "1000", "-out", t.TempDir())
	expect(t, 1, ".case.json\n    "+standin.Path()+": exit status 1",
		"-compiler", standin.Line(standin.Fail), "-n", "2", "-shrink", "1", "-out", t.TempDir())
	expect(t, 0, ".entry test(", "-print", "-seed", "7")
	expect(t, 2, "unknown architecture", "-arch", "sm_70")
}
