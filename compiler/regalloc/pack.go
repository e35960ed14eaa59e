package regalloc

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Spilled predicates share words, a bit each, so that a long mask costs one register and not dozens.

func (a *Allocator) packable(v ir.Value) bool {
	return a.file == ir.Pred && !a.values[v].travels && a.origin(v) == ir.None
}

// pack stores the predicate v in the block's current word.
func (a *Allocator) pack(v ir.Value) {
	const selectA, selectB, selectIf, addA, addB = 1, 2, 3, 3, 4
	f, s := a.f, &a.values[v]
	s.bit = a.packed
	a.packed = (a.packed + 1) % 32
	mask := f.Const32(1 << s.bit)
	if s.bit == 0 {
		s.home = f.NewMachine(sass.SEL, 0, 1, ir.In(selectA, f.Const32(0)), ir.In(selectB, mask), ir.In(selectIf, v).With(sass.Not))
		a.packs = append(a.packs, ir.None)
	} else {
		word := a.packs[len(a.packs)-1]
		s.home = f.NewMachine(sass.IADD3, 0, 1, ir.In(addA, word), ir.In(addB, mask), ir.Arg{Value: word, Slot: ir.SlotTied}, ir.Arg{Value: v, Slot: ir.SlotGuard})
	}
	s.pack = int32(len(a.packs) - 1)
	a.packs[s.pack] = s.home
	f.SetBlock(s.home, a.block)
	a.code = append(a.code, s.home)
}

// unpack returns a new predicate with the value of v.
func (a *Allocator) unpack(v ir.Value) ir.Value {
	const logicA, logicB, logicTable, and = 2, 3, 5, 0xf0 & 0xcc
	f, s := a.f, &a.values[v]
	p := f.NewMachine(sass.LOP3, 0, 0b10, ir.In(logicA, a.packs[s.pack]), ir.In(logicB, f.Const32(1<<s.bit)), ir.In(logicTable, f.Const32(and)))
	f.SetBlock(p, a.block)
	a.code = append(a.code, p)
	return p
}
