package control_test

import (
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// forBothLevels runs a test on optimized and on serialized code.
func forBothLevels(t *testing.T, options asm.Options, body string, test func([]sass.Inst)) {
	t.Helper()
	for _, options.Serialize = range []bool{false, true} {
		test(fill(t, options, body))
	}
}

func find(insts []sass.Inst, op sass.Op) int {
	return slices.IndexFunc(insts, func(in sass.Inst) bool { return in.Op == op })
}

// cyclesAndWaits sums the stalls from one instruction up to another, and gathers the waits after the first.
func cyclesAndWaits(insts []sass.Inst, from, to int) (cycles int, waits uint8) {
	for i := from; i < to; i++ {
		cycles += int(insts[i].Stall)
		waits |= insts[i+1].Wait
	}
	return cycles, waits
}

func TestNothingIsUnderWayInACollective(t *testing.T) {
	forBothLevels(t, hopper, `
		LDG.E R4, desc[UR4][R2.64];
		STS [R0], R1;
		ISETP.NE.AND P0, PT, R6, RZ, PT;
		WARPSYNC.COLLECTIVE R8, end;
		SHFL.IDX PT, R9, R6, R7, R10;
		ENDCOLLECTIVE;
	end:
		@P0 FADD R5, R4, R9;`, func(insts []sass.Inst) {
		start, end := find(insts, sass.WARPSYNC), find(insts, sass.ENDCOLLECTIVE)
		for i, board := range []sass.Scoreboard{insts[0].WriteSB, insts[1].ReadSB} {
			if _, waits := cyclesAndWaits(insts, i, start); waits&board.Mask() == 0 {
				t.Errorf("%s is pending at the start", insts[i].Op)
			}
		}
		if cycles, _ := cyclesAndWaits(insts, 2, start); cycles < 13 {
			t.Errorf("the comparison has %d cycles before the start", cycles)
		}
		if insts[end].Wait&insts[start+1].WriteSB.Mask() == 0 {
			t.Error("the shuffle is pending at the end")
		}
		if to, _ := insts[start].Target(); to != end+1 {
			t.Errorf("the collective names instruction %d, and ends at %d", to, end)
		}
	})
}

func TestJoinsSettleWithoutYielding(t *testing.T) {
	for _, options := range []asm.Options{ampere, hopper} {
		forBothLevels(t, options, `
			BSSY B0, after;
			S2UR UR6, SR_CTAID.X;
			HMMA.16816.F32 R0, R4, R8, R0;
			BSYNC B0;
		after:
			MOV R12, RZ;`, func(insts []sass.Inst) {
			join := find(insts, sass.BSYNC)
			after, _ := insts[0].Target()
			if after != join+1 || insts[join].Yields() {
				t.Errorf("BSSY names instruction %d, and BSYNC is %d with %+v", after, join, insts[join].Control)
			}
			if cycles, _ := cyclesAndWaits(insts, 2, after); cycles < 24 {
				t.Errorf("other lanes may run %d cycles after the multiplication", cycles)
			}
			if _, waits := cyclesAndWaits(insts, 1, join); waits&insts[1].WriteSB.Mask() == 0 {
				t.Error("other lanes may run while UR6 is pending")
			}
		})
	}
}

func TestOnlyTheSlowPathWaitsForLoads(t *testing.T) {
	insts := fill(t, ampere, `
		LDG.E R4, [R2.64];
		UMOV UR6, 0xffff;
		BRA.DIV UR6, slow;
		SHFL.IDX PT, R9, R6, R7, R10;
	back:
		FADD R9, R9, R9;
		FADD R5, R4, R9;
		EXIT;
	slow:
		CALL.REL.NOINC routine;
		BRA back;
	routine:
		WARPSYNC R8;
		SHFL.IDX PT, R9, R6, R7, R10;
		RET.REL.NODEC R20 0x0;`)
	load := insts[0].WriteSB.Mask()
	call := find(insts, sass.CALL)
	ret := find(insts, sass.RET)
	if _, waits := cyclesAndWaits(insts, 0, 4); waits&load != 0 || insts[call].Wait&load == 0 {
		t.Errorf("the fast path waits for %b, the call for %b, and the load sets %b", waits, insts[call].Wait, load)
	}
	if insts[1].Stall < 3 || insts[2].Stall < 5 {
		t.Errorf("the mask stalls %d and its test %d", insts[1].Stall, insts[2].Stall)
	}
	if insts[ret].Wait&insts[ret-1].WriteSB.Mask() == 0 {
		t.Error("the routine returns before its shuffle is done")
	}
}
