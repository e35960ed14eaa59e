//go:build corpus

package asm_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestPtxasKernels(t *testing.T) {
	checkPtxasCode(t, append(everyNth(t, corpus.Path("kernels"), 2), everyNth(t, corpus.Path("zluda"), 5)...))
}
