package action_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/action"
)

const header = ".version 7.8\n.target sm_80\n.address_size 64\n"

const scale = header + `.file 1 "scale.cu"
.visible .entry scale(.param .u64 p, .param .f32 a)
{
	.reg .f32 %f<4>;
	.reg .b64 %d;
	.shared .align 4 .b8 tile[256];
	.loc 1 7 1
	ld.param.u64 %d, [p];
	ld.param.f32 %f1, [a];
	ld.global.f32 %f2, [%d];
	st.shared.f32 [tile], %f2;
	bar.sync 0;
	ld.shared.f32 %f2, [tile+4];
	mul.f32 %f3, %f1, %f2;
	add.f32 %f3, %f3, %f1;
	st.global.f32 [%d], %f3;
	ret;
}
`

// crowded returns a kernel that keeps 64 values live at once.
func crowded() string {
	text := header + ".visible .entry crowded(.param .u64 p)\n{\n.reg .b32 %r<64>;\n.reg .b64 %d;\nld.param.u64 %d, [p];\n"
	for _, format := range []string{
		"ld.volatile.global.u32 %%r%d, [%%d+%d];\n", "st.volatile.global.u32 [%%d+%[2]d], %%r%[1]d;\n",
	} {
		for i := range 64 {
			text += fmt.Sprintf(format, i, 4*i)
		}
	}
	return text + "ret;\n}\n"
}

// folder is a directory to run commands in.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T, files map[string]string) folder {
	f := folder{t, t.TempDir()}
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, text string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f folder) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		f.Fatal(err)
	}
	return string(data)
}

func (f folder) list(name string) (names []string) {
	f.Helper()
	entries, err := os.ReadDir(f.path(name))
	if err != nil {
		f.Fatal(err)
	}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (f folder) writeCubin(name string, m *cubin.Module) {
	f.Helper()
	data, err := cubin.Write(m)
	if err != nil {
		f.Fatal(err)
	}
	f.write(name, string(data))
}

// run splits line at spaces, and takes the other arguments as they are.
func (f folder) run(line string, more ...string) (code int, stdout, stderr string) {
	var out, messages strings.Builder
	code = action.Run(f.Context(), append(strings.Fields(line), more...),
		action.Env{Dir: f.dir, Stdout: &out, Stderr: &messages})
	return code, out.String(), messages.String()
}

// succeed returns all that a command prints.
func (f folder) succeed(line string, more ...string) string {
	f.Helper()
	code, stdout, stderr := f.run(line, more...)
	if code != 0 {
		f.Fatalf("cubinc %s %q: exit %d\n%s", line, more, code, stderr)
	}
	return stdout + stderr
}

// fail checks that a command exits with 1, says what it should and leaves no file.
func (f folder) fail(line string, want ...string) {
	f.Helper()
	before := f.list(".")
	code, _, stderr := f.run(line)
	if after := f.list("."); code != 1 || !slices.Equal(before, after) {
		f.Errorf("cubinc %s: exit %d, and the files %q became %q\n%s", line, code, before, after, stderr)
	}
	f.contains(stderr, want...)
}

func (f folder) contains(text string, want ...string) {
	f.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			f.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// compile returns the cubin of a command that writes "out".
func (f folder) compile(line string, more ...string) string {
	f.Helper()
	f.write("out", "stale")
	f.succeed(line, more...)
	return f.read("out")
}

func TestHelpListsCommandsAndFlags(t *testing.T) {
	f := newFolder(t, nil)
	f.contains(f.succeed("--help"), "verify", "embed", "--gpu-name", "--persistent_worker")
	f.contains(f.succeed("budget -h"), "usage: cubinc budget", "--min-occupancy")
	f.fail("", "--help")
	f.fail("-arch sm_86", "no input file")
	f.fail("absent.ptx", "cannot read absent.ptx: no such file")
}

func TestAFlagFileStandsForItsLines(t *testing.T) {
	f := newFolder(t, map[string]string{
		"a b.ptx": scale,
		"flags":   "\ufeffcompile\r\n-arch\r\nsm_90\r\n--label\r\n@repo//a:b\r\na b.ptx\r\n-o\r\nout\r\n\r\n",
	})
	if f.compile("@flags") != f.compile("-arch=sm_90 -o out --label @repo//a:b", "a b.ptx") {
		t.Error("the cubins differ")
	}
	f.fail("@absent", "cannot read absent")
}

func TestTheVersionIsTheModules(t *testing.T) {
	_, rest, _ := strings.Cut(folder{t, "../../.."}.read("MODULE.bazel"), "version = ")
	if !strings.HasPrefix(rest, `"`+action.Version+`"`) {
		t.Errorf("cubinc is %s, and the module is %.12s", action.Version, rest)
	}
}
