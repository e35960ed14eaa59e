package emit

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A label stands for a place in a function's code, which may be still to come.
// The blocks have the first labels, the values the next, and newLabel makes more.
type label int32

// A labelFixup is an operand that waits for the place of a label.
type labelFixup struct {
	inst, slot int32
	to         label
}

type labels struct {
	places []int32 // by label; 0 until it is bound
	fixups []labelFixup
	// collectiveEnd follows the body of the latest WARPSYNC.COLLECTIVE.
	collectiveEnd label
}

func (e *Emitter) resetLabels() {
	e.places = scratch.Zeroed(e.places, len(e.f.Blocks)+len(e.f.Insts))
	e.fixups = e.fixups[:0]
}

func (e *Emitter) blockLabel(b ir.BlockID) label { return label(b) }

// syncLabel returns the label that follows the BSYNC of a convergence barrier.
func (e *Emitter) syncLabel(barrier ir.Value) label { return label(len(e.f.Blocks)) + label(barrier) }

func (e *Emitter) newLabel() label {
	e.places = append(e.places, 0)
	return label(len(e.places) - 1)
}

// bind makes a label stand for the next instruction.
func (e *Emitter) bind(l label) { e.places[l] = e.here() }

// refer makes a label the target in a slot of the last instruction.
func (e *Emitter) refer(slot int32, to label) {
	e.fixups = append(e.fixups, labelFixup{e.here() - 1, slot, to})
}

func (e *Emitter) resolveLabels() {
	for _, fix := range e.fixups {
		e.Insts[fix.inst].Args[fix.slot] = sass.Target(int(e.places[fix.to]))
	}
}
