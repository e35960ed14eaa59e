package converge

import (
	"math"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// divergence estimates where the lanes of a warp part. It is the usual divergence analysis (Coutinho
// and others, 2011): a value varies if it comes from a lane's identity, from a varying value, from a
// phi that lanes reach by different edges, or out of a loop that they leave at different times.
//
// It assumes that lanes do meet at every post-dominator, which yields and collectives can prevent.
// So it decides where barriers pay, and nothing else.
type divergence struct {
	postDominators
	varying   []bool // by value
	splits    []bool // by block: lanes may go different ways from here to its join
	branches  []bool // by block: its branch varies
	divergent []bool // by loop: lanes may leave in different iterations
	// apartUntil is, for each block, the index in Order up to which the lanes of its loop level are apart.
	apartUntil []int32
	changed    bool
}

// maxSweeps bounds the passes over a function. After that many, every phi is taken to vary.
const maxSweeps = 8

func (d *divergence) compute(f *ir.Func, fates []blockFate, wantsLanes func(ir.Value) bool) {
	d.postDominators.compute(f, fates, wantsLanes)
	d.varying = scratch.Zeroed(d.varying, len(f.Insts))
	d.splits = scratch.Zeroed(d.splits, len(f.Blocks))
	d.branches = scratch.Zeroed(d.branches, len(f.Blocks))
	d.apartUntil = scratch.Zeroed(d.apartUntil, len(f.Blocks))
	d.divergent = scratch.Zeroed(d.divergent, len(f.Loops))
	if !slices.ContainsFunc(f.Order, func(b ir.BlockID) bool { return len(f.Blocks[b].Succs()) > 1 }) {
		return
	}
	for sweep := 0; sweep == 0 || d.changed && (len(f.Loops) > 1 || f.Irreducible); sweep++ {
		d.changed = false
		for _, b := range f.Order {
			d.visit(b, sweep >= maxSweeps || f.Irreducible && f.StartsIrreducibleCycle(b))
		}
	}
}

// variesIn reports whether v may differ between lanes, as seen from block b.
func (d *divergence) variesIn(v ir.Value, b ir.BlockID) bool {
	f := d.f
	def := f.Inst(v).Block
	if def == ir.NoBlock || d.varying[v] {
		return d.varying[v]
	}
	for loop := f.Nodes[def].Loop; !f.InLoop(b, loop); loop = f.Loops[loop].Parent {
		if d.divergent[loop] {
			return true
		}
	}
	return false
}

// apartAfter returns the index in Order up to which the lanes that leave b are apart.
func (d *divergence) apartAfter(b ir.BlockID) int32 {
	join := d.nodes[b].join
	switch {
	case !d.splits[b]:
		return d.apartUntil[b]
	case join == ir.NoBlock:
		return math.MaxInt32
	}
	return max(d.apartUntil[b], d.f.Nodes[join].Index)
}

func (d *divergence) isApart(b ir.BlockID) bool { return d.apartUntil[b] > d.f.Nodes[b].Index }

func (d *divergence) visit(b ir.BlockID, pessimistic bool) {
	f := d.f
	if loop := f.Nodes[b].Loop; loop == 0 || f.Header(loop) != b {
		for _, pred := range f.Blocks[b].Preds {
			d.apartUntil[b] = max(d.apartUntil[b], d.apartAfter(d.nodeFor(pred, b)))
		}
	}
	phisVary := pessimistic || d.apartUntil[b] >= f.Nodes[b].Index
	for _, v := range f.Blocks[b].Code {
		in := f.Inst(v)
		if in.Results == 0 || d.varying[v] || !d.resultVaries(v, b, phisVary) {
			continue
		}
		d.changed = true
		for r := range ir.Value(in.Results) {
			d.varying[v+r] = true
		}
	}
	branch := f.Blocks[b].Terminator()
	if f.Op(branch) != ir.Branch {
		return
	}
	d.branches[b] = f.Inst(branch).Flags&ir.Aligned == 0 && d.variesIn(f.Arg(branch, 0), b)
	d.splits[b] = d.branches[b] && d.nodes[b].numSuccs > 1
	for _, s := range f.Blocks[b].Succs() {
		d.leaveLoops(b, s)
	}
}

func (d *divergence) resultVaries(v ir.Value, b ir.BlockID, phisVary bool) bool {
	f := d.f
	switch origin, selector := originOf(f, v); origin {
	case fromLane:
		return true
	case fromEdge:
		if phisVary {
			return true
		}
	case fromWarp:
		return d.isApart(b) || d.variesIn(selector, b)
	}
	for _, a := range f.Args(v) {
		if d.variesIn(a.Value, b) {
			return true
		}
	}
	return false
}

// leaveLoops marks as divergent the loops that only some of their lanes may leave by an edge.
func (d *divergence) leaveLoops(from, to ir.BlockID) {
	f := d.f
	if endsThread(f, to) {
		return
	}
	apart := d.branches[from] || d.isApart(from)
	for loop := f.Nodes[from].Loop; !f.InLoop(to, loop); loop = f.Loops[loop].Parent {
		preheader := d.preheader(loop)
		if apart && !d.divergent[loop] {
			d.divergent[loop] = true
			d.splits[preheader] = d.nodes[preheader].numSuccs > 0
			d.changed = true
		}
		apart = d.divergent[loop] || d.isApart(preheader)
	}
}
