package isel

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// dropUnusedResults discards the results that nothing reads, so that they take no register and nothing waits for them.
func (l *Legalizer) dropUnusedResults(v ir.Value) {
	in := l.Inst(v)
	isAtomic := in.Op.Is(sass.ATOMG) || in.Op.Is(sass.ATOMS)
	// Waiting for its result is what orders the accesses after an acquiring atomic.
	if isAtomic && in.Mods().Reduces() && l.unused(v) && in.Flags&ir.Acquire == 0 {
		l.reduceAtomic(v)
	}
	for r := range l.Results(v) {
		if l.uses[r] == 0 && l.Type(r) == ir.Pred && l.SlotArg(v, int(ir.SlotTied)) == nil {
			l.Inst(r).Type = ir.Void
		}
	}
}

// reduceAtomic turns an atomic into one that gives no result.
func (l *Legalizer) reduceAtomic(v ir.Value) {
	in := l.Inst(v)
	first := uint8(ir.FirstSource(in.Op.Sass()))
	data := first + sass.DataAfterBase
	if in.Op.Is(sass.ATOMS) && in.Mods()&^sass.U32 == sass.AtomAdd && l.IsConst(l.SlotArg(v, int(data)).Value, 1) {
		in.Aux = uint64(sass.AtomPopcInc) // one step for all the lanes that name an address
	}
	l.args = slices.DeleteFunc(append(l.args[:0], l.Args(v)...), func(a ir.Arg) bool {
		return a.Slot == ir.SlotTied || a.Slot == data && in.Mods() == sass.AtomPopcInc
	})
	if in.Op.Is(sass.ATOMG) {
		in.Op = ir.MachineOp(sass.RED)
		for i, a := range l.args {
			if a.Slot < ir.SlotMask {
				l.args[i].Slot -= first
			}
		}
	}
	l.SetArgs(v, l.args...)
	in.Results = 0
	in.Type = ir.Void
}
