package main

import (
	"bytes"
	"context"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

// faultyHoist is a compiler that gets every signed shift wrong whenever it runs the pass "hoist".
func faultyHoist(options compiler.Options) conformance.Compiler {
	return func(ctx context.Context, source compiler.Source) ([]byte, error) {
		if !options.Unoptimized && !slices.Contains(options.Debug.Disable, "hoist") {
			source.Data = bytes.ReplaceAll(source.Data, []byte("shr.s32"), []byte("shr.u32"))
		}
		return conformance.Builtin(options)(ctx, source)
	}
}

func TestEachFailureNamesThePass(t *testing.T) {
	var output bytes.Buffer
	b := batch{count: 1, perKind: 1, folder: t.TempDir(), out: log.New(&output, "", 0), byKind: map[string]int{}}
	b.checker.Compiler = faultyHoist
	// The first failure is shrunk, and the second only named.
	for ; b.byKind["wrong result"] < 2 && b.first < 500; b.first++ {
		b.taken.Store(0)
		b.work()
	}
	if strings.Count(output.String(), "\n    first bad pass: hoist\n") != 2 {
		t.Errorf("two failures should name hoist:\n%s", &output)
	}
}
