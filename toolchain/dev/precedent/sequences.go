package precedent

// Barriers, fences and asynchronous copies depend on each other through memory, which no operand shows. So the
// checker looks at what surrounds them: which instructions stand beside them, how many cycles lie between them,
// and what has been waited for when they issue.

import (
	"slices"
	"unique"
)

// These instructions are rare, and ptxas writes them from fixed patterns, so a few sightings make a habit.
const enoughForSequences = 3

var (
	beforeRule      = &rule{wording: "sequence: number of $2 before $1", enough: enoughForSequences}
	afterRule       = &rule{wording: "sequence: number of $2 after $1", enough: enoughForSequences}
	orderStallRule  = &rule{wording: "sequence: stall of $1", enough: enoughForSequences}
	orderSignalRule = &rule{wording: "sequence: $1 sets a scoreboard", enough: enoughForSequences}
	orderCyclesRule = &rule{wording: "sequence: cycles from $1 to $2", enough: enoughForSequences, across: &rule{}}
	orderWaitRule   = &rule{wording: "sequence: wait for $1 before $2", enough: enoughForSequences}
	accessWaitRule  = &rule{wording: "sequence: wait for $1 before $2", enough: 30}
)

// companions are the instructions that ptxas adds to another one, to make it work.
var companions = []string{
	"@!PT LDS", "NOP", "MEMBAR", "FENCE", "ERRBAR", "CGAERRBAR", "CCTL", "B2R", "WARPSYNC", "ENDCOLLECTIVE",
}

// neighbourhood is how many instructions are searched for companions, if no jump or memory access comes first.
const neighbourhood = 16

func observeSequences(k *kernel, note noter) {
	for i, in := range k.code {
		if !in.orders {
			continue
		}
		at := place{k, i}
		c := k.words[i].control()
		own := func(r *rule, second name, figure int) {
			note(observation{topic: topic{rule: r, first: in.sequenceName(), second: second}, figure: figure, place: at})
		}
		own(orderStallRule, name{}, c.stall())
		own(orderSignalRule, name{}, figureOf(c.setsScoreboard()))
		before := countCompanions(k.code, i, -1)
		after := countCompanions(k.code, i, +1)
		for j, companion := range companions {
			own(beforeRule, unique.Make(companion), before[j])
			own(afterRule, unique.Make(companion), after[j])
		}
	}
}

// sequenceName keeps the modifiers that say what an instruction does, but not those that give a copy's size.
func (f *form) sequenceName() name {
	if f.memory && !f.has("ARRIVE") {
		return f.kind
	}
	return f.mnemonic
}

func countCompanions(code []*inst, index, direction int) []int {
	counts := make([]int, len(companions))
	for n := 1; n <= neighbourhood; n++ {
		i := index + n*direction
		if i < 0 || i >= len(code) || code[i].jumps || code[i].memory {
			break
		}
		text := code[i].opcode
		if code[i].neverRuns {
			text = code[i].guardKind + " " + text
		}
		if j := slices.Index(companions, text); j >= 0 {
			counts[j]++
		}
	}
	return counts
}

// waitedAt returns the step of the last wait for one of an instruction's scoreboards.
func (w *walker) waitedAt(e event) int32 {
	c := w.kernel.words[e.index].control()
	return max(w.waited[c.readScoreboard()], w.waited[c.writeScoreboard()])
}

// noteOrder relates an instruction to the latest of each sort before it, where one of the two orders memory.
func (w *walker) noteOrder(in *inst) {
	if !in.orders && !in.memory {
		return
	}
	own := in.sequenceName()
	for _, e := range w.latest {
		earlier := w.kernel.code[e.index]
		if !w.counts(e) || !in.orders && !earlier.orders {
			continue
		}
		t := topic{rule: accessWaitRule, first: earlier.sequenceName(), second: own}
		// Accesses are waited for because of their registers, long before anything else needs it.
		incidental := w.waitedAt(e) != w.now.step
		if !in.memory && !earlier.memory {
			t.rule = orderCyclesRule
			w.noteCycles(t, e, e.step != w.now.step-1)
			t.rule = orderWaitRule
			incidental = w.now.cycle-e.cycle > horizon
		}
		if earlier.queued {
			w.noteFigure(t, w.certainty(e, false), incidental)
		}
	}
	w.latest = slices.DeleteFunc(w.latest, func(e event) bool { return w.kernel.code[e.index].sequenceName() == own })
	w.latest = append(w.latest, w.now)
}
