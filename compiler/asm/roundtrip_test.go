package asm_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

const suites = "../../toolchain/dev/conformance/testdata/"

var twins = []*target.Target{target.SM86, target.SM90}

func TestOurCodeSurvivesItsListing(t *testing.T) {
	for _, arch := range twins {
		for _, source := range append(everyNth(t, suites+"ops.zip", 7), everyNth(t, suites+"random.zip", 11)...) {
			image, err := conformance.Builtin(compiler.Options{Target: arch, LineInfo: true})(t.Context(), source)
			if err != nil {
				t.Fatal(err)
			}
			module := read(t, image)
			checkRoundTrip(t, source.Name, module, asm.Disassemble(module))
		}
	}
}

func everyNth(t *testing.T, suite string, nth int) []compiler.Source {
	cases, err := conformance.Find(suite)
	if err != nil {
		t.Fatal(err)
	}
	sources := make([]compiler.Source, len(cases)/nth)
	for i := range sources {
		sources[i], err = cases[i*nth].Source()
		if err != nil {
			t.Fatal(err)
		}
	}
	return sources
}

func read(t testing.TB, image []byte) *cubin.Module {
	t.Helper()
	module, err := cubin.Read(image)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func checkRoundTrip(t *testing.T, name string, want *cubin.Module, listing []byte) {
	result, err := compiler.Compile(t.Context(), []compiler.Source{{Name: "listing.sass", Data: listing}},
		compiler.Options{Target: want.Target})
	if err != nil {
		t.Errorf("%s for %s: %v", name, want.Target.Name, err)
		return
	}
	// Writing settles what the container is free to choose, such as the order of variables.
	image, err := cubin.Write(want)
	if err != nil {
		t.Fatal(err)
	}
	if string(result.Cubin) != string(image) {
		t.Errorf("%s for %s: the listing compiles to another cubin", name, want.Target.Name)
	}
}
