package ir

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// nestSharedHeaders separates two loops that the front end gave one header:
//
//	do { while (skip()) {}  __syncthreads(); } while (again);
//
// As one loop, its lanes would meet after every skip, while some already wait at the barrier. So where
// some back edges come after a convergent instruction or a call and others do not, the latter become
// an inner loop. Otherwise they are taken for `continue` statements, and the lanes stay in step.
func (f *Func) nestSharedHeaders() {
	changed := false
	for loop := int32(1); int(loop) < len(f.Loops); loop++ {
		header := f.Header(loop)
		preds := f.Blocks[header].Preds
		if len(preds) < 3 {
			continue
		}
		f.markAfterConvergent(loop)
		early := func(b BlockID) bool { return f.InLoop(b, loop) && f.scratch[b] == 0 }
		late := func(b BlockID) bool { return f.InLoop(b, loop) && f.scratch[b] != 0 }
		if slices.ContainsFunc(preds, early) && slices.ContainsFunc(preds, late) {
			f.SplitPredecessors(header, func(b BlockID) bool { return !early(b) })
			changed = true
		}
	}
	if changed {
		f.Analyze()
	}
}

// markAfterConvergent sets scratch to 1 for the blocks of a loop by whose end every iteration has run
// a convergent instruction or a call, and to 0 for its other blocks.
func (f *Func) markAfterConvergent(loop int32) {
	converges := func(v Value) bool {
		// Lockstep code also exchanges values between lanes through volatile memory.
		return f.IsConvergent(v) || f.Op(v) == Call || f.Lockstep && f.Insts[v].Flags&Volatile != 0
	}
	f.scratch = scratch.Extend(f.scratch, len(f.Nodes))
	for i, b := range f.Order[f.Loops[loop].First:f.Loops[loop].End] {
		switch {
		case slices.ContainsFunc(f.Blocks[b].Code, converges):
			f.scratch[b] = 1
		case i == 0:
			f.scratch[b] = 0
		default:
			f.scratch[b] = f.scratch[f.Nodes[b].Idom]
		}
	}
}
