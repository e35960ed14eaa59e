package opt

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// countedLoop is a loop of one block, in this form:
//
//	body: counter = phi start, counter + step
//	      ...
//	      branch (counter + lead) cond bound -> body, exit
//
// Step, lead and bound are defined outside it. Usually lead is the step.
type countedLoop struct {
	body, preheader      ir.BlockID
	counter, step, bound ir.Value
	lead                 ir.Value // None for 0
	cond                 ir.Cond
}

// maxStep keeps the sum of maxUnrollFactor steps from overflowing a signed word.
const maxStep = 1 << 28

// untilEqual reports whether the loop ends only by meeting its bound exactly.
func (l *countedLoop) untilEqual() bool { return l.cond&^ir.Signed == ir.NotEqual }

// countedLoopAt matches the loop that consists of the block b, and has a preheader.
func (o *Optimizer) countedLoopAt(b ir.BlockID) (l countedLoop, ok bool) {
	test := o.backEdgeCondition(b)
	tested, bound, ok := o.operandsOf(test.Value, ir.Compare)
	if !ok {
		return l, false
	}
	cond := ir.Cond(o.Inst(test.Value).Aux)
	if test.Flags&sass.Not != 0 {
		cond = cond.Negated()
	}
	varies := func(v ir.Value) bool { return o.Inst(v).Block == b }
	if varies(bound) {
		tested, bound = bound, tested
		cond = cond.Swapped()
	}
	l = countedLoop{body: b, preheader: o.Nodes[b].Idom, counter: tested, bound: bound, cond: cond}
	if x, y, ok := o.operandsOf(tested, ir.Add); ok && varies(x) != varies(y) {
		if varies(y) {
			x, y = y, x
		}
		l.counter = x
		l.lead = y
	}
	if varies(bound) || !varies(l.counter) || o.Op(l.counter) != ir.Phi {
		return l, false
	}
	l.step = o.stepOf(o.Arg(l.counter, o.PredIndex(b, b)), l.counter)
	return l, l.step != ir.None && !varies(l.step) && o.stepsTowardsBound(&l)
}

// stepsTowardsBound reports whether the step is small and has the sign that the comparison expects.
// One that is no constant is taken only for counting up, and is then tested at run time.
func (o *Optimizer) stepsTowardsBound(l *countedLoop) bool {
	bits, constant := o.ConstOf(l.step)
	step := o.Type(l.step).Signed(bits)
	if constant && (step == 0 || step > maxStep || step < -maxStep) {
		return false
	}
	switch l.cond &^ ir.Signed {
	case ir.Less, ir.LessEqual:
		return !constant || step > 0
	case ir.Greater, ir.GreaterEqual:
		return constant && step < 0
	}
	return l.untilEqual() && constant
}

// backEdgeCondition returns the predicate under which a loop of one block goes on.
func (o *Optimizer) backEdgeCondition(body ir.BlockID) ir.Arg {
	condition := o.Args(o.Blocks[body].Terminator())[0]
	if o.Blocks[body].Succs()[0] != body {
		condition.Flags ^= sass.Not
	}
	return condition
}

func (o *Optimizer) exitOf(body ir.BlockID) ir.BlockID {
	succs := o.Blocks[body].Succs()
	return other(succs[0], succs[1], body)
}

// tripCount returns how often the body runs, if that is a known number up to most, or else 0.
func (o *Optimizer) tripCount(l *countedLoop, most int) int {
	counter, startKnown := o.ConstOf(o.Arg(l.counter, o.PredIndex(l.preheader, l.body)))
	step, stepKnown := o.ConstOf(l.step)
	bound, boundKnown := o.ConstOf(l.bound)
	lead, leadKnown := uint64(0), true
	if l.lead != ir.None {
		lead, leadKnown = o.ConstOf(l.lead)
	}
	if !startKnown || !stepKnown || !boundKnown || !leadKnown {
		return 0
	}
	t := o.Type(l.counter)
	for trips := 1; trips <= most; trips++ {
		if !l.cond.Holds(t, (counter+lead)&t.Mask(), bound) {
			return trips
		}
		counter += step
	}
	return 0
}
