package isel

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// TakesPort reports whether v takes the one place that an instruction has for a constant or a uniform register.
func TakesPort(f *ir.Func, v ir.Value) bool {
	in := f.Inst(v)
	return in.Op == ir.Const && in.Aux != 0 || in.Op == ir.ConstBank || in.Type == ir.Uniform
}

// Commute moves a constant to a slot that can take it, where the operation allows.
func Commute(f *ir.Func, v ir.Value, info *sass.Info) {
	in, first := f.Inst(v), info.Dsts
	op := in.Op.Sass()
	constant := func(slot int) bool {
		a := f.SlotArg(v, slot)
		if a == nil {
			return false
		}
		operand := f.Args(v)[slices.Index(f.Args(v), *a):]
		return TakesPort(f, operand[ir.TupleLength(operand)-1].Value)
	}
	if op == sass.IADD3 || op == sass.LOP3 {
		for _, from := range [2]int{0, 2} {
			if constant(first+from) && !constant(first+1) {
				swapSlots(f, v, first+from, first+1)
				if table := f.SlotArg(v, logicTable); op == sass.LOP3 {
					table.Value = f.Const32(uint32(swapInputs(uint8(f.Inst(table.Value).Aux), from, 1)))
				}
			}
		}
		return
	}
	if !constant(first) || constant(first+1) {
		return
	}
	switch cmp := in.Mods().Cmp(); op {
	case sass.ISETP, sass.FSETP, sass.DSETP, sass.FSET:
		// The two halves of a wide comparison swap independently, as each gives the same answer.
		if cmp > sass.CmpT {
			return
		}
		in.Aux ^= uint64(cmp ^ (cmp&^(sass.CmpLT|sass.CmpGT) | cmp&sass.CmpLT<<2 | cmp&sass.CmpGT>>2))
	case sass.SEL, sass.FSEL:
		f.SlotArg(v, first+2).Flags ^= sass.Not
	default:
		if !op.Has(sass.Commutative) {
			return
		}
	}
	swapSlots(f, v, first, first+1)
}

func swapSlots(f *ir.Func, v ir.Value, x, y int) {
	args := f.Args(v)
	for i, a := range args {
		if int(a.Slot) == x || int(a.Slot) == y {
			args[i].Slot = uint8(x + y - int(a.Slot))
		}
	}
	slices.SortStableFunc(args, func(a, b ir.Arg) int { return int(a.Slot) - int(b.Slot) })
}
