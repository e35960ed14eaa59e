package control

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// markLoadFlushes finds each LDGSTS that may follow another use of shared memory. It could overtake
// that use, so ptxas puts loads that never run between them, and on sm_90 before the first. Before
// sm_90 it does the same for every ARRIVES, and on all targets for the fences of code that has an LDGSTS.
func (c *Controller) markLoadFlushes() {
	hasCopies := slices.ContainsFunc(c.insts, func(in sass.Inst) bool { return in.Op == sass.LDGSTS })
	dirty := c.target.FlushesFirstCopy // shared memory may have been used since the last flush
	dummies := 0                       // the loads that the code already has, just before this instruction
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		if n.is(labelled) {
			dirty = true
			dummies = 0
		}
		if in.Op == sass.LDS && in.NeverRuns() {
			dummies++
			dirty = dirty && dummies < c.model.FlushLoads(sass.LDGSTS)
			continue
		}
		needsFlush := false
		switch in.Op {
		case sass.LDGSTS:
			needsFlush = dirty
		case sass.ARRIVES:
			needsFlush = true
		case sass.MEMBAR:
			needsFlush = hasCopies && (i == 0 || c.insts[i-1].Op != sass.MEMBAR)
		}
		if needsFlush && !n.is(kept) {
			n.flushes = uint8(max(c.model.FlushLoads(in.Op)-dummies, 0))
		}
		dirty = in.Op != sass.LDGSTS && (dirty || mayUseShared(in, n))
		dummies = 0
	}
}

// mayUseShared reports whether shared memory may have been used by the time that the next instruction runs.
func mayUseShared(in *sass.Inst, n *node) bool {
	isGeneric := in.Op == sass.LD || in.Op == sass.ST || in.Op == sass.ATOM
	return isGeneric || n.is(leaves|stops) || n.timing.Class == sass.ClassShared || n.timing.Class == sass.ClassBarrier
}

// completeFences makes sm_90 wait for a MEMBAR that no ERRBAR follows.
func (c *Controller) completeFences() {
	if !c.target.FenceNeedsWait {
		return
	}
	for i := range len(c.insts) - 1 {
		in, next := &c.insts[i], &c.insts[i+1]
		if in.Op == sass.MEMBAR && next.Op != sass.ERRBAR && !c.nodes[i].is(kept) {
			in.ReadSB = c.boards.firstChoice()
			next.Wait |= allScoreboards&^c.boards.reserved | in.ReadSB.Mask()
		}
	}
}
