package compiler_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/diag"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestHowAFileWasSavedDoesNotChangeTheCubin(t *testing.T) {
	clean := string(numberedModule(2, 0, -1)[0].Data)
	build := func(name, text string) []byte {
		result, err := compiler.Compile(t.Context(), []compiler.Source{{Name: name, Data: []byte(text)}},
			compiler.Options{Target: target.SM86, LineInfo: true})
		if err != nil {
			t.Fatal(err)
		}
		return result.Cubin
	}
	want := build("a.ptx", clean)
	for name, text := range map[string]string{
		"CRLF.ptx":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM.ptx":               "\ufeff" + clean,
		"tabs and spaces.ptx":   strings.ReplaceAll(clean, " ", " \t"),
		"dír/註釋 $(x).ptx":       strings.ReplaceAll(clean, "\n", " // naïve \xe9 註釋 \" } {\n/* ü; */"),
		"no final newline.ptx":  strings.TrimSpace(clean),
		"ends in a comment.ptx": clean + "// end",
		"NUL.ptx":               clean + "\x00",
	} {
		if !bytes.Equal(build(name, text), want) {
			t.Errorf("%s gives another cubin", name)
		}
	}
}

// FuzzCompile requires that any text gives a cubin or errors with places, and never an internal error.
func FuzzCompile(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	kernels, library := newEditable(editedKernels), newEditable(editedLibrary)
	for range 8 {
		f.Add(kernels.text())
		for range 20 {
			kernels.edit(r)
		}
	}
	instructions, err := os.ReadFile("ptx/testdata/instructions.txt")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(instructions)) {
		f.Add([]byte(".version 9.0 .target sm_90\n.global .b64 v_global[8]; .const .b64 v_const[8]; " +
			".shared .b64 v_shared[8]; .func v_func() {}\n" +
			".entry k(.param .b64 v_param[2]) { .local .b64 v_local[8]; .reg .pred pred_<8>; .reg .b8 b8_<8>; " +
			".reg .b16 b16_<8>, f16_<8>;\n" +
			".reg .b32 b32_<8>, u32_<8>, s32_<8>, f32_<8>, f16x2_<8>; .reg .b64 b64_<8>, u64_<8>, s64_<8>, f64_<8>; " +
			".reg .b128 b128_<8>;\n" + line + "}"))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		sources := []compiler.Source{{Name: "a.ptx", Data: text}, {Name: "library.ptx", Data: library.text()}}
		var placed *diag.Error
		if _, err := compiler.Compile(t.Context(), sources, compiler.Options{Target: target.SM90,
			CheckIR: true}); err != nil && !errors.As(err, &placed) {
			t.Fatal(err)
		}
	})
}

func TestErrorsOfManyKernelsAreTheSameOnEveryRun(t *testing.T) {
	sources := numberedModule(90, 0, -1)
	sources[0].Data = bytes.ReplaceAll(sources[0].Data, []byte("setp"), []byte("step"))
	_, want := compiler.Compile(t.Context(), sources, compiler.Options{Target: target.SM86, Cores: make(chan struct{}, 1)})
	if want == nil || !strings.HasSuffix(want.Error(), "too many errors") {
		t.Fatal(want)
	}
	for range 20 {
		if _, got := compiler.Compile(t.Context(), sources, compiler.Options{Target: target.SM86}); got == nil ||
			got.Error() != want.Error() {
			t.Fatalf("got\n%v\nwant\n%v", got, want)
		}
	}
}
