package converge

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// This file finds the code in which lanes are on their way out, so that the others need not meet them.

// blockFate says what becomes of the lanes in a block.
type blockFate struct {
	doomed bool // every path traps, so the launch fails
	// isolated is set if no path leads from the block to an instruction that needs its lanes
	// together, and none joins a path that comes from one.
	isolated bool
	// leadsToNeed is set if some path from its start does lead to such an instruction.
	leadsToNeed bool
}

// endsThread reports whether b does nothing but end the thread.
func endsThread(f *ir.Func, b ir.BlockID) bool {
	op := f.Op(f.Blocks[b].Code[0])
	return op == ir.Exit || op == ir.Trap
}

// endsLanes reports whether no other lane has to wait for those that go to b: they exit at once, or trap.
func (p *Pass) endsLanes(b ir.BlockID) bool { return p.fates[b].doomed || endsThread(p.Func, b) }

func (p *Pass) findFates() {
	p.fates = scratch.Zeroed(p.fates, len(p.Blocks))
	p.findDoomed()
	p.findIsolated()
}

// findDoomed leaves out blocks with a call or a collective, in which lanes may exit or meet others before the trap.
func (p *Pass) findDoomed() {
	mayEscape := func(v ir.Value) bool { return p.Op(v) == ir.Call || p.needsLanes(v) }
	for _, b := range slices.Backward(p.Order) {
		block := &p.Blocks[b]
		doomed := len(block.Succs()) > 0 || p.Op(block.Terminator()) == ir.Trap
		for _, s := range block.Succs() {
			doomed = doomed && p.fates[s].doomed
		}
		p.fates[b].doomed = doomed && !slices.ContainsFunc(block.Code, mayEscape)
	}
}

// wantsLanes reports whether v does better with its lanes together: it is convergent, or may lead to such an
// instruction.
func (p *Pass) wantsLanes(v ir.Value) bool {
	return p.IsConvergent(v) || p.Op(v) == ir.Return || p.Op(v) == ir.Call && p.calleeOf(v).converges
}

func (p *Pass) findIsolated() {
	p.seeds = p.seeds[:0]
	for _, b := range p.Order {
		if slices.ContainsFunc(p.Blocks[b].Code, p.wantsLanes) {
			p.seeds = append(p.seeds, b)
		}
	}
	if len(p.seeds) == 0 {
		return
	}
	p.markReachable(p.seeds, p.preds)
	for _, b := range p.Order {
		p.fates[b].leadsToNeed = p.marks[b]
	}
	p.markReachable(p.seeds, p.succs)
	p.seeds = p.seeds[:0]
	for _, b := range p.Order {
		if p.marks[b] && !endsThread(p.Func, b) {
			p.seeds = append(p.seeds, b)
		}
	}
	p.markReachable(p.seeds, p.preds)
	for _, b := range p.Order {
		p.fates[b].isolated = !p.marks[b]
	}
}

// markLoud marks the blocks from which lanes cannot be trusted to exit without holding up a barrier:
// on some path they may wait, yield, call, or use a convergence barrier themselves.
func (p *Pass) markLoud() {
	loud := func(v ir.Value) bool {
		op := p.Op(v)
		return p.wantsLanes(v) || op.IsCall() || op.Is(sass.YIELD) || op.Is(sass.NANOSLEEP)
	}
	p.seeds = p.seeds[:0]
	for _, b := range p.Order {
		state := &p.blocks[b]
		if state.opens != 0 || state.closes != 0 || slices.ContainsFunc(p.Blocks[b].Code, loud) {
			p.seeds = append(p.seeds, b)
		}
	}
	p.markReachable(p.seeds, p.preds)
}

func (p *Pass) preds(b ir.BlockID) []ir.BlockID { return p.Blocks[b].Preds }

func (p *Pass) succs(b ir.BlockID) []ir.BlockID { return p.Blocks[b].Succs() }

// markReachable leaves in p.marks the seeds, and all that steps lead to from them.
func (p *Pass) markReachable(seeds []ir.BlockID, steps func(ir.BlockID) []ir.BlockID) {
	p.marks = scratch.Zeroed(p.marks, len(p.Blocks))
	p.work = append(p.work[:0], seeds...)
	for len(p.work) > 0 {
		b := p.work[len(p.work)-1]
		p.work = p.work[:len(p.work)-1]
		if !p.marks[b] {
			p.marks[b] = true
			p.work = append(p.work, steps(b)...)
		}
	}
}
