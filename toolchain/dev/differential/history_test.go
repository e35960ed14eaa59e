package differential

import (
	"bytes"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

// The passes keep their memory from one kernel to the next, and none of it may reach the output.
func TestOutputIgnoresEarlierCompiles(t *testing.T) {
	const programs = 100
	for _, unoptimized := range []bool{true, false} {
		builtin := conformance.Builtin(compiler.Options{Target: target.SM86, Unoptimized: unoptimized})
		compile := func(seed uint64) []byte {
			cubin, err := builtin(t.Context(), compiler.Source{Name: "program.ptx", Data: Generate(seed).PTX()})
			if err != nil {
				t.Fatalf("seed %d, -O0 %v: %v", seed, unoptimized, err)
			}
			return cubin
		}
		var forwards [programs][]byte
		for seed := range forwards {
			forwards[seed] = compile(uint64(seed))
		}
		for seed := programs - 1; seed >= 0; seed-- {
			if !bytes.Equal(compile(uint64(seed)), forwards[seed]) {
				t.Errorf("seed %d, -O0 %v: the cubin depends on what was compiled before", seed, unoptimized)
			}
		}
	}
}
