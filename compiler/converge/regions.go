package converge

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A region is the code between a BSSY at the end of head and its BSYNC at the start of join. BSSY
// enters the running lanes into a convergence barrier, and BSYNC waits for all of them.
//
// Regions nest. A lane leaves one at its join, by ending, or by a BREAK on the edge that it takes:
//
//	loop:  BSSY B0, join
//	       @P0 BRA join
//	       @P1 BREAK B0     // or the others would wait for these lanes for ever
//	       @P1 BRA done
//	join:  BSYNC B0
//
// Region 0 stands for the whole function.
type region struct {
	head, join ir.BlockID
	barrier    ir.Value
	outer      int32
	depth      int32
	leaks      bool // BSYNC may let lanes pass without all that ran BSSY
	hasBreak   bool // lanes break out of some region inside it
}

type blockState struct {
	wanted         bool  // some split leads here
	within         int32 // the innermost region around its instructions
	opens, closes  int32 // the regions of which it is the head and the join
	calleeBarriers int32 // the most that one of its calls needs

	apartOut bool // the warp is not proven to be together at its end
	splits   bool // nor after its branch
}

// atEnd returns the innermost region that lanes are in as they leave the block.
func (s *blockState) atEnd() int32 { return max(s.opens, s.within) }

// atStart returns the innermost region that lanes are in as they enter the block.
func (s *blockState) atStart() int32 { return max(s.closes, s.within) }

// headOf returns the block, at join's loop level, from which all paths to join start.
func (p *Pass) headOf(join ir.BlockID) ir.BlockID {
	return p.divergence.nodeFor(p.Nodes[join].Idom, join)
}

func (p *Pass) chooseRegions() {
	p.blocks = ir.Zeroed(p.blocks, len(p.Blocks))
	p.regions = append(p.regions[:0], region{})
	for _, b := range p.Order {
		p.countCalleeBarriers(b)
		if p.divergence.splits[b] {
			p.wantJoin(p.divergence.nodes[b].join)
		}
	}
	for _, b := range p.Order {
		p.blocks[b].within = p.enclosingRegion(b)
		join := p.divergence.nodes[b].join
		if join != ir.NoBlock && p.blocks[join].wanted && p.headOf(join) == b {
			p.openRegion(b, join)
		}
	}
}

func (p *Pass) countCalleeBarriers(b ir.BlockID) {
	for _, v := range p.Blocks[b].Code {
		if p.Op(v).IsCall() {
			p.blocks[b].calleeBarriers = max(p.blocks[b].calleeBarriers, p.calleeOf(v).barriers)
		}
	}
	p.self().barriers = max(p.self().barriers, p.blocks[b].calleeBarriers)
}

// wantJoin asks for a barrier at a join. Where some path from the head goes round it, the lanes meet
// at the head's own join instead.
func (p *Pass) wantJoin(join ir.BlockID) {
	for join != ir.NoBlock && !p.blocks[join].wanted {
		p.blocks[join].wanted = true
		further := p.divergence.nodes[p.headOf(join)].join
		if further == ir.NoBlock || p.Nodes[further].Index > p.Nodes[join].Index {
			join = further
		}
	}
}

func (p *Pass) enclosingRegion(b ir.BlockID) int32 {
	if b == 0 || p.divergence.nodes[b].exitPath || p.fates[b].isolated && !p.fates[p.Nodes[b].Idom].isolated {
		return 0
	}
	r := p.blocks[p.Nodes[b].Idom].atEnd()
	for r != 0 && p.Nodes[p.regions[r].join].Index <= p.Nodes[b].Index {
		r = p.regions[r].outer
	}
	return r
}

// openRegion adds a region, if a barrier is left for it beside those that its calls need.
func (p *Pass) openRegion(head, join ir.BlockID) {
	outer := p.blocks[head].within
	depth := p.regions[outer].depth + 1
	if depth > sass.NumBarriers || p.Irreducible && p.hasSideEntry(head, join) {
		return
	}
	need := depth
	for _, b := range p.Order[p.Nodes[head].Index+1 : p.Nodes[join].Index] {
		if !p.fates[b].doomed {
			need = max(need, depth+p.blocks[b].calleeBarriers)
		}
	}
	if need > sass.NumBarriers {
		return
	}
	p.blocks[head].opens = int32(len(p.regions))
	p.blocks[join].closes = int32(len(p.regions))
	p.regions = append(p.regions, region{head: head, join: join, outer: outer, depth: depth})
	p.self().barriers = max(p.self().barriers, need)
}

// hasSideEntry reports whether an irreducible cycle leads from beyond a region back into it.
func (p *Pass) hasSideEntry(head, join ir.BlockID) bool {
	end := p.Nodes[join].Index
	beyond := func(from ir.BlockID) bool { return p.Nodes[from].Index >= end }
	return slices.ContainsFunc(p.Order[p.Nodes[head].Index+1:end+1], func(b ir.BlockID) bool {
		return slices.ContainsFunc(p.Blocks[b].Preds, beyond)
	})
}

func (p *Pass) insertBarriers() {
	if len(p.regions) == 1 {
		return
	}
	p.markLoud()
	for _, b := range p.Order {
		state := &p.blocks[b]
		if state.closes != 0 {
			wait := p.NewMachine(sass.BSYNC, 0, sass.NoResult, ir.In(sass.BSYNCBarrier, p.regions[state.closes].barrier))
			p.Insert(b, len(p.Phis(b)), wait)
		}
		if state.opens != 0 {
			p.regions[state.opens].barrier = p.NewMachine(sass.BSSY, 0, sass.FirstResult)
			p.InsertAtEnd(b, p.regions[state.opens].barrier)
		}
		for side, to := range p.Blocks[b].Succs() {
			// As in ptxas, BSYNC simply waits for lanes that are sure to exit.
			if p.marks[to] && !p.fates[to].doomed {
				p.breakOut(b, side, p.blocks[to].atStart())
			}
		}
	}
}

// breakOut takes the lanes that go to one successor of b out of the regions inside the given one.
func (p *Pass) breakOut(b ir.BlockID, side int, remaining int32) {
	for r := p.blocks[b].atEnd(); r != remaining; r = p.regions[r].outer {
		if r == 0 {
			panic("an edge enters a convergence region past its BSSY")
		}
		leave := p.NewMachine(sass.BREAK, 0, sass.NoResult, ir.In(sass.BSYNCBarrier, p.regions[r].barrier))
		if end := p.Blocks[b].Terminator(); p.Op(end) == ir.Branch {
			guard := p.Args(end)[0]
			guard.Slot = ir.SlotGuard
			if side == 1 {
				guard.Flags ^= sass.Not
			}
			p.AddArg(leave, guard)
		}
		p.InsertAtEnd(b, leave)
		p.regions[r].leaks = true
		p.noteBreak(r)
	}
}

// noteBreak records a BREAK within a region, and so within all around it.
func (p *Pass) noteBreak(r int32) {
	p.self().breaks = true
	for ; r != 0; r = p.regions[r].outer {
		p.regions[r].hasBreak = true
	}
}
