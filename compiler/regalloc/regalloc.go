// Package regalloc gives every value of a function a register or a stack slot.
//
// It spills until the pressure fits, merges the values that want one register or neighbouring ones,
// and gives each merged group the first registers that are free wherever it is live.
package regalloc

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// Mask is a set of registers of one file.
type Mask [4]uint64

// Add puts a register into the set.
func (m *Mask) Add(reg int32) { m[reg/64] |= 1 << (reg % 64) }

// Count returns the size of the set.
func (m *Mask) Count() (n int32) {
	for _, word := range m {
		n += int32(bits.OnesCount64(word))
	}
	return n
}

// End returns one more than the highest register in the set.
func (m *Mask) End() (end int32) {
	for i, word := range m {
		if word != 0 {
			end = int32(64*i + bits.Len64(word))
		}
	}
	return end
}

// Usage is the registers of each file that a function, or anything that it calls, may write.
type Usage [ir.NumTypes]Mask

func (u *Usage) include(other *Usage) {
	for t := range u {
		for i := range u[t] {
			u[t][i] |= other[t][i]
		}
	}
}

// Everything is what a call may write when its callee is unknown or recursive.
var Everything = Usage{ir.B32: everyRegister, ir.Pred: everyRegister, ir.Barrier: {1<<abi.ScratchBarriers - 1}, ir.Uniform: everyRegister, ir.UniformPred: everyRegister}

var everyRegister = Mask{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

// Options says what a function may use.
type Options struct {
	Limit int32 // general registers
	// Goal is the top of the occupancy step that the function should stay within. Below it, registers are free.
	Goal int32
	// Callees holds the usage of each function of the unit that this one calls.
	Callees []*Usage
	// AvoidStalls spends registers below the goal on avoiding bank conflicts, and waits for late reads.
	AvoidStalls bool
}

// Assignment is the outcome of allocation.
type Assignment struct {
	// Location holds each value's register, or for a Stack value its slot: a word after the function's own frame.
	Location  []int32
	Slots     int32
	Registers int32 // general registers that the function itself uses
	Limit     int32 // the most that it may
	Usage     Usage
}

// Allocator holds memory that is reused from function to function.
type Allocator struct {
	Assignment
	f       *ir.Func
	live    *ir.Liveness
	options Options
	stacked bool // there are Stack values, so Scratch is reserved

	spiller
	intervals
	coalescer
	assigner
}

// Start turns the allocator to a function whose liveness is given. No edge that carries phi arguments may be critical.
func (a *Allocator) Start(f *ir.Func, live *ir.Liveness, options Options) {
	a.f = f
	a.live = live
	a.options = options
	a.stacked = false
	a.Limit = options.Limit
}

// Spill brings the pressure in each file down to its limit, and reports whether it changed the code.
func (a *Allocator) Spill(limit ir.Pressure) (spilled bool) {
	a.Measure()
	for _, t := range []ir.Type{ir.Pred, ir.Uniform, ir.B32} {
		spilled = a.spill(t, limit[t]) || spilled
	}
	return spilled
}

// Miss says how far an assignment falls short. Nothing is missed if both counts are 0.
type Miss struct {
	File     ir.Type
	Unplaced int32 // groups that found no registers in that file
	OverGoal int32 // general registers beyond the goal
}

// Assign tries to give every value a place. The pressure must have been measured since the code last changed.
// With splitLongLived, a long-lived value is copied into a short-lived tuple instead of living there.
func (a *Allocator) Assign(splitLongLived bool) Miss {
	a.thrifty = splitLongLived
	a.buildIntervals()
	a.coalesce()
	file, unplaced := a.assign()
	return Miss{File: file, Unplaced: unplaced, OverGoal: max(a.Registers-a.options.Goal, 0)}
}

// Finish completes an assignment that placed every group. The result is good until the next Start.
func (a *Allocator) Finish() *Assignment {
	a.insertConstraintCopies()
	return &a.Assignment
}

// SpillPredicates does the part of Spill that adds to the pressure on general registers, ahead of it.
// It leaves a predicate or two free for ordering, and reports whether it changed the code.
func (a *Allocator) SpillPredicates(f *ir.Func, live *ir.Liveness, callees []*Usage) bool {
	a.f = f
	a.live = live
	a.options = Options{Callees: callees}
	a.Measure()
	return a.spill(ir.Pred, abi.Predicates-2)
}

// Measure finds the pressure in each block.
func (a *Allocator) Measure() {
	a.peaks = ir.Zeroed(a.peaks, len(a.f.Blocks))
	for _, b := range a.f.Order {
		a.peaks[b] = a.live.Peak(a.f, b)
	}
}

// spillSlack is the room that spilling leaves for Scratch and for alignment.
const spillSlack = 2

// clobbers returns what the call v may write.
func (a *Allocator) clobbers(v ir.Value) *Usage {
	if in := a.f.Inst(v); in.Op == ir.Call {
		return a.options.Callees[in.Aux]
	}
	return &Everything
}

// movesArgs reports whether an operation takes its arguments by parallel copy, from wherever they are.
func movesArgs(op ir.Op) bool { return op == ir.Phi || op.IsCall() || op == ir.Return }
