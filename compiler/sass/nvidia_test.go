//go:build nvidia

package sass_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/sass/sasstest"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestEveryFormPrintsAsNvdisasmDoes(t *testing.T) {
	for _, arch := range generations {
		t.Run(arch.Name, func(t *testing.T) {
			insts, code := walk(t, arch)
			r := reporter{T: t}
			for i, want := range sasstest.Disassemble(t, arch, code) {
				if got := sass.Format(arch, &insts[i], i); got != want {
					r.errorf(insts[i].Op, "\n got %s\nwant %s", got, want)
				}
			}
			t.Logf("%d instructions", len(insts))
		})
	}
}

// The walk picks ordinary operands. Flipping bits reaches the rest of what the decoder accepts.
func TestMutatedWordsPrintAsNvdisasmDoes(t *testing.T) {
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		_, samples := walk(t, arch)
		rng := rand.New(rand.NewPCG(*seed, 0))
		var insts []sass.Inst
		var code []byte
		for i := range len(samples) / sass.InstBytes {
			w := sass.WordAt(samples, i)
			for range 2 {
				bit := rng.IntN(105)
				w[bit/64] ^= 1 << (bit % 64)
			}
			if in, err := sass.Decode(arch, w, len(insts)); err == nil && in.Args[1].Kind != sass.KindSpecial {
				insts, code = append(insts, in), w.Append(code)
			}
		}
		r := reporter{T: t}
		for i, want := range sasstest.Disassemble(t, arch, code) {
			if got := sass.Format(arch, &insts[i], i); got != want {
				r.errorf(insts[i].Op, "%s:\n got %s\nwant %s", arch.Name, got, want)
			}
		}
	}
}
