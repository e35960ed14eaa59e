package compiler_test

import (
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

func TestATargetThatIsNotFullyDescribedIsRefused(t *testing.T) {
	untimed := *target.SM90
	untimed.Timing = 0
	source := compiler.Source{Name: "k.ptx", Data: []byte(".version 8.0 .target sm_80 .address_size 64 .entry k { ret; }")}
	for _, c := range []struct {
		target *target.Target
		want   string
	}{
		{&target.Target{SM: 120}, "sm_120 is not fully described"},
		{&untimed, "lacks its timing model:"},
		{nil, "no target"},
	} {
		_, compiled := compiler.Compile(t.Context(), []compiler.Source{source}, compiler.Options{Target: c.target})
		_, written := cubin.Write(&cubin.Module{Target: c.target})
		var v verify.Verifier
		for what, err := range map[string]error{
			"Compile":       compiled,
			"cubin.Write":   written,
			"verify.Module": verify.Module(&cubin.Module{Target: c.target}),
			"Check":         v.Check(c.target, verify.Program{Insts: []sass.Inst{{Op: sass.EXIT}}}),
		} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gives %v, want an error with %q", what, err, c.want)
			}
		}
	}
}
