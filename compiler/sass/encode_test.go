package sass_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

var none sass.Operand

func inst(op sass.Op, mods sass.Mods, args ...sass.Operand) sass.Inst {
	in := sass.Inst{Op: op, Mods: mods}
	copy(in.Args[:], args)
	return in
}

func mustParse(t testing.TB, arch *target.Target, text string) sass.Inst {
	t.Helper()
	in, err := sass.Parse(arch, text, 0)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return in
}

func TestZeroOperandsAreNeutral(t *testing.T) {
	r := sass.R
	for want, in := range map[string]sass.Inst{
		"IADD3 R0, R1, R2, RZ":               inst(sass.IADD3, 0, r(0), none, none, r(1), r(2)),
		"IADD3.X R0, R1, RZ, RZ, P0, !PT":    inst(sass.IADD3, sass.X, r(0), none, none, r(1), none, none, sass.P(0)),
		"LOP3.LUT R0, R1, R2, RZ, 0xc0, !PT": inst(sass.LOP3, 0, r(0), none, r(1), r(2), none, sass.Imm(0xc0)),
		"ISETP.LT.AND P0, PT, R1, RZ, PT":    inst(sass.ISETP, sass.CmpLT|sass.S32, sass.P(0), none, r(1)),
		"LEA R0, R1, R2, 0x0":                inst(sass.LEA, 0, r(0), none, r(1), r(2), sass.RZ),
		"LDS.64 R0, [RZ]":                    inst(sass.LDS, sass.F64, r(0)),
		"LDG.E R0, desc[UR4][R2.64]":         inst(sass.LDG, sass.F32, r(0), r(2), sass.UR(4)),
		"ULDC UR4, c[0x0][0x8]":              inst(sass.ULDC, 0, sass.UR(4), sass.Const(0, 8)),
		"BAR.SYNC.DEFER_BLOCKING 0x0":        inst(sass.BAR, sass.BarSync),
		"WARPSYNC.ALL":                       inst(sass.WARPSYNC, 0, sass.Imm(0xffffffff)),
		"UIADD3.X UR0, URZ, URZ, URZ, UP0, !UPT": inst(sass.UIADD3, sass.X,
			sass.UR(0), none, none, none, none, none, sass.UP(0)),
	} {
		if got := sass.Format(target.SM90, &in, 0); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEncodeRefusesWhatDoesNotFit(t *testing.T) {
	r, imm := sass.R, sass.Imm
	with := func(in sass.Inst, guard sass.Operand, c sass.Control) sass.Inst {
		in.Guard = guard
		in.Control = c
		return in
	}
	move := inst(sass.MOV, 0, r(0), imm(1))
	for _, c := range []struct {
		in   sass.Inst
		want string
	}{
		{inst(sass.MOV, 0, r(256), r(0)), "operand d"},
		{inst(sass.MOV, 0, r(0), sass.UR(64)), "operand b"},
		{inst(sass.MOV, 0, r(0), r(1).With(sass.Neg)), "operand b"},
		{inst(sass.MOV, 0, r(0), sass.Const(0, 2)), "operand b"},
		{inst(sass.MOV, 0, r(0), sass.Const(0, 1<<16)), "operand b"},
		{inst(sass.MOV, 0, r(0), sass.Const(32, 0)), "operand b"},
		{inst(sass.MOV, 0, r(0), r(1), r(2)), "takes the operands"},
		{inst(sass.MOV, sass.FTZ, r(0), r(1)), "modifiers"},
		{inst(sass.FADD, 0, r(0), r(1), imm(1).With(sass.Neg)), "operand b"},
		{inst(sass.FFMA, 0, r(0), r(1), imm(1), imm(1)), "takes the operands"},
		{inst(sass.HADD2, 0, r(0), r(1).With(sass.H0H0|sass.H1H1)), "operand a"},
		{inst(sass.IADD3, 0, r(0), none, none, r(1).With(sass.Not)), "operand a"},
		{inst(sass.IADD3, 0, r(0), none, none, r(1), none, none, sass.P(0)), "operand carry"},
		{inst(sass.IADD3, 0, r(0), none, sass.P(0)), "operand q"},
		{inst(sass.LEA, 0, r(0), none, r(1), r(2), none, imm(32)), "operand shift"},
		{inst(sass.LDG, 0, r(0), r(2), sass.UR(4), imm(1<<23)), "operand offset"},
		{inst(sass.LDG, sass.Strong, r(0), r(2), sass.UR(4)), "modifiers"},
		{inst(sass.LDGSTS, 0, r(0), none, none, r(2), sass.UR(4), imm(2048)), "operand offset"},
		{inst(sass.RED, sass.AtomMin|sass.F32, r(2), sass.UR(4), none, r(0)), "modifiers"},
		{inst(sass.SHFL, sass.ShflIdx, r(0), none, r(1), imm(32)), "operand lane"},
		{inst(sass.BAR, sass.BarSync, r(0), r(1)), "operand count"},
		{inst(sass.BSSY, 0, sass.B(0), sass.Target(1<<28)), "operand target"},
		{inst(sass.BRA, 0), "operand target"},
		{inst(sass.MUFU, 0, r(0), r(1)), "modifiers"},
		{inst(sass.VIADD, 0, r(0), r(1), imm(1)), "sm_86 has no VIADD"},
		{inst(sass.Invalid, 0), "has no"},
		{inst(sass.NumOps, 0), "has no"},
		{with(move, sass.UP(0), sass.Control{}), "guarded"},
		{with(move, none, sass.Control{Stall: 16}), "out of range"},
		{with(move, none, sass.Control{WriteSB: sass.SB(6)}), "out of range"},
		{with(move, none, sass.Control{Wait: 64}), "out of range"},
		{with(move, none, sass.Control{Stall: 1, Reuse: sass.PortB.Reuse()}), "reuse flag"},
	} {
		if w, err := sass.Encode(target.SM86, &c.in, 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v %v: got %v, %v; want an error about %q", c.in.Op, c.in.Args, w, err, c.want)
		}
	}
}

func TestSummaryCoversWholeOperands(t *testing.T) {
	for text, want := range map[string]string{
		"@!P1 IADD3.X R0, P2, R1, UR4, RZ, P3, !PT":      "R0 P2 = P1 R1 UR4 P3",
		"IMAD.WIDE R2, R0, c[0x0][0x0], R4":              "R2:2 = R0 R4:2",
		"LDG.E.128 R4, [R2.64]":                          "R4:4 = R2:2 UR4:2",
		"LDG.E.U8 R4, [R2.U32+UR6]":                      "R4 = R2 UR6:2",
		"STS.64 [R1.X8+UR5], R2":                         "= R1 UR5 R2:2",
		"ATOMG.E.CAS.64.STRONG.GPU PT, R0, [R2], R4, R6": "R0:2 = R2:2 R4:2 R6:2",
		"F2I.S64 R2, R0":                                 "R2:2 = R0",
		"F2F.F32.F64 R0, R2":                             "R0 = R2:2",
		"CS2R.32 R0, SR_CLOCKLO":                         "R0 =",
		"P2R R0, PR, RZ, 0x5":                            "R0 = P0 P2",
		"R2P PR, R0, 0x42":                               "P1 P6 = R0",
		"LDSM.16.MT88.4 R4, [R0]":                        "R4:4 = R0",
		"HMMA.16816.F32 R0, R4, R8, R12":                 "R0:4 = R4:4 R8:2 R12:4",
		"HMMA.1688.F16 R0, R4, R8, R12":                  "R0:2 = R4:2 R8 R12:2",
		"HMMA.1688.F32.TF32 R0, R4, R8, R12":             "R0:4 = R4:4 R8:2 R12:4",
		"HMMA.SP.16832.F32 R0, R4, R8, R12, R16, 0x1":    "R0:4 = R4:4 R8:4 R12:4 R16",
		"IMMA.8816.S8.U8 R0, R4.ROW, R8.COL, R12":        "R0:2 = R4 R8 R12:2",
		"IMMA.16864.S4.S4 R0, R4.ROW, R8.COL, R12":       "R0:4 = R4:4 R8:2 R12:4",
		"BMMA.168128.AND.POPC R0, R4.ROW, R8.COL, R12":   "R0:4 = R4:2 R8 R12:4",
		"DMMA.884 R0, R4, R8, R12":                       "R0:4 = R4:2 R8:2 R12:4",
		"RET.REL.NODEC R20 0x0":                          "= R20:2",
		"BSSY B1, 0x40":                                  "B1 =",
	} {
		in := mustParse(t, target.SM86, text)
		var s sass.Summary
		in.Summarize(&s)
		if got := strings.Join(slices.Concat(names(s.Writes()), []string{"="}, names(s.Reads())), " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func names(accesses []sass.Access) (list []string) {
	for _, a := range accesses {
		name := sass.Operand{Kind: a.File, Value: uint32(a.First)}.String()
		if a.Count > 1 {
			name += fmt.Sprint(":", a.Count)
		}
		list = append(list, name)
	}
	return list
}

func TestSlotsAgreeAcrossTargets(t *testing.T) {
	for op := sass.Invalid + 1; op < sass.NumOps; op++ {
		common := op.Info()
		for _, arch := range generations {
			info := op.InfoFor(arch)
			same := slices.EqualFunc(info.Slots, common.Slots, func(a, b sass.Slot) bool { return a.Role == b.Role })
			if op.Supported(arch) && (!same || info.Dsts != common.Dsts) {
				t.Errorf("%v has other slots on %s", op, arch.Name)
			}
		}
		twin := op.Uniform()
		if twin != sass.Invalid && (twin.Vector() != op || len(twin.Info().Slots) != len(common.Slots)) {
			t.Errorf("%v and %v are not twins", op, twin)
		}
	}
}

func TestParseRoundsNumbers(t *testing.T) {
	for text, want := range map[string]uint32{
		"FMUL R0, R1, 0.1":              0x3dcccccd,
		"FMUL R0, R1, 1e-45":            1,
		"FMUL R0, R1, -0.0":             0x80000000,
		"FMUL R0, R1, 0x7fffffff":       0x7fffffff,
		"DMUL R0, R2, -2.5":             0xc0040000,
		"HMUL2 R0, R1, 0.1, 65504":      0x2e667bff,
		"HMUL2 R0, R1, 2047.5, -INF":    0x6800fc00,
		"IMNMX R0, R1, -2147483648, PT": 0x80000000,
		"IMNMX R0, R1, 010, PT":         10,
	} {
		if got := mustParse(t, target.SM86, text).Args[2]; got != sass.Imm(want) {
			t.Errorf("%s: got %v, want %#x", text, got, want)
		}
	}
	for _, text := range []string{
		"FMUL R0, R1, 1e39", "DMUL R0, R2, 0.1", "HMUL2 R0, R1, 65520, 0", "HMUL2 R0, R1, 1", "FMUL R0, R1, nan",
		"MOV R0, 0x100000000", "MOV R0, -2147483649", "MOV R0, 1.5", "MOV R255, R0", "LDS R0, [R1+0xffffffff]",
	} {
		if in, err := sass.Parse(target.SM86, text, 0); err == nil {
			t.Errorf("%s parses as %s", text, sass.Format(target.SM86, &in, 0))
		}
	}
}

func TestTerminateIsIdempotent(t *testing.T) {
	for n := range 10 {
		insts := sass.Terminate(slices.Repeat([]sass.Inst{{Op: sass.EXIT}}, n))
		padded := len(insts)%8 == 0 && len(insts) >= n+9
		if !padded || insts[n].Args[sass.BRATarget] != sass.Target(n) || len(sass.Terminate(insts)) != len(insts) {
			t.Errorf("%d instructions end up as %v", n, insts)
		}
	}
}

func FuzzDecode(f *testing.F) {
	_, code := walk(f, target.SM90)
	for i := 0; i < len(code)/sass.InstBytes; i += 37 {
		w := sass.WordAt(code, i)
		f.Add(w[0], w[1])
	}
	f.Fuzz(func(t *testing.T, low, high uint64) {
		for _, arch := range generations {
			w := sass.Word{low, high}
			in, err := sass.Decode(arch, w, 0)
			if err != nil {
				continue
			}
			if again, err := sass.Encode(arch, &in, 0); again != w {
				t.Fatalf("%s: %v is %s, which encodes as %v: %v", arch.Name, w, sass.Format(arch, &in, 0), again, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	insts, _ := walk(f, target.SM86)
	for i := 0; i < len(insts); i += 37 {
		f.Add(sass.Format(target.SM86, &insts[i], 0))
	}
	f.Fuzz(func(t *testing.T, text string) {
		in, err := sass.Parse(target.SM86, text, 0)
		if err != nil {
			if offset := err.(*sass.SyntaxError).Offset; offset < 0 || offset > len(text) {
				t.Fatalf("%q: the error is at %d", text, offset)
			}
			return
		}
		printed := sass.Format(target.SM86, &in, 0)
		if again := mustParse(t, target.SM86, printed); sass.Format(target.SM86, &again, 0) != printed {
			t.Fatalf("%q prints as %q, which does not read back", text, printed)
		}
	})
}

// typical is a mix of the commonest instructions.
var typical = []string{
	"IMAD.WIDE R2, R0, 0x4, R4", "IADD3 R0, P0, R1, c[0x0][0x160], RZ", "LDG.E R0, [R2.64+0x10]", "FFMA R0, R1, R2, R3",
	"ISETP.GE.AND P0, PT, R0, R1, PT", "@P0 BRA 0x100", "MOV R0, R1", "LOP3.LUT R0, R1, 0xff, RZ, 0xc0, !PT",
	"STS [R0.X4], R1", "FMUL R0, R1, 0.5", "SHF.R.U32.HI R0, RZ, 0x2, R1", "LEA.HI.X R0, R1, R2, R3, 0x2, P0",
}

func BenchmarkInstruction(b *testing.B) {
	var insts []sass.Inst
	var words []sass.Word
	for _, text := range typical {
		in := mustParse(b, target.SM86, text)
		w, _ := sass.Encode(target.SM86, &in, 0)
		insts = append(insts, in)
		words = append(words, w)
	}
	var summary sass.Summary
	run := func(name string, f func(i int)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f(i % len(typical))
			}
		})
	}
	run("Encode", func(i int) { _, _ = sass.Encode(target.SM86, &insts[i], 0) })
	run("Decode", func(i int) { _, _ = sass.Decode(target.SM86, words[i], 0) })
	run("Summarize", func(i int) { insts[i].Summarize(&summary) })
	run("Format", func(i int) { sass.Format(target.SM86, &insts[i], 0) })
	run("Parse", func(i int) { _, _ = sass.Parse(target.SM86, typical[i], 0) })
}

// BenchmarkStartUp measures what a process pays for its first use of the typical operations.
func BenchmarkStartUp(b *testing.B) {
	var ops []sass.Op
	for _, text := range typical {
		ops = append(ops, mustParse(b, target.SM86, text).Op)
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, op := range ops {
			sass.Expand(op, target.SM86)
		}
	}
}
