package control_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// fill has the assembler fill in a listing's control codes. It also verifies them.
func fill(t *testing.T, options asm.Options, body string) []sass.Inst {
	t.Helper()
	source := ".target " + options.Target.Name + "\n.kernel k\n.descriptor UR4\n" + body + "\nEXIT;\n"
	module, err := asm.Assemble("k.sass", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	insts, err := sass.DecodeAll(options.Target, module.Kernels[0].Code)
	if err != nil {
		t.Fatal(err)
	}
	return insts
}

var ampere, hopper = asm.Options{Target: target.SM86}, asm.Options{Target: target.SM90}

func TestStallsAreNoLongerThanNeeded(t *testing.T) {
	insts := fill(t, ampere, `
		FADD R0, R1, R2;
		FADD R3, R1, R2;
		FADD R0, R0, R2;
		IADD3 R4, R0, 0x1, RZ;
		IADD3 R5, R1, 0x1, RZ;
		ISETP.NE.AND P0, PT, R4, RZ, PT;
		@P1 BRA there;
		FADD R6, R1, R2;
	there:
		@P0 MOV R7, RZ;`)
	for i, want := range []uint8{1, 3, 5, 2, 2, 1, 12} {
		if insts[i].Stall != want {
			t.Errorf("instruction %d stalls %d, want %d", i, insts[i].Stall, want)
		}
	}
}

func TestPrefetchStaysPendingAroundTheLoop(t *testing.T) {
	insts := fill(t, ampere, `
		LDG.E R4, [R2.64];
	top:
		LDS R6, [R0];
		FADD R7, R7, R6;
		FADD R7, R7, R4;
		LDG.E R4, [R2.64];
		LDS R6, [R0+0x4];
		FADD R7, R7, R6;
		@P0 BRA top;`)
	prefetch := insts[4].WriteSB.Mask()
	for i := 1; i <= 7; i++ {
		if waits := insts[i].Wait&prefetch != 0; waits != (i == 3) {
			t.Errorf("instruction %d: waits for the prefetch is %v", i, waits)
		}
	}
}

func TestSharedLoadsNeverWaitBehindGlobalOnes(t *testing.T) {
	var body strings.Builder
	for r := 10; r < 26; r++ {
		fmt.Fprintf(&body, "LDG.E R%d, [R2.64+%#x];\n", r, 4*r)
	}
	body.WriteString("LDS R4, [R0];\nFADD R5, R4, R4;\n")
	for r := 10; r < 26; r++ {
		fmt.Fprintf(&body, "FADD R5, R5, R%d;\n", r)
	}
	insts := fill(t, ampere, body.String())
	for i := range 16 {
		if insts[17].Wait&insts[i].WriteSB.Mask() != 0 {
			t.Errorf("the use of the shared load waits for global load %d", i)
		}
	}
	if insts[18].Wait&insts[15].WriteSB.Mask() != 0 {
		t.Error("the use of the first global load waits for the last")
	}
}

func TestReadScoreboardsOnlyWhereSourcesAreOverwritten(t *testing.T) {
	insts := fill(t, ampere, `
		STG.E [R2.64], R0;
		STS [R6], R1;
		LDG.E R4, [R8.64];
		MOV R1, RZ;
		MOV R8, R4;`)
	for i, want := range []bool{false, true, false} {
		if has := insts[i].ReadSB != sass.NoScoreboard; has != want {
			t.Errorf("instruction %d: has a read scoreboard is %v", i, has)
		}
	}
}

func TestOppositeGuardsDoNotWait(t *testing.T) {
	for guard, wantWait := range map[string]bool{"@!P0": false, "@P0": true, "@!P1": true} {
		insts := fill(t, ampere, "@P0 LDG.E R4, [R2.64];\n"+guard+" MOV R4, RZ;\nMOV R5, R4;")
		if waits := insts[1].Wait != 0; waits != wantWait {
			t.Errorf("%s: waits is %v", guard, waits)
		}
	}
}

func TestLongDistancesArePaddedAndBranchesFollow(t *testing.T) {
	insts := fill(t, ampere, `
		@P0 BRA use;
		HMMA.16816.F32 R0, R4, R8, R0;
	use:
		FADD R9, R0, R1;`)
	to, _ := insts[0].Target()
	if insts[2].Op != sass.NOP || insts[1].Stall+insts[2].Stall != 24 || insts[to].Op != sass.FADD {
		t.Errorf("got stalls %d and %d, then %s; the branch goes to %s",
			insts[1].Stall, insts[2].Stall, insts[2].Op, insts[to].Op)
	}
}

func TestAsynchronousCopiesKeepScoreboardZero(t *testing.T) {
	insts := fill(t, ampere, `
		LDS R4, [R0];
		LDGSTS.E [R0], [R2.64];
		LDGSTS.E [R0+0x4], [R2.64];
		LDGDEPBAR;
		MOV R2, R4;
		DEPBAR.LE SB0, 0x0;`)
	var ops []string
	for _, in := range insts[:9] {
		ops = append(ops, in.Op.String())
		if uses := (in.WriteSB.Mask()|in.ReadSB.Mask()|in.Wait)&1 != 0; uses != (in.Op == sass.LDGDEPBAR) {
			t.Errorf("%s: uses scoreboard 0 is %v", in.Op, uses)
		}
	}
	if got, want := strings.Join(ops, " "), "LDS LDS LDS LDS LDGSTS LDGSTS LDGDEPBAR MOV DEPBAR"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAcquiresAndFencesComplete(t *testing.T) {
	insts := fill(t, hopper, `
		ATOMS.EXCH RZ, [R0], R1;
		NOP;
		MEMBAR.ALL.CTA;
		STS [R0], R1;
		MEMBAR.SC.GPU;
		ERRBAR;
		CGAERRBAR;`)
	if insts[1].Wait&insts[0].WriteSB.Mask() == 0 {
		t.Error("the NOP does not wait for the atomic")
	}
	if insts[3].Wait&insts[2].ReadSB.Mask() == 0 {
		t.Error("the store does not wait for the fence")
	}
	if insts[5].Stall != 0 || insts[6].Op != sass.CGAERRBAR {
		t.Errorf("ERRBAR stalls %d and is followed by %s", insts[5].Stall, insts[6].Op)
	}
}

func TestReuseFlags(t *testing.T) {
	insts := fill(t, ampere, `
		FFMA R10, R0, R1, R10;
		FFMA R11, R0, R2, R11;
		FFMA R0, R0, R1, R12;
		FFMA R13, R3, R5, R13;
		FFMA R14, R0, R6, R14;`)
	a, b := sass.PortA.Reuse(), sass.PortB.Reuse()
	for i, want := range []uint8{a | b, a, 0, 0} {
		if insts[i].Reuse != want {
			t.Errorf("instruction %d has reuse flags %03b, want %03b", i, insts[i].Reuse, want)
		}
	}
}

func TestSerializedCodeWaitsForEverything(t *testing.T) {
	insts := fill(t, asm.Options{Target: target.SM86, Serialize: true}, `
		LDG.E R4, [R2.64];
		STS [R0], R1;
		ISETP.NE.AND P0, PT, R6, RZ, PT;
		FADD R7, R6, R6;`)
	if insts[1].Wait&insts[0].WriteSB.Mask() == 0 || insts[2].Wait&insts[1].ReadSB.Mask() == 0 || insts[2].Stall != 13 {
		t.Errorf("got %+v, %+v, %+v", insts[0].Control, insts[1].Control, insts[2].Control)
	}
}

func TestWrittenCodesAreKept(t *testing.T) {
	insts := fill(t, ampere, `
		LDS R4, [R0];
		ISETP.NE.AND P0, PT, R6, RZ, PT;
		LDG.E R5, [R2.64]; stall=3 write=0
		@P0 FADD R7, R4, R4; stall=9 yield
		FADD R8, R5, R5;`)
	if want := (sass.Control{Stall: 3, WriteSB: sass.SB(0)}); insts[2].Control != want {
		t.Errorf("got %+v, want %+v", insts[2].Control, want)
	}
	want := sass.Control{Stall: 9, Yield: true, Wait: insts[0].WriteSB.Mask()}
	if insts[3].Control != want || want.Wait == 1 {
		t.Errorf("got %+v, want %+v on a scoreboard of its own", insts[3].Control, want)
	}
	if insts[4].Wait != 1 {
		t.Errorf("the last instruction waits for %06b, want the written scoreboard", insts[4].Wait)
	}
}
