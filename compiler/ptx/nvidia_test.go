//go:build nvidia

package ptx

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMutantsAreJudgedAsPtxasJudgesThem(t *testing.T) {
	seeds := seedInstructions(t)
	r := rand.New(rand.NewPCG(*mutationSeed, 0))
	set := map[string]bool{}
	for len(set) < *mutants {
		relatives := pick(r, seeds)
		if r.IntN(2) == 0 { // favour the opcodes with many forms
			candidates := [][]string{relatives, pick(r, seeds), pick(r, seeds), pick(r, seeds)}
			relatives = slices.MaxFunc(candidates, func(a, b []string) int { return len(a) - len(b) })
		}
		set[mutate(r, pick(r, relatives), relatives)] = true
	}
	rejected := compareWithPtxas(t, level{90, 86}, slices.Sorted(maps.Keys(set)))
	t.Logf("ptxas rejects %d of %d", rejected, len(set))
	if rejected < len(set)/2 || rejected > len(set)*19/20 {
		t.Error("the mutants test only one direction")
	}
}

func TestVersionsAndTargetsAreJudgedAsPtxasJudgesThem(t *testing.T) {
	seeds := slices.Concat(seedInstructions(t)...)
	for _, at := range []level{
		{42, 53}, {50, 60}, {50, 61}, {60, 70}, {61, 72}, {62, 70}, {63, 75}, {64, 75}, {65, 75},
		{70, 80}, {71, 86}, {72, 86},
		{73, 86}, {74, 86}, {75, 86}, {76, 86}, {77, 86}, {78, 89}, {78, 90}, {80, 86}, {81, 89}, {82, 86}, {83, 86},
		{90, 53}, {90, 60}, {90, 70}, {90, 72}, {90, 75}, {90, 80}, {90, 86}, {90, 89}, {90, 90},
	} {
		compareWithPtxas(t, at, seeds)
	}
}
