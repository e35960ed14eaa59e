package analyze_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/analyze"
	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// outlineOf gives the opcodes on the main path, and on each loop's turn after its depth.
func outlineOf(k *analyze.Kernel) string {
	var parts []string
	for _, r := range append([]analyze.Region{k.Path}, k.Loops...) {
		words := []string{fmt.Sprint(r.Depth)}
		for _, step := range r.Timeline {
			op := strings.Fields(strings.TrimPrefix(strings.TrimPrefix(step.Text, "@P0 "), "@P1 "))[0]
			words = append(words, strings.Split(op, ".")[0])
		}
		parts = append(parts, strings.Join(words, " "))
	}
	return strings.Join(parts, "; ")
}

func TestSlowCopiesAreNeitherLoopsNorPaths(t *testing.T) {
	const shuffle = "SHFL.IDX PT, R0, R0, R1, R2;"
	macros := strings.NewReplacer(
		"shuffle", shuffle,
		"collective", "WARPSYNC.COLLECTIVE R8, done;"+shuffle+"ENDCOLLECTIVE; done:",
		"call", "CALL.REL.NOINC routine;",
		"subroutine", "routine:"+shuffle+"RET.REL.NODEC R20 0x0;",
	)
	for _, c := range []struct{ name, code, want string }{
		{"back to the next instruction",
			"BRA.DIV UR6, slow; shuffle next: FADD R0, R0, R0; EXIT; slow: collective BRA next;",
			"0 BRA SHFL FADD EXIT"},
		{"with an exit of its own",
			"BRA.DIV UR6, slow; shuffle EXIT; slow: collective EXIT;",
			"0 BRA SHFL EXIT"},
		{"back to a loop's head, from before the loop",
			"BRA.DIV UR6, slow; shuffle top: @P0 BRA top; EXIT; slow: collective BRA top;",
			"0 BRA SHFL BRA EXIT; 1 BRA"},
		{"with a copy of the loop's branch",
			`top: BRA.DIV UR6, slow; shuffle @P0 BRA top;
			second: FADD R0, R0, R0; @P1 BRA second; EXIT;
			slow: collective @P0 BRA top; BRA second;`,
			"0 BRA SHFL BRA FADD BRA EXIT; 1 BRA SHFL BRA; 1 FADD BRA"},
		{"behind a plain branch, and back to the head of its loop",
			`top: @P0 BRA second; @P1 BRA slow; shuffle BRA top;
			second: FADD R0, R0, R0; @P1 BRA second; EXIT;
			slow: call BRA top; subroutine`,
			"0 BRA FADD BRA EXIT; 1 BRA BRA SHFL BRA; 1 FADD BRA"},
		{"a loop that is out of line, and calls on every turn, is still one",
			"top: @P0 BRA body; EXIT; body: call BRA top; subroutine",
			"0 BRA EXIT; 1 BRA CALL BRA"},
	} {
		source := ".kernel k\n" + strings.NewReplacer(";", ";\n", ":", ":\n").Replace(macros.Replace(c.code))
		module, err := asm.Assemble("k.sass", []byte(".target sm_90\n"+source), asm.Options{Target: target.SM90})
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if got := outlineOf(&report(t, module, analyze.Options{}).Kernels[0]); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

// collectives has a shuffle in a loop whose lanes part, and one after it. It is a format, whose argument is their mask.
const collectives = `
.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 data) {
	.reg .b32 %%i, %%x, %%mask; .reg .b64 %%p; .reg .pred %%done;
	ld.param.u64 %%p, [data];
	mov.u32 %%i, %%tid.x;
	mad.wide.u32 %%p, %%i, 8, %%p;
	ld.global.v2.u32 {%%x, %%mask}, [%%p];
TOP:
	.pragma "nounroll";
	setp.le.u32 %%done, %%x, %%i;
	@%%done bra OUT;
	st.global.u32 [%%p], %%x;
	shfl.sync.bfly.b32 %%x, %%x, 1, 31, %[1]s;
	bra TOP;
OUT:
	shfl.sync.bfly.b32 %%x, %%x, 2, 31, %[1]s;
	st.global.u32 [%%p+4], %%x;
	ret;
}`

// checkCompiledCollectives demands that the analyzer find the one loop in what a compiler makes of them.
func checkCompiledCollectives(t *testing.T, compile func(compiler.Source, compiler.Options) ([]byte, error)) {
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		for _, mask := range []string{"-1", "%mask"} {
			t.Run(arch.Name+"/"+mask, func(t *testing.T) {
				source := compiler.Source{Name: "k.ptx", Data: fmt.Appendf(nil, collectives, mask)}
				image, err := compile(source, compiler.Options{Target: arch})
				if err != nil {
					t.Fatal(err)
				}
				module, err := cubin.Read(image)
				if err != nil {
					t.Fatal(err)
				}
				if !hasSlowCopy(t, module) {
					t.Error("the kernel has no slow copy, so it tests nothing")
				}
				k := &report(t, module, analyze.Options{}).Kernels[0]
				got := outlineOf(k)
				isSlow := strings.Contains(got, "CALL") || strings.Contains(got, "ENDCOLLECTIVE")
				if isSlow || len(k.Loops) != 1 || k.Loops[0].Depth != 1 {
					t.Errorf("got %s", got)
				}
			})
		}
	}
}

func hasSlowCopy(t *testing.T, m *cubin.Module) bool {
	insts, err := sass.DecodeAll(m.Target, m.Kernels[0].Code)
	if err != nil {
		t.Fatal(err)
	}
	for i := range insts {
		if op := insts[i].Op; op == sass.CALL || op == sass.ENDCOLLECTIVE {
			return true
		}
	}
	return false
}

func TestOurSlowCopies(t *testing.T) {
	checkCompiledCollectives(t, func(source compiler.Source, options compiler.Options) ([]byte, error) {
		result, err := compiler.Compile(t.Context(), []compiler.Source{source}, options)
		if err != nil {
			return nil, err
		}
		return result.Cubin, nil
	})
}
