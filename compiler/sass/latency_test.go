package sass_test

import (
	"os"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/control"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/figures"
)

func (b *bench) readFigures(t *testing.T) *figures.Figures {
	text, err := os.ReadFile("testdata/timing/" + b.arch.Name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	f, err := figures.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func placesOf(p figures.Pair) (earlier, later place) {
	earlier = place{p.Earlier, p.File, p.Hazard != figures.WriteAfterRead}
	later = place{p.Later, p.File, p.Hazard != figures.ReadAfterWrite}
	return earlier, later
}

// operandOf stands for all registers of a place's operand, and for the predicates or uniform
// registers of all its instruction's operands.
func operandOf(p place) place {
	p.Word = 0
	if p.file != "R" {
		p.Slot = 0
	}
	return p
}

// readAtIssue returns the predicate and uniform sources that ptxas overwrites with no wait. Where it
// does wait before it overwrites those, that is for another register's sake.
func readAtIssue(f *figures.Figures) map[place]bool {
	set := map[place]bool{}
	for pair, figure := range f.Pairs {
		earlier, _ := placesOf(pair)
		if !figure.Waits && !earlier.write && earlier.file != "R" && earlier.Slot != sass.GuardSlot {
			set[operandOf(earlier)] = true
		}
	}
	return set
}

func TestSchedulerIsNeverBolderThanPtxas(t *testing.T) {
	forEachBench(t, func(t *testing.T, b *bench) {
		f := b.readFigures(t)
		atIssue := readAtIssue(f)
		for pair, want := range f.Pairs {
			earlier, later := placesOf(pair)
			want.Waits = want.Waits && earlier.Slot != sass.GuardSlot && !atIssue[operandOf(earlier)]
			if len(b.specimens[earlier]) == 0 || len(b.specimens[later]) == 0 {
				t.Errorf("%v: the table has no such instructions", pair)
			}
			for _, first := range b.specimens[earlier] {
				for _, second := range b.specimens[later] {
					got, possible := b.schedule(&first, &second, pair.Hazard == figures.WriteAfterGuardedWrite)
					if possible && !got.waits && (got.cycles < want.Cycles || want.Waits) {
						t.Errorf("%v: got %+v, and ptxas has %+v", pair, got, want)
					}
				}
			}
		}
	})
}

// plainWriter returns arithmetic that writes a register of the file.
func (b *bench) plainWriter(file string) *specimen {
	kinds := map[string]string{"R": "IADD3", "P": "ISETP", "UR": "UIADD3", "UP": "UISETP"}
	return &b.specimens[place{figures.Site{Kind: kinds[file]}, file, true}][0]
}

// Mesa waits for every register of an instruction with a variable latency, apart from its guard.
func TestEveryLateRegisterIsAwaited(t *testing.T) {
	forEachBench(t, func(t *testing.T, b *bench) {
		f := b.readFigures(t)
		atIssue := readAtIssue(f)
		for at, specimens := range b.specimens {
			if !f.Habits[figures.Habit{Name: figures.SetsScoreboards, Kind: at.Kind}] {
				continue
			}
			for _, s := range specimens {
				got, _ := b.schedule(&s, b.plainWriter(at.file), false)
				if !got.waits && at.Slot != sass.GuardSlot && !atIssue[operandOf(at)] {
					t.Errorf("%s %s is overwritten with no wait", at.file, at.Site)
				}
			}
		}
	})
}

// evidence returns the kinds whose reads, and whose writes in each file, Mesa or ptxas has a figure for.
func (b *bench) evidence(m *mesa, f *figures.Figures) (known map[place]bool, keyOf func(place) place) {
	keyOf = func(p place) place {
		key := place{Site: figures.Site{Kind: p.Kind}, write: p.write}
		if p.write {
			key.file = p.file
		}
		return key
	}
	known = map[place]bool{}
	for pair, figure := range f.Pairs {
		earlier, later := placesOf(pair)
		if pair.Hazard == figures.ReadAfterWrite && figure.Cycles > 0 {
			known[keyOf(earlier)] = true
			known[keyOf(later)] = known[keyOf(later)] || later.Slot != sass.GuardSlot
		}
	}
	for at := range b.specimens {
		if m.classOf(at) != "" && at.Slot != sass.GuardSlot {
			known[keyOf(at)] = true
		}
	}
	return known, keyOf
}

// With no figure from either, a result is waited for or gets the longest distance of all, and a source
// gets the longest that follows the write before it.
func TestOperandsWithNoFigureGetTheMostCaution(t *testing.T) {
	m := readMesa(t)
	longestAfterPlainWrite := map[string]int{"R": 7, "P": 13, "UR": 12, "UP": 11}
	const longest = 26
	forEachBench(t, func(t *testing.T, b *bench) {
		known, keyOf := b.evidence(m, b.readFigures(t))
		for at, specimens := range b.specimens {
			if known[keyOf(at)] {
				continue
			}
			for _, s := range specimens {
				got, _ := b.schedule(b.plainWriter(at.file), &s, false)
				want := longestAfterPlainWrite[at.file]
				if at.write {
					got, _ = b.schedule(&s, b.plainWriter(at.file), false)
					want = longest
				}
				if !got.waits && got.cycles < want {
					t.Errorf("%s %s has no figure, and gets %d cycles, not %d", at.file, at.Site, got.cycles, want)
				}
			}
		}
	})
}

func TestNoDistanceIsZero(t *testing.T) {
	for _, arch := range generations {
		model := sass.ModelFor(arch)
		for _, d := range []*sass.Distances{&model.Cautious, &model.Least} {
			for earlier := range sass.NumStages {
				for later := range sass.NumStages {
					afterWrite := []uint8{d.RAW[earlier][later], d.WAW[earlier][later], d.UnguardedWAW[earlier][later]}
					for _, cycles := range afterWrite {
						if cycles == 0 || cycles > d.AfterWrite[earlier] {
							t.Errorf("%s: %d cycles from a write at stage %d to %d", arch.Name, cycles, earlier, later)
						}
					}
					if cycles := d.WAR[earlier][later]; cycles == 0 || cycles > d.AfterRead[earlier] {
						t.Errorf("%s: %d cycles from a read at stage %d to stage %d", arch.Name, cycles, earlier, later)
					}
				}
			}
		}
	}
}

// Each kind of instruction is put after a load, and before an instruction that needs a long stall.
func TestSchedulerKeepsPtxasHabits(t *testing.T) {
	forEachBench(t, func(t *testing.T, b *bench) {
		f := b.readFigures(t)
		for kind, want := range f.Stalls {
			for _, serialize := range []bool{false, true} {
				got := b.run(b.kinds[kind], sass.Inst{Op: sass.MOV}, false, serialize)
				if got.cycles < want {
					t.Errorf("%s stalls %d, and never under %d in ptxas's code", kind, got.cycles, want)
				}
			}
		}
		for habit := range f.Habits {
			if !b.keeps(habit) {
				t.Errorf("the scheduler breaks the habit %v", habit)
			}
		}
	})
}

// keeps reports whether the scheduler keeps a habit in code that invites it not to.
func (b *bench) keeps(habit figures.Habit) bool {
	inst := func(op sass.Op, args ...sass.Operand) sass.Inst {
		in := sass.Inst{Op: op}
		copy(in.Args[:], args)
		return in
	}
	subject := b.kinds[habit.Kind]
	for i, a := range subject.Args {
		if a.Kind == sass.KindTarget {
			subject.Args[i] = sass.Target(5)
		}
	}
	code := []sass.Inst{
		inst(sass.LDS, sass.R(0)),
		inst(sass.STS, sass.R(1)),
		inst(sass.S2UR, sass.UR(4), sass.Special(sass.SRCtaIDX)),
		inst(sass.ISETP, sass.P(0)),
		subject,
		{Op: sass.MOV, Guard: sass.P(0), Args: [sass.MaxArgs]sass.Operand{sass.R(1)}},
		inst(sass.IADD3, sass.R(2), sass.Operand{}, sass.Operand{}, sass.R(0), sass.UR(4)),
		inst(sass.EXIT),
	}
	code, _ = b.controller.Set(b.arch, code, control.Options{})
	survey := figures.NewSurvey(b.arch)
	survey.Add(code)
	return !survey.Breaks(habit)
}
