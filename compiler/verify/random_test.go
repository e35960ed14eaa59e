package verify_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/analyze"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/internal/control"
	"github.com/rules-cubin/rules_cubin/compiler/internal/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

const randomRegisters = 16

// randomProgram makes a kernel and a recursive subroutine out of few registers, every kind of
// pipe, and branches at most reach instructions long in both directions.
func randomProgram(r *rand.Rand, size, reach int) []sass.Inst {
	reg := func(width int) sass.Operand { return sass.R(r.IntN(randomRegisters/width) * width) }
	pred := func() sass.Operand { return sass.P(r.IntN(2)) }
	ureg := func() sass.Operand { return sass.UR(r.IntN(2)) }
	inst := func(op sass.Op, mods sass.Mods, args ...sass.Operand) sass.Inst {
		in := sass.Inst{Op: op, Mods: mods}
		copy(in.Args[:], args)
		return in
	}
	var no sass.Operand
	subroutine := size * 3 / 4
	insts := make([]sass.Inst, size)
	for i := range insts {
		first, last := 0, subroutine-1
		if i >= subroutine {
			first = subroutine
			last = size - 1
		}
		to := sass.Target(min(max(i+r.IntN(2*reach)-reach*2/3, first), last))
		choices := [...]sass.Inst{
			inst(sass.IADD3, 0, reg(1), pred(), no, reg(1), ureg(), reg(1)),
			inst(sass.FFMA, 0, reg(1), reg(1), reg(1), reg(1)),
			inst(sass.FFMA, 0, reg(1), sass.R(0), sass.R(1), reg(1)),
			inst(sass.IMADWide, 0, reg(2), no, reg(1), reg(1), reg(2)),
			inst(sass.SEL, 0, reg(1), reg(1), reg(1), pred()),
			inst(sass.DFMA, 0, reg(2), reg(2), reg(2), reg(2)),
			inst(sass.HMMA, sass.Shape16816|sass.F32|sass.From(sass.F16), reg(4), reg(4), reg(2), reg(4)),
			inst(sass.MUFU, sass.MufuRcp, reg(1), reg(1)),
			inst(sass.LDG, 0, reg(1), reg(2), sass.UR(4)),
			inst(sass.STG, 0, reg(2), sass.UR(4), no, reg(1)),
			inst(sass.LDS, sass.B64, reg(2), reg(1), ureg()),
			inst(sass.STS, 0, reg(1), no, no, reg(1)),
			inst(sass.SHFL, sass.ShflIdx, reg(1), pred(), reg(1), reg(1), reg(1)),
			inst(sass.UIADD3, 0, ureg(), no, no, ureg(), ureg()),
			inst(sass.ULDC, 0, ureg(), sass.Const(0, 0)),
			inst(sass.R2UR, 0, ureg(), no, reg(1)),
			inst(sass.BRA, 0, to, pred()),
			inst(sass.BRA, 0, to),
			inst(sass.CALL, 0, sass.Target(subroutine)),
		}
		insts[i] = choices[r.IntN(len(choices))]
		if r.IntN(3) == 0 && !insts[i].Op.Has(sass.UniformPath) {
			insts[i].Guard = pred().With(sass.Not * sass.OperandFlags(r.IntN(2)))
		}
	}
	insts[subroutine-1], insts[size-1] = inst(sass.EXIT, 0), inst(sass.RET, 0, sass.Target(0), reg(2))
	return insts
}

// TestRandomPrograms checks that the scheduler's codes are safe by both the verifier and a replay,
// and that once they are disturbed the verifier rejects whatever the replay does.
func TestRandomPrograms(t *testing.T) {
	var controller control.Controller
	var g flow.Graph
	plain, cautious := verify.Verifier{}, verify.Verifier{Cautious: true}
	found := 0
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		arch := target.All[r.IntN(len(target.All))]
		model := sass.ModelFor(arch)
		insts, _ := controller.Set(arch, randomProgram(r, 8+r.IntN(60), 12), control.Options{Serialize: seed%8 == 0})
		program := verify.Program{Insts: insts, Registers: randomRegisters + target.ReservedRegisters}
		if err := cautious.Check(arch, program); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if err := g.Build(insts, nil); err != nil {
			t.Fatal(err)
		}
		if hazard := replayThrough(model, insts, &g, r.IntN(len(insts)), 2, r); hazard != "" {
			t.Fatalf("seed %d: %s", seed, hazard)
		}
		for range 4 {
			program.Insts = slices.Clone(insts)
			i := r.IntN(len(insts))
			switch in := &program.Insts[i]; r.IntN(4) {
			case 0:
				in.Stall = max(in.Stall/2, 1)
			case 1:
				in.Wait &= in.Wait - 1
			case 2:
				in.ReadSB = sass.NoScoreboard
			default:
				in.WriteSB = sass.NoScoreboard
			}
			if program.Insts[i] == insts[i] {
				continue
			}
			if hazard := replayThrough(model, program.Insts, &g, i, 3, r); hazard != "" {
				found++
				if plain.Check(arch, program) == nil {
					t.Fatalf("seed %d: the verifier misses that %s", seed, hazard)
				}
			}
		}
	}
	if found < 100 {
		t.Errorf("only %d disturbed programs had a hazard", found)
	}
}

// BenchmarkGrowth shows that the time for each instruction does not grow with the kernel.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []struct {
		name  string
		insts int
	}{{"2k", 2000}, {"20k", 20000}, {"200k", 200000}} {
		var controller control.Controller
		var v verify.Verifier
		raw := randomProgram(rand.New(rand.NewPCG(1, 0)), size.insts, 40)
		insts, _ := controller.Set(target.SM86, raw, control.Options{})
		program := verify.Program{Insts: slices.Clone(insts), Registers: target.MaxRegisters}
		run := func(name string, pass func() error) {
			b.Run(name+"/"+size.name, func(b *testing.B) {
				for b.Loop() {
					if err := pass(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size.insts), "ns/inst")
			})
		}
		run("control", func() error { controller.Set(target.SM86, raw, control.Options{}); return nil })
		run("verify", func() error { return v.Check(target.SM86, program) })
	}
}

// TestDamagedCode flips bits of encoded programs. Whatever still decodes gets a verdict, and control codes.
func TestDamagedCode(t *testing.T) {
	var controller control.Controller
	verdicts := 0
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 1))
		arch := target.All[r.IntN(len(target.All))]
		insts, _ := controller.Set(arch, randomProgram(r, 12, 4), control.Options{})
		code, err := sass.EncodeAll(arch, nil, insts)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		word := code[r.IntN(len(insts))*sass.InstBytes:]
		for range 1 + r.IntN(3) {
			word[r.IntN(2)*r.IntN(sass.InstBytes)] ^= 1 << r.IntN(8)
		}
		insts, err = sass.DecodeAll(arch, code)
		if err != nil {
			continue
		}
		verdicts++
		kernel := cubin.Kernel{Name: "k", Code: code, Registers: target.MaxRegisters}
		module := &cubin.Module{Target: arch, Kernels: []cubin.Kernel{kernel}}
		verdict := verify.Module(module)
		if _, err := analyze.Module(module, analyze.Options{}); err != nil && verdict == nil {
			t.Errorf("seed %d: the analyzer refuses what the verifier accepts: %v", seed, err)
		}
		controller.Set(arch, insts, control.Options{})
	}
	if verdicts < 500 {
		t.Errorf("only %d damaged programs decode", verdicts)
	}
}
