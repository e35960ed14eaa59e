package compiler_test

import (
	"archive/zip"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// recordedModules returns every n-th PTX module of a recorded suite.
func recordedModules(t *testing.T, suite string, n int) (sources []compiler.Source) {
	archive := check(zip.OpenReader("../toolchain/dev/conformance/testdata/" + suite + ".zip"))(t)
	defer archive.Close() //nolint:errcheck // only read
	seen := 0
	for _, file := range archive.File {
		if !strings.HasSuffix(file.Name, ".ptx") {
			continue
		}
		if seen%n == 0 {
			sources = append(sources, compiler.Source{Name: file.Name, Data: check(fs.ReadFile(archive, file.Name))(t)})
		}
		seen++
	}
	return sources
}

func TestPrintedIRParsesToTheSameText(t *testing.T) {
	passes := []string{"lower", "expand", "check-collectives", "predicate", "legalize", "allocate"}
	heading := regexp.MustCompile(`(?m)^// \S+ after \S+\n`)
	location := regexp.MustCompile(`\(\w+\)`)
	for i, source := range append(recordedModules(t, "ops", 5), recordedModules(t, "random", 40)...) {
		var printed strings.Builder
		options := compiler.Options{Target: []*target.Target{target.SM86, target.SM90}[i%2], LineInfo: true}
		options.Debug = compiler.Debug{PrintAfter: passes, Output: &printed}
		check(compiler.Compile(t.Context(), []compiler.Source{source}, options))(t)
		for _, text := range heading.Split(printed.String(), -1)[1:] {
			// A device function that is printed alone needs a kernel before it.
			if strings.HasPrefix(text, "func ") {
				text = "kernel k phase=built\nL0:\n\texit\n" + text
			}
			var unit ir.Unit
			if err := ir.Parse(text, options.Target, &unit); err != nil {
				t.Fatalf("%s: %v\n%s", source.Name, err, text)
			}
			again := ""
			for _, f := range unit.Funcs {
				again += f.String()
			}
			if want := location.ReplaceAllString(text, ""); again+"\n" != want {
				t.Fatalf("%s: got\n%s\nwant\n%s", source.Name, again, want)
			}
		}
	}
}
