package ir_test

import (
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func parse(text string) error {
	return ir.Parse(strings.ReplaceAll(text, ";", "\n"), target.SM86, new(ir.Unit))
}

func TestBadTextIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"L0:":                              "line 1: expected a kernel",
		"func f; L0:; exit":                "line 1: expected one kernel",
		"kernel k phase=late":              "phase=late",
		"kernel k; exit":                   "line 2: expected a label",
		"kernel k; L0:; r1 = FROB 1; exit": `line 3: unknown operation "FROB"`,
		"kernel k; L0:; r1 = FADD.UP2 1, 2; exit":      `unknown modifier "UP2"`,
		"kernel k; L0:; r1 = not x; exit":              `"x" is no value`,
		"kernel k; L0:; r1 = not r2; exit":             "is not defined",
		"kernel k; L0:; r1 = not 1; r1 = not 2; exit":  "r1 is defined twice",
		"kernel k; L0:; r1:r3 = LDS.U64 [0]; exit":     "does not follow",
		"kernel k; L0:; r99999999 = not 1; exit":       "no number from 0",
		"kernel k; L0:; jump -> L0":                    "nothing may branch to L0",
		"kernel k; L0:; jump -> L1":                    "no terminator",
		"kernel k; L0:; jump -> L1; L1: from L2; exit": "L1 is reached from [L0]",
	} {
		if err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// Each text is sound in the phase before, and breaks the rule of its own.
func TestEachPhaseHasARule(t *testing.T) {
	const compares = "r1 = S2R SR_TID.X; p2 = ISETP.LT r1, 5;"
	for phase, text := range map[ir.Phase]string{
		ir.Expanded: "kernel k P; L0:; d1 = add 1L, 2L; exit",
		ir.OneReturn: "kernel k; L0:; exit; func f P; L0:; r1 = params; branch true -> L1, L2; L1:; return r1; L2:; " +
			"return r1",
		ir.NormalLoops: "kernel k P; L0:; branch true -> L1, L2; L1:; branch true -> L1, L2; L2:; exit",
		ir.Converged:   "kernel k P; L0:; r1 = VOTE.ANY true mask 0xff; exit",
		ir.Selected:    "kernel k P; L0:; r1 = add 1, 2; exit",
		ir.Legal:       "kernel k P; L0:; STS [0], 7; exit",
		ir.SplitEdges:  "kernel k P; L0:;" + compares + "branch p2 -> L1, L2; L1:; jump -> L2; L2:; r3 = phi 0, r1; exit",
	} {
		in := func(p ir.Phase) string { return strings.Replace(text, " P;", " phase="+p.String()+";", 1) }
		if err := parse(in(phase - 1)); err != nil {
			t.Errorf("before %v: %v", phase, err)
		}
		if err := parse(in(phase)); err == nil || !strings.Contains(err.Error(), phase.Rule()) {
			t.Errorf("%v: got %v", phase, err)
		}
	}
}

func TestStaleAnalysesAreFound(t *testing.T) {
	var unit ir.Unit
	text := "kernel k\nL0:\nr1 = not 1\nbranch true -> L1, L2\nL1:\nr2 = not r1\nexit\nL2:\nexit"
	if err := ir.Parse(text, target.SM86, &unit); err != nil {
		t.Fatal(err)
	}
	f := unit.Funcs[0]
	var live ir.Liveness
	live.Compute(f)
	f.Args(2)[0].Value = f.Const32(0)
	if err := live.Check(f); err == nil {
		t.Error("stale liveness passed")
	}
	f.MakeJump(0, 1)
	if err := f.Check(); err == nil || !strings.Contains(err.Error(), "Analyze") {
		t.Errorf("a stale order gave %v", err)
	}
}
