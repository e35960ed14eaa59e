package sass_test

import (
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/figures"
)

// mesa holds testdata/timing/mesa.txt.
type mesa struct {
	patterns  map[string][]classPattern // by register file
	distances map[classPair]int
}

type classPattern struct{ class, pattern string }

type classPair struct {
	file           string
	hazard         figures.Hazard
	earlier, later string
}

func readMesa(t *testing.T) *mesa {
	text, err := os.ReadFile("testdata/timing/mesa.txt")
	if err != nil {
		t.Fatal(err)
	}
	m := &mesa{map[string][]classPattern{}, map[classPair]int{}}
	var heading []string
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "class":
			for _, pattern := range fields[3:] {
				m.patterns[fields[1]] = append(m.patterns[fields[1]], classPattern{fields[2], pattern})
			}
		case fields[0] == "table":
			heading = fields
		default:
			for i, earlier := range heading[3:] {
				cycles, err := strconv.Atoi(fields[i+1])
				if err != nil {
					t.Fatal(err)
				}
				for later := range strings.SplitSeq(fields[0], ",") {
					m.distances[classPair{heading[1], figures.Hazard(heading[2]), earlier, later}] = cycles
				}
			}
		}
	}
	return m
}

// classOf returns Mesa's class for a place, or "" if it has none.
func (m *mesa) classOf(p place) string {
	operand := figures.Site{Kind: p.Kind, Slot: p.Slot}.String()
	for _, c := range m.patterns[p.file] {
		matchesKind, _ := path.Match(c.pattern, p.Kind)
		matchesOperand, _ := path.Match(c.pattern, operand)
		if matchesKind || matchesOperand {
			return c.class
		}
	}
	return ""
}

func hazardOf(earlier, later place) figures.Hazard {
	switch {
	case !earlier.write:
		return figures.WriteAfterRead
	case later.write:
		return figures.WriteAfterWrite
	}
	return figures.ReadAfterWrite
}

// distinct returns one specimen for each way in which Mesa classes a place and the model times it.
func (b *bench) distinct(m *mesa) (list []specimen) {
	type behavior struct {
		class  string
		timing sass.Timing
		touch  sass.Touch
	}
	seen := map[behavior]bool{}
	for at, specimens := range b.specimens {
		for _, s := range specimens {
			in, _ := s.at(int(s.Word))
			timing := sass.ModelFor(b.arch).Timing(in.Op, in.Mods)
			var summary sass.Summary
			in.Summarize(&summary)
			for _, touch := range sass.AppendTouches(nil, &timing, &summary) {
				key := behavior{m.classOf(at), timing, touch}
				if touch.Reg == sass.RegOf(sass.Operand{Kind: s.kind, Value: uint32(s.Word)}) && !seen[key] {
					seen[key] = true
					list = append(list, s)
				}
			}
		}
	}
	return list
}

func TestSchedulerIsNeverBolderThanMesa(t *testing.T) {
	m := readMesa(t)
	forEachBench(t, func(t *testing.T, b *bench) {
		specimens, checked := b.distinct(m), 0
		classes := make([]string, len(specimens))
		for i := range specimens {
			classes[i] = m.classOf(specimens[i].place)
		}
		for i := range specimens {
			for k := range specimens {
				earlier, later := &specimens[i], &specimens[k]
				hazard := hazardOf(earlier.place, later.place)
				want := m.distances[classPair{earlier.file, hazard, classes[i], classes[k]}]
				if earlier.file != later.file || !earlier.write && !later.write || want <= 1 {
					continue
				}
				got, possible := b.schedule(earlier, later, hazard == figures.WriteAfterWrite)
				if !possible {
					continue
				}
				checked++
				if got.cycles < want {
					t.Errorf("%s %s %s %s: %d cycles, and Mesa leaves %d",
						hazard, earlier.file, earlier.Site, later.Site, got.cycles, want)
				}
			}
		}
		if checked < 1000 {
			t.Errorf("only %d pairs were checked", checked)
		}
	})
}
