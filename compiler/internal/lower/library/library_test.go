package library

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

func allForms() (forms []ptx.Form) {
	add := func(op ptx.Op, t ptx.Type, round ptx.Mod, mods ...ptx.Mod) {
		form := ptx.Form{Op: op, Types: [4]ptx.Type{t}, Round: round}
		for _, m := range mods {
			form.Mods.Add(m)
		}
		forms = append(forms, form)
	}
	for _, t := range []ptx.Type{ptx.U32, ptx.S32, ptx.U64, ptx.S64} {
		add(ptx.OpDiv, t, ptx.ModNone)
		add(ptx.OpRem, t, ptx.ModNone)
	}
	for _, op := range []ptx.Op{ptx.OpDiv, ptx.OpRcp, ptx.OpSqrt} {
		for _, round := range []ptx.Mod{ptx.ModRn, ptx.ModRz, ptx.ModRm, ptx.ModRp} {
			add(op, ptx.F32, round)
			add(op, ptx.F32, round, ptx.ModFtz)
			add(op, ptx.F64, round)
		}
	}
	add(ptx.OpRcp, ptx.F64, ptx.ModRn, ptx.ModFtz)
	add(ptx.OpRsqrt, ptx.F64, ptx.ModNone, ptx.ModApprox)
	return forms
}

func TestEveryVariantParsesAndSlowPathsAreLeaves(t *testing.T) {
	var walk func(f *Func, cold bool)
	walk = func(f *Func, cold bool) {
		if cold && f.Symbol.Func.NoInline {
			t.Errorf("%s is called out of line from a slow path", f.Symbol.Name)
		}
		for _, callee := range f.Callees {
			walk(callee, cold || f.Symbol.Func.NoInline)
		}
	}
	for _, form := range allForms() {
		f := For(&form)
		if want := form.Op.String() + "_" + form.Type().String()[1:]; f.Symbol.Name != want || f != For(&form) {
			t.Errorf("got %s, want one shared %s", f.Symbol.Name, want)
		}
		walk(f, false)
	}
}
