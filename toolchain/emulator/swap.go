package emulator

import (
	"math/bits"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A compiler that has no register to spare swaps two by exclusive or: x ^= y; y ^= x; x ^= y. If one of them is
// undefined, each step alone would spread that to the other, although it cancels out. So the three then run as one.

const swapLength = 3

// markSwaps changes the first instruction of each such swap. A jump to one of the others runs them as they are.
func (p *program) markSwaps(insts []sass.Inst) {
	for i := range max(len(insts)-swapLength+1, 0) {
		if insts[i].Op != sass.LOP3 {
			continue
		}
		x, y := insts[i].Args[sass.LogicResult], insts[i+1].Args[sass.LogicResult]
		isSwap := x != y && xorsInto(&insts[i], x, y) && xorsInto(&insts[i+1], y, x) && xorsInto(&insts[i+2], x, y)
		unusual := func(o op) bool { return o.formula == nil || o.wait != 0 || o.guard != predSource{index: truePredicate} }
		if isSwap && !slices.ContainsFunc(p.ops[i:i+swapLength], unusual) {
			p.ops[i].run = swapRegisters(p.slotOf(sass.KindR, x.Value), p.slotOf(sass.KindR, y.Value))
		}
	}
}

// xorsInto reports whether an instruction is to ^= from, on general registers, and does nothing else.
func xorsInto(in *sass.Inst, to, from sass.Operand) bool {
	a, b := in.Args[sass.LogicA], in.Args[sass.LogicB]
	return in.Op == sass.LOP3 && in.Args[sass.LogicTable].Value == sass.TableA^sass.TableB &&
		to.Kind == sass.KindR && to.IsLiveReg() && in.Args[sass.LogicResult] == to &&
		!in.Args[sass.LogicNonzero].IsLiveReg() && (a == to && b == from || a == from && b == to)
}

func swapRegisters(x, y int32) effect {
	return func(w *warp, o *op, mask uint32) {
		if (w.poison[x]|w.poison[y])&mask == 0 {
			compute(w, o, mask)
			return
		}
		value, poison, undefined := w.value[x], w.poison[x], w.undefined[x]
		w.assign(x, mask, &w.value[y], w.poison[y], &w.undefined[y])
		w.assign(y, mask, &value, poison, &undefined)
		for range swapLength - 1 {
			w.block.executed[w.pc]++
			w.block.counters.ThreadInstructions += uint64(bits.OnesCount32(mask))
			w.pc++
		}
	}
}
