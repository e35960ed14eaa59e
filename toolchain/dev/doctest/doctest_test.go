package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runPage runs a page in which ~~~ is the fence and "go" the only program, and returns the page afterwards.
func runPage(t *testing.T, text string, update bool) (string, error) {
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "~~~", fence)), 0o600); err != nil {
		t.Fatal(err)
	}
	page, err := Read(path)
	if err != nil {
		return "", err
	}
	r := Runner{Repository: "../../..", Folder: t.TempDir(), Update: update}
	r.Command = func(program string, args []string) *exec.Cmd {
		if program != "go" {
			return nil
		}
		return exec.Command(program, args...)
	}
	runErr := r.Run(page)
	after, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(after), fence, "~~~"), runErr
}

func TestOutputIsComparedAndRewritten(t *testing.T) {
	page := func(shown string) string {
		return "~~~\n# a.txt\none 1\ntwo 2\nthree 3\nfour 4\n~~~\n~~~console\n$ cat \\\n  'a.txt' # all\n" +
			strings.ReplaceAll(shown, "|", "\n") + "$ echo $?\n0\n~~~\n"
	}
	const whole = "# a.txt|one 1|two 2|three 3|four 4|"
	for shown, want := range map[string]string{
		whole:                            whole,
		"...|":                           "...|",
		"...|t... 2|th...e...|...|":      "...|t... 2|th...e...|...|",
		"":                               whole,
		"# a.txt|one 1|":                 whole,
		"...|two 9|three ...|...|":       "...|two 2|three ...|...|",
		"one 1|...|three 3|":             "# a.txt|...|four 4|",
		"...|one 7|...|three 3 too|...|": "...|one 1|...|three 3|...|",
	} {
		if _, err := runPage(t, page(shown), false); (err == nil) != (shown == want) {
			t.Errorf("%q: error %v", shown, err)
		}
		if got, err := runPage(t, page(shown), true); err != nil || got != page(want) {
			t.Errorf("%q: error %v, and after an update:\n%s", shown, err, got)
		}
	}
}

func TestAPageCannotHideAFailure(t *testing.T) {
	for commands, want := range map[string]string{
		"$ go nonsense\n...\n":                              "page.md:2: go nonsense fails",
		"$ go nonsense\n...unknown...\n...\n$ echo $?\n2\n": "",
		"$ make\n": "cannot run make",
		"$ cat toolchain/dev/doctest/match.go\npackage doctest\n...\n": "",
	} {
		_, err := runPage(t, "~~~console\n"+commands+"~~~\n", false)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", commands, err, want)
		}
	}
}
