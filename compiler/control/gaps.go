package control

import "github.com/rules-cubin/rules_cubin/compiler/sass"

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
	h.last, h.previous = e, h.last
}

type stallState struct {
	writes, reads [sass.NumRegs]history
}

// unrelated is more cycles than any distance: it parts code that does not run in sequence.
const unrelated = 64

// setGaps finds the cycles that each instruction must leave before the next: first along the
// layout, then across taken branches.
func (c *Controller) setGaps() {
	c.stalls = stallState{}
	var pipeFree [sass.NumPipes]int32
	var quiet int32
	next := int32(unrelated)
	for i := range int32(len(c.insts)) {
		n := &c.nodes[i]
		touches := c.touchesOf(i)
		cycle := max(next, pipeFree[n.timing.Pipe], c.earliest(touches))
		if i > 0 {
			if before := &c.nodes[i-1]; before.flags&kept != 0 {
				cycle = next
			} else if before.flags&stops == 0 {
				// What a person wrote cannot stall for our sake.
				if n.flags&(kept|settlesFirst) != 0 {
					cycle = max(cycle, quiet)
				}
				before.gap = int16(cycle - before.issue)
			}
		}
		n.issue, n.gap = cycle, int16(n.timing.LeastStall)
		pipeFree[n.timing.Pipe] = cycle + int32(n.timing.Spacing)
		quiet = max(quiet, c.record(touches, event{cycle: cycle}))
		n.quiet = quiet
		if n.flags&kept != 0 {
			n.gap = int16(max(c.insts[i].Stall, 1))
		} else if n.flags&settles != 0 {
			n.gap = max(n.gap, int16(quiet-cycle))
		}
		next = cycle + int32(n.gap)
		if n.flags&stops != 0 {
			next += unrelated
		}
	}
	for i := range int32(len(c.insts)) {
		if n := &c.nodes[i]; n.jump >= 0 && n.quiet > n.issue+int32(n.gap) {
			n.gap = max(n.gap, int16(c.earliestAcross(i)-n.issue))
		}
	}
}

// earliest returns the first cycle at which an instruction with these touches may issue.
func (c *Controller) earliest(touches []sass.Touch) int32 {
	d := &c.model.Cautious
	var cycle int32
	for _, t := range touches {
		w := &c.stalls.writes[t.Reg]
		cycle = max(cycle, w.settled)
		if !t.Write {
			cycle = max(cycle, w.last.cycle+int32(d.RAW[w.last.stage][t.Stage]), w.previous.cycle+int32(d.RAW[w.previous.stage][t.Stage]))
			continue
		}
		r := &c.stalls.reads[t.Reg]
		cycle = max(cycle, r.settled,
			r.last.cycle+int32(d.WAR[r.last.stage][t.Stage]), r.previous.cycle+int32(d.WAR[r.previous.stage][t.Stage]),
			w.last.cycle+int32(d.WAW[w.last.stage][t.Stage]), w.previous.cycle+int32(d.WAW[w.previous.stage][t.Stage]))
	}
	return cycle
}

// record notes an instruction's touches, and returns the cycle from which they no longer matter.
func (c *Controller) record(touches []sass.Touch, e event) (quiet int32) {
	d := &c.model.Cautious
	for _, t := range touches {
		e.stage = t.Stage
		quiet = max(quiet, e.cycle+int32(horizon(d, t)))
		if t.Write {
			c.stalls.writes[t.Reg].push(e, &d.AfterWrite)
		} else {
			c.stalls.reads[t.Reg].push(e, &d.AfterRead)
		}
	}
	return quiet
}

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
		if n.flags&settlesFirst != 0 {
			return max(arrival, b.quiet-elapsed)
		}
		if n.jump >= 0 || n.flags&settles != 0 {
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
