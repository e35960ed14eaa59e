// Package launchtest has the small kernels that the tests of launching share.
package launchtest

import (
	_ "embed"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

//go:embed kernels.ptx
var kernels []byte

// Cubin compiles kernels.ptx with line information.
func Cubin(tb testing.TB, t *target.Target) []byte {
	tb.Helper()
	sources := []compiler.Source{{Name: "kernels.ptx", Data: kernels}}
	result, err := compiler.Compile(tb.Context(), sources, compiler.Options{Target: t, LineInfo: true})
	if err != nil {
		tb.Fatal(err)
	}
	return result.Cubin
}
