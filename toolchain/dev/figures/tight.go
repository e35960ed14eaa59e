package figures

// The distance between two instructions in ptxas's code is only an upper bound on what they need: other
// work may lie between them, or the later one may be held up by a third. So the figure of a pair is the
// least distance over all sightings, and it is kept only if some sighting at that distance is tight:
//
//	IMAD.HI R2, R0, R1, RZ    stall=1
//	MOV R5, RZ                stall=4    a stall longer than any pipe's rate explains,
//	LOP3 R3, R2, R0, RZ                  and nothing else that LOP3 depends on is near

import (
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// isTight reports whether nothing but the dependence explains the distance. ptxas also stalls for as long
// as it expects a wait to take, or a pipe or queue to be busy.
func (w *walk) isTight(d dependence) bool {
	from, to := d.earlier.inst, d.later.inst
	distance := w.issue[to] - w.issue[from]
	if distance == 1 || distance > horizon {
		return distance == 1
	}
	last := from // the instruction whose stall holds up the later one
	for i := from + 1; i < to; i++ {
		if w.insts[i].Wait != 0 || !isPadding(&w.insts[i]) && !w.isArithmetic(i) {
			return false
		}
		if !isPadding(&w.insts[i]) {
			last = i
		}
	}
	if w.insts[to].Wait != 0 || last > from && w.issue[to]-w.issue[last] <= pipeRate {
		return false
	}
	// Near a label the reason may lie on another path.
	nearLabel := w.label > 0 && w.issue[to]-w.issue[w.label] <= horizon
	return !nearLabel && !readsClock(&w.insts[to]) && !w.mayBeBusy(from, to) && !w.hasRival(d)
}

// mayBeBusy reports whether the later instruction's queue or pipe may still be taken by another.
func (w *walk) mayBeBusy(from, to int) bool {
	if w.isArithmetic(to) {
		return false
	}
	for i := from - 1; i >= w.start && w.issue[to]-w.issue[i] <= horizon; i-- {
		if !w.isArithmetic(i) {
			// The loads that feed a probe are over once they have been waited for.
			result := w.insts[i].WriteSB
			return w.insts[i].Op != sass.LDS || result == sass.NoScoreboard || w.lastWait[result.Index()] <= i
		}
	}
	return false
}

// readsClock reports whether the instruction is one that ptxas holds back until the pipes are empty.
func readsClock(in *sass.Inst) bool {
	return in.Op == sass.CS2R && in.Args[sass.S2RSpecial] != sass.Special(sass.SRZ)
}

// hasRival reports whether the later instruction has another dependence that may be what holds it up.
func (w *walk) hasRival(d dependence) bool {
	for _, other := range w.dependences {
		from := other.earlier.inst
		isSame := from == d.earlier.inst && other.hazard == d.hazard && other.later.slot == d.later.slot
		isOver := w.issue[d.later.inst]-w.issue[from] > horizon ||
			from != d.earlier.inst && w.covered >= from && !w.isArithmetic(from)
		isWeaker := other.hazard == WriteAfterRead && d.hazard == ReadAfterWrite
		if !isSame && !isOver && !isWeaker {
			return true
		}
	}
	return false
}

// isArithmetic reports whether the instruction goes straight down an ordinary pipe.
func (w *walk) isArithmetic(i int) bool {
	in := &w.insts[i]
	switch in.Op {
	case sass.VOTE, sass.VOTEU, sass.ULDC:
		return true
	case sass.DADD, sass.DMUL, sass.DFMA, sass.DSETP, sass.R2UR:
		return w.target.Timing == target.TimingSM90
	case sass.MUFU, sass.FCHK, sass.F2F, sass.F2I, sass.I2F, sass.FRND, sass.BREV, sass.FLO, sass.POPC,
		sass.S2R, sass.S2UR, sass.LEPC, sass.RPCSET, sass.NOP:
		return false
	}
	return in.Op.Info().Space == sass.NoSpace && !in.Op.Has(sass.Convergent|sass.Steers)
}

// isPadding reports whether the instruction only adds its stall to a distance that one stall cannot hold.
func isPadding(in *sass.Inst) bool {
	return in.Op == sass.NOP || in.Op == sass.UIADD3 && in.NeverRuns()
}
