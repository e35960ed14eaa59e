package emit

// The phis of a block all read before any of them writes, and so do the words of a call. Such a
// parallel copy has to become a sequence in which no move overwrites what a later one reads.
//
// Each location is written at most once. So the moves, as edges from source to destination, form
// trees, and cycles with trees hanging off them. This is the usual sequentialization for leaving SSA
// form, as in Rideau, Serpette and Leroy's "windmills":
//
//  1. A move whose destination nothing still reads is safe. Doing it may make the move into its
//     source safe. That strips all the trees, from the leaves inward.
//  2. Only cycles are left. One of n locations takes n-1 swaps.
//
// The invariant of the first step: each location that a waiting move reads still has its old value.
//
//	R2 <- R3, R3 <- R4, R4 <- R2, R5 <- R2
//
//	move R5, R2       nothing reads R5
//	swap R2, R3       R2 is done, and R3 holds the old R2
//	swap R3, R4       R3 is done, and the old R2 has arrived in R4
//
// The sequencer knows locations and no instructions. move.go writes each step.

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A location is where a move reads or writes: a register, a constant or a stack slot.
type location struct {
	operand sass.Operand // absent for a slot
	slot    uint32
}

func inOperand(o sass.Operand) location { return location{operand: o} }

func inSlot(slot uint32) location { return location{slot: slot} }

func (l location) isSlot() bool { return l.operand.Kind == sass.KindNone }

func (l location) is(kind sass.Kind) bool { return l.operand.Kind == kind }

// index numbers the registers and slots densely. The constants, which no move writes, share one number.
func (l location) index() int {
	const constants = sass.NumRegs
	switch {
	case l.isSlot():
		return constants + 1 + int(l.slot)
	case l.operand.IsLiveReg():
		return int(sass.RegOf(l.operand))
	}
	return constants
}

// A move is one part of a parallel copy.
type move struct{ to, from location }

// A step of a sequence is a move, or an exchange of its two locations.
type step struct {
	move
	swap bool
}

// A sequencer holds only memory. Its tables are all zeros between two calls.
type sequencer struct {
	states []locationState // by index
	steps  []step
}

type locationState struct {
	readers int32 // among the waiting moves
	waits   bool  // for the move below
	move    int32
}

// sequence returns steps that do what the moves would do all at once. No two moves may have the
// same destination. The result depends on the moves alone, and is good until the next call.
func (s *sequencer) sequence(moves []move) []step {
	s.steps = s.steps[:0]
	for i, m := range moves {
		if m.to == m.from {
			continue
		}
		s.states = scratch.Extend(s.states, max(m.to.index(), m.from.index())+1)
		s.state(m.from).readers++
		s.state(m.to).waits = true
		s.state(m.to).move = int32(i)
	}
	for _, m := range moves {
		if m.to != m.from {
			s.stripTree(moves, m.to)
		}
	}
	for _, m := range moves {
		if m.to != m.from && s.state(m.to).waits {
			s.rotateCycle(moves, m)
		}
	}
	return s.steps
}

func (s *sequencer) state(l location) *locationState { return &s.states[l.index()] }

// stripTree does the move into a location if that is safe, and then each that this makes safe.
func (s *sequencer) stripTree(moves []move, to location) {
	for state := s.state(to); state.waits && state.readers == 0; {
		m := moves[state.move]
		s.steps = append(s.steps, step{move: m})
		*state = locationState{}
		state = s.state(m.from)
		state.readers--
	}
}

// rotateCycle passes the old value of m's destination back along its cycle, until it arrives.
func (s *sequencer) rotateCycle(moves []move, m move) {
	first := m.to
	*s.state(first) = locationState{}
	for m.from != first {
		s.steps = append(s.steps, step{move: m, swap: true})
		m = moves[s.state(m.from).move]
		*s.state(m.to) = locationState{}
	}
}
