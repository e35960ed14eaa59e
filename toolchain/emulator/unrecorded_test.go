package emulator_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// No recorded case has the instructions in this file, so the results are worked out from the PTX manual and from how
// ptxas uses them.

func TestSparseProductTakesTheRowsThatItsMetadataNames(t *testing.T) {
	// Row k of B is k%4, and A is ones. Lane 1 of each four picks rows 1 and 3 for the upper results, and 0 and 1 for the
	// lower.
	kernel{code: oddLanes + `MOV R4, 0x3c003c00; MOV R5, R4; MOV R6, 0x3c000000; @P0 MOV R6, 0x42004000; MOV R7, R6
		MOV R12, RZ; @P0 MOV R12, 0x4444dddd
		HMMA.SP.16816.F32 R8, R4, R6, RZ, R12, 0x1
		FFMA R8, R8, 100, R10; F2I.NTZ R8, R8; STG.E [R2.64], R8`}.expect(t, always(4*(1+3)*100+4*(0+1)))
}

func TestNarrowIntegerProducts(t *testing.T) {
	const finish = "; STG.E [R2.64], R8"
	kernel{code: "MOV R4, 0xff; MOV R5, 0x3c1; BMMA.88128.AND.POPC R8, R4.ROW, R5.COL, RZ" + finish}.
		expect(t, always(4*3))
	kernel{code: "MOV R4, 0x2f; MOV R5, 0x3f; IMMA.8832.S4.U4 R8, R4.ROW, R5.COL, RZ" + finish}.
		expect(t, always(1<<32+4*(-1*15+2*3)))
}

func TestCarryEntersAHighProductAtItsLowWord(t *testing.T) {
	kernel{code: oddLanes + "MOV R4, -0x1; MOV R5, RZ; IMAD.HI.U32.X R4, RZ, RZ, R4, P0; STG.E [R2.64], R4"}.
		expect(t, func(thread uint32) uint32 { return thread % 2 })
	kernel{code: "CS2R R4, SRZ; IMAD.HI.U32.X R4, RZ, RZ, R4, PT; STG.E [R2.64], R4"}.expect(t, always(0))
}

func TestHopperOnlyInstructions(t *testing.T) {
	own := func(thread uint32) uint32 { return thread }
	upTo20 := func(thread uint32) uint32 { return min(thread, 20) }
	for code, want := range map[string]func(uint32) uint32{
		"MOV R5, 0x400; I2F R5, R5; F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C R4, R5, -1.0625, RZ": always(0x7eb8),
		"MOV R5, 0x7e01; F2FP.F16.E4M3.UNPACK_B R4, R5":                                          always(0x5f001800),
		"MOV R5, 0x3c004000; MOV R6, 0x42003800; VHMNMX R4, R5, RZ, R6, !PT":                     always(0x42004000),
		"MOV R5, 0x14; VIMNMX3 R4, R0, 0x1f, R5, PT":                                             upTo20,
		"SHF.L.U32 R5, R0, 0x4, RZ; STSM.16.M88 [R5+0x400], R0; LDS R4, [R0.X4+0x400]":           own,
	} {
		t.Run(code, func(t *testing.T) {
			kernel{target: target.SM90, code: code + "; STG.E desc[UR4][R2.64], R4"}.expect(t, want)
		})
	}
}
