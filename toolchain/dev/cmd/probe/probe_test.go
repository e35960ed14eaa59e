//go:build nvidia

package main

import (
	"os"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/figures"
)

// A sample of the probes must compile, force pairs, and agree with the recorded figures.
func TestSampleAgreesWithRecordedFigures(t *testing.T) {
	for _, arch := range []*target.Target{target.SM86, target.SM90} {
		text, err := os.ReadFile("../../../../compiler/sass/testdata/timing/" + arch.Name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		recorded, err := figures.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var sample []string
		for i, body := range probes(arch.SM) {
			if i%97 == 0 {
				sample = append(sample, body)
			}
		}
		r := run{target: arch, survey: figures.NewSurvey(arch)}
		err = r.addProbes(t.Context(), sample)
		if err != nil {
			t.Fatal(err)
		}
		for _, refusal := range r.refusals {
			t.Error(refusal)
		}
		confirmed := 0
		for pair, figure := range r.survey.Figures().Pairs {
			want := recorded.Pairs[pair].Cycles
			if figure.Cycles > 0 && figure.Cycles < want {
				t.Errorf("%s: %v has %d cycles, and %d on record", arch.Name, pair, figure.Cycles, want)
			}
			if figure.Cycles > 1 && figure.Cycles == want {
				confirmed++
			}
		}
		if confirmed < len(sample)/4 {
			t.Errorf("%s: %d probes confirm only %d figures", arch.Name, len(sample), confirmed)
		}
	}
}
