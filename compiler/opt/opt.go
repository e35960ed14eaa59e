// Package opt holds the machine-independent passes. Each takes an analyzed function and leaves it analyzed.
package opt

import "github.com/rules-cubin/rules_cubin/compiler/ir"

// Optimizer holds memory that is reused from function to function.
type Optimizer struct {
	ir.Emitter
	zeros   []uint64 // by value: bits known to be zero
	numbers []ir.Value
	counted int // values in numbers

	uses, tally []int32
	marks       []bool
	work        []ir.Value
	operands    []ir.Arg
	splits      []split
	exitValues  []ir.Value
	clones      []ir.Value
	variables   ir.Variables
	run         []wordAccess
	origins     []origin
}

// Start turns the optimizer to a function.
func (o *Optimizer) Start(f *ir.Func) {
	o.Func = f
	o.Line = 0
	o.zeros = o.zeros[:0]
}

// operandsOf returns the two arguments of v if its operation is op.
func (o *Optimizer) operandsOf(v ir.Value, op ir.Op) (x, y ir.Value, ok bool) {
	if o.Op(v) != op {
		return ir.None, ir.None, false
	}
	args := o.Args(v)
	return args[0].Value, args[1].Value, true
}

// withConst returns the arguments of v if it applies op to a value and a constant.
func (o *Optimizer) withConst(v ir.Value, op ir.Op) (x ir.Value, c uint64, ok bool) {
	x, y, ok := o.operandsOf(v, op)
	if ok {
		c, ok = o.ConstOf(y)
	}
	return x, c, ok
}
