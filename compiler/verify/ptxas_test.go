package verify_test

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/internal/control"
	"github.com/rules-cubin/rules_cubin/compiler/internal/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

const suites = "../../toolchain/dev/conformance/testdata/"

// sources returns every nth module of a suite.
func sources(t *testing.T, suite string, nth int) (list []compiler.Source) {
	t.Helper()
	cases, err := conformance.Find(suite)
	if err != nil {
		t.Fatal(err)
	}
	for i := nth / 2; i < len(cases); i += nth {
		source, err := cases[i].Source()
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, source)
	}
	return list
}

type kernel struct {
	target *target.Target
	verify.Program
}

// checkPtxasCode demands that the verifier accept what ptxas makes of the sources, and what the
// scheduler makes of the same instructions, and that it reject every mutant that is not harmless.
func checkPtxasCode(t *testing.T, sources []compiler.Source, mutants int) {
	var kernels []kernel
	var controller control.Controller
	cautious := verify.Verifier{Cautious: true}
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		for _, source := range sources {
			image, err := conformance.Command([]string{"ptxas"}, compiler.Options{Target: arch})(t.Context(), source)
			if err != nil {
				t.Fatal(err)
			}
			module, err := cubin.Read(image)
			if err != nil {
				t.Fatal(err)
			}
			if err := verify.Module(module); err != nil {
				t.Errorf("%s for %s: %v", source.Name, arch.Name, err)
			}
			for _, k := range module.Kernels {
				insts, err := sass.DecodeAll(arch, k.Code)
				if err != nil {
					t.Fatal(err)
				}
				program := verify.Program{Name: k.Name, Insts: insts, Registers: k.Registers, IndirectBranches: k.IndirectBranches}
				kernels = append(kernels, kernel{arch, program})
				ours, _ := controller.Set(arch, slices.Clone(insts), control.Options{})
				if err := cautious.Check(arch, verify.Program{Name: k.Name, Insts: ours, Registers: k.Registers}); err != nil {
					t.Errorf("%s for %s, with our control codes: %v", source.Name, arch.Name, err)
				}
			}
		}
	}
	t.Logf("%d kernels accepted", len(kernels))
	checkMutants(t, kernels, mutants)
}

func checkMutants(t *testing.T, kernels []kernel, mutants int) {
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	var v verify.Verifier
	var g flow.Graph
	for n := 0; n < mutants; {
		k := kernels[random.IntN(len(kernels))]
		i := random.IntN(len(k.Insts))
		in := &k.Insts[i]
		original, outcome := in.Control, "stall lowered, "
		switch {
		case n%2 == 0 && in.Stall > 1:
			in.Stall, in.Yield = in.Stall-1, in.Yields()
		case n%2 == 1 && in.Wait != 0:
			for outcome = "wait cleared, "; in.Wait == original.Wait; {
				in.Wait &^= 1 << random.IntN(sass.NumScoreboards)
			}
		default:
			continue
		}
		n++
		if err := v.Check(k.target, k.Program); err != nil {
			outcome += "rejected: " + string(err.(*verify.Hazard).Kind)
		} else {
			if err := g.Build(k.Insts, k.IndirectBranches); err != nil {
				t.Fatal(err)
			}
			if hazard := replayThrough(sass.ModelFor(k.target), k.Insts, &g, i, 12, random); hazard != "" {
				t.Errorf("kernel %s for %s: the mutant at %#x survives, but %s", k.Name, k.target.Name, i*sass.InstBytes, hazard)
			}
			outcome += "survives: " + survivorKind(k, &g, i, original)
		}
		outcomes[outcome]++
		in.Control = original
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%4d %s", outcomes[outcome], outcome)
	}
}

// survivorKind names the reason that ptxas had for what the mutant took away.
func survivorKind(k kernel, g *flow.Graph, i int, original sass.Control) string {
	model := sass.ModelFor(k.target)
	timing := func(i int) sass.Timing { return model.Timing(k.Insts[i].Op, k.Insts[i].Mods) }
	in := &k.Insts[i]
	if cleared := original.Wait &^ in.Wait; cleared != 0 {
		if in.Op == sass.NOP {
			return "a NOP that orders memory"
		}
		if !maySet(k.Insts, g, i, sass.SB(bits.TrailingZeros8(cleared))) {
			return "nothing is pending on the scoreboard"
		}
		return "another wait or queue order covers the registers"
	}
	next := timing(i + 1)
	if k.Insts[i+1].Wait != 0 {
		return "the next instruction waits for a scoreboard"
	}
	for before, cycles := i, int(in.Stall); before >= 0 && cycles < 16; before-- {
		queued := next.Variable() && timing(before).Queue != sass.NoQueue && cycles < 8
		if queued || timing(before).Pipe == next.Pipe && cycles < int(timing(before).Interval) {
			return "the pipe or queue is still busy"
		}
		if before > 0 {
			cycles += int(k.Insts[before-1].Stall)
		}
	}
	return "ptxas stalled for longer than any distance needs"
}

// maySet reports whether some path to an instruction sets a scoreboard and does not wait for it.
func maySet(insts []sass.Inst, g *flow.Graph, to int, board sass.Scoreboard) bool {
	pending := make([]bool, len(g.Blocks))
	for again := true; again; {
		again = false
		for b, block := range g.Blocks {
			set := pending[b]
			for i := block.Start; i < block.End; i++ {
				if set && int(i) == to {
					return true
				}
				set = set && insts[i].Wait&board.Mask() == 0 || insts[i].WriteSB == board || insts[i].ReadSB == board
			}
			for _, e := range g.Edges(int32(b)) {
				if set && !pending[e.To] {
					pending[e.To] = true
					again = true
				}
			}
		}
	}
	return false
}
