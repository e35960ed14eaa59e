package emit

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A move is one part of a parallel copy.
type move struct{ to, from sass.Operand }

func (e *Emitter) planMove(to sass.Operand, v ir.Value) {
	if from := e.operand(v); from != to && e.f.Op(v) != ir.Undef {
		e.moves = append(e.moves, move{to, from})
	}
}

// planEdge plans the copies for the phis of to.
func (e *Emitter) planEdge(from, to ir.BlockID) {
	if phis := e.f.Phis(to); len(phis) > 0 {
		edge := e.edgeIndex[from]
		for _, phi := range phis {
			e.planMove(e.operand(phi), e.f.Arg(phi, int(edge)))
		}
	}
}

// place numbers the registers and slots densely. It is 0 for a constant.
func place(o sass.Operand) int {
	switch {
	case o.Kind == kindSlot:
		return 1 + sass.NumRegs + int(o.Value)
	case o.IsLiveReg():
		return 1 + int(sass.RegOf(o))
	}
	return 0
}

// flushMoves emits the planned moves so that each reads what was there before any of them.
func (e *Emitter) flushMoves() {
	moves := slices.DeleteFunc(e.moves, func(m move) bool { return m.to == m.from })
	e.moves = moves[:0]
	if len(moves) == 0 {
		return
	}
	e.readers = ir.Extend(e.readers, sass.NumRegs+2+int(e.where.Slots))
	e.writer = ir.Extend(e.writer, sass.NumRegs+2+int(e.where.Slots))
	for i, m := range moves {
		e.readers[place(m.from)]++
		e.writer[place(m.to)] = int32(i) + 1
	}
	for _, m := range moves {
		// A move that is done may free the place that it read.
		for to := place(m.to); e.writer[to] != 0 && e.readers[to] == 0; {
			next := moves[e.writer[to]-1]
			e.move(next.to, next.from)
			e.writer[to], to = 0, place(next.from)
			e.readers[to]--
		}
	}
	// What is left is cycles. Swaps pass the first place's value along until it arrives.
	for _, m := range moves {
		for first := m.to; e.writer[place(m.to)] != 0; m = moves[max(e.writer[place(m.from)]-1, 0)] {
			e.writer[place(m.to)], e.readers[place(m.to)] = 0, 0
			if m.from == first {
				break
			}
			e.swap(m.to, m.from)
		}
	}
}

func (e *Emitter) swap(x, y sass.Operand) {
	const xor = 0xf0 ^ 0xcc
	if x.Kind != y.Kind || x.Kind == kindSlot {
		e.swapUnlike(x, y)
		return
	}
	if x.Kind == sass.KindP {
		e.add(sass.PLOP3, 0, x, y, x, y, absent, sass.Imm(0xcc), sass.Imm(0xf0))
		return
	}
	// A swap by exclusive or would spread an undefined value to its neighbour, so it is the last resort.
	if spare := e.where.Registers; spare < e.where.Limit {
		e.usesSpare = true
		e.move(sass.R(int(spare)), x)
		e.move(x, y)
		e.move(y, sass.R(int(spare)))
		return
	}
	for _, to := range [3]sass.Operand{x, y, x} {
		e.add(sass.LOP3, 0, to, absent, x, y, absent, sass.Imm(xor))
	}
}

// swapUnlike swaps a register with what holds a spilled value, or two slots.
func (e *Emitter) swapUnlike(x, y sass.Operand) {
	if y.Kind == kindSlot || x.Kind == sass.KindP {
		x, y = y, x
	}
	if x.Kind == kindSlot {
		spare := sass.Operand{Kind: kindSlot, Value: uint32(e.where.Slots)}
		e.move(spare, x)
		e.move(x, y)
		e.move(y, spare)
		return
	}
	// x is a register that holds 0 or 1. It takes the predicate in its second bit, and then trades the two.
	saved := e.guard
	e.guard = y
	e.add(sass.IADD3, 0, x, absent, absent, x, sass.Imm(2))
	e.guard = saved
	e.add(sass.LOP3, 0, absent, y, x, sass.Imm(1), absent, sass.Imm(0xf0&0xcc))
	e.add(sass.SHF, sass.U32|sass.Right|sass.Hi, x, absent, sass.Imm(1), x)
}

func (e *Emitter) move(to, from sass.Operand) {
	slot := func(o sass.Operand) sass.Operand { return sass.Imm(e.slotsBase + 4*o.Value) }
	switch {
	case from == sass.PT && to.Kind != sass.KindP:
		e.move(to, sass.Imm(1))
	case from == sass.NotPT && to.Kind != sass.KindP:
		e.move(to, sass.RZ)
	case to.Kind == kindSlot && from.Kind != sass.KindR, from.Kind == kindSlot && to.Kind != sass.KindR:
		e.move(sass.R(abi.Scratch), from)
		e.move(to, sass.R(abi.Scratch))
	case to.Kind == kindSlot:
		e.add(sass.STL, 0, stackPointer, absent, slot(to), from)
		e.SpillStoreBytes += 4
	case from.Kind == kindSlot:
		e.add(sass.LDL, 0, to, stackPointer, absent, slot(from))
		e.SpillLoadBytes += 4
	case to.Kind == sass.KindP && from == sass.NotPT:
		e.add(sass.PLOP3, 0, to, absent, absent, absent, absent, sass.Imm(0x08)) // false, as ptxas spells it
	case to.Kind == sass.KindP && from.Kind == sass.KindP:
		e.add(sass.PLOP3, 0, to, absent, from, absent, absent, sass.Imm(0xf0))
	case to.Kind == sass.KindP:
		e.add(sass.ISETP, sass.CmpNE|sass.U32, to, absent, sass.RZ, from)
	case from.Kind == sass.KindP:
		e.add(sass.SEL, 0, to, sass.RZ, sass.Imm(1), from.With(sass.Not))
	case to.Kind == sass.KindUR && from.Kind == sass.KindConst:
		e.add(sass.ULDC, 0, to, from)
	case to.Kind == sass.KindUR && from == sass.RZ:
		e.add(sass.UMOV, 0, to, sass.URZ)
	case to.Kind == sass.KindUR && from.Kind == sass.KindR:
		e.add(sass.R2UR, 0, to, absent, from)
	case to.Kind == sass.KindUR:
		e.add(sass.UMOV, 0, to, from)
	case from == sass.RZ && e.widenClear(to):
	default:
		e.add(sass.MOV, 0, to, from)
	}
}

// widenClear turns the last instruction, if it cleared the other half of to's pair, into one that clears both.
func (e *Emitter) widenClear(to sass.Operand) bool {
	if len(e.Insts) <= int(e.blockStart) {
		return false
	}
	last := &e.Insts[len(e.Insts)-1]
	if last.Op != sass.MOV || last.Args[1] != sass.RZ || last.Args[0].Value != to.Value^1 || last.Guard != e.guard {
		return false
	}
	last.Op, last.Args[0].Value, last.Args[1] = sass.CS2R, to.Value&^1, sass.Special(sass.SRZ)
	return true
}
