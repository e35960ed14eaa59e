//go:build corpus

package main

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestNVIDIAToolsAgreeOnClangsKernels(t *testing.T) {
	cases := must(conformance.Find(corpus.Path("kernels/clang")))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		checkWithNVIDIATools(t, c, "sm_86")
		checkWithNVIDIATools(t, c, "sm_90")
	}
}
