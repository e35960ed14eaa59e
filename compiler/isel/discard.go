package isel

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// dropUnusedResults discards the results that nothing reads, so that they take no register and nothing waits for them.
func (s *Selector) dropUnusedResults(v ir.Value) {
	in := s.Inst(v)
	if (in.Op.Is(sass.ATOMG) || in.Op.Is(sass.ATOMS)) && in.Mods().Mode() < sass.AtomExch && s.unused(v) && in.Flags&ir.Acquire == 0 {
		s.reduceAtomic(v)
	}
	for r := v; r < v+ir.Value(in.Results); r++ {
		if s.uses[r] == 0 && s.Type(r) == ir.Pred && s.SlotArg(v, int(ir.SlotTied)) == nil {
			s.Inst(r).Type = ir.Void
		}
	}
}

// reduceAtomic turns an atomic into one that gives no result.
func (s *Selector) reduceAtomic(v ir.Value) {
	in := s.Inst(v)
	first := uint8(ir.FirstSource(in.Op.Sass()))
	data := first + sass.OffsetAfterBase + 1
	if in.Op.Is(sass.ATOMS) && in.Mods()&^sass.U32 == sass.AtomAdd && s.IsConst(s.SlotArg(v, int(data)).Value, 1) {
		in.Aux = uint64(sass.AtomPopcInc) // one step for all the lanes that name an address
	}
	s.args = slices.DeleteFunc(append(s.args[:0], s.Args(v)...), func(a ir.Arg) bool {
		return a.Slot == ir.SlotTied || a.Slot == data && in.Mods() == sass.AtomPopcInc
	})
	if in.Op.Is(sass.ATOMG) {
		in.Op = ir.MachineOp(sass.RED)
		for i, a := range s.args {
			if a.Slot < ir.SlotMask {
				s.args[i].Slot -= first
			}
		}
	}
	s.SetArgs(v, s.args...)
	in.Results, in.Type = 0, ir.Void
}
