package precedent

// The hardware does not protect registers. An instruction of fixed latency is safe by the cycles that the stalls
// put between it and the next one to touch its registers. A queued one, such as a load, is safe once a scoreboard
// that it sets has been waited for. This file measures both, for read after write, write after write and write
// after read, with no idea of what is needed: that is the evidence's to say.
//
// A walker goes through the code in order, as if no branch were taken, and remembers who last touched each
// register. At a branch, a copy of it makes an excursion to the target, for as long as a fixed latency could last.
// An excursion notes only the pairs that begin before the branch; the main walk will come by the others.

import (
	"slices"
	"unique"
)

const (
	horizon           = 48 // cycles, more than any fixed latency
	branchesAhead     = 3  // how many taken branches an excursion follows
	longestALULatency = 13 // cycles for which a source may hold an ordinary instruction back
)

// A hazard has rules for the cycles after a fixed latency, and one for the wait after a queued instruction.
type hazard struct{ cycles, cyclesToAny, wait *rule }

func newHazard(what string, excuse *rule) hazard {
	h := hazard{
		cycles:      distanceRule(what + " $file from $1$from to $2$to"),
		cyclesToAny: distanceRule(what + " $file from $1$from to anything$to"),
		wait:        &rule{wording: "wait: " + what + " $file from $1 to $2", enough: 30},
	}
	h.cycles.excuse = excuse
	h.cyclesToAny.excuse = excuse
	return h
}

func distanceRule(wording string) *rule {
	return &rule{wording: "cycles: " + wording, enough: 10, across: &rule{}}
}

var (
	// issueRule measures neighbours that have no register in common. If ptxas keeps those apart too, it does so for
	// a pipe that they share, and a busy pipe is something that the hardware waits for by itself.
	issueRule       = distanceRule("from $1 to an independent $2")
	readAfterWrite  = newHazard("read after write,", nil)
	writeAfterWrite = newHazard("write after write,", issueRule)
	writeAfterRead  = newHazard("write after read,", issueRule)
	setToWaitRule   = distanceRule("from setting a scoreboard to waiting for it")
	anything        = unique.Make("anything")
)

// An event is an instruction that a walker has passed.
type event struct {
	step  int32 // counts the instructions on the walker's path from 1, so that 0 is no event
	index int32
	cycle int32
	role  role
}

type walker struct {
	kernel   *kernel
	note     noter
	now      event
	branch   int32                   // on an excursion, the step of the branch that began it
	idled    bool                    // the last instruction had a longer stall than it needs for itself
	last     event                   // the last instruction that is not padding
	waited   [noScoreboard + 1]int32 // the step of the last wait for each scoreboard
	setter   [scoreboards]event
	pending  []signal
	received []signal
	latest   []event // of each mnemonic that orders memory, and each kind that accesses it
	writer   [registers]event
	reader   [registers]event
	// queuedReaders holds the last two of different kinds.
	queuedReaders [registers][2]event
}

func observeHazards(k *kernel, note noter) {
	w := &walker{kernel: k, note: note}
	for i := range k.code {
		if !w.pass(i, branchesAhead) {
			*w = walker{kernel: k, note: note}
		}
	}
}

// pass goes over an instruction, and reports whether what is known still holds at the next one.
func (w *walker) pass(index, branches int) bool {
	in := w.kernel.code[index]
	c := w.kernel.words[index].control()
	w.now.step++
	w.now.index = int32(index)
	w.wait(c.waits())
	w.noteHazards(in)
	w.noteOrder(in)
	w.remember(in)
	w.setScoreboards(in, c)
	w.now.cycle += int32(max(c.stall(), 1))
	w.idled = c.stall() > 1 && !in.jumps && !in.orders && !in.memory
	if in.opcode == "DEPBAR" {
		w.wait(dependencyBarrierMask(in.text))
	}
	if !in.jumps {
		return true
	}
	distance, isDirect := in.lastNumber()
	if isDirect && branches > 0 && (in.opcode == "BRA" || in.opcode == "CALL" && in.has("REL")) {
		w.excursion(index+distance/wordBytes, branches-1)
	}
	// A branch with an operand besides its target has a condition there.
	return in.opcode != "CALL" && (in.guardKind != "" || len(in.operands) > 1 || in.has("DIV", "CONV"))
}

func (w *walker) excursion(target, branches int) {
	away := *w
	away.pending = slices.Clone(w.pending)
	away.received = slices.Clone(w.received)
	away.latest = slices.Clone(w.latest)
	if away.branch == 0 {
		away.branch = w.now.step
	}
	for i := target; i >= 0 && i < len(w.kernel.code) && away.now.cycle < w.now.cycle+horizon; i++ {
		if !away.pass(i, branches) {
			return
		}
	}
}

// counts reports whether a pair that begins with this event is the walker's to note.
func (w *walker) counts(e event) bool {
	return e.step != 0 && (w.branch == 0 || e.step <= w.branch)
}

func (w *walker) noteFigure(t topic, figure int, incidental bool) {
	w.note(observation{t, figure, place{w.kernel, int(w.now.index)}, w.branch != 0, incidental})
}

func (w *walker) noteCycles(t topic, since event, incidental bool) {
	cycles := int(w.now.cycle - since.cycle)
	if cycles <= horizon {
		w.noteFigure(t, cycles, incidental)
	}
}

// newestSource returns the last instruction to write one of this one's sources.
func (w *walker) newestSource(in *inst) event {
	var newest event
	for _, u := range in.reads {
		if w.writer[u.register].step > newest.step {
			newest = w.writer[u.register]
		}
	}
	return newest
}

func (w *walker) noteHazards(in *inst) {
	// A distance is a sign of a limit only where the code idled for it, and not for a source that came later.
	newest := w.newestSource(in)
	for _, u := range in.reads {
		writer := w.writer[u.register]
		w.notePair(&readAfterWrite, writer, in, u, !w.idled || writer.step != newest.step)
	}
	// Registers are mostly overwritten at leisure, so there only a stall right between the two instructions counts.
	heldBySource := newest.step != 0 && (newest.step == w.last.step || w.now.cycle-newest.cycle <= longestALULatency)
	overwritesLast := false
	overwrites := func(h *hazard, earlier event, u use) {
		follows := earlier.step == w.last.step
		overwritesLast = overwritesLast || follows
		w.notePair(h, earlier, in, u, !follows || heldBySource)
	}
	for _, u := range in.writes {
		u.role = asOperand
		// A read in between has put the two writes in order, and is judged for itself.
		if !w.wasRead(u.register) && !slices.ContainsFunc(in.reads, u.sameRegister) {
			writer := w.writer[u.register]
			if w.kernel.code[writer.index].guard != noRegister {
				writer.role = underGuard
			}
			overwrites(&writeAfterWrite, writer, u)
		}
		overwrites(&writeAfterRead, w.reader[u.register], u)
		for _, reader := range w.queuedReaders[u.register] {
			overwrites(&writeAfterRead, reader, u)
		}
	}
	if w.counts(w.last) && !overwritesLast && newest.step != w.last.step {
		w.noteCycles(topic{rule: issueRule, first: w.kernel.code[w.last.index].kind, second: in.kind}, w.last, true)
	}
}

func (w *walker) wasRead(r register) bool {
	return w.reader[r].step != 0 || w.queuedReaders[r][0].step != 0
}

func (u use) sameRegister(other use) bool { return u.register == other.register }

func (w *walker) notePair(h *hazard, earlier event, in *inst, u use, incidental bool) {
	first := w.kernel.code[earlier.index]
	if !w.counts(earlier) || in.excludes(first) {
		return
	}
	wrote := h != &writeAfterRead
	t := topic{first: first.kind, second: in.kind, file: u.register.first()}
	if first.queued && earlier.role != asGuard {
		certainty := w.certainty(earlier, wrote)
		t.rule = h.wait
		w.noteFigure(t, certainty, false)
		t.second = anything
		w.noteFigure(t, certainty, false)
		if certainty != notWaited || first.memory {
			return
		}
	}
	t = topic{h.cycles, first.kind, in.kind, t.file, earlier.role, u.role}
	w.noteCycles(t, earlier, incidental)
	t.rule = h.cyclesToAny
	t.second = name{}
	w.noteCycles(t, earlier, incidental)
}

func (w *walker) remember(in *inst) {
	if in.opcode != "NOP" && !in.neverRuns {
		w.last = w.now
	}
	e := w.now
	for _, u := range in.reads {
		e.role = u.role
		if !in.queued || u.role == asGuard {
			w.reader[u.register] = e
			continue
		}
		readers := &w.queuedReaders[u.register]
		if readers[0].step != 0 && w.kernel.code[readers[0].index].kind != in.kind {
			readers[1] = readers[0]
		}
		readers[0] = e
	}
	for _, u := range in.writes {
		e.role = u.role
		w.writer[u.register] = e
		w.reader[u.register] = event{}
		w.queuedReaders[u.register] = [2]event{}
	}
}
