//go:build exhaustive

package conformance_test

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestEveryCaseInEveryVariant(t *testing.T) {
	cases := append(recordedCases(t), corpusCases(t)...)
	for _, v := range allVariants() {
		check(t, v, cases)
	}
}

func TestEveryModuleDisassembles(t *testing.T) {
	buildModules(t, func(int) []*target.Target { return targets[:2] }, disassemble)
}
