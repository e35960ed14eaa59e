package analyze

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/flow"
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

// loop is a range of blocks whose last, the latch, branches to its first.
//
// Not every branch back closes a loop. Both cubinc and ptxas put the slow copy of a collective
// after the other code, from where it jumps back:
//
//	top:    ...
//	        BRA.DIV UR6, slow
//	        SHFL ...
//	        BRA top
//	        ...
//	slow:   CALL routine
//	        BRA top
//
// So a latch must be one that forward edges reach from the head, which rules out a jump to just after
// the fast copy. No path takes a BRA.DIV. A slow copy behind a plain branch is known by its shape,
// and is the latch only of a loop that has no other.
type loop struct {
	head, latch int32
	depth       int
}

// loops lists the loops, outer ones first.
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
		if len(open) >= maxDepth {
			continue
		}
		if latch, ok := p.chooseLatch(head, latches[head]); ok {
			open = append(open, latch)
			loops = append(loops, loop{head, latch, len(open)})
		}
	}
	return loops
}

// chooseLatch picks the end of a loop among the blocks that branch back to its head, which are in order.
func (p *program) chooseLatch(head int32, candidates []int32) (latch int32, ok bool) {
	if len(candidates) == 0 {
		return 0, false
	}
	reached := p.reachForward(head, candidates[len(candidates)-1])
	for _, b := range candidates {
		if reached[b-head] && (!ok || !p.endsSlowCopy(b)) {
			latch = b
			ok = true
		}
	}
	return latch, ok
}

func (p *program) lastOf(block int32) *sass.Inst { return &p.insts[p.graph.Blocks[block].End-1] }

// endsSlowCopy reports whether a block ends straight-line code that has a call, and that only a branch enters.
func (p *program) endsSlowCopy(block int32) bool {
	first := block
	for first > 0 && p.lastOf(first-1).Op == sass.CALL {
		first--
	}
	return first > 0 && first < block && !p.lastOf(first-1).FallsThrough()
}

// reachForward marks, counting from block first, the blocks up to last that forward edges lead to.
func (p *program) reachForward(first, last int32) []bool {
	reached := make([]bool, last-first+1)
	reached[0] = true
	for b, furthest := first, first; b < last && b <= furthest; b++ {
		for _, e := range p.graph.Edges(b) {
			if reached[b-first] && p.isForward(b, e, last) {
				reached[e.To-first] = true
				furthest = max(furthest, e.To)
			}
		}
	}
	return reached
}

// isForward reports whether a path that ends by block last may take the edge.
func (p *program) isForward(from int32, e flow.Edge, last int32) bool {
	if e.To <= from || e.To > last || e.Kind == flow.Call || e.Kind == flow.Return {
		return false
	}
	branch := p.lastOf(from)
	toSlowCopy := e.Kind == flow.Jump && branch.Op == sass.BRA && branch.Mods.Mode() == sass.BranchDiv
	return !toSlowCopy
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
		score, next int32 // the best path's length from a block, and the block after it
		arrives     bool  // it gets to the wanted end, which counts for more than any length
	}
	best := make([]choice, last-first+1)
	for b := last; b >= first; b-- {
		block := &g.Blocks[b]
		end := p.lastOf(b)
		c := choice{next: -1, arrives: toLast && b == last || !toLast && end.Op == sass.EXIT && !end.FallsThrough()}
		for _, e := range g.Edges(b) {
			if !p.isForward(b, e, last) {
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
