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
var companions = names("@!PT LDS", "MEMBAR", "FENCE", "ERRBAR", "CGAERRBAR", "CCTL", "WARPSYNC", "ENDCOLLECTIVE")

func names(texts ...string) []name {
	var all []name
	for _, text := range texts {
		all = append(all, unique.Make(text))
	}
	return all
}

// neighbourhood is how many instructions are searched for companions, if no jump or memory access comes first.
const neighbourhood = 16

// Some companions are there only in kernels that use one of these.
var settings = []string{"LDGSTS", "SYNCS"}

func observeSequences(k *kernel, note noter) {
	contexts := []string{""}
	for _, opcode := range settings {
		if k.uses(opcode) {
			contexts = append(contexts, " in code with "+opcode)
		}
	}
	for i, in := range k.code {
		if !in.orders {
			continue
		}
		own := func(r *rule, subject string, companion name, figure int) {
			t := topic{rule: r, first: unique.Make(subject), second: companion}
			note(observation{topic: t, figure: figure, place: place{k, i}})
		}
		subject := in.sequenceName().Value()
		c := k.words[i].control()
		own(orderStallRule, subject, name{}, c.stall())
		own(orderSignalRule, subject, name{}, figureOf(c.setsScoreboard()))
		before, stop := countCompanions(k.code, i, -1)
		after, _ := countCompanions(k.code, i, +1)
		for j, companion := range companions {
			own(afterRule, subject, companion, after[j])
			for _, context := range contexts {
				own(beforeRule, subject+context, companion, before[j])
				if stop != nil && sharedAccess[stop.opcode] {
					own(beforeRule, subject+" after a shared access"+context, companion, before[j])
				}
			}
		}
	}
}

var sharedAccess = setOf("LDS LDSM STS STSM ATOMS")

// sequenceName keeps the modifiers that say what an instruction does, but not those that give a copy's size.
func (f *form) sequenceName() name {
	if f.memory && !f.has("ARRIVE") {
		return f.kind
	}
	return f.mnemonic
}

// countCompanions also returns the instruction that ended the search, if any.
func countCompanions(code []*inst, index, direction int) ([]int, *inst) {
	counts := make([]int, len(companions))
	for n := 1; n <= neighbourhood; n++ {
		i := index + n*direction
		if i < 0 || i >= len(code) {
			break
		}
		if code[i].jumps || code[i].memory {
			return counts, code[i]
		}
		text := code[i].opcode
		if code[i].neverRuns {
			text = code[i].guardKind + " " + text
		}
		j := slices.Index(companions, unique.Make(text))
		if j >= 0 {
			counts[j]++
		}
	}
	return counts, nil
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
		// Beside an access, a wait may be for a result, or have come long before for any reason.
		incidental := len(earlier.writes) > 0 || w.waitedAt(e) != w.now.step
		if !in.memory && !earlier.memory {
			t.rule = orderCyclesRule
			w.noteCycles(t, e, e.step != w.last.step)
			t.rule = orderWaitRule
			incidental = w.now.cycle-e.cycle > horizon
		}
		if earlier.queued {
			w.noteFigure(t, figureOf(w.certainty(e, false) >= waitedLaterAlike), incidental)
		}
	}
	w.latest = slices.DeleteFunc(w.latest, func(e event) bool { return w.kernel.code[e.index].sequenceName() == own })
	w.latest = append(w.latest, w.now)
}
