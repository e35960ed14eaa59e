package converge

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// postDominators finds where lanes that part can meet again: the immediate post-dominator, or join.
//
// Each loop body is seen as an acyclic graph that ends at the latch, in which an inner loop is one
// node: its preheader, with the loop's exits as successors. Two kinds of edge are left out, so that
// they do not put off a meeting: those that leave the loop, and exit paths, which lead only to the
// end of the thread. Successors come later in Order, so one backward pass finds every join.
//
// Every loop must have a preheader and one latch. The backward edges of irreducible cycles are left out too.
type postDominators struct {
	f     *ir.Func
	nodes []postDomNode // by block
	loops []postDomLoop
}

type postDomNode struct {
	join     ir.BlockID // the first block that all paths from here reach, or NoBlock
	numSuccs int8       // at its loop level, counted up to 2
	exitPath bool       // it starts an exit path

	// These describe its subtree of the dominator tree.
	leastTarget, greatestTarget int32 // the preorder numbers of the blocks that it branches to
	converges                   bool  // it has an instruction that wants its lanes together
	survives                    bool  // it can end other than by a trap
}

type postDomLoop struct {
	outermost int32
	hasExit   bool // one of its exits has been chosen as the main one
}

func (d *postDominators) compute(f *ir.Func, fates []blockFate, wantsLanes func(ir.Value) bool) {
	d.f = f
	d.nodes = scratch.Filled(d.nodes, len(f.Blocks), postDomNode{join: ir.NoBlock})
	d.loops = scratch.Zeroed(d.loops, len(f.Loops))
	for loop := int32(1); int(loop) < len(f.Loops); loop++ {
		d.loops[loop].outermost = cmp.Or(d.loops[f.Loops[loop].Parent].outermost, loop)
	}
	d.describeSubtrees(wantsLanes)
	d.findExitPaths(fates)
	d.findJoins()
}

func (d *postDominators) preheader(loop int32) ir.BlockID { return d.f.Nodes[d.f.Header(loop)].Idom }

// nodeFor returns what stands for b at the loop level of another block: b, or the preheader of a loop around it.
func (d *postDominators) nodeFor(b, seenFrom ir.BlockID) ir.BlockID {
	f := d.f
	for !f.InLoop(seenFrom, f.Nodes[b].Loop) {
		b = d.preheader(f.Nodes[b].Loop)
	}
	return b
}

func (d *postDominators) describeSubtrees(wantsLanes func(ir.Value) bool) {
	f := d.f
	for _, b := range f.Order {
		number, _ := f.DominatedRange(b)
		d.nodes[b].leastTarget = number
		d.nodes[b].greatestTarget = number
	}
	for _, b := range slices.Backward(f.Order) {
		block, node := &f.Blocks[b], &d.nodes[b]
		end := f.Op(block.Terminator())
		node.survives = node.survives || end == ir.Exit || end == ir.Return
		node.converges = node.converges || slices.ContainsFunc(block.Code, wantsLanes)
		for _, s := range block.Succs() {
			if endsThread(f, s) {
				node.survives = node.survives || f.Op(f.Blocks[s].Terminator()) == ir.Exit
				continue
			}
			number, _ := f.DominatedRange(s)
			node.leastTarget = min(node.leastTarget, number)
			node.greatestTarget = max(node.greatestTarget, number)
		}
		parent := &d.nodes[f.Nodes[b].Idom]
		parent.leastTarget = min(parent.leastTarget, node.leastTarget)
		parent.greatestTarget = max(parent.greatestTarget, node.greatestTarget)
		parent.converges = parent.converges || node.converges
		parent.survives = parent.survives || node.survives
	}
}

func (d *postDominators) findExitPaths(fates []blockFate) {
	f := d.f
	for _, b := range slices.Backward(f.Order) {
		succs := f.Blocks[b].Succs()
		for i, s := range succs {
			node := &d.nodes[s]
			node.exitPath = node.exitPath || endsThread(f, s) || fates[s].isolated && fates[b].leadsToNeed ||
				len(succs) == 2 && d.startsExitPath(b, s, succs[1-i])
		}
	}
}

// closed reports whether nothing that follows b is reached any other way.
func (d *postDominators) closed(b ir.BlockID) bool {
	first, end := d.f.DominatedRange(b)
	return len(d.f.Blocks[b].Preds) == 1 && d.nodes[b].leastTarget >= first && d.nodes[b].greatestTarget < end
}

// startsExitPath decides whether s, one successor of a branch, is the side on which lanes drop out.
func (d *postDominators) startsExitPath(from, s, other ir.BlockID) bool {
	f := d.f
	// A collective of lockstep code never pairs with lanes that are elsewhere.
	dropsOut := d.closed(s) && (!d.nodes[s].converges || f.Lockstep)
	if dropsOut && !d.nodes[s].survives {
		return true
	}
	if f.Nodes[from].Loop == 0 {
		return dropsOut && !d.closed(other) && !endsThread(f, other)
	}
	// A loop's last exit is its main one, however short.
	outermost := d.loops[f.Nodes[from].Loop].outermost
	if !f.InLoop(s, outermost) && !d.loops[outermost].hasExit {
		d.loops[outermost].hasExit = true
		return false
	}
	return dropsOut
}

func (d *postDominators) findJoins() {
	f := d.f
	for _, b := range slices.Backward(f.Order) {
		for _, s := range f.Blocks[b].Succs() {
			node := d.nodeFor(b, s)
			if !d.nodes[s].exitPath && f.Nodes[s].Loop == f.Nodes[node].Loop && f.Nodes[s].Index > f.Nodes[b].Index {
				d.addSuccessor(&d.nodes[node], s)
			}
		}
	}
}

// addSuccessor moves the node's join down to the nearest block that post-dominates s as well.
func (d *postDominators) addSuccessor(node *postDomNode, s ir.BlockID) {
	if node.numSuccs == 0 {
		node.join = s
	}
	node.numSuccs = min(node.numSuccs+1, 2)
	for node.join != s {
		switch {
		case node.join == ir.NoBlock || s == ir.NoBlock:
			node.join = ir.NoBlock
			return
		case d.f.Nodes[s].Index < d.f.Nodes[node.join].Index:
			s = d.nodes[s].join
		default:
			node.join = d.nodes[node.join].join
		}
	}
}
