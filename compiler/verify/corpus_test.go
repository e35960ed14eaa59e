//go:build corpus

package verify_test

import (
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestPtxasKernelsAndMutants(t *testing.T) {
	checkPtxasCode(t, slices.Concat(sources(t, corpus.Path("kernels"), 1), sources(t, suites+"random.zip", 32)), 500)
}
