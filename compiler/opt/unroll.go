package opt

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

const (
	// unrolledSize is the most operations that the copies of a body may come to.
	unrolledSize = 160
	// maxGrowth is the most that a function's loops may add together. More would not fit the instruction cache.
	maxGrowth = 4096
)

// countedLoop is a loop of one block that goes on while counter + lead compares with bound.
type countedLoop struct {
	body, preheader      ir.BlockID
	counter, step, bound ir.Value
	lead                 ir.Value // None for 0
	cond                 ir.Cond
}

// Unroll writes out short loops of a known length. Ahead of other short loops it puts one that does
// several iterations at a time, so that more loads are in flight. The original loop does what is left over.
func (o *Optimizer) Unroll() {
	if len(o.Loops) == 1 {
		return
	}
	o.NormalizeLoops()
	added := 0
	o.exitValues = o.exitValues[:0]
	for loop := int32(1); int(loop) < len(o.Loops) && added < maxGrowth; loop++ {
		b := o.Header(loop)
		if o.Loops[loop].End-o.Loops[loop].First > 1 || o.Blocks[b].NoUnroll || len(o.Blocks[b].Succs()) != 2 {
			continue
		}
		if l, ok := o.countedLoopAt(b); ok {
			size, times := o.unrollFactor(&l)
			if trips := o.tripsOf(&l, unrolledSize/size); trips > 0 {
				o.unrollFully(&l, trips)
				added += trips * size
			} else if times > 1 {
				o.unroll(&l, times)
				added += times * size
			}
		}
	}
	if added > 0 {
		o.Analyze()
		o.useExitValues()
	}
}

// useExitValues makes the code after each unrolled loop take its values from whichever loop ran last.
func (o *Optimizer) useExitValues() {
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			args := o.Args(v)
			for i, a := range args {
				user := b
				if o.Op(v) == ir.Phi {
					user = o.Blocks[b].Preds[i]
				}
				if int(a.Value) < len(o.exitValues) && o.exitValues[a.Value] != ir.None && o.Inst(a.Value).Block != user {
					args[i].Value = o.exitValues[a.Value]
				}
			}
		}
	}
}

// tinyBody is the size up to which the loop's own instructions are reason enough to unroll it.
const tinyBody = 16

// unrollFactor returns the size of a body, and how many copies of it pay.
func (o *Optimizer) unrollFactor(l *countedLoop) (size, times int) {
	b := l.body
	loads := 0
	movable := true
	stores := false
	writes, local := false, false
	for _, v := range o.Blocks[b].Code[len(o.Phis(b)):] {
		switch op := o.Op(v); {
		case op == ir.Branch, op == ir.Pack, op == ir.Lo, op == ir.Hi:
			continue
		case o.IsPure(v):
		case op.Is(sass.LDG) && o.IsPlainLoad(v):
			loads, movable = loads+1, movable && o.IsInvariantLoad(v)
		case op.Is(sass.STG):
			stores = true
		case !op.IsMachine() || op.Sass() < sass.LDL || op.Sass() > sass.STS || o.IsConvergent(v) || o.Inst(v).Flags&ir.Volatile != 0:
			return unrolledSize + 1, 1
		}
		local = local || o.Op(v).Is(sass.STL)
		size, writes = size+1, writes || !o.IsRemovable(v)
	}
	times = 4
	for times > 1 && (times*size > unrolledSize || times*loads > 16) {
		times /= 2
	}
	if local || (loads == 0 || stores && !movable) && (size > tinyBody || writes || o.Op(l.step) != ir.Const) {
		times = 1
	}
	return size, times
}

// tripsOf returns how often the body runs, if that is a known number up to most, or else 0.
func (o *Optimizer) tripsOf(l *countedLoop, most int) int {
	t := o.Type(l.counter)
	counter, known := o.ConstOf(o.Arg(l.counter, o.PredIndex(l.preheader, l.body)))
	if !known || o.Op(l.step) != ir.Const || o.Op(l.bound) != ir.Const || l.lead != ir.None && o.Op(l.lead) != ir.Const {
		return 0
	}
	for trips := 1; trips <= most; trips++ {
		if !l.cond.Holds(t, (counter+o.Inst(l.lead).Aux)&t.Mask(), o.Inst(l.bound).Aux) {
			return trips
		}
		counter += o.Inst(l.step).Aux
	}
	return 0
}

// unrollFully runs all but the last iteration in the preheader, and takes the back edge away.
func (o *Optimizer) unrollFully(l *countedLoop, trips int) {
	entry, end := o.PredIndex(l.preheader, l.body), o.Blocks[l.preheader].Terminator()
	o.dropTerminator(l.preheader)
	o.clones = ir.Extend(o.clones, len(o.Insts))
	for _, phi := range o.Phis(l.body) {
		o.clones[phi] = o.Arg(phi, entry)
	}
	for range trips - 1 {
		o.copyBody(l.body)
		o.goRound(l.body)
	}
	o.Append(end)
	for _, phi := range o.Phis(l.body) {
		o.Args(phi)[entry].Value = o.clones[phi]
	}
	o.MakeJump(l.body, o.exitOf(l.body))
}

func (o *Optimizer) exitOf(body ir.BlockID) ir.BlockID {
	return o.Blocks[body].Succs()[0] + o.Blocks[body].Succs()[1] - body
}

// latest returns the newest copy of v, if v belongs to the body.
func (o *Optimizer) latest(v ir.Value, body ir.BlockID) ir.Value {
	if o.Inst(v).Block == body {
		return o.clones[v]
	}
	return v
}

// copyBody appends one iteration to the current block.
func (o *Optimizer) copyBody(body ir.BlockID) {
	code := o.Blocks[body].Code
	for _, v := range code[len(o.Phis(body)) : len(code)-1] {
		clone := o.Clone(v, o.Block)
		for i, a := range o.Args(clone) {
			o.Args(clone)[i].Value = o.latest(a.Value, body)
		}
		for r := range ir.Value(o.Inst(v).Results) {
			o.clones[v+r] = clone + r
		}
		o.Append(clone)
	}
}

// goRound gives the copies of the phis their values for the next iteration.
func (o *Optimizer) goRound(body ir.BlockID) {
	back := o.PredIndex(body, body)
	o.work = o.work[:0]
	for _, phi := range o.Phis(body) {
		o.work = append(o.work, o.latest(o.Arg(phi, back), body))
	}
	for i, phi := range o.Phis(body) {
		o.clones[phi] = o.work[i]
	}
}

func (o *Optimizer) countedLoopAt(b ir.BlockID) (l countedLoop, ok bool) {
	branch := o.Args(o.Blocks[b].Terminator())[0]
	tested, bound, ok := o.operandsOf(branch.Value, ir.Compare)
	if !ok {
		return l, false
	}
	l = countedLoop{body: b, preheader: o.Nodes[b].Idom, cond: ir.Cond(o.Inst(branch.Value).Aux)}
	if (o.Blocks[b].Succs()[0] == b) == (branch.Flags&sass.Not != 0) {
		l.cond = l.cond.Negated()
	}
	varies := func(v ir.Value) bool { return o.Inst(v).Block == b }
	if varies(bound) {
		tested, bound, l.cond = bound, tested, l.cond.Swapped()
	}
	l.counter = tested
	l.bound = bound
	if x, y, ok := o.operandsOf(tested, ir.Add); ok && varies(x) != varies(y) {
		l.counter = x
		l.lead = y
		if varies(y) {
			l.counter = y
			l.lead = x
		}
	}
	if varies(bound) || !varies(l.counter) || o.Op(l.counter) != ir.Phi {
		return l, false
	}
	l.step = o.stepOf(o.Arg(l.counter, o.PredIndex(b, b)), l.counter)
	if l.step == ir.None || varies(l.step) {
		return l, false
	}
	step, constant := o.ConstOf(l.step)
	signed := o.Type(l.step).Signed(step)
	if constant && (signed == 0 || signed > maxStep || signed < -maxStep) {
		return l, false
	}
	switch l.cond &^ ir.Signed {
	case ir.Less, ir.LessEqual:
		return l, !constant || signed > 0
	case ir.Greater, ir.GreaterEqual:
		return l, constant && signed < 0
	}
	return l, l.cond&^ir.Signed == ir.NotEqual && constant
}

// maxStep keeps a few steps from overflowing.
const maxStep = 1 << 28

func (o *Optimizer) unroll(l *countedLoop, times int) {
	phis, entry := o.Phis(l.body), o.PredIndex(l.preheader, l.body)
	fast, t := o.NewBlock(), o.Type(l.counter)
	o.Blocks[fast].NoUnroll, o.Blocks[l.body].NoUnroll = true, true
	o.dropTerminator(l.preheader)
	span := o.Binary(ir.Mul, l.step, o.Const(t, uint64(times-2)))
	limit, sound := o.Binary(ir.Sub, l.bound, span), o.Bool(true)
	if l.cond&^ir.Signed != ir.NotEqual {
		// The bound moves back by the span, unless that wraps round.
		sound = o.Compare(l.cond|ir.Equal, limit, l.bound)
		if o.Op(l.step) != ir.Const {
			sound = o.Binary(ir.And, sound, o.Compare(ir.Less, l.step, o.Const(t, maxStep)))
		}
	}
	// goesOn tests whether enough iterations remain, given that one does.
	goesOn := func(counter ir.Value) ir.Value {
		if l.lead != ir.None {
			counter = o.Binary(ir.Add, counter, l.lead)
		}
		switch step := t.Signed(o.Inst(l.step).Aux); {
		case l.cond&^ir.Signed != ir.NotEqual:
			return o.Compare(l.cond, counter, limit)
		case step > 0:
			return o.Compare(ir.Greater, o.Binary(ir.Sub, l.bound, counter), span)
		default:
			return o.Compare(ir.Greater, o.Binary(ir.Sub, counter, l.bound), o.Const(t, uint64(-step*int64(times-2))))
		}
	}
	o.Emit(ir.Branch, ir.Void, 0, o.Unary(ir.Not, o.Binary(ir.And, sound, goesOn(o.Arg(l.counter, entry)))))
	o.AddEdge(l.preheader, fast)

	o.Block = fast
	o.clones = ir.Extend(o.clones, len(o.Insts))
	for _, phi := range phis {
		o.clones[phi] = o.Emit(ir.Phi, o.Type(phi), 0, o.Arg(phi, entry))
	}
	for range times - 1 {
		o.copyBody(l.body)
		o.goRound(l.body)
	}
	o.copyBody(l.body)
	exit := o.Funnel(o.exitOf(l.body), func(p ir.BlockID) bool { return p == l.body })
	again := o.mergeAtExit(l.body, exit)
	o.goRound(l.body)
	o.Emit(ir.Branch, ir.Void, 0, o.Binary(ir.And, again, goesOn(o.clones[l.counter])))
	o.Block = o.NewBlock()
	o.AddEdge(fast, fast)
	o.AddEdge(fast, o.Block)
	o.Emit(ir.Branch, ir.Void, 0, o.Unary(ir.Not, again))
	o.AddEdge(o.Block, exit)
	o.AddEdge(o.Block, l.body)
	for i, phi := range phis {
		o.AddArg(o.Blocks[fast].Code[i], ir.Arg{Value: o.clones[phi]})
		o.AddArg(phi, ir.Arg{Value: o.clones[phi]})
	}
}

// mergeAtExit gives exit a phi for each value of the body and its latest copy.
// It returns the predicate under which the loop goes on after that copy.
func (o *Optimizer) mergeAtExit(body, exit ir.BlockID) ir.Value {
	o.exitValues = ir.Extend(o.exitValues, len(o.Insts))
	for _, v := range o.Blocks[body].Code {
		for r := v; r < v+ir.Value(o.Inst(v).Results); r++ {
			o.exitValues[r] = o.NewValue(ir.Inst{Op: ir.Phi, Type: o.Type(r)}, ir.Arg{Value: r}, ir.Arg{Value: o.clones[r]})
			o.InsertAtEnd(exit, o.exitValues[r])
		}
	}
	again := o.Args(o.Blocks[body].Terminator())[0]
	again.Value = o.clones[again.Value]
	if o.Blocks[body].Succs()[0] != body {
		again.Flags ^= sass.Not
	}
	return o.valueOf(again)
}
