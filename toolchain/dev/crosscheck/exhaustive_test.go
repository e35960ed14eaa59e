//go:build exhaustive

package crosscheck_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/crosscheck"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/precedent"
)

// How many kernels the compile suite has, and how many must run on each target.
const (
	suiteModules = 40
	suiteKernels = 1656
	leastRunning = 1500
	leastStoring = 1420
)

// tally counts kernels, but for its last three fields.
type tally struct {
	kernels, running, storing, trapping, rounded, racing int
	launches, instructions, executed                     int
}

func (t *tally) add(r crosscheck.Result) {
	t.kernels++
	t.running += min(r.Launches, 1)
	t.storing += min(r.Storing, 1)
	t.rounded += min(r.Rounded, 1)
	t.racing += min(r.Racing, 1)
	if r.Traps {
		t.trapping++
	}
	t.launches += r.Launches
	t.instructions += r.Instructions
	t.executed += r.Executed
}

func (t *tally) String() string {
	return fmt.Sprintf("%d kernels: %d run, %d store, %d only trap; %d differ by contraction, %d by a race; "+
		"%d launches reach %d%% of their code", t.kernels, t.running, t.storing, t.trapping, t.rounded, t.racing,
		t.launches, 100*t.executed/max(t.instructions, 1))
}

func besidePtxas(options compiler.Options, flags ...string) crosscheck.Compilers {
	ptxas := func(ctx context.Context, source compiler.Source) ([]byte, error) {
		module := precedent.Source{Name: source.Name, Text: source.Data}
		return precedent.Ptxas(ctx, options.Target.Name, module, flags...)
	}
	return crosscheck.Compilers{Reference: ptxas, Tested: conformance.Builtin(options)}
}

func checkModule(t *testing.T, arch *target.Target, path string) []crosscheck.Result {
	sources, err := precedent.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	results, err := crosscheck.Check(t.Context(), compiler.Source{Name: sources[0].Name, Data: sources[0].Text},
		besidePtxas(compiler.Options{Target: arch}),
		besidePtxas(compiler.Options{Target: arch, NoFMA: true}, "--fmad=false"))
	if err != nil {
		t.Fatal(err)
	}
	var module tally
	for _, r := range results {
		module.add(r)
		if r.Err != nil {
			t.Errorf("%s: %v", r.Kernel, r.Err)
		} else if r.Racing > 0 && r.Storing == 0 {
			t.Errorf("%s: the results differ on every launch that stores, though each has a race", r.Kernel)
		}
	}
	t.Log(&module)
	return results
}

func TestProductionKernelsAgreeWithPtxas(t *testing.T) {
	paths, err := filepath.Glob(corpus.Path("compile/*/*.ptx.xz"))
	if err != nil || len(paths) != suiteModules {
		t.Fatalf("found %d modules: %v", len(paths), err)
	}
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		t.Run(arch.Name, func(t *testing.T) {
			var mutex sync.Mutex
			var total tally
			var modules int
			t.Cleanup(func() {
				t.Log(&total)
				// The floors are those of the whole suite, which -run may have cut down.
				isShort := total.kernels != suiteKernels || total.running < leastRunning || total.storing < leastStoring
				if modules == suiteModules && isShort {
					t.Errorf("of %d kernels, %d must run and %d store", suiteKernels, leastRunning, leastStoring)
				}
			})
			for _, path := range paths {
				t.Run(filepath.Base(path), func(t *testing.T) {
					t.Parallel()
					results := checkModule(t, arch, path)
					mutex.Lock()
					defer mutex.Unlock()
					modules++
					for _, r := range results {
						total.add(r)
					}
				})
			}
		})
	}
}
