package compiler_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

// codeAround compiles a kernel that has the instruction between two stores. The pointer %p may point anywhere.
func codeAround(t *testing.T, gpu *target.Target, instruction string) []sass.Inst {
	text := `.version 8.0 .target sm_80 .address_size 64
.entry k(.param .u64 a) {
	.reg .u64 %a, %p, %d; .reg .u32 %r; .shared .u32 s;
	ld.param.u64 %a, [a]; ld.global.u64 %p, [%a];
	st.global.u32 [%p+8], 1;
	` + instruction + `;
	st.global.u32 [%a], 2;
}`
	sources := []compiler.Source{{Name: "k.ptx", Data: []byte(text)}}
	result := check(compiler.Compile(t.Context(), sources, compiler.Options{Target: gpu, CheckIR: true}))(t)
	module := check(cubin.Read(result.Cubin))(t)
	return check(sass.DecodeAll(gpu, module.Kernels[0].Code))(t)
}

func TestAnAcquiringAtomicKeepsItsUnusedResult(t *testing.T) {
	for _, gpu := range []*target.Target{target.SM86, target.SM90} {
		for instruction, reduces := range map[string]bool{
			"atom.relaxed.gpu.add.u64 %d, [%p], 1":        true,
			"atom.acquire.gpu.add.u64 %d, [%p], 1":        false, // a branch parts the atomic from its wait
			"atom.acquire.gpu.global.add.u32 %r, [%p], 1": false,
			"atom.acquire.cta.shared.add.u32 %r, [s], 2":  false,
		} {
			code := codeAround(t, gpu, instruction)
			if slices.ContainsFunc(code, func(in sass.Inst) bool { return in.Op == sass.RED }) != reduces {
				t.Errorf("%s on %s: want a RED: %v", instruction, gpu.Name, reduces)
			}
		}
	}
}

func TestTheVerifierSeesAnAcquireThatNothingAwaits(t *testing.T) {
	code := codeAround(t, target.SM86, "ld.acquire.cta.global.u32 %r, [%p]")
	load := slices.IndexFunc(code, func(in sass.Inst) bool { return in.Op == sass.LDG && in.Mods.IsStrong() })
	code[load].Acquires = true
	var v verify.Verifier
	program := verify.Program{Name: "k", Insts: code, Registers: target.MaxRegisters}
	if err := v.Check(target.SM86, program); err != nil {
		t.Fatal(err)
	}
	// Without a register to write, nothing but the order calls for the wait.
	code[load].Args[0] = sass.RZ
	for i := load + 1; i < len(code); i++ {
		code[i].Wait &^= code[load].WriteSB.Mask()
	}
	var hazard *verify.Hazard
	if err := v.Check(target.SM86, program); !errors.As(err, &hazard) || hazard.Kind != verify.MissingWait {
		t.Errorf("got %v, want a missing wait", err)
	}
	code[load].Acquires = false
	if err := v.Check(target.SM86, program); err != nil {
		t.Errorf("a relaxed load needs no wait: %v", err)
	}
}
