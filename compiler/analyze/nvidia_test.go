//go:build nvidia

package analyze_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

func TestPtxasSlowCopies(t *testing.T) {
	checkCompiledCollectives(t, func(source compiler.Source, options compiler.Options) ([]byte, error) {
		return conformance.Command([]string{"ptxas"}, options)(t.Context(), source)
	})
}
