package compiler_test

import (
	"os"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/analyze"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// These are the allocator's heuristics that the table of kernels does not notice.

// Each of the 20 values is the first word of a quad. If they lived there, they would take 80 registers.
func TestLongLivesStayOutOfShortTuples(t *testing.T) {
	const store = `mad.lo.u32 t, x, 3, i; mad.lo.u32 u, t, t, i; mad.lo.u32 x, u, t, i;
		st.volatile.global.v4.u32 [own+16*(#&15)], {l#, t, u, x};`
	text := new(setting).module(crowd(20, loadOwn, store+store))
	image := compileText(t, text, compiler.Options{Target: target.SM86}).Cubin
	if registers := check(cubin.Read(image))(t).Kernels[0].Registers; registers > 40 {
		t.Errorf("%d registers\n%s", registers, listingOf(t, image))
	}
	expectWords(t, image, unoptimizedResults(t, text))
}

// Under this limit there are too few registers to avoid pending reads, but enough to mind the banks.
func TestBanksComeBeforePendingReads(t *testing.T) {
	text := string(check(os.ReadFile("testdata/kernels/nbody.ptx"))(t))
	image := compileText(t, text, compiler.Options{Target: target.SM86, MaxRegisters: 32}).Cubin
	report := check(analyze.Module(check(cubin.Read(image))(t), analyze.Options{}))(t)
	if conflicts := report.Kernels[0].Path.BankConflicts; conflicts > 0 {
		t.Errorf("%v bank conflicts\n%s", conflicts, listingOf(t, image))
	}
}
