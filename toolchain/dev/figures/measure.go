package figures

// A survey walks down the layout of each kernel, which is a real path up to each jump that is always taken.
// It remembers the recent touches of every register, and notes each pair that shares one.

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

const (
	// horizon is more cycles than any fixed latency.
	horizon = 40
	// pipeRate is the stall between two instructions of an ordinary pipe.
	pipeRate = 2
	// recent is how many earlier reads or writes of a register are remembered.
	recent = 4
	// enough is how often an instruction must be seen for what it never does to count as a rule.
	enough = 30
)

// FileNames gives each register file its name in a Pair.
var FileNames = map[sass.Kind]string{sass.KindR: "R", sass.KindP: "P", sass.KindUR: "UR", sass.KindUP: "UP"}

// Survey gathers sightings for one target.
type Survey struct {
	target *target.Target
	kinds  map[variant]*kind
	byName map[string]*kind
	pairs  map[pairKey]*sightings
}

type variant struct {
	op   sass.Op
	mods sass.Mods
}

type kind struct {
	name              string
	count, leastStall int
	setsScoreboard    bool
	breaks            map[string]bool // by the name of the habit, for control instructions
}

type site struct {
	kind       *kind
	slot, word int8
}

func (s site) public() Site { return Site{s.kind.name, s.slot, s.word} }

type pairKey struct {
	hazard         Hazard
	file           sass.Kind
	earlier, later site
}

// sightings sums up all that were made of a pair.
type sightings struct {
	least     int
	tight     bool // at the least distance
	waited    bool // at times, for the earlier instruction's own scoreboard
	uncovered bool // at times, with no wait that could cover the earlier instruction
}

// NewSurvey returns an empty survey.
func NewSurvey(t *target.Target) *Survey {
	return &Survey{target: t, kinds: map[variant]*kind{}, byName: map[string]*kind{}, pairs: map[pairKey]*sightings{}}
}

func (s *Survey) kindOf(in *sass.Inst) *kind {
	key := variant{in.Op, in.Mods}
	if s.kinds[key] == nil {
		name := KindOf(s.target, in)
		if s.byName[name] == nil {
			s.byName[name] = &kind{name: name, leastStall: sass.MaxStall, breaks: map[string]bool{}}
		}
		s.kinds[key] = s.byName[name]
	}
	return s.kinds[key]
}

// touch is a read or write of one register by one instruction.
type touch struct {
	site
	file  sass.Kind
	reg   sass.Reg
	write bool
	inst  int
}

// dependence is a pair as it occurs in some code.
type dependence struct {
	hazard         Hazard
	earlier, later touch
}

// walk is the state of the walk down one kernel.
type walk struct {
	*Survey
	insts []sass.Inst
	issue []int // the cycle of each instruction
	label int   // the latest instruction that a branch goes to
	start int   // no instruction before this one is on the path

	reads, writes [sass.NumRegs][]touch
	// lastSet and lastWait give the latest instruction that set and waited for each scoreboard.
	lastSet, lastWait [sass.NumScoreboards]int
	// covered is the latest instruction whose scoreboard has been waited for. Queue order may cover earlier ones.
	covered int
	pending pendingState

	touches     []touch
	dependences []dependence
}

// Add notes the pairs in a kernel of ptxas's.
func (s *Survey) Add(insts []sass.Inst) {
	w := walk{Survey: s, insts: insts, issue: make([]int, len(insts)+1), covered: -1}
	labelled := make([]bool, len(insts))
	for i := range insts {
		to, ok := insts[i].Target()
		if ok && to >= 0 && to < len(insts) {
			labelled[to] = true
		}
	}
	for i := range insts {
		in := &insts[i]
		if labelled[i] {
			w.label = i
		}
		w.issue[i+1] = w.issue[i] + max(int(in.Stall), 1)
		w.noteWaits(i)
		if !in.NeverRuns() {
			w.noteKind(in)
			w.findTouches(i)
			w.noteHabits(i)
			w.findDependences()
			w.noteDependences(i)
			w.remember(in)
		}
		for _, board := range [...]sass.Scoreboard{in.WriteSB, in.ReadSB} {
			if board != sass.NoScoreboard {
				w.lastSet[board.Index()] = i
			}
		}
		// A stall of 0 lasts for a time that the code does not show.
		if !in.FallsThrough() || in.Stall == 0 {
			w.start = i + 1
			w.pending = pendingState{}
		}
	}
}

func (w *walk) noteKind(in *sass.Inst) {
	k := w.kindOf(in)
	k.setsScoreboard = k.setsScoreboard || in.WriteSB|in.ReadSB != sass.NoScoreboard
	if in.Stall > 0 {
		k.count++
		k.leastStall = min(k.leastStall, int(in.Stall))
	}
}

func (w *walk) noteWaits(i int) {
	in := &w.insts[i]
	boards := in.Wait
	if in.Op == sass.DEPBAR {
		boards |= 1<<in.Args[sass.DEPBARScoreboard].Value | uint8(in.Args[sass.DEPBARMask].Value)
	}
	w.pending.all &^= boards
	w.pending.uniform &^= boards
	for board := range sass.NumScoreboards {
		if boards>>board&1 != 0 {
			w.lastWait[board] = i
			w.covered = max(w.covered, w.lastSet[board])
		}
	}
}

func (w *walk) findTouches(i int) {
	var summary sass.Summary
	w.insts[i].Summarize(&summary)
	k := w.kindOf(&w.insts[i])
	w.touches = w.touches[:0]
	add := func(accesses []sass.Access, write bool) {
		for _, a := range accesses {
			if a.File == sass.KindB {
				continue
			}
			first := sass.RegOf(sass.Operand{Kind: a.File, Value: uint32(a.First)})
			for word := range int8(a.Count) {
				w.touches = append(w.touches, touch{site{k, a.Slot, word}, a.File, first + sass.Reg(word), write, i})
			}
		}
	}
	add(summary.Reads(), false)
	add(summary.Writes(), true)
}

func (w *walk) findDependences() {
	w.dependences = w.dependences[:0]
	add := func(hazard Hazard, earlier, later touch) {
		if earlier.inst >= w.start && !w.insts[earlier.inst].Excludes(&w.insts[later.inst]) {
			w.dependences = append(w.dependences, dependence{hazard, earlier, later})
		}
	}
	for _, later := range w.touches {
		for _, earlier := range w.writes[later.reg] {
			switch {
			case !later.write:
				add(ReadAfterWrite, earlier, later)
			case w.insts[earlier.inst].Guarded():
				add(WriteAfterGuardedWrite, earlier, later)
			default:
				add(WriteAfterWrite, earlier, later)
			}
		}
		if later.write {
			for _, earlier := range w.reads[later.reg] {
				add(WriteAfterRead, earlier, later)
			}
		}
	}
}

func (w *walk) remember(in *sass.Inst) {
	for _, t := range w.touches {
		list := &w.reads[t.reg]
		if t.write {
			list = &w.writes[t.reg]
		}
		if t.write && !in.Guarded() {
			w.reads[t.reg] = w.reads[t.reg][:0]
			w.writes[t.reg] = w.writes[t.reg][:0]
		}
		if len(*list) == recent {
			*list = slices.Delete(*list, 0, 1)
		}
		*list = append(*list, t)
	}
}

func (w *walk) noteDependences(i int) {
	for _, d := range w.dependences {
		earlier := &w.insts[d.earlier.inst]
		distance := w.issue[i] - w.issue[d.earlier.inst]
		if distance > horizon && earlier.WriteSB|earlier.ReadSB == sass.NoScoreboard && w.covered >= d.earlier.inst {
			continue
		}
		key := pairKey{d.hazard, d.later.file, d.earlier.site, d.later.site}
		seen := w.pairs[key]
		if seen == nil {
			seen = &sightings{least: distance}
			w.pairs[key] = seen
		}
		if distance < seen.least {
			seen.least = distance
			seen.tight = false
		}
		if distance == seen.least && !seen.tight && w.isTight(d) {
			seen.tight = true
		}
		waited := w.hasWaited(d)
		seen.waited = seen.waited || waited
		seen.uncovered = seen.uncovered || !waited && w.covered < d.earlier.inst
	}
}

// hasWaited reports whether a scoreboard of the earlier instruction that covers the register has been waited for.
func (w *walk) hasWaited(d dependence) bool {
	since := func(board sass.Scoreboard) bool {
		return board != sass.NoScoreboard && w.lastWait[board.Index()] > d.earlier.inst
	}
	earlier := &w.insts[d.earlier.inst]
	return since(earlier.WriteSB) || !d.earlier.write && since(earlier.ReadSB)
}

// Figures returns what the sightings show.
func (s *Survey) Figures() *Figures {
	f := newFigures()
	for name, k := range s.byName {
		if k.count >= enough && k.leastStall > pipeRate {
			f.Stalls[name] = k.leastStall
		}
		if k.setsScoreboard {
			f.Habits[Habit{SetsScoreboards, name}] = true
		}
		for habit, broken := range k.breaks {
			if k.count >= enough && !broken {
				f.Habits[Habit{habit, name}] = true
			}
		}
	}
	for key, seen := range s.pairs {
		figure := Figure{Waits: seen.waited && !seen.uncovered}
		if seen.tight && !figure.Waits {
			figure.Cycles = seen.least
		}
		if figure.Waits || seen.tight || seen.uncovered && key.earlier.kind.setsScoreboard {
			f.Pairs[Pair{key.hazard, FileNames[key.file], key.earlier.public(), key.later.public()}] = figure
		}
	}
	return f
}
