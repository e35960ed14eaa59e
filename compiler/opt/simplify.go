package opt

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// maxRounds bounds how often folded branches make Simplify start again.
const maxRounds = 4

// Simplify folds constants and identities, merges equal values, and removes branches that always go one way.
func (o *Optimizer) Simplify() {
	for range maxRounds {
		o.resetNumbersFor(len(o.Insts))
		for _, b := range o.Order {
			for _, v := range o.Rebuild(b) {
				o.Line = o.Inst(v).Line
				o.ResolveArgs(v)
				if with := o.settle(v); with != v && with != ir.None {
					for r := range ir.Value(o.Inst(v).Results) {
						o.Replace(v+r, with+r)
					}
				}
			}
		}
		o.ResolvePhis()
		if !o.foldBranches() {
			return
		}
		o.Analyze()
	}
}

// settle returns a value that equals v. If it finds no better one, it appends v to the current block.
func (o *Optimizer) settle(v ir.Value) ir.Value {
	switch op := o.Op(v); {
	case op == ir.Phi:
		if with := o.foldPhi(v); with != ir.None {
			return with
		}
	case op == ir.Branch:
		o.absorbNot(&o.Args(v)[0])
	case op.IsMachine():
		if !o.foldGuard(v) || op.Is(sass.LDC) && o.foldConstantLoad(v) {
			return ir.None
		}
		if with := o.foldMachine(v); with != ir.None {
			return with
		}
	case op < ir.Call && op != ir.Params:
		if with := o.fold(v); with != ir.None {
			return with
		}
	}
	if t := o.Type(v); o.recordZeros(v) == t.Mask() && o.Inst(v).Results == 1 && o.IsPure(v) {
		return o.Const(t, 0)
	}
	if o.IsPure(v) || o.IsInvariantLoad(v) {
		if twin := o.number(v); twin != v {
			return twin
		}
	}
	o.Blocks[o.Block].Code = append(o.Blocks[o.Block].Code, v)
	return v
}

// build returns the simplest value for a generic operation.
func (o *Optimizer) build(op ir.Op, t ir.Type, aux uint64, values ...ir.Value) ir.Value {
	v := o.Emit(op, t, aux, values...)
	return o.resettle(v)
}

// resettle simplifies the instruction that was appended last.
func (o *Optimizer) resettle(v ir.Value) ir.Value {
	code := &o.Blocks[o.Block].Code
	*code = (*code)[:len(*code)-1]
	return o.settle(v)
}

func (o *Optimizer) unary(op ir.Op, x ir.Value) ir.Value {
	return o.build(op, o.ResultType(op, x), 0, x)
}

func (o *Optimizer) binary(op ir.Op, x, y ir.Value) ir.Value {
	return o.build(op, o.ResultType(op, x), 0, x, y)
}

// binaryConst applies op to x and a constant of the type that op expects.
func (o *Optimizer) binaryConst(op ir.Op, x ir.Value, c uint64) ir.Value {
	t := o.Type(x)
	if op >= ir.Shl && op <= ir.ShrS {
		t = ir.B32
	}
	return o.binary(op, x, o.Const(t, c))
}

func (o *Optimizer) resetNumbersFor(values int) {
	size := 64
	for size < 2*values {
		size *= 2
	}
	o.numbers = ir.Zeroed(o.numbers, size)
	o.counted = 0
}

// number returns an equal value that is available in the current block, or enters v as that value.
func (o *Optimizer) number(v ir.Value) ir.Value {
	const multiplier = 0x9e3779b97f4a7c15
	in, args := o.Inst(v), o.Args(v)
	hash := (in.Aux ^ in.Aux>>29 ^ uint64(in.Op)<<20) * multiplier
	for _, a := range args {
		hash = (hash ^ hash>>32 + uint64(a.Value) + uint64(a.Flags)<<32) * multiplier
	}
	for i := hash >> 33; ; i++ {
		slot := &o.numbers[i&uint64(len(o.numbers)-1)]
		if *slot == ir.None {
			if o.counted < len(o.numbers)*3/4 {
				*slot = v
				o.counted++
			}
			return v
		}
		if twin := o.Inst(*slot); twin.Op == in.Op && twin.Aux == in.Aux && twin.Type == in.Type && twin.Flags == in.Flags &&
			twin.Results == in.Results && twin.Slot == in.Slot && slices.Equal(o.Args(*slot), args) {
			if !o.Dominates(twin.Block, o.Block) {
				*slot = v
			}
			return *slot
		}
	}
}

func (o *Optimizer) foldPhi(v ir.Value) ir.Value {
	only, undefined := ir.None, false
	for _, a := range o.Args(v) {
		switch {
		case o.Op(a.Value) == ir.Undef:
			undefined = true
		case a.Value == v || a.Value == only:
		case only != ir.None:
			return ir.None
		default:
			only = a.Value
		}
	}
	if only == ir.None {
		return o.Undef(o.Type(v))
	}
	if b := o.Inst(only).Block; undefined && b != ir.NoBlock && (b == o.Block || !o.Dominates(b, o.Block)) {
		return ir.None
	}
	return only
}

func (o *Optimizer) foldBranches() (changed bool) {
	for _, b := range o.Order {
		v := o.Blocks[b].Terminator()
		if o.Op(v) != ir.Branch {
			continue
		}
		if taken, known := o.truthOf(o.Args(v)[0]); known {
			succs := o.Blocks[b].Succs()
			to := succs[1]
			if taken {
				to = succs[0]
			}
			o.MakeJump(b, to)
			changed = true
		}
	}
	return changed
}
