package opt

// Simplification of the control flow graph, which IfConvert interleaves with its own rewrites.
// A block that these functions remove is left with no code, until the next Analyze drops it from the order.

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
)

func (o *Optimizer) isRemoved(b ir.BlockID) bool { return len(o.Blocks[b].Code) == 0 }

// onlyJumps reports whether b holds nothing but a jump.
func (o *Optimizer) onlyJumps(b ir.BlockID) bool {
	return len(o.Blocks[b].Code) == 1 && len(o.Blocks[b].Succs()) == 1
}

// reopen turns the emitter to the end of b, whose terminator it takes off and returns. The edges stay.
func (o *Optimizer) reopen(b ir.BlockID) ir.Value {
	block := &o.Blocks[b]
	terminator := block.Terminator()
	block.Code = block.Code[:len(block.Code)-1]
	o.Block = b
	o.Line = o.Inst(terminator).Line
	return terminator
}

// mergeChains makes one block of each straight run of blocks.
func (o *Optimizer) mergeChains() {
	for _, b := range o.Order {
		for changed := true; changed && !o.isRemoved(b); {
			changed = o.mergeSuccessor(b)
		}
	}
}

// mergeSuccessor appends to b the block that only b's jump reaches, and reports whether there was one.
func (o *Optimizer) mergeSuccessor(b ir.BlockID) bool {
	succs := o.Blocks[b].Succs()
	if len(succs) != 1 || len(o.Blocks[succs[0]].Preds) != 1 || succs[0] == b {
		return false
	}
	s := succs[0]
	o.reopen(b)
	for _, v := range o.Blocks[s].Code {
		if o.Op(v) == ir.Phi {
			o.Replace(v, o.Arg(v, 0))
		} else {
			o.Append(v)
		}
	}
	o.Blocks[b].NoUnroll = o.Blocks[b].NoUnroll || o.Blocks[s].NoUnroll
	o.Blocks[s].Code = o.Blocks[s].Code[:0]
	o.RemoveEdge(b, s)
	o.TakeSuccessors(b, s)
	return true
}

// skipEmptySuccessor leads an edge of b past a block that only jumps on, and reports whether it did.
func (o *Optimizer) skipEmptySuccessor(b ir.BlockID) bool {
	for _, s := range o.Blocks[b].Succs() {
		if !o.onlyJumps(s) || o.Blocks[s].NoUnroll {
			continue
		}
		to := o.Blocks[s].Succs()[0]
		switch {
		case o.onlyJumps(to): // it may be a cycle of empty blocks
		case slices.Contains(o.Blocks[b].Succs(), to): // a branch's successors must differ
		case o.Nodes[to].Index <= o.Nodes[s].Index && len(o.Blocks[s].Preds) > 1: // lanes reconverge at a shared latch
		default:
			o.copyPhiArgs(s, to)
			o.Redirect(b, s, to)
			o.removeIfUnreachable(s)
			return true
		}
	}
	return false
}

// copyPhiArgs readies the phis of to for one more edge, which carries what the edge from like does.
func (o *Optimizer) copyPhiArgs(like, to ir.BlockID) {
	if phis := o.Phis(to); len(phis) > 0 {
		edge := o.PredIndex(like, to)
		for _, phi := range phis {
			o.AddArg(phi, o.Args(phi)[edge])
		}
	}
}

func (o *Optimizer) removeIfUnreachable(b ir.BlockID) {
	if block := &o.Blocks[b]; len(block.Preds) == 0 {
		for len(block.Succs()) > 0 {
			o.RemoveEdge(b, block.Succs()[0])
		}
		block.Code = block.Code[:0]
	}
}
