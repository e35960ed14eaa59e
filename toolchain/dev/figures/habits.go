package figures

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// Habit is something that ptxas does with one kind of instruction.
type Habit struct{ Name, Kind string }

// The names of habits.
const (
	// SetsScoreboards holds if ptxas ever gives the instruction a scoreboard.
	SetsScoreboards = "sets-scoreboards"

	// The others are looked for in control instructions, and hold if ptxas never does otherwise.

	NeverYields   = "never-yields"
	AwaitsAll     = "awaits-all"     // no scoreboard is pending when it issues
	AwaitsUniform = "awaits-uniform" // no write to a uniform register is
	// SettlesPredicates holds if no predicate is under way when the next instruction issues.
	SettlesPredicates = "settles-predicates"
)

// predicateLatency is the distance from a comparison to a guard.
const predicateLatency = 13

// pendingState is what is under way at a point of the walk.
type pendingState struct {
	all, uniform  uint8 // scoreboards
	predicateDone int   // a cycle
}

// noteHabits notes the habits that an instruction breaks, and then what it leaves under way.
func (w *walk) noteHabits(i int) {
	in, p := &w.insts[i], &w.pending
	k := w.kindOf(in)
	if in.Op.Has(sass.Steers) && in.Stall > 0 {
		k.breaks[NeverYields] = k.breaks[NeverYields] || in.Yields()
		k.breaks[AwaitsAll] = k.breaks[AwaitsAll] || p.all != 0
		k.breaks[AwaitsUniform] = k.breaks[AwaitsUniform] || p.uniform != 0
		k.breaks[SettlesPredicates] = k.breaks[SettlesPredicates] || p.predicateDone > w.issue[i+1]
	}
	if in.Op != sass.LDGDEPBAR {
		p.all |= in.WriteSB.Mask() | in.ReadSB.Mask()
	}
	for _, t := range w.touches {
		switch {
		case t.write && t.file == sass.KindUR:
			p.uniform |= in.WriteSB.Mask()
		case t.write && t.file == sass.KindP && in.WriteSB == sass.NoScoreboard:
			p.predicateDone = w.issue[i] + predicateLatency
		}
	}
}

// Breaks reports whether the code so far goes against a habit.
func (s *Survey) Breaks(h Habit) bool { return s.byName[h.Kind].breaks[h.Name] }
