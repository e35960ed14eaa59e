package verify_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

func assemble(arch *target.Target, body string) (*cubin.Module, error) {
	source := ".target " + arch.Name + "\n.kernel k\n.descriptor UR4\n" + body + "\n"
	return asm.Assemble("k.sass", []byte(source), asm.Options{Target: arch})
}

// Each listing has one {safe|faulty} choice, the nearest to either side of a rule.
func TestRules(t *testing.T) {
	const exit = "\nEXIT; stall=5"
	for _, c := range []struct {
		name string
		arch *target.Target
		kind verify.Kind
		body string
	}{
		{"same pipe", target.SM86, verify.ReadAfterWrite, `
			IADD3 R0, R1, R2, RZ; stall={4|3}
			IADD3 R3, R0, R2, RZ; stall=1`},
		{"other pipe", target.SM86, verify.ReadAfterWrite, `
			IADD3 R0, R1, R2, RZ; stall=2
			NOP; stall={3|2}
			FADD R3, R0, R2; stall=1`},
		{"guard", target.SM90, verify.ReadAfterWrite, `
			ISETP.NE.AND P0, PT, R0, RZ, PT; stall={13|12}
			@P0 MOV R1, R2; stall=1`},
		{"uniform address", target.SM86, verify.ReadAfterWrite, `
			UIADD3 UR6, UR7, 0x4, URZ; stall={9|8}
			STS [UR6], R0; stall=1`},
		{"double on Hopper", target.SM90, verify.ReadAfterWrite, `
			DADD R0, R2, R4; stall={8|7}
			DADD R0, R0, R4; stall=1`},
		{"half comparisons", target.SM86, verify.ReadAfterWrite, `
			HSETP2.LT.AND P0, P1, R0, R1, PT; stall={5|4}
			HSETP2.LT.AND P2, P3, R2, R3, P0; stall=1`},
		{"high product", target.SM80, verify.ReadAfterWrite, `
			IMAD.HI.U32 R0, R1, R2, RZ; stall={4|3}
			FADD R3, R0, R2; stall=1`},
		{"product to a matrix on Hopper", target.SM90, verify.ReadAfterWrite, `
			IMAD R4, R1, R2, RZ; stall={7|6}
			HMMA.16816.F32 R12, R4, R8, RZ; stall=1`},
		{"to a uniform register on Hopper", target.SM90, verify.ReadAfterWrite, `
			FADD R0, R1, R2; stall={5|4}
			R2UR UR6, R0; stall=1`},
		{"under a guarded write", target.SM86, verify.ReadAfterWrite, `
			HMMA.16816.F32 R0, R4, R8, RZ; stall=15
			NOP; stall=5
			@P0 MOV R0, RZ; stall={4|3}
			@!P0 MOV R9, R0; stall=1`},
		{"taken branch", target.SM86, verify.ReadAfterWrite, `
			ISETP.NE.AND P0, PT, R0, RZ, PT; stall=1
			@P1 BRA there; stall={12|11}
			NOP; stall=15
		there:
			@P0 MOV R1, R2; stall=1`},
		{"two taken branches", target.SM86, verify.ReadAfterWrite, `
			ISETP.NE.AND P0, PT, R0, RZ, PT; stall={3|2}
			BRA second; stall=5
		third:
			@P0 EXIT; stall=5
			EXIT; stall=5
		second:
			BRA third; stall=5`},
		{"back edge", target.SM86, verify.ReadAfterWrite, `
		top:
			@P0 MOV R1, R2; stall=1
			ISETP.NE.AND P0, PT, R0, RZ, PT; stall={8|7}
			@P1 BRA top; stall=5`},
		{"return", target.SM86, verify.ReadAfterWrite, `
			CALL.REL.NOINC f; stall=5
			@P0 EXIT; stall=5
			EXIT; stall=5
		f:
			ISETP.NE.AND P0, PT, R0, RZ, PT; stall={8|7}
			RET.REL.NODEC R2 0x0; stall=5`},
		{"unknown callee", target.SM86, verify.ReadAfterWrite, `
			HMMA.16816.F32 R0, R4, R8, RZ; stall=15
			CALL.ABS.NOINC R10; stall={9|8}`},
		{"overtaken write", target.SM86, verify.WriteAfterWrite, `
			HMMA.16816.F32 R0, R4, R8, RZ; stall=15
			NOP; stall={5|4}
			MOV R0, RZ; stall=1`},
		{"factor still read", target.SM86, verify.WriteAfterRead, `
			HMMA.16816.F32 R0, R4, R8, RZ; stall={7|6}
			MOV R7, RZ; stall=1`},
		{"load", target.SM86, verify.MissingWait, `
			LDG.E.128 R4, [R2.64]; stall=2 write=1
			MOV R0, R7; stall=1 wait={1|2}`},
		{"late source", target.SM86, verify.MissingWait, `
			STG.E [R2.64], R0; stall=2 {read=1|}
			MOV R3, RZ; stall=1 wait=1`},
		{"prefetch", target.SM86, verify.MissingWait, `
		top:
			MOV R0, R4; stall=2 {wait=1|}
			LDG.E R4, [R2.64]; stall=2 write=1
			@P0 BRA top; stall=5`},
		{"one side of a join", target.SM86, verify.MissingWait, `
			LDG.E R4, [R2.64]; stall=2 write=1
			@P0 BRA join; stall=5 {wait=1|}
			NOP; stall=1 wait=1
		join:
			MOV R0, R4; stall=1`},
		{"shared loads keep order", target.SM86, verify.MissingWait, `
			{LDS R4, [R2]|LDG.E R4, [R2.64]}; stall=2
			LDS R5, [R2]; stall=2 write=0
			MOV R0, R4; stall=1 wait=0`},
		{"global loads do not", target.SM86, verify.MissingWait, `
			LDG.E R4, [R2.64]; stall=2 write={0|1}
			LDG.E R5, [R2.64]; stall=2 write=0
			MOV R0, R4; stall=1 wait=0`},
		{"sources keep order", target.SM86, verify.MissingWait, `
			STL [R1], R4; stall=2
			{STS [R2], R5|MUFU.RCP R6, R5}; stall=2 read=0
			MOV R4, RZ; stall=1 wait=0`},
		{"only shared loads follow a store", target.SM86, verify.MissingWait, `
			STL [R1], R4; stall=2
			{LDS R4, [R2]|LDL R4, [R1]}; stall=2 write=0`},
		{"nothing follows a global load", target.SM86, verify.MissingWait, `
			LDG.E R4, [R2.64]; stall=2 write=0 read=1
			LDS R2, [R6]; stall=2 write=0 {wait=1|}`},
		{"on Hopper another does", target.SM90, verify.MissingWait, `
			LDG.E R4, desc[UR4][R2.64]; stall=2 write=0
			{LDG.E R2, desc[UR4][R6.64]|LDS R2, [R6]}; stall=2 write=0`},
		{"fence before an mbarrier", target.SM90, verify.MissingWait, `
			FENCE.VIEW.ASYNC.S; stall=2 write=0
			SYNCS.EXCH.64 URZ, [UR8], UR6; stall=1 {wait=0|}`},
		{"barrier after an mbarrier", target.SM90, verify.MissingWait, `
			@P0 BRA join; stall=5
			SYNCS.EXCH.64 URZ, [UR8], UR6; stall=2 write=1
		join:
			BAR.SYNC.DEFER_BLOCKING 0x0; stall=6 {wait=1|}`},
		{"uniform source of an mbarrier", target.SM90, verify.MissingWait, `
			SYNCS.EXCH.64 URZ, [UR8], UR6; stall=2 read=0
			UMOV UR7, 0x1; stall=1 {wait=0|}`},
		{"counted wait", target.SM86, verify.MissingWait, `
			LDS R4, [R2]; stall=2 write=3
			LDS R5, [R2]; stall=2 write=3
			DEPBAR.LE SB3, 0x1; stall=4
			MOV R0, {R4|R5}; stall=1`},
		{"opposite guards", target.SM86, verify.MissingWait, `
			@P0 LDG.E R4, [R2.64]; stall=2 write=1
			ISETP.NE.AND {P1|P0}, PT, R0, RZ, PT; stall=13
			@!P0 MOV R4, RZ; stall=1`},
		{"pending across a call", target.SM86, verify.MissingWait, `
			LDG.E R4, [R2.64]; stall=2 write=1
			CALL.REL.NOINC f; stall=5
			MOV R0, R4; stall=1
			EXIT; stall=5
		f:
			RET.REL.NODEC R6 0x0; stall=5 {wait=1|}`},
		{"only one caller's load", target.SM86, verify.MissingWait, `
			CALL.REL.NOINC f; stall=5
			MOV R0, R4; stall=2
			LDG.E R4, [R2.64]; stall=2 write=1
			CALL.REL.NOINC f; stall=5
			EXIT; stall=5
		f:
			MOV R1, {R5|R4}; stall=1
			RET.REL.NODEC R6 0x0; stall=5`},
		{"system call", target.SM86, verify.MissingWait, `
			STL [R1], R4; stall=2 read=1
			CALL.ABS.NOINC R10; stall=5 {wait=1|}`},
		{"acquire", target.SM86, verify.MissingWait, `
			LDG.E.STRONG.GPU R4, [R2.64]; stall=2 write=1
			CCTL.IVALL; stall=5 {wait=1|}`},
		{"collective", target.SM90, verify.MissingWait, `
			WARPSYNC.COLLECTIVE R8, end; stall=5
			SHFL.IDX PT, R0, R1, R2, R3; stall=2 write=1
			ENDCOLLECTIVE; stall=1 {wait=1|}
		end:`},
		{"fence on Hopper", target.SM90, verify.MissingWait, `
			MEMBAR.ALL.CTA; stall=6 read=0
			STS [R2], R5; stall=1 {wait=0|}`},
		{"copy after a shared load", target.SM86, verify.MissingFlush, `
			LDS R4, [R0]; stall=1 write=1
			@!PT LDS RZ, [RZ]; stall=1
			@!PT LDS RZ, [RZ]; stall=1
			{@!PT LDS RZ, [RZ]|NOP}; stall=1
			LDGSTS.E [R0], [R2.64]; stall=1`},
		{"arrival after a copy", target.SM86, verify.MissingFlush, `
			LDGSTS.E [R0], [R2.64]; stall=1
			@!PT LDS RZ, [RZ]; stall=1
			@!PT LDS RZ, [RZ]; stall=1
			@!PT LDS RZ, [RZ]; stall=1
			{@!PT LDS RZ, [RZ]|NOP}; stall=1
			ARRIVES.LDGSTSBAR.64 [UR6]; stall=1`},
		{"wait too soon", target.SM86, verify.EarlyWait, `
			MUFU.RCP R0, R1; stall={2|1} write=0
			MOV R2, R0; stall=1 wait=0`},
		{"branch stall", target.SM86, verify.ShortStall, `@P0 EXIT; stall={5|4}`},
		{"barrier", target.SM86, verify.ShortStall, `
			BAR.SYNC.DEFER_BLOCKING 0x0; stall=1
			MOV R2, R0; stall={5|4}
			STS [R3], R5; stall=1`},
		{"stale cache", target.SM86, verify.BadReuse, `
			FADD {R4|R0}, R0.reuse, R1; stall=4
			FADD R2, R0, R1; stall=1`},
		{"cache at a branch", target.SM86, verify.BadReuse, `
		top:
			FADD R4, {R0|R0.reuse}, R1; stall=1
			@P0 BRA top; stall=5`},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, rest, _ := strings.Cut(c.body, "{")
			choice, after, _ := strings.Cut(rest, "}")
			safe, faulty, _ := strings.Cut(choice, "|")
			if _, err := assemble(c.arch, before+safe+after+exit); err != nil {
				t.Errorf("the safe listing is rejected: %v", err)
			}
			_, err := assemble(c.arch, before+faulty+after+exit)
			if err == nil || !strings.Contains(err.Error(), string(c.kind)) {
				t.Errorf("the faulty listing gives %v, want a %s", err, c.kind)
			}
		})
	}
}

func TestHazardNamesBothInstructions(t *testing.T) {
	module, err := assemble(target.SM86, `
		LDG.E R4, [R2.64]; stall=2 write=1
		@P0 BRA there; stall=5
		LDS R5, [R0]; stall=2 write=2
	there:
		MOV R0, R4; stall=1 wait=1,2
		EXIT; stall=5`)
	if err != nil {
		t.Fatal(err)
	}
	k := &module.Kernels[0]
	insts, err := sass.DecodeAll(module.Target, k.Code)
	if err != nil {
		t.Fatal(err)
	}
	insts[3].Wait = 1 << 2
	k.Code, err = sass.EncodeAll(module.Target, nil, insts)
	if err != nil {
		t.Fatal(err)
	}
	const want = `kernel k: missing wait: R4 may not be written yet: wait for scoreboard 1
  /*0000*/ LDG.E R4, [R2.64]
  /*0030*/ MOV R0, R4`
	if err := verify.Module(module); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

// The assembler refuses these faults before the verifier sees them, but a cubin may have them.
func TestMalformedPrograms(t *testing.T) {
	one := func(op sass.Op, mods sass.Mods, args ...sass.Operand) sass.Inst {
		in := sass.Inst{Op: op, Mods: mods, Control: sass.Control{Stall: 5}}
		copy(in.Args[:], args)
		return in
	}
	exit := one(sass.EXIT, 0)
	thenExit := func(in sass.Inst) verify.Program { return verify.Program{Insts: []sass.Inst{in, exit}} }
	for name, c := range map[string]struct {
		kind    verify.Kind
		program verify.Program
	}{
		"odd pair":          {verify.Misaligned, thenExit(one(sass.DADD, 0, sass.R(0), sass.R(3)))},
		"misaligned quad":   {verify.Misaligned, thenExit(one(sass.LDS, sass.B128, sass.R(2)))},
		"reserved register": {verify.RegisterCount, thenExit(one(sass.LDS, sass.B64, sass.R(14)))},
		"last uniform pair": {verify.RegisterCount, thenExit(one(sass.ULDC, sass.B64, sass.UR(62), sass.Const(0, 0)))},
		"no code":           {verify.BadFlow, verify.Program{}},
		"no exit":           {verify.BadFlow, verify.Program{Insts: []sass.Inst{one(sass.NOP, 0)}}},
		"wild branch":       {verify.BadFlow, thenExit(one(sass.BRA, 0, sass.Target(-3)))},
		"wild table": {verify.BadFlow, verify.Program{
			Insts:            []sass.Inst{one(sass.BRX, 0, sass.Target(0), sass.R(0)), exit},
			IndirectBranches: []cubin.IndirectBranch{{Offset: 0, Targets: []uint32{0x20}}},
		}},
	} {
		c.program.Registers = 17
		var hazard *verify.Hazard
		if err := new(verify.Verifier).Check(target.SM86, c.program); !errors.As(err, &hazard) || hazard.Kind != c.kind {
			t.Errorf("%s: got %v, want a %s", name, err, c.kind)
		}
	}
}
