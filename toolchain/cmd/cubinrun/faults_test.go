package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// TestFaults runs programs that are easy to miscompile. Each NAME.ptx in testdata/faults has a
// recipe, NAME.textproto, which must pass on every target, with and without optimization.
func TestFaults(t *testing.T) {
	paths, err := filepath.Glob("testdata/faults/*.ptx")
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("testdata/faults has no programs")
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".ptx")
		for _, arch := range target.All {
			name := filepath.Base(stem) + "/" + arch.Name
			t.Run(name+"/O0", func(t *testing.T) {
				compileAndRun(t, stem, compiler.Options{Target: arch, CheckIR: true, Unoptimized: true})
			})
			t.Run(name+"/default", func(t *testing.T) {
				compileAndRun(t, stem, compiler.Options{Target: arch, CheckIR: true})
			})
		}
	}
}

// compileAndRun demands that the recipe stem.textproto pass with the code of stem.ptx.
func compileAndRun(t *testing.T, stem string, options compiler.Options) {
	text, err := os.ReadFile(stem + ".ptx")
	must(t, err)
	// PTX compiles for its own target and later ones.
	text = bytes.Replace(text, []byte("\n.target sm_86"), []byte("\n.target sm_80"), 1)
	result, err := compiler.Compile(t.Context(), []compiler.Source{{Name: stem + ".ptx", Data: text}}, options)
	must(t, err)
	image := filepath.Join(t.TempDir(), "kernels.cubin")
	must(t, os.WriteFile(image, result.Cubin, 0o666))

	var output bytes.Buffer
	status := run(t.Context(), []string{"--cubin", image, "--cluster-rank=3", stem + ".textproto"}, &output, &output)
	if status != 0 {
		t.Errorf("cubinrun exits %d:\n%s", status, &output)
	}
}
