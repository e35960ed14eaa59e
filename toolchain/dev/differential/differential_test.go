package differential

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

func TestRandomPrograms(t *testing.T) {
	checker := Checker{Compiler: conformance.Builtin}
	for seed := range uint64(500) {
		if failure := checker.Check(t.Context(), seed); failure != nil {
			t.Errorf("go run ./toolchain/dev/cmd/fuzzptx -n 1 -seed %d: %v", seed, failure.Err)
		}
	}
}

func TestSeedFixesTheProgram(t *testing.T) {
	for seed := range uint64(50) {
		if !bytes.Equal(Generate(seed).PTX(), Generate(seed).PTX()) {
			t.Errorf("seed %d gives two programs", seed)
		}
	}
}

// A planted fault must be found, shrunk to little more than itself, and saved as a case that shows it.
func TestPlantedFaultIsShrunk(t *testing.T) {
	for _, fault := range []plantedFault{
		{"arithmetic", "shr.s32", "shr.u32", "wrong result", 40},
		{"collective", "redux.sync.min", "redux.sync.max", "wrong result", 40},
		{"pairing", "barrier.sync", "barrier.sync.aligned", "deadlock", 60},
		{"parameter", ".align 128 .b8 aggregate", ".align 16 .b8 aggregate", "wrong result", 40},
		{"lock", "st.release.gpu.u32 [%word], 0", "st.release.gpu.u32 [%word], 1", "step limit exceeded", 120},
	} {
		t.Run(fault.name, fault.test)
	}
}

// plantedFault is an edit that a compiler makes to each program.
type plantedFault struct {
	name, right, wrong string
	kind               string // of the failure
	statements         int    // at most, in the shrunk program
}

func (fault plantedFault) test(t *testing.T) {
	faulty := func(options compiler.Options) conformance.Compiler {
		return func(ctx context.Context, source compiler.Source) ([]byte, error) {
			source.Data = bytes.ReplaceAll(source.Data, []byte(fault.right), []byte(fault.wrong))
			return conformance.Builtin(options)(ctx, source)
		}
	}
	checker := Checker{Compiler: faulty, Target: target.SM86}
	var failure *Failure
	for seed := uint64(0); failure == nil; seed++ {
		if seed == 2000 {
			t.Fatal("no program shows the fault")
		}
		if bytes.Contains(Generate(seed).PTX(), []byte(fault.right)) {
			failure = checker.Check(t.Context(), seed)
		}
	}
	failure = checker.Shrink(t.Context(), failure)
	ptx := failure.Program.PTX()
	if failure.Kind() != fault.kind || bytes.Count(ptx, []byte(";")) > fault.statements {
		t.Errorf("shrunk to %v:\n%s", failure.Err, ptx)
	}
	path, err := failure.Save(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cases, err := conformance.Find(path)
	if err != nil {
		t.Fatal(err)
	}
	sound := conformance.Runner{Compile: conformance.Builtin(failure.Options)}
	unsound := conformance.Runner{Compile: faulty(failure.Options)}
	unsound.Launch.Emulator.StepLimit = stepLimit
	soundErr, unsoundErr := sound.Check(t.Context(), cases[0]), unsound.Check(t.Context(), cases[0])
	if soundErr != nil || unsoundErr == nil {
		t.Errorf("the saved case gives %v without the fault, and %v with it", soundErr, unsoundErr)
	}
}

// Each case is a shrunk program that the compiler once got wrong.
func TestRegressions(t *testing.T) {
	cases, err := conformance.Find("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		for _, unoptimized := range []bool{true, false} {
			options := compiler.Options{Target: arch, Unoptimized: unoptimized, CheckIR: true}
			runner := conformance.Runner{Compile: conformance.Builtin(options)}
			runner.Launch.Emulator.StackSize = stackSize
			for c, err := range runner.CheckAll(t.Context(), cases) {
				if err != nil {
					t.Errorf("%s, %s, -O0 %v: %v", c.Name, arch.Name, unoptimized, err)
				}
			}
		}
	}
}

// An undefined program is silently replaced, so a fault in the generator could drop a whole feature.
func TestNearlyEveryDraftIsDefined(t *testing.T) {
	const drafts = 1000
	var undefined []error
	for seed := range uint64(drafts) {
		if _, err := generate(seed, rand.New(rand.NewPCG(seed, 0))).evaluate(); err != nil {
			undefined = append(undefined, err)
		}
	}
	if len(undefined) > drafts/50 {
		t.Errorf("%d of %d drafts are undefined:\n%v", len(undefined), drafts, errors.Join(undefined...))
	}
}
