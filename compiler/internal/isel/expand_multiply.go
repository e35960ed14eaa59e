package isel

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// multiplyWide computes a*b + addend from two words.
func (e *Expander) multiplyWide(signed bool, a, b ir.Value, addend halves) halves {
	v := e.Machine(sass.IMADWide, signedness(signed), sass.FirstResult, ir.In(sass.WideA, a), ir.In(sass.WideB, b),
		ir.In(sass.WideAddend, addend.lo), ir.In(sass.WideAddend, addend.hi))
	return halves{v, v + 1}
}

// multiplyAdd computes the low 64 bits of x*y + addend.
func (e *Expander) multiplyAdd(x, y, addend halves) halves {
	sum := e.multiplyWide(false, x.lo, y.lo, addend)
	sum.hi = e.Binary(ir.Add, e.Binary(ir.Mul, x.lo, y.hi), sum.hi)
	sum.hi = e.Binary(ir.Add, e.Binary(ir.Mul, x.hi, y.lo), sum.hi)
	return sum
}

var productOps = [...]ir.Op{ir.Mul, ir.MulHiU, ir.MulHiS}

// findProducts pairs the multiplications in b that give the two halves of one product.
func (e *Expander) findProducts(b ir.BlockID) {
	code := e.Blocks[b].Code
	isHigh := func(v ir.Value) bool { return e.Op(v) == ir.MulHiU || e.Op(v) == ir.MulHiS }
	if !slices.ContainsFunc(code, isHigh) {
		return
	}
	e.products = e.products[:0]
	for _, v := range code {
		if isHigh(v) || e.Op(v) == ir.Mul && e.Type(v) == ir.B32 {
			e.products = append(e.products, v)
		}
	}
	byFactors := func(x, y ir.Value) int {
		return cmp.Or(cmp.Compare(e.Arg(x, 0), e.Arg(y, 0)), cmp.Compare(e.Arg(x, 1), e.Arg(y, 1)))
	}
	// Among those with the same factors, the last low half comes to lie before the first high one.
	rank := func(v ir.Value) int { return slices.Index(productOps[:], e.Op(v)) }
	slices.SortFunc(e.products, func(x, y ir.Value) int {
		return cmp.Or(byFactors(x, y), rank(x)-rank(y), cmp.Compare(x, y))
	})
	for i, high := range e.products[1:] {
		if low := e.products[i]; e.Op(low) == ir.Mul && isHigh(high) && byFactors(low, high) == 0 {
			e.otherHalf[low] = high
			e.otherHalf[high] = low
		}
	}
}

// mergeProducts computes v and the other half of its product with one instruction.
func (e *Expander) mergeProducts(v ir.Value) {
	low, high := v, e.otherHalf[v]
	if e.Op(low) != ir.Mul {
		low, high = high, low
	}
	zero := e.Const32(0)
	product := e.multiplyWide(e.Op(high) == ir.MulHiS, e.Arg(v, 0), e.Arg(v, 1), halves{zero, zero})
	e.Replace(low, product.lo)
	e.Replace(high, product.hi)
}
