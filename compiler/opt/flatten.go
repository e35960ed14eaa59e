package opt

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// What an arm may cost and still run under a guard. A branch costs a few instructions, and keeps
// the scheduler from overlapping the arm's loads with anything else.
const (
	armBudget        = 8
	loadingArmBudget = 20
	conditionBudget  = 3 // for the second half of a && or ||
)

// Flatten merges straight runs of blocks, skips empty ones, and replaces short branches by guards and selects.
func (o *Optimizer) Flatten() {
	for _, b := range o.Order {
		for len(o.Blocks[b].Code) > 0 && o.absorbSuccessor(b) {
		}
	}
	for _, b := range slices.Backward(o.Order) {
		for len(o.Blocks[b].Code) > 0 && (o.skipEmptySuccessor(b) || o.convertBranch(b) || o.joinConditions(b)) {
		}
	}
	// Only now, so that a chain of blocks is copied once and not once for each link.
	for _, b := range o.Order {
		for len(o.Blocks[b].Code) > 0 && o.absorbSuccessor(b) {
		}
	}
	o.Analyze()
	o.ResolveAll()
}

func (o *Optimizer) dropTerminator(b ir.BlockID) {
	o.Block, o.Line = b, o.Inst(o.Blocks[b].Terminator()).Line
	o.Blocks[b].Code = o.Blocks[b].Code[:len(o.Blocks[b].Code)-1]
}

// absorbSuccessor appends to b the block that only b's jump reaches.
func (o *Optimizer) absorbSuccessor(b ir.BlockID) bool {
	succs := o.Blocks[b].Succs()
	if len(succs) != 1 || len(o.Blocks[succs[0]].Preds) != 1 || succs[0] == b {
		return false
	}
	s := succs[0]
	o.dropTerminator(b)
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

// skipEmptySuccessor leads an edge past a block that only jumps on.
func (o *Optimizer) skipEmptySuccessor(b ir.BlockID) bool {
	for _, s := range o.Blocks[b].Succs() {
		empty := &o.Blocks[s]
		if len(empty.Code) != 1 || len(empty.Succs()) != 1 || empty.NoUnroll {
			continue
		}
		to := empty.Succs()[0]
		if len(o.Blocks[to].Code) == 1 && len(o.Blocks[to].Succs()) == 1 || slices.Contains(o.Blocks[b].Succs(), to) ||
			o.Nodes[to].Index <= o.Nodes[s].Index && len(empty.Preds) > 1 { // lanes reconverge at a shared latch
			continue
		}
		o.copyPhiArgs(s, to)
		o.Redirect(b, s, to)
		o.dropIfUnreachable(s)
		return true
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

func (o *Optimizer) dropIfUnreachable(b ir.BlockID) {
	if block := &o.Blocks[b]; len(block.Preds) == 0 {
		for len(block.Succs()) > 0 {
			o.RemoveEdge(b, block.Succs()[0])
		}
		block.Code = block.Code[:0]
	}
}

// armCost returns what b costs when it runs under a guard, and whether it loads. ok is false if it cannot.
func (o *Optimizer) armCost(b ir.BlockID) (cost int, loads, ok bool) {
	code := o.Blocks[b].Code
	if len(o.Blocks[b].Preds) != 1 || len(code) > 4*loadingArmBudget {
		return 0, false, false
	}
	for _, v := range code[:len(code)-1] {
		switch op := o.Op(v); {
		case op == ir.Pack, op == ir.Lo, op == ir.Hi, op == ir.ZeroExtend, op == ir.Not, op == ir.Phi:
		case o.IsPure(v):
			cost++
			if op.IsMachine() && slowClass(op.Sass().Class(o.Inst(v).Mods())) {
				cost += 2
			}
		case op.IsMachine() && op.Sass().Has(sass.MayLoad|sass.MayStore) && !op.Sass().Has(sass.Convergent|sass.Branch|sass.UniformPath):
			cost, loads = cost+1, loads || op.Sass().Has(sass.MayLoad)
		default:
			return 0, false, false
		}
	}
	return cost, loads, true
}

func slowClass(c sass.Class) bool { return c == sass.ClassXU || c == sass.ClassFP64 }

// convertBranch flattens an if, with or without an else.
func (o *Optimizer) convertBranch(b ir.BlockID) bool {
	if len(o.Blocks[b].Succs()) != 2 {
		return false
	}
	sides := [2]ir.BlockID(o.Blocks[b].Succs())
	var ends [2]ir.BlockID // where each side leads, past its arm
	var costs [2]int
	budget := armBudget
	for i, s := range sides {
		for len(o.Blocks[s].Preds) == 1 && len(o.Blocks[s].Succs()) == 1 &&
			len(o.Blocks[o.Blocks[s].Succs()[0]].Code) <= 4*loadingArmBudget && len(o.Blocks[s].Code) <= 4*loadingArmBudget && o.absorbSuccessor(s) {
		}
		ends[i] = s
		if cost, loads, ok := o.armCost(s); ok && len(o.Blocks[s].Succs()) == 1 {
			ends[i] = o.Blocks[s].Succs()[0]
			costs[i] = cost
			if loads {
				budget = loadingArmBudget
			}
		}
	}
	join := ends[0]
	if join != ends[1] || max(costs[0], costs[1]) > budget {
		return false
	}
	from := sides
	for i, s := range sides {
		if s == join {
			from[i] = b
		}
	}
	branch := o.Blocks[b].Terminator()
	o.dropTerminator(b)
	condition := o.condition(branch, 0)
	for i, s := range sides {
		if s != join {
			o.runGuarded(s, o.condition(branch, i))
		}
	}
	o.selectPhiArgs(join, condition, from[0], from[1])
	o.Append(branch)
	kept := sides[0]
	o.MakeJump(b, kept)
	o.dropIfUnreachable(sides[1])
	if kept != join {
		o.absorbSuccessor(b)
	}
	return true
}

// condition returns the predicate under which a branch goes to its successor with the given index.
func (o *Optimizer) condition(branch ir.Value, side int) ir.Value {
	a := o.Args(branch)[0]
	if side == 1 {
		a.Flags ^= sass.Not
	}
	return o.valueOf(a)
}

// valueOf returns a predicate argument as a value.
func (o *Optimizer) valueOf(a ir.Arg) ir.Value {
	if a.Flags&sass.Not != 0 {
		return o.Unary(ir.Not, a.Value)
	}
	return a.Value
}

// andGuard returns a predicate that holds where both condition and the guard of v do.
func (o *Optimizer) andGuard(condition, v ir.Value) ir.Value {
	if guard := o.Guard(v); guard.Value != ir.None {
		return o.Binary(ir.And, condition, o.valueOf(guard))
	}
	return condition
}

// runGuarded moves an arm's instructions to the current block, and guards those that have effects.
func (o *Optimizer) runGuarded(arm ir.BlockID, condition ir.Value) {
	code := o.Blocks[arm].Code
	for _, v := range code[:len(code)-1] {
		if o.Op(v) == ir.Phi {
			o.Replace(v, o.Arg(v, 0))
			continue
		}
		if !o.IsPure(v) {
			o.SetSlot(v, ir.Arg{Value: o.andGuard(condition, v), Slot: ir.SlotGuard})
		}
		o.Append(v)
	}
	o.Blocks[arm].Code = append(code[:0], code[len(code)-1])
}

// selectPhiArgs makes two edges into join carry the same values, chosen by the condition.
func (o *Optimizer) selectPhiArgs(join ir.BlockID, condition ir.Value, ifTrue, ifFalse ir.BlockID) {
	if len(o.Phis(join)) == 0 {
		return
	}
	i, j := o.PredIndex(ifTrue, join), o.PredIndex(ifFalse, join)
	for _, phi := range o.Phis(join) {
		if x, y := o.Arg(phi, i), o.Arg(phi, j); x != y {
			chosen := o.Select(condition, x, y)
			o.Args(phi)[i].Value, o.Args(phi)[j].Value = chosen, chosen
		}
	}
}

// joinConditions turns two branches that share a target into one, as for && and ||.
func (o *Optimizer) joinConditions(b ir.BlockID) bool {
	succs := o.Blocks[b].Succs()
	if len(succs) != 2 {
		return false
	}
	for side, second := range succs {
		shared := succs[1-side]
		sharedSide := slices.Index(o.Blocks[second].Succs(), shared)
		if len(o.Blocks[second].Succs()) != 2 || sharedSide < 0 || o.Nodes[second].Loop != o.Nodes[b].Loop {
			continue
		}
		if cost, _, ok := o.armCost(second); !ok || cost+o.differingPhis(shared, b, second) > conditionBudget {
			continue
		}
		outer, inner := o.Blocks[b].Terminator(), o.Blocks[second].Terminator()
		o.dropTerminator(b)
		first := o.condition(outer, side)
		o.runGuarded(second, first)
		o.selectPhiArgs(shared, first, second, b)
		onward := ir.Arg{Value: o.Binary(ir.And, first, o.condition(inner, 1-sharedSide))}
		if sharedSide == 0 {
			onward.Flags = sass.Not
		}
		o.SetArgs(inner, onward)
		o.Inst(inner).Flags &= o.Inst(outer).Flags
		o.Append(outer)
		o.MakeJump(b, second)
		return o.absorbSuccessor(b)
	}
	return false
}

func (o *Optimizer) differingPhis(join, x, y ir.BlockID) (n int) {
	if len(o.Phis(join)) == 0 {
		return 0
	}
	i, j := o.PredIndex(x, join), o.PredIndex(y, join)
	for _, phi := range o.Phis(join) {
		if o.Arg(phi, i) != o.Arg(phi, j) {
			n++
		}
	}
	return n
}
