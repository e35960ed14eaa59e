package control

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A claim is an instruction's need for a scoreboard: for its results, or for its sources. It lasts
// from the instruction to its need, the first that must wait for it:
//
//	LDG.E R4, [R2.64]     claims one for R4, and one for its sources R2 and R3
//	IADD3 R2, R2, 4       the need of the claim for the sources
//	FADD R0, R4, R1       the need of the claim for the result
//
// A result's scoreboard covers the sources too. Without the IADD3 there would be no claim for them.
//
// Needs and times are estimates along the layout, and only guide the choice of scoreboards. The one
// thing that must be right is that sources which may be overwritten are covered by some scoreboard,
// on every path. That is decided from place.lowest, which takes every branch back into account.
type claim struct {
	inst     int32
	done     int32           // the cycle by which it is very likely complete
	needs    [maxNeeds]int32 // the first is none if there is no need
	numNeeds uint8
	sources  bool
	again    int32 // where the next turn of its loop needs it, or none
}

// none is an instruction index after all others.
const none = math.MaxInt32

// link chains the touches of one register, by their indices in Controller.touches.
type link struct {
	inst      int32
	next      int32 // the next touch, or -1
	nextWrite int32
}

// estimateCycles runs one warp down the layout, with a scoreboard of its own for each claim.
func (c *Controller) estimateCycles() {
	var typical, slow [sass.NumRegs]int32 // when each register is written, as a rule and with caution
	var pipeFree [sass.NumPipes]int32
	var cycle int32
	for i := range int32(len(c.insts)) {
		n, p := &c.nodes[i], &c.boards.places[i]
		touches := c.touchesOf(i)
		for _, t := range touches {
			cycle = max(cycle, typical[t.Reg])
			p.ready = max(p.ready, slow[t.Reg])
		}
		p.cycle = cycle
		p.ready = max(p.ready, cycle)
		if timing := &n.timing; timing.Variable() {
			start := max(cycle, pipeFree[timing.Pipe])
			pipeFree[timing.Pipe] = start + int32(timing.Interval)
			p.resultDone = start + caution*int32(timing.Latency)
			p.sourceDone = start + caution*sass.SourceLatency
			for _, t := range touches {
				if t.Write {
					typical[t.Reg] = start + int32(timing.Latency)
					slow[t.Reg] = p.resultDone
				}
			}
		}
		cycle += int32(n.gap)
	}
}

// findClaims lists the claims, last instruction first.
func (c *Controller) findClaims() {
	b := &c.boards
	b.claims = b.claims[:0]
	b.outlasting = b.outlasting[:0]
	b.links = scratch.Zeroed(b.links, len(c.touches))
	lastLeave := int32(-1) // code that is not followed may write any register
	var lastWrite [sass.NumRegs]int32
	for r := range lastWrite {
		lastWrite[r] = -1
		b.upcoming[r] = link{next: -1, nextWrite: -1}
	}
	for i := range int32(len(c.insts)) {
		if c.nodes[i].is(leaves) {
			lastLeave = i
		}
		for _, t := range c.touchesOf(i) {
			if t.Write {
				lastWrite[t.Reg] = i
			}
		}
	}

	for i := int32(len(c.insts)) - 1; i >= 0; i-- {
		n, p := &c.nodes[i], &b.places[i]
		if n.timing.Variable() && !n.is(kept) {
			overwritten := false
			for _, t := range c.touchesOf(i) {
				overwritten = overwritten || t.Late && !t.Write && max(lastWrite[t.Reg], lastLeave) >= p.lowest
			}
			c.addClaims(i, overwritten)
		}
		for k := c.nodes[i+1].firstTouch - 1; k >= n.firstTouch; k-- {
			up := &b.upcoming[c.touches[k].Reg]
			b.links[k] = link{inst: i, next: up.next, nextWrite: up.nextWrite}
			up.next = k
			if c.touches[k].Write {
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
			b.outlasting = append(b.outlasting, int32(len(b.claims)))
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
		resultOutlastsTurn := p.loop != 0 && result.needs[0] > end
		if !hasResult || sources.needs[0] < result.needs[0] || resultOutlastsTurn {
			add(sources)
		}
	}
}

// findNeeds finds the first instruction that needs a claim, and the next where a branch skips that.
func (c *Controller) findNeeds(cl *claim) {
	cl.needs[0] = none
	for from := cl.inst + 1; cl.numNeeds < maxNeeds; {
		need := c.firstNeed(cl, from)
		if need == none {
			return
		}
		cl.needs[cl.numNeeds] = need
		cl.numNeeds++
		branch := c.boards.places[need].skippedBy
		if branch < cl.inst {
			return
		}
		from = c.nodes[branch].jump
	}
}

// firstNeed returns the first instruction at or after from that conflicts with the claim.
func (c *Controller) firstNeed(cl *claim, from int32) int32 {
	b := &c.boards
	in := &c.insts[cl.inst]
	need := int32(none)
	for _, t := range c.touchesOf(cl.inst) {
		if !t.Late || t.Write == cl.sources {
			continue
		}
		at := b.upcoming[t.Reg]
		for range maxTouches {
			k := at.next
			if cl.sources {
				k = at.nextWrite
			}
			if k < 0 {
				break
			}
			at = b.links[k]
			if at.inst < from || !cl.sources && in.Excludes(&c.insts[at.inst]) {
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
	for len(b.outlasting) > 0 {
		cl := &b.claims[b.outlasting[len(b.outlasting)-1]]
		if cl.inst > l.end {
			return
		}
		b.outlasting = b.outlasting[:len(b.outlasting)-1]
		if need := c.firstNeed(cl, l.head); need <= cl.inst {
			cl.again = need
		}
	}
}
