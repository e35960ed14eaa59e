package control

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// Two touches of a register, one of them a write, must lie a distance apart that depends on their
// pipeline stages (see sass.Distances). The only way to keep it is the stall of each instruction in
// between. This file finds the least gaps between neighbours that keep every distance, on every path.
//
// The first pass simulates one warp down the layout, as if no branch were taken. Each instruction
// issues as soon as its distances and its pipe's rate allow, and the one before it gets the gap:
//
//	                      issue   gap
//	FADD  R0, R1, R2          0     1
//	FADD  R3, R1, R2          1     3
//	FADD  R0, R0, R2          4     5    4 after the write of R0, in the same pipe
//	IADD3 R4, R0, 1           9          5 after it, from another pipe
//
// The second pass takes each branch. It compares what is under way there with the code at the
// target, and lengthens the branch's own gap. It looks no further than the next branch, and demands
// that all be done by the end of that one. So no path needs following past two branches.
//
// Time spent waiting, for a scoreboard or for other warps, counts for nothing here. The invariant is
// that a gap only ever grows, so a distance that holds once holds for good.

// event is a touch of a register in the recent past.
type event struct {
	cycle int32
	stage sass.Stage
}

// history holds a register's last two reads or writes, and the cycle from which older ones no longer matter.
type history struct {
	last, previous event
	settled        int32
}

func (h *history) push(e event, horizons *[sass.NumStages]uint8) {
	h.settled = max(h.settled, h.previous.cycle+int32(horizons[h.previous.stage]))
	h.previous = h.last
	h.last = e
}

// clearFor returns the first cycle at which a touch at the given stage keeps its distance from the history.
func (h *history) clearFor(stage sass.Stage, distances *sass.StageTable) int32 {
	afterLast := h.last.cycle + int32(distances[h.last.stage][stage])
	afterPrevious := h.previous.cycle + int32(distances[h.previous.stage][stage])
	return max(h.settled, afterLast, afterPrevious)
}

type gapState struct {
	writes, reads [sass.NumRegs]history
}

// unrelated is more cycles than any distance: it parts code that does not run in sequence.
const unrelated = 64

// setGaps finds the cycles that each instruction must leave before the next.
func (c *Controller) setGaps() {
	c.setGapsAlongLayout()
	for i := range int32(len(c.insts)) {
		if n := &c.nodes[i]; n.jump >= 0 && n.quiet > n.issue+int32(n.gap) {
			n.gap = max(n.gap, int16(c.earliestAcross(i)-n.issue))
		}
	}
}

func (c *Controller) setGapsAlongLayout() {
	c.gaps = gapState{}
	var pipeFree [sass.NumPipes]int32
	var quiet int32
	next := int32(unrelated) // the cycle that the gaps so far lead to
	for i := range int32(len(c.insts)) {
		n := &c.nodes[i]
		touches := c.touchesOf(i)
		cycle := max(next, pipeFree[n.timing.Pipe], c.earliest(touches))
		if i > 0 {
			if before := &c.nodes[i-1]; before.is(kept) {
				cycle = next
			} else if !before.is(stops) {
				// A kept stall cannot grow for the sake of what is under way, so that has to be over first.
				if n.is(kept | settlesFirst) {
					cycle = max(cycle, quiet)
				}
				before.gap = int16(cycle - before.issue)
			}
		}
		pipeFree[n.timing.Pipe] = cycle + int32(n.timing.Spacing)
		quiet = max(quiet, c.record(touches, cycle))
		n.issue = cycle
		n.quiet = quiet
		n.gap = int16(n.timing.LeastStall)
		if n.is(kept) {
			n.gap = int16(max(c.insts[i].Stall, 1))
		} else if n.is(settles) {
			n.gap = max(n.gap, int16(quiet-cycle))
		}
		next = cycle + int32(n.gap)
		if n.is(stops) {
			next += unrelated
		}
	}
}

// earliest returns the first cycle at which an instruction with these touches may issue.
func (c *Controller) earliest(touches []sass.Touch) (cycle int32) {
	d := &c.model.Cautious
	for _, t := range touches {
		writes := &c.gaps.writes[t.Reg]
		if t.Write {
			cycle = max(cycle, writes.clearFor(t.Stage, &d.WAW), c.gaps.reads[t.Reg].clearFor(t.Stage, &d.WAR))
		} else {
			cycle = max(cycle, writes.clearFor(t.Stage, &d.RAW))
		}
	}
	return cycle
}

// record notes an instruction's touches, and returns the cycle from which they no longer matter.
func (c *Controller) record(touches []sass.Touch, cycle int32) (quiet int32) {
	d := &c.model.Cautious
	for _, t := range touches {
		e := event{cycle, t.Stage}
		quiet = max(quiet, cycle+int32(horizon(d, t)))
		if t.Write {
			c.gaps.writes[t.Reg].push(e, &d.AfterWrite)
		} else {
			c.gaps.reads[t.Reg].push(e, &d.AfterRead)
		}
	}
	return quiet
}

// horizon returns the longest distance that can follow a touch.
func horizon(d *sass.Distances, t sass.Touch) uint8 {
	if t.Write {
		return d.AfterWrite[t.Stage]
	}
	return d.AfterRead[t.Stage]
}

// earliestAcross returns the first cycle at which the target of a branch may issue. It looks as far
// as the next branch, by which all that is under way has to be done.
func (c *Controller) earliestAcross(branch int32) int32 {
	b := &c.nodes[branch]
	arrival := b.issue + int32(b.gap)
	for i := b.jump; i < int32(len(c.insts)); i++ {
		n := &c.nodes[i]
		elapsed := n.issue - c.nodes[b.jump].issue
		if arrival+elapsed >= b.quiet {
			break
		}
		for j := branch; j >= 0 && c.nodes[j].quiet > arrival+elapsed; j-- {
			arrival = max(arrival, c.nodes[j].issue+c.distance(j, i)-elapsed)
		}
		if n.is(settlesFirst) {
			return max(arrival, b.quiet-elapsed)
		}
		if n.jump >= 0 || n.is(settles) {
			return max(arrival, b.quiet-elapsed-int32(n.gap))
		}
	}
	return arrival
}

// distance returns the cycles that must lie between two instructions.
func (c *Controller) distance(earlier, later int32) (cycles int32) {
	d := &c.model.Cautious
	for _, e := range c.touchesOf(earlier) {
		for _, l := range c.touchesOf(later) {
			switch {
			case e.Reg != l.Reg:
			case e.Write && l.Write:
				cycles = max(cycles, int32(d.WAW[e.Stage][l.Stage]))
			case e.Write:
				cycles = max(cycles, int32(d.RAW[e.Stage][l.Stage]))
			case l.Write:
				cycles = max(cycles, int32(d.WAR[e.Stage][l.Stage]))
			}
		}
	}
	return cycles
}
