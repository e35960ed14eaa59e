package conformance_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

// checkWithoutEachPass runs, for each optional pass, one case in every few with that pass left out, and then with all
// left out.
func checkWithoutEachPass(t *testing.T, cases []*conformance.Case, every int) {
	optional := compiler.OptionalPassesAfter(0)
	for i := range len(optional) + 1 {
		options := compiler.Options{Target: targets[i%2], CheckIR: every > 1}
		options.Debug.Disable = optional
		if i < len(optional) {
			options.Debug.Disable = optional[i : i+1]
		}
		var share []*conformance.Case
		for n := i % every; n < len(cases); n += every {
			share = append(share, cases[n])
		}
		runner := conformance.Runner{Compile: conformance.Builtin(options)}
		for c, err := range runner.CheckAll(t.Context(), share) {
			if err != nil {
				t.Errorf("%s for %s without %v: %v", c.Name, options.Target.Name, options.Debug.Disable, err)
			}
		}
	}
}

func TestRecordedResultsWithAPassLeftOut(t *testing.T) { checkWithoutEachPass(t, recordedCases(t), 29) }
