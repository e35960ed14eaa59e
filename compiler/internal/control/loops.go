package control

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// A loop here is a range of the layout that ends in a branch to its start. Ranges that overlap are
// cut so as to nest. That is enough to guess which waits are met often, and it takes no graph.
//
// The analyzer finds its loops otherwise, in package flow's graph, and the two differ on purpose. It
// reports only true cycles, which takes a search from each head. This runs in every compile, in
// linear time, and a range that is no cycle costs at worst a poorer choice of scoreboard.
type loop struct {
	head, end int32
	parent    int32
	depth     int32
}

// place describes an instruction's position in the flow of control, and in time.
type place struct {
	loop       int32 // the innermost around it; loop 0 is the whole kernel
	lastSource int32 // the last branch back to it, or 0
	loopEnd    int32 // the last of those that closes a loop, or 0
	skippedBy  int32 // the nearest branch before it that jumps past it, or -1
	lowest     int32 // no instruction before this one can run after it

	cycle      int32 // when one warp would issue it, with scoreboards to spare
	ready      int32 // the same, if all that it waits for is slow
	resultDone int32 // claim.done of its results
	sourceDone int32 // and of its sources
}

// findPlaces fills in what the places say about the flow of control.
func (c *Controller) findPlaces() {
	b := &c.boards
	b.places = scratch.Zeroed(b.places, len(c.insts))
	c.findBranchesBack()
	b.loops = append(b.loops[:0], loop{end: int32(len(c.insts)) - 1})
	skips := b.skips[:0] // the forward branches whose targets may lie ahead
	var current int32
	lowest, highest := int32(0), int32(-1) // the range that overlapping branches back span
	for i := range int32(len(c.insts)) {
		p := &b.places[i]
		for b.loops[current].end < i {
			current = b.loops[current].parent
		}
		if p.loopEnd > 0 {
			outer := b.loops[current]
			b.loops = append(b.loops, loop{head: i, end: min(p.loopEnd, outer.end), parent: current, depth: outer.depth + 1})
			current = int32(len(b.loops) - 1)
		}
		p.loop = current

		if i > highest {
			lowest = i
		}
		highest = max(highest, p.lastSource)
		p.lowest = lowest

		for len(skips) > 0 && c.nodes[skips[len(skips)-1]].jump <= i {
			skips = skips[:len(skips)-1]
		}
		p.skippedBy = -1
		if len(skips) > 0 {
			p.skippedBy = skips[len(skips)-1]
		}
		if c.nodes[i].jump > i {
			skips = append(skips, i)
		}
	}
	b.skips = skips
}

// findBranchesBack sets lastSource and loopEnd. The jump that ends the slow path of a BRA.DIV closes no loop.
func (c *Controller) findBranchesBack() {
	onSlowPath := false
	for i := range int32(len(c.insts)) {
		n := &c.nodes[i]
		onSlowPath = onSlowPath || n.is(startsSlowPath)
		if n.jump >= 0 && n.jump < i {
			head := &c.boards.places[n.jump]
			head.lastSource = i
			if !onSlowPath || !n.is(stops) {
				head.loopEnd = i
			}
		}
		onSlowPath = onSlowPath && !n.is(stops)
	}
}

// period returns the cycles of one turn of a loop.
func (c *Controller) period(l *loop) int32 {
	return c.boards.places[l.end].cycle + int32(c.nodes[l.end].gap) - c.boards.places[l.head].cycle
}
