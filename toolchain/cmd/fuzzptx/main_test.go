package main

import (
	"bytes"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		// With ptxas at work, this tests the generator and the evaluator.
		{[]string{"-compiler", "ptxas", "-arch", "sm_90", "-n", "20", "-out", t.TempDir()}, 0, "20 passed, 0 failed\n"},
		{[]string{"-arch", "sm_90", "-n", "3", "-seed", "1000", "-out", t.TempDir()}, 0, "3 passed, 0 failed\n"},
		{[]string{"-compiler", "false", "-n", "2", "-shrink", "1", "-out", t.TempDir()}, 1,
			".case.json\n    false: exit status 1"},
		{[]string{"-print", "-seed", "7"}, 0, ".entry test("},
		{[]string{"-arch", "sm_70"}, 2, "unknown architecture"},
	} {
		var output bytes.Buffer
		if status := run(c.args, &output, &output); status != c.status || !strings.Contains(output.String(), c.want) {
			t.Errorf("%q exits %d with:\n%s\nwant %d with %q", c.args, status, &output, c.status, c.want)
		}
	}
}
