package opt

// Address space inference. A generic load or store is slower than a shared or local one, so
// InferSpaces finds those whose address came from one window and is still inside it.
//
// PTX addresses are plain numbers, so a sum need not stay where its pointer was:
//
//	d = (s - out) >> 2;  p = s - (d << 2)    // s is in shared memory, and p is out
//
// An offset that leads from a window to another space depends on where the window lies. It must
// therefore come from a generic address, or from something that may hide one: memory, a call, or
// a 64-bit argument. An optimistic forward dataflow gives every value one of three origins,
// and a pointer keeps its window only across an offset that is plain, or too small to be such a distance.

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// An origin says how a value depends on generic addresses.
type origin uint8

const (
	undecided origin = iota
	plain            // it does not
	anywhere         // in any way
	inWindow         // plus an ir.Window: it points there
)

func meet(a, b origin) origin {
	if a == undecided || b == undecided || a == b {
		return max(a, b)
	}
	return anywhere
}

const (
	// maxPointerSteps bounds how many additions separate an address from the conversion that made it generic.
	maxPointerSteps = 8
	// maxOriginSweeps bounds the search, which takes a sweep for each back edge that an origin crosses.
	maxOriginSweeps = 16
	// maxSmallOffset is far less than the 16 MiB of a window.
	maxSmallOffset = 1 << 20
)

// InferSpaces turns generic loads and stores into shared and local ones where the address came from there.
func (o *Optimizer) InferSpaces() {
	if !o.mayInferSpaces() || !o.findOrigins() {
		return
	}
	for _, b := range o.Order {
		for _, v := range o.Rebuild(b) {
			if isGenericAccess(o.Op(v)) {
				o.specialize(v)
			}
			o.Append(v)
		}
	}
}

func isGenericAccess(op ir.Op) bool { return op.Is(sass.LD) || op.Is(sass.ST) }

// mayInferSpaces reports whether the function both makes and uses generic addresses.
func (o *Optimizer) mayInferSpaces() bool {
	converts, accesses := false, false
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			converts = converts || o.Op(v) == ir.ToGeneric
			accesses = accesses || isGenericAccess(o.Op(v))
		}
	}
	return converts && accesses
}

// findOrigins fills o.origins, and reports whether they settled.
func (o *Optimizer) findOrigins() bool {
	o.origins = ir.Filled(o.origins, len(o.Insts), plain) // which the leaves stay
	o.work = o.work[:0]
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			o.recordZeros(v)
			for result := v; result < v+ir.Value(o.Inst(v).Results); result++ {
				o.origins[result] = undecided
				o.work = append(o.work, result)
			}
		}
	}
	for range maxOriginSweeps {
		changed := false
		for _, v := range o.work {
			was := o.origins[v]
			o.origins[v] = meet(was, o.originOf(o.Def(v)))
			changed = changed || o.origins[v] != was
		}
		if !changed {
			return true
		}
	}
	return false
}

// originOf returns the origin of an instruction's results, from those of its arguments.
func (o *Optimizer) originOf(v ir.Value) origin {
	op, args := o.Op(v), o.Args(v)
	switch op {
	case ir.ToGeneric:
		return inWindow + origin(o.Inst(v).Aux)
	case ir.Compare:
		return plain
	case ir.Select:
		return o.commonOrigin(args[1:])
	case ir.Phi:
		return o.commonOrigin(args)
	case ir.Pack:
		return anywhere // it may be a kernel's argument
	case ir.Add, ir.Sub:
		x, y := o.origins[args[0].Value], o.origins[args[1].Value]
		switch {
		case x >= inWindow && o.staysInWindow(args[1].Value):
			return x
		case op == ir.Add && y >= inWindow && o.staysInWindow(args[0].Value):
			return y
		case op == ir.Sub && x >= inWindow && x == y:
			return plain
		}
	}
	if o.IsPure(v) && o.commonOrigin(args) <= plain {
		return plain
	}
	return anywhere
}

func (o *Optimizer) commonOrigin(args []ir.Arg) origin {
	common := undecided
	for _, a := range args {
		common = meet(common, o.origins[a.Value])
	}
	return common
}

// staysInWindow reports whether an offset cannot be the distance from a window to another space.
func (o *Optimizer) staysInWindow(offset ir.Value) bool {
	return o.origins[offset] == plain || o.maxOf(offset) < maxSmallOffset
}

func (o *Optimizer) specialize(v ir.Value) {
	in, address := *o.Inst(v), o.Arg(v, 0)
	var load, store sass.Op
	switch o.origins[address] {
	case inWindow + origin(ir.SharedWindow):
		load = sass.LDS
		store = sass.STS
	case inWindow + origin(ir.LocalWindow):
		load = sass.LDL
		store = sass.STL
	default:
		return
	}
	op := store
	if in.Op.Is(sass.LD) {
		op = load
	}
	if in.Mods().Order() >= sass.Strong {
		o.Mark(v, ir.Volatile)
	}
	o.Line = in.Line
	inside := o.Emit(ir.FromGeneric, ir.B32, uint64(o.origins[address]-inWindow), address)
	o.Args(v)[0].Value = inside
	o.Inst(v).Op, o.Inst(v).Aux = ir.MachineOp(op), uint64(in.Mods().Type())
}

// looksLikeIndex guesses which side of a sum is not the pointer.
func (o *Optimizer) looksLikeIndex(v ir.Value) bool {
	switch o.Op(v) {
	case ir.Const, ir.Mul, ir.Shl, ir.MulWideU, ir.MulWideS, ir.ZeroExtend, ir.SignExtend:
		return true
	}
	return false
}

// foldFromGeneric cancels a conversion against the one that made the address generic.
func (o *Optimizer) foldFromGeneric(window ir.Window, address ir.Value, steps int) ir.Value {
	if in := o.Inst(address); in.Op == ir.ToGeneric && ir.Window(in.Aux) == window {
		return o.Arg(address, 0)
	}
	x, y, ok := o.operandsOf(address, ir.Add)
	if !ok || steps == 0 {
		return ir.None
	}
	if o.looksLikeIndex(x) {
		x, y = y, x
	}
	if inside := o.foldFromGeneric(window, x, steps-1); inside != ir.None {
		return o.binary(ir.Add, inside, o.unary(ir.Lo, y))
	}
	return ir.None
}
