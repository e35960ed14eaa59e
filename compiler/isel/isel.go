// Package isel turns generic operations into SASS operations with legal operands.
package isel

import "github.com/rules-cubin/rules_cubin/compiler/ir"

// Selector holds memory that is reused from function to function.
type Selector struct {
	ir.Emitter
	uses, local, position []int32
	work                  []ir.Value
	args                  []ir.Arg

	halves            []halves
	partner, products []ir.Value
	needsHigh         []bool
	copies            []leafCopy
	literals          []uint64
}

// StartUnit forgets what the functions of the last kernel shared.
func (s *Selector) StartUnit() { s.literals = s.literals[:0] }

// Start turns the selector to a function.
func (s *Selector) Start(f *ir.Func) { s.Func, s.Line = f, 0 }
