package main

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

const header = ".version 7.8\n.target sm_80\n.address_size 64\n"

func expectRows(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^\| ` + strings.ReplaceAll(pattern, " | ", ` +\| +`)).MatchString(out) {
			t.Errorf("no row %q in:\n%s", pattern, out)
		}
	}
}

func TestSpillsOfCalleesCountForTheirKernel(t *testing.T) {
	const log = `ptxas info    : Compiling entry function 'a' for 'sm_86'
    16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
ptxas info    : Function properties for callee
    0 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function 'b' for 'sm_86'
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
`
	if got := reportedSpills(log); !maps.Equal(got, map[string]int{"a": 12, "b": 0}) {
		t.Errorf("got %v", got)
	}
}
