package precedent

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestNothingOfTheCompilerIsImported(t *testing.T) {
	list := must(exec.Command("go", "list", "-deps", ".", "../cmd/precedent").Output())(t)
	const project = "github.com/rules-cubin/rules_cubin/"
	var own []string
	for path := range strings.FieldsSeq(string(list)) {
		if strings.HasPrefix(path, project) {
			own = append(own, strings.TrimPrefix(path, project))
		}
	}
	if !slices.Equal(own, []string{"toolchain/dev/precedent", "toolchain/dev/cmd/precedent"}) {
		t.Errorf("the check is made of %q", own)
	}
}

// The faults are planted in ptxas's own words, and read back through nvdisasm.
func TestFaultsInRealWords(t *testing.T) {
	sources := must(Load("testdata/witnesses/accesses.ptx"))(t)
	texts := must(openCache(t.Context(), t.TempDir(), "nvdisasm"))(t)
	compile := func(arch string) []*kernel {
		kernels, refused, err := compiler{program: "ptxas"}.compileAll(t.Context(), arch, sources)
		if err != nil || len(refused) > 0 {
			t.Fatal(err, refused)
		}
		return kernels
	}
	for _, c := range []struct {
		arch, opcode string
		flip         word
		want         string
	}{
		{"sm_86", "STG", word{}, ""},
		{"sm_90", "STG", word{}, ""},
		{"sm_86", "S2R", bit(40), "unprinted: S2R with bit 40 as 1 = 0"},
		{"sm_86", "STG", bit(66), "convention: lowest uniform register = 0"}, // the descriptor, which sm_86 hides
		{"sm_90", "EXIT", word{lo: 0x94d}, "modifiers: UNDECODABLE = 0"},
	} {
		d := must(openDisassembler(c.arch, texts))(t)
		ours := compile(c.arch)
		err := decode(t.Context(), d, ours)
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range ours {
			for i, in := range k.code {
				if in.opcode == c.opcode {
					k.words[i] = k.words[i].xor(c.flip)
				}
			}
		}
		found := topicsOf(must(compare(t.Context(), d, ours, slices.Repeat(compile(c.arch), 3)))(t).Findings)
		if c.want == "" && len(found) > 0 || c.want != "" && !slices.Contains(found, c.want) {
			t.Errorf("%s, %s: found %q, want %q", c.arch, c.opcode, found, c.want)
		}
	}
}

func TestTextsOutlastARun(t *testing.T) {
	texts := must(openCache(t.Context(), t.TempDir(), "nvdisasm"))(t)
	nop := []word{{lo: 0x7918}}
	for range 2 {
		d := must(openDisassembler("sm_86", texts))(t)
		err := d.learn(t.Context(), nop)
		if err != nil || d.text(nop[0]) != "NOP" {
			t.Fatalf("got %q and %v", d.text(nop[0]), err)
		}
		t.Setenv("PATH", "")
	}
}

func TestExceptionsAcceptOnlyWhatTheySay(t *testing.T) {
	exceptions := must(ParseAccepted(`# a comment
NAK: a file, and
  what it says.
- sm_80,sm_86 a form
- sm_86 a distance = 4
- sm_86 a wait = 2
- sm_86 a form of old
- sm_86 a form that ptxas has too
- sm_90 another form
`))(t)
	report := &Report{
		Findings: []Finding{{Topic: "a form"}, {Topic: "a distance", Figure: 3}, {Topic: "a wait", Figure: 2},
			{Topic: "another form"}},
		Habits: map[string]int{"a form": 0, "a distance": 3, "a wait": 2, "a form that ptxas has too": 0},
	}
	open, unused := report.Sift(exceptions, "sm_86")
	if !slices.Equal(topicsOf(open), []string{"a distance = 3", "another form = 0"}) {
		t.Errorf("open: %q", topicsOf(open))
	}
	if len(unused) != 1 || unused[0].Line != 7 {
		t.Errorf("unused: %v", unused)
	}
}

func TestAnExceptionNeedsASource(t *testing.T) {
	for list, want := range map[string]string{
		"- sm_86 a form":                        "line 1: a paragraph starts with its source",
		"NAK: a file\n\n- sm_86 a form":         "line 3: a paragraph starts with its source",
		"A hunch: it works\n- sm_86 a form":     "line 1: a paragraph starts with its source",
		"NAK: a file\n- sm_87 a form":           `line 2: "sm_87" is not a target`,
		"NAK: a file\n- sm_86 a distance = few": "line 2: strconv.Atoi",
	} {
		_, err := ParseAccepted(list)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
	must(ParseAccepted(string(must(os.ReadFile("accepted.txt"))(t))))(t)
}
