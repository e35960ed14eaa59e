//go:build exhaustive

package emulator_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestAllPtxasCodeOfTheCorpus(t *testing.T) {
	checkPtxasCode(t, 1, corpus.Path("ops"), corpus.Path("kernels"), corpus.Path("random"), corpus.Path("zluda"))
}
