package opt

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// fusions gives, for each add, the multiply that it can absorb and the operation that they make.
var fusions = [sass.NumOps]struct{ multiply, fused sass.Op }{
	sass.FADD:  {sass.FMUL, sass.FFMA},
	sass.DADD:  {sass.DMUL, sass.DFMA},
	sass.HADD2: {sass.HMUL2, sass.HFMA2},
}

// Contract fuses multiplies into adds where both allow it. A multiply is fused only if all its uses could
// absorb it, since it would otherwise stay, and keep its factors live for longer too.
func (o *Optimizer) Contract() {
	o.uses = o.CountUses(o.uses)
	o.fusible = scratch.Zeroed(o.fusible, len(o.Insts))
	o.work = o.work[:0]
	for _, b := range o.Order {
		for _, v := range o.Blocks[b].Code {
			if !o.isContractibleAdd(v) {
				continue
			}
			o.work = append(o.work, v)
			for _, a := range o.Args(v) {
				if o.productOf(v, a) != ir.None {
					o.fusible[a.Value]++
				}
			}
		}
	}
	for _, v := range o.work {
		// Of two products, the one with fewer uses is the likelier to disappear.
		args, best := o.Args(v), -1
		for i, a := range args {
			if o.fusible[a.Value] == o.uses[a.Value] && o.productOf(v, a) != ir.None &&
				(best < 0 || o.uses[a.Value] < o.uses[args[best].Value]) {
				best = i
			}
		}
		if best >= 0 {
			o.fuse(v, args[best], args[1-best])
		}
	}
}

func (o *Optimizer) isContractibleAdd(v ir.Value) bool {
	in := o.Inst(v)
	return in.Flags&ir.Contract != 0 && fusions[in.Op.Sass()].fused != sass.Invalid && len(o.Args(v)) == 2
}

// productOf returns the multiply behind an argument of an add, if the two can fuse.
func (o *Optimizer) productOf(add ir.Value, a ir.Arg) ir.Value {
	product := a.Value
	if lo, hi, ok := o.operandsOf(product, ir.Pack); ok && hi == lo+1 { // the two results of a DMUL
		product = lo
	}
	sum, in := o.Inst(add), o.Inst(product)
	if !in.Op.Is(fusions[sum.Op.Sass()].multiply) || in.Flags&ir.Contract == 0 || in.Mods() != sum.Mods()&^sass.Sat ||
		len(o.Args(product)) != 2 || o.Nodes[in.Block].Loop != o.Nodes[sum.Block].Loop {
		return ir.None
	}
	// A swizzle of the product carries over if the factors have it too.
	swizzle := a.Flags &^ sass.Neg
	repeatsHalf := func(factor int) bool { return o.Args(product)[factor].Flags&(sass.H0H0|sass.H1H1) != 0 }
	if swizzle != 0 && (swizzle != sass.H0H0 || !repeatsHalf(0) || !repeatsHalf(1)) {
		return ir.None
	}
	return product
}

// fuse applies x*y + addend => fma(x, y, addend) to add, in which term is the product.
func (o *Optimizer) fuse(add ir.Value, term, addend ir.Arg) {
	factors := o.Args(o.productOf(add, term))
	x, y := factors[0], factors[1]
	x.Flags ^= term.Flags & sass.Neg
	addend.Slot = sass.FMAAddend
	in := o.Inst(add)
	in.Op = ir.MachineOp(fusions[in.Op.Sass()].fused)
	in.Flags = 0
	o.SetArgs(add, x, y, addend)
}
