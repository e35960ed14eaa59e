package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/analyze"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

const (
	qualityTable = "testdata/kernels/quality.txt"
	qualityRow   = "%-18s %-6s %12v %9v %12v %11v %11v %11v"
	qualityNotes = `# The code for each kernel of this folder. To rewrite: go test ./compiler -run TestCodeQuality -update
# Spills are in bytes. Cycles are modelled, for one warp at the kernel's occupancy. "path" goes from the entry to an
# exit with one turn of each loop, and "loops" adds up one steady turn of each loop, so unrolling raises both.`
)

// TestCodeQuality holds the figures of real kernels to a golden table. Any change fails, for better or worse,
// so that the effect of a heuristic shows in the commit that changes it.
func TestCodeQuality(t *testing.T) {
	paths, err := filepath.Glob("testdata/kernels/*.ptx")
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Split(qualityNotes, "\n")
	got = append(got, fmt.Sprintf(qualityRow,
		"kernel", "target", "instructions", "registers", "spill-stores", "spill-loads", "path", "loops"))
	for _, gpu := range []*target.Target{target.SM86, target.SM90} {
		for _, path := range paths {
			got = append(got, measureQuality(t, path, gpu)...)
		}
	}
	text := strings.Join(got, "\n") + "\n"
	if *compiler.Update {
		if err := os.WriteFile(qualityTable, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	golden, err := os.ReadFile(qualityTable)
	if err != nil {
		t.Fatal(err)
	}
	if string(golden) != text {
		want := strings.Split(strings.TrimSpace(string(golden)), "\n")
		t.Errorf("%s differs. If that is intended, run with -update.\n%s%s",
			qualityTable, rowsOnlyIn("- ", want, got), rowsOnlyIn("+ ", got, want))
	}
}

// measureQuality returns a row for each kernel of a module.
func measureQuality(t *testing.T, path string, gpu *target.Target) (rows []string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sources := []compiler.Source{{Name: path, Data: data}}
	result, err := compiler.Compile(t.Context(), sources, compiler.Options{Target: gpu})
	if err != nil {
		t.Fatal(err)
	}
	module, err := cubin.Read(result.Cubin)
	if err != nil {
		t.Fatal(err)
	}
	report, err := analyze.Module(module, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, k := range report.Kernels {
		loops := 0.0
		for _, loop := range k.Loops {
			loops += loop.Cycles
		}
		spills := result.Kernels[i]
		rows = append(rows, fmt.Sprintf(qualityRow, k.Name, gpu.Name, k.Instructions, k.Registers,
			spills.SpillStoreBytes, spills.SpillLoadBytes, fmt.Sprintf("%.1f", k.Path.Cycles), fmt.Sprintf("%.1f", loops)))
	}
	return rows
}

func rowsOnlyIn(mark string, rows, others []string) string {
	var text strings.Builder
	for _, row := range rows {
		if !slices.Contains(others, row) {
			text.WriteString(mark + row + "\n")
		}
	}
	return text.String()
}
