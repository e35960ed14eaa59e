package differential

import (
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestSeedsReachEveryTarget(t *testing.T) {
	for _, gpu := range target.Distinct() {
		if !slices.Contains(targetBySeed[:], gpu) {
			t.Errorf("no seed chooses %s", gpu.Name)
		}
	}
}
