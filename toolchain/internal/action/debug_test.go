package action_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/standin"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/action"
)

func listedPasses(f folder) (required, optional []string) {
	_, listed, _ := f.run("--list-passes")
	for line := range strings.Lines(listed) {
		switch name, kind, _ := strings.Cut(line, " "); kind {
		case "required\n":
			required = append(required, name)
		case "optional\n":
			optional = append(optional, name)
		default:
			f.Fatalf("--list-passes printed %q", line)
		}
	}
	if len(required) == 0 || len(optional) == 0 {
		f.Fatalf("--list-passes printed %q", listed)
	}
	return required, optional
}

func TestLeavingOutARequiredPassNamesItsRule(t *testing.T) {
	f := newFolder(t, map[string]string{"k.ptx": scale})
	required, _ := listedPasses(f)
	places := map[string]string{"expand": "= pack", "legalize": "LDG"}
	for _, pass := range required {
		code, _, messages := f.run("k.ptx -o k.cubin --disable-pass=" + pass)
		want := regexp.MustCompile(`^cubinc: error: kernel scale needs the pass ` + pass + `: broken rule: \w.*` +
			places[pass] + `.*\n$`)
		if code != 1 || !want.MatchString(messages) {
			t.Errorf("%s: exit code %d: %s", pass, code, messages)
		}
	}
	if names := f.list("."); len(names) != 1 {
		t.Errorf("left %v", names)
	}
}

func TestPrintingAfterPasses(t *testing.T) {
	f := newFolder(t, map[string]string{"k.ptx": scale, "other.ptx": crowded()})
	required, optional := listedPasses(f)
	f.run("k.ptx other.ptx -o plain.cubin")
	code, _, printed := f.run("k.ptx other.ptx -o printed.cubin --print-after=all --print-kernel=^sc")
	if code != 0 || f.read("plain.cubin") != f.read("printed.cubin") || strings.Contains(printed, "crowded") {
		t.Fatalf("exit code %d: %s", code, printed)
	}
	for _, pass := range append(required, optional...) {
		if !strings.Contains(printed, "// scale after "+pass+"\n") {
			t.Errorf("nothing after %s", pass)
		}
	}
	for pass, want := range map[string]string{
		"lower":         `r\d+ = FMUL c\[0x0\]\[0x168\], r\d+ {contract}`,
		"allocate":      `r\d+\(R\d\) = FFMA `,
		"control-codes": `LDG.E R\d, \[R\d.64\] +stall=\d+ write=\d`,
	} {
		_, _, printed = f.run("k.ptx -o k.cubin --print-after=" + pass)
		if !regexp.MustCompile(want).MatchString(printed) {
			t.Errorf("no %s in:\n%s", want, printed)
		}
	}
}

func TestOptionalPassesCanBeLeftOut(t *testing.T) {
	f := newFolder(t, map[string]string{"k.ptx": scale})
	for flags, fused := range map[string]bool{
		"":                              true,
		"--disable-pass=hoist":          true,
		"--disable-pass=hoist,contract": false,
		"--opt-bisect-limit=0":          false,
		"--opt-bisect-limit=99":         true,
		"--serialize":                   true,
	} {
		code, _, messages := f.run("k.ptx -o k.cubin --check-ir " + flags)
		_, listing, _ := f.run("dis k.cubin")
		if code != 0 || strings.Contains(listing, "FFMA") != fused {
			t.Errorf("%s: exit code %d: %s%s", flags, code, messages, listing)
		}
		if serial := regexp.MustCompile(`EXIT.*wait=0`).MatchString(listing); serial != (flags == "--serialize") {
			t.Errorf("%s: %s", flags, listing)
		}
	}
	for _, flag := range []string{"--disable-pass=all", "--disable-pass=nothing", "--print-after=nothing"} {
		if code, _, messages := f.run("k.ptx " + flag); code != 1 || !strings.Contains(messages, "--list-passes") {
			t.Errorf("%s: exit code %d: %s", flag, code, messages)
		}
	}
}

// refuseFFMA makes the test binary stand in for a run, which takes a k.cubin with an FFMA for wrong.
const refuseFFMA = "refuse-ffma"

func TestMain(m *testing.M) {
	standin.Main()
	if os.Args[len(os.Args)-1] != refuseFFMA {
		m.Run()
		return
	}
	var listing strings.Builder
	code := action.Run(context.Background(), []string{"dis", "k.cubin"}, action.Env{Stdout: &listing, Stderr: os.Stderr})
	if code != 0 || strings.Contains(listing.String(), "FFMA") {
		os.Exit(1)
	}
}

func TestBisectionFindsThePass(t *testing.T) {
	f := newFolder(t, map[string]string{"k.ptx": scale})
	self := standin.Path()
	if code, pass, messages := f.run("bisect k.ptx -o k.cubin --", self, refuseFFMA); code != 0 || pass != "contract\n" {
		t.Errorf("exit code %d: %q\n%s", code, pass, messages)
	}
	for want, args := range map[string][]string{
		"nothing fails":             {"k.ptx", "--", self, standin.Succeed},
		"with no optional pass too": {"k.ptx", "--", self, standin.Fail},
		"missing":                   {"k.ptx", "--", "./missing"},
		"cannot read missing.ptx":   {"missing.ptx", "--", self, standin.Fail},
		"then --":                   {"k.ptx"},
	} {
		if code, _, messages := f.run("bisect", args...); code != 1 || !strings.Contains(messages, want) {
			t.Errorf("%q: exit code %d: %s", args, code, messages)
		}
	}
}

func TestBisectionReadsStandardInput(t *testing.T) {
	var pass, messages strings.Builder
	env := action.Env{Dir: t.TempDir(), Stdin: strings.NewReader(scale), Stdout: &pass, Stderr: &messages}
	action.Run(t.Context(), []string{"bisect", "-", "-o", "k.cubin", "--", standin.Path(), refuseFFMA}, env)
	if pass.String() != "contract\n" {
		t.Errorf("it names %q\n%s", &pass, &messages)
	}
}
