package analyze

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// length counts the instructions before the closing branch to itself and the padding.
func (p *program) length() int {
	n := len(p.insts)
	for n > 0 && p.insts[n-1].Op == sass.NOP {
		n--
	}
	if n > 0 {
		if to, ok := p.insts[n-1].JumpTarget(); ok && to == n-1 {
			return n - 1
		}
	}
	return len(p.insts)
}

// loop is a range of blocks whose last branches to its first.
type loop struct {
	head, latch int32
	depth       int
}

// loops lists the loops, outer ones first. A branch back from cold code at the end makes none.
func (p *program) loops() []loop {
	g := &p.graph
	latches, length := make([][]int32, g.Code), p.length()
	for b := range g.Code {
		for _, e := range g.Edges(b) {
			if e.Kind == flow.Jump && e.To <= b && int(g.Blocks[b].Start) < length {
				latches[e.To] = append(latches[e.To], b)
			}
		}
	}
	var loops []loop
	var open []int32
	for head := range g.Code {
		open = slices.DeleteFunc(open, func(end int32) bool { return end < head })
		for _, latch := range slices.Backward(latches[head]) {
			if len(open) < maxDepth && p.leadsTo(head, latch) {
				open = append(open, latch)
				loops = append(loops, loop{head, latch, len(open)})
				break
			}
		}
	}
	return loops
}

// leadsTo reports whether forward edges lead from one block to another.
func (p *program) leadsTo(from, to int32) bool {
	reached := make([]bool, to-from+1)
	reached[0] = true
	for b, furthest := from, from; b < to && b <= furthest; b++ {
		for _, e := range p.graph.Edges(b) {
			if reached[b-from] && isForward(b, e, to) {
				reached[e.To-from] = true
				furthest = max(furthest, e.To)
			}
		}
	}
	return reached[to-from]
}

func isForward(from int32, e flow.Edge, last int32) bool {
	return e.To > from && e.To <= last && e.Kind != flow.Call && e.Kind != flow.Return
}

func (p *program) kernelPath() []int32 { return p.mainPath(0, p.graph.Code-1, false) }

// mainPath returns the instructions on the longest forward path from block first: to block last
// for a loop, and otherwise to wherever it ends. It goes around calls where it can, as those are
// mostly slow paths, and never into them.
func (p *program) mainPath(first, last int32, toLast bool) []int32 {
	g := &p.graph
	if last < first {
		return nil
	}
	type choice struct {
		score, next int32
		arrives     bool
	}
	best := make([]choice, last-first+1)
	for b := last; b >= first; b-- {
		block := &g.Blocks[b]
		end := &p.insts[block.End-1]
		c := choice{next: -1, arrives: toLast && b == last || !toLast && end.Op == sass.EXIT && !end.FallsThrough()}
		for _, e := range g.Edges(b) {
			if !isForward(b, e, last) {
				continue
			}
			if n := best[e.To-first]; c.next < 0 || n.arrives && !c.arrives || n.arrives == c.arrives && n.score > c.score {
				c = choice{n.score, e.To, n.arrives}
			}
		}
		c.score += block.End - block.Start
		if end.Op == sass.CALL {
			c.score -= callPenalty
		}
		best[b-first] = c
	}
	var path []int32
	for b := first; b >= 0; b = best[b-first].next {
		for i := g.Blocks[b].Start; i < g.Blocks[b].End; i++ {
			path = append(path, i)
		}
	}
	return path
}
