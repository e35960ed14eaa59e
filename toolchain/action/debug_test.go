package action_test

import (
	"regexp"
	"strings"
	"testing"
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
		want := regexp.MustCompile(`^cubinc: error: kernel scale needs the pass ` + pass + `: broken rule: \w.*` + places[pass] + `.*\n$`)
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
		if _, _, printed = f.run("k.ptx -o k.cubin --print-after=" + pass); !regexp.MustCompile(want).MatchString(printed) {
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

// The test stands in for a run: it takes a cubin with the opcode of FFMA for wrong.
func TestBisectionFindsThePass(t *testing.T) {
	f := newFolder(t, map[string]string{"k.ptx": scale})
	const hasNoFFMA = `! od -An -v -tx2 -w16 k.cubin | grep -q '^ 7[2-9a]23 '`
	if code, pass, messages := f.run("bisect k.ptx -o k.cubin -- sh -c", hasNoFFMA); code != 0 || pass != "contract\n" {
		t.Errorf("exit code %d: %q\n%s", code, pass, messages)
	}
	for line, want := range map[string]string{
		"bisect k.ptx -- true":        "nothing fails",
		"bisect k.ptx -- false":       "with no optional pass too",
		"bisect k.ptx -- ./missing":   "missing",
		"bisect missing.ptx -- false": "cannot read missing.ptx",
		"bisect k.ptx":                "then --",
	} {
		if code, _, messages := f.run(line); code != 1 || !strings.Contains(messages, want) {
			t.Errorf("%s: exit code %d: %s", line, code, messages)
		}
	}
}
