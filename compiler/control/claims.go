package control

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A claim is the need for a scoreboard: for an instruction's results, or for its sources.
//
// What this file works out about claims is an estimate along the layout, and only guides the choice
// of scoreboards. The exception is whether sources need a claim at all, which holds on every path.
type claim struct {
	inst    int32
	done    int32 // the cycle by which it is very likely complete
	needs   [maxNeeds]int32
	nNeeds  uint8
	sources bool
	again   int32 // where the next turn of its loop needs it, or none
}

const (
	maxNeeds = 3
	none     = math.MaxInt32
	// caution multiplies typical latencies, so that scoreboards are shared only with room to spare.
	caution = 2
)

// loop is a range of the layout that ends in a branch to its start.
type loop struct {
	head, end int32
	parent    int32
	depth     int32
}

// place describes an instruction's position in the flow of control.
type place struct {
	cycle      int32 // when one warp would issue it, with scoreboards to spare
	ready      int32 // the same, if all that it waits for is slow
	loop       int32 // the innermost around it; loop 0 is the whole kernel
	lastSource int32 // the last branch back to it, or 0
	loopEnd    int32 // the last that closes a loop
	skippedBy  int32 // the nearest branch before it that jumps past it, or -1
	lowest     int32 // no instruction before this one can run after it
	resultDone int32 // claim.done of its results
	sourceDone int32
}

// link chains the touches of one register.
type link struct {
	inst      int32
	next      int32 // the next touch, or -1
	nextWrite int32
}

// findLoops fills in the places' loops and skips.
func (c *Controller) findLoops() {
	b := &c.boards
	n := int32(len(c.insts))
	b.places = ir.Zeroed(b.places, int(n))
	// The branch back from the slow path of a collective closes no loop that is worth planning for.
	onSlowPath := false
	for i := range n {
		node := &c.nodes[i]
		onSlowPath = onSlowPath || node.flags&startsSlowPath != 0
		if node.jump >= 0 && node.jump < i {
			b.places[node.jump].lastSource = i
			if !onSlowPath || node.flags&stops == 0 {
				b.places[node.jump].loopEnd = i
			}
		}
		onSlowPath = onSlowPath && node.flags&stops == 0
	}
	b.loops = append(b.loops[:0], loop{end: n - 1})
	b.stack = b.stack[:0]
	var current, regionStart int32
	regionEnd := int32(-1)
	for i := range n {
		p := &b.places[i]
		for b.loops[current].end < i {
			current = b.loops[current].parent
		}
		if i > regionEnd {
			regionStart = i
		}
		regionEnd = max(regionEnd, p.lastSource)
		if outer := b.loops[current]; p.loopEnd > 0 {
			b.loops = append(b.loops, loop{head: i, end: min(p.loopEnd, outer.end), parent: current, depth: outer.depth + 1})
			current = int32(len(b.loops) - 1)
		}
		for len(b.stack) > 0 && c.nodes[b.stack[len(b.stack)-1]].jump <= i {
			b.stack = b.stack[:len(b.stack)-1]
		}
		p.loop, p.lowest, p.skippedBy = current, regionStart, -1
		if len(b.stack) > 0 {
			p.skippedBy = b.stack[len(b.stack)-1]
		}
		if c.nodes[i].jump > i {
			b.stack = append(b.stack, i)
		}
	}
}

// estimateCycles runs one warp down the layout.
func (c *Controller) estimateCycles() {
	var typical, slow [sass.NumRegs]int32
	var pipeFree [sass.NumPipes]int32
	var cycle int32
	for i := range int32(len(c.insts)) {
		n, p := &c.nodes[i], &c.boards.places[i]
		touches := c.touchesOf(i)
		for _, t := range touches {
			cycle, p.ready = max(cycle, typical[t.Reg]), max(p.ready, slow[t.Reg])
		}
		p.cycle, p.ready = cycle, max(p.ready, cycle)
		if timing := &n.timing; timing.Variable() {
			start := max(cycle, pipeFree[timing.Pipe])
			pipeFree[timing.Pipe] = start + int32(timing.Interval)
			p.resultDone, p.sourceDone = start+caution*int32(timing.Latency), start+caution*sass.SourceLatency
			for _, t := range touches {
				if t.Write {
					typical[t.Reg], slow[t.Reg] = start+int32(timing.Latency), p.resultDone
				}
			}
		}
		cycle += int32(n.gap)
	}
}

// findClaims lists the claims, last instruction first.
func (c *Controller) findClaims() {
	b := &c.boards
	b.claims, b.stack = b.claims[:0], b.stack[:0]
	b.links = ir.Zeroed(b.links, len(c.touches))
	lastDrain := int32(-1)
	var lastWrite [sass.NumRegs]int32
	for r := range lastWrite {
		lastWrite[r], b.upcoming[r] = -1, link{next: -1, nextWrite: -1}
	}
	for i := range int32(len(c.insts)) {
		if c.nodes[i].flags&leaves != 0 {
			lastDrain = i
		}
		for _, t := range c.touchesOf(i) {
			if t.Write {
				lastWrite[t.Reg] = i
			}
		}
	}

	for i := int32(len(c.insts)) - 1; i >= 0; i-- {
		n, p := &c.nodes[i], &b.places[i]
		if n.timing.Variable() && n.flags&kept == 0 {
			overwritten := false
			for _, t := range c.touchesOf(i) {
				overwritten = overwritten || t.Late && !t.Write && max(lastWrite[t.Reg], lastDrain) >= p.lowest
			}
			c.addClaims(i, overwritten)
		}
		for k := c.nodes[i+1].firstTouch - 1; k >= n.firstTouch; k-- {
			up := &b.upcoming[c.touches[k].Reg]
			b.links[k] = link{inst: i, next: up.next, nextWrite: up.nextWrite}
			if up.next = k; c.touches[k].Write {
				up.nextWrite = k
			}
		}
		if p.loopEnd > 0 {
			c.wrapClaims(&b.loops[p.loop])
		}
	}
}

// addClaims adds those of one instruction. Its result's scoreboard covers its sources too, unless
// one of them is overwritten before the result is needed.
func (c *Controller) addClaims(i int32, sourcesOverwritten bool) {
	b := &c.boards
	p := &b.places[i]
	end := b.loops[p.loop].end
	add := func(cl claim) {
		if p.loop != 0 && cl.needs[0] > end {
			b.stack = append(b.stack, int32(len(b.claims)))
		}
		b.claims = append(b.claims, cl)
	}
	hasResult := c.hasLateResult(i)
	result := claim{inst: i, done: p.resultDone, again: none}
	if hasResult {
		c.findNeeds(&result)
		add(result)
	}
	if sourcesOverwritten {
		sources := claim{inst: i, done: p.sourceDone, again: none, sources: true}
		c.findNeeds(&sources)
		if !hasResult || sources.needs[0] < result.needs[0] || p.loop != 0 && result.needs[0] > end {
			add(sources)
		}
	}
}

// findNeeds finds the first instruction that needs a claim, and the next where a branch skips that.
func (c *Controller) findNeeds(cl *claim) {
	cl.needs[0] = none
	for from := cl.inst + 1; cl.nNeeds < maxNeeds; {
		need := c.firstNeed(cl, from)
		if need == none {
			return
		}
		cl.needs[cl.nNeeds] = need
		cl.nNeeds++
		branch := c.boards.places[need].skippedBy
		if branch < cl.inst {
			return
		}
		from = c.nodes[branch].jump
	}
}

// firstNeed returns the first instruction at or after from that conflicts with the claim.
func (c *Controller) firstNeed(cl *claim, from int32) int32 {
	const patience = 8 // touches to look at, per register
	b := &c.boards
	in := &c.insts[cl.inst]
	need := int32(none)
	for _, t := range c.touchesOf(cl.inst) {
		if !t.Late || t.Write == cl.sources {
			continue
		}
		at := b.upcoming[t.Reg]
		for range patience {
			k := at.next
			if cl.sources {
				k = at.nextWrite
			}
			if k < 0 {
				break
			}
			if at = b.links[k]; at.inst < from || !cl.sources && in.Excludes(&c.insts[at.inst]) {
				continue
			}
			need = min(need, at.inst)
			break
		}
	}
	return need
}

// wrapClaims finds where the loop's next turn needs the claims that outlast this one.
func (c *Controller) wrapClaims(l *loop) {
	b := &c.boards
	for len(b.stack) > 0 {
		cl := &b.claims[b.stack[len(b.stack)-1]]
		if cl.inst > l.end {
			return
		}
		b.stack = b.stack[:len(b.stack)-1]
		if need := c.firstNeed(cl, l.head); need <= cl.inst {
			cl.again = need
		}
	}
}
