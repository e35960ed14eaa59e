package action_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	manifestpb "github.com/rules-cubin/rules_cubin/proto/manifest"
)

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (f folder) manifest(name string) *manifestpb.Manifest {
	f.Helper()
	m := &manifestpb.Manifest{}
	if err := protojson.Unmarshal([]byte(f.read(name)), m); err != nil {
		f.Fatal(err)
	}
	return m
}

func function(name, body string) string {
	return ".visible .func " + name + "(.param .u64 p)\n{\n.reg .b64 %d;\nld.param.u64 %d, [p];\n" + body + "\nret;\n}\n"
}

func call(name string) string {
	return "{ .param .u64 q; st.param.u64 [q], %d; call " + name + ", (q); }"
}

// workspace lays out a binary, made from CUDA C++, over two used libraries and an unused one.
func workspace(t *testing.T, configuration string) (f folder, command string) {
	bin := "bazel-out/" + configuration + "/bin/"
	f = newFolder(t, map[string]string{
		"app/k.cu": "the front end's input", "app/a b.h": "one", "app/unread.h": "two", bin + "app/generated.h": "three",
		"clang": "a tool",
		bin + "app/k.d": bin + "app/k.ptx: app/k.cu \\\n  ./app/a\\ b.h sdk/prelude.h \\\r\n /usr/include/stdio.h " +
			"bazel-out/other/bin/app/generated.h\n",
		bin + "app/k.ptx": header + ".extern .func middle(.param .u64 p);\n" +
			strings.Replace(function("k", call("middle")), ".func", ".entry", 1),
		"lib/middle.ptx": header + ".extern .func base(.param .u64 p);\n" + function("middle", call("base")),
		"lib/base.ptx":   header + function("base", "st.global.u32 [%d], 1;"),
		"lib/idle.ptx":   header + function("idle", "st.global.u32 [%d], 2;"),
		"headers":        "--header\napp/a b.h\n",
	})
	f.succeed("identify --name=clang -o clang.json clang")
	return f, strings.ReplaceAll(`compile -o BIN/k.cubin --manifest BIN/k.json --resources BIN/k.resources
		--label //app:k --tool clang.json --system-dir sdk
		--library //app:k --dep //lib:middle --dep //lib:idle --source BIN/app/k.ptx --from app/k.cu --depfile BIN/app/k.d
		@headers --header app/unread.h --header BIN/app/generated.h
		--library //lib:middle --dep //lib:base lib/middle.ptx --library //lib:base lib/base.ptx
		--library //lib:idle lib/idle.ptx --name external/other/idle.ptx`, "BIN/", bin)
}

const bin = "bazel-out/opt/bin/"

func TestTheManifestDescribesTheBuild(t *testing.T) {
	f, command := workspace(t, "opt")
	f.succeed(command + " -maxrregcount=40")
	m := f.manifest(bin + "k.json")
	var got []string
	for _, in := range m.GetInputs() {
		got = append(got, fmt.Sprintln(in.GetLabel(), in.GetPath(), in.GetKind(), in.GetUsed()))
	}
	for _, l := range m.GetLibraries() {
		got = append(got, fmt.Sprintln(l.GetLabel(), l.GetUsed(), l.GetDeps()))
	}
	k, data := m.GetKernels()[0], f.read(bin+"k.cubin")
	got = append(got, fmt.Sprintln(m.GetVersion(), m.GetLabel(), m.GetTarget(), m.GetBackend(), m.GetCubin().GetPath(),
		m.GetOptions().GetMaxRegisters(),
		m.GetTools()[1].GetName(), k.GetName(), k.GetFunctions(), k.GetParameters()[0].GetSize()))
	const want = `//app:k app/a b.h header true
//app:k app/generated.h header true
//app:k app/k.cu cuda true
//app:k app/unread.h header false
//lib:base lib/base.ptx ptx true
//lib:idle external/other/idle.ptx ptx false
//lib:middle lib/middle.ptx ptx true
//app:k true [//lib:idle //lib:middle]
//lib:base true []
//lib:idle false []
//lib:middle true [//lib:base]
1 //app:k sm_86 cubinc k.cubin 40 clang k [base middle] 8
`
	if strings.Join(got, "") != want {
		t.Errorf("got:\n%swant:\n%s", strings.Join(got, ""), want)
	}
	if m.GetCubin().GetSha256() != sum(data) || int(m.GetCubin().GetSize()) != len(data) ||
		m.GetInputs()[2].GetSha256() != sum(f.read("app/k.cu")) ||
		m.GetTools()[1].GetSha256() != sum(sum("a tool")+"\n") {
		t.Errorf("a digest is wrong:\n%s", f.read(bin+"k.json"))
	}
	f.contains(f.read(bin+"k.json"),
		"{\n  \"version\": 1,\n  \"label\": \"//app:k\",\n  \"cubin\": {\n    \"path\": \"k.cubin\",\n")
}

func TestWhatChangesAManifest(t *testing.T) {
	f, command := workspace(t, "opt")
	f.succeed(command)
	manifest := f.read(bin + "k.json")
	resources := f.read(bin + "k.resources")
	code := f.read(bin + "k.cubin")

	other, otherCommand := workspace(t, "k8-fastbuild-ST-1234")
	other.succeed(otherCommand)
	if other.read("bazel-out/k8-fastbuild-ST-1234/bin/k.json") != manifest {
		t.Error("the manifest depends on the configuration or the folder")
	}
	f.write("lib/idle.ptx", header+function("idle", "st.global.u32 [%d], 3; // edited"))
	f.succeed(command)
	if f.read(bin+"k.json") == manifest || f.read(bin+"k.resources") != resources || f.read(bin+"k.cubin") != code {
		t.Error("an edit to unused code must change the manifest and nothing else")
	}
}

func TestUndeclaredDependenciesAreRefusedWithTheRemedy(t *testing.T) {
	f, command := workspace(t, "opt")
	f.fail(strings.Replace(command, "--dep //lib:base", "", 1), "lib/middle.ptx uses base",
		"\n  buildozer 'add deps //lib:base' //lib:middle\n")
	f.fail(strings.Replace(command, "@headers", "", 1), "app/k.cu includes app/a b.h", "hdrs of //app:k")
	if left := f.list(bin); !slices.Equal(left, []string{"app"}) {
		t.Errorf("files were left: %q", left)
	}
}

func TestVerifyChecksAManifestAgainstItsFiles(t *testing.T) {
	f, command := workspace(t, "opt")
	f.succeed(command)
	const verify = "verify " + bin + "k.json"
	f.contains(f.succeed(verify), "5 inputs match; 2 inputs not found")
	manifest := f.read(bin + "k.json")
	for _, c := range []struct{ file, old, new, want string }{
		{bin + "k.cubin", "", "x", "k.cubin has sha256"},
		{"lib/base.ptx", "", "\n", "lib/base.ptx has sha256"},
		{bin + "k.json", `"registers": `, `"registers": 1`, "kernel k is not as recorded"},
		{bin + "k.json", "sm_86", "sm_89", "target"},
		{bin + "k.json", `"version": 1`, `"version": 2`, "format version 2"},
		{bin + "k.json", "{", "", "not a cubin"},
	} {
		original := f.read(c.file)
		f.write(c.file, strings.Replace(original, c.old, c.new, 1))
		f.fail(verify, c.want)
		f.write(c.file, original)
	}
	f.write(bin+"k.json", "\ufeff"+strings.Replace(manifest, "{", "{\r\n\"from_a_later_release\": [1],", 1))
	f.succeed(verify)
}

func TestNamesStayTextInAManifest(t *testing.T) {
	const name = "a\"\\<b>\n é.ptx"
	f := newFolder(t, map[string]string{name: scale})
	f.succeed("--manifest m.json --label", name, name)
	if m := f.manifest("m.json"); m.GetLabel() != name || m.GetInputs()[0].GetPath() != name {
		t.Errorf("got %v", m)
	}
	f.contains(f.succeed("verify m.json"), "1 input match")
}

// handMade returns a module of one kernel that is never run.
func handMade(t *target.Target, k cubin.Kernel) *cubin.Module {
	k.Code = make([]byte, 128)
	return &cubin.Module{Target: t, Kernels: []cubin.Kernel{k}}
}

func TestBudgetsNameTheKernelAndTheFigure(t *testing.T) {
	f := newFolder(t, map[string]string{"crowded.ptx": crowded()})
	f.writeCubin("big.cubin", handMade(target.SM86,
		cubin.Kernel{Name: "big", Registers: 128, SharedSize: 4096, StackSize: 24, MaxThreads: [3]int{256, 1, 1}}))
	f.succeed("describe --cubin big.cubin --ptxas-flag=-dlcm=cg --label //a:b --manifest big.json crowded.ptx")
	m := f.manifest("big.json")
	if m.GetBackend() != "ptxas" || m.GetKernels()[0].SpillStoreBytes != nil ||
		!slices.Equal(m.GetOptions().GetPtxasFlags(), []string{"-dlcm=cg"}) {
		t.Errorf("got %v", m)
	}
	f.fail("budget -o stamp big.json --max-registers=127 --max-shared-bytes=0 --max-spill-bytes=23 --min-occupancy=34",
		"//a:b: kernel big on sm_86 uses 128 registers, over max_registers = 127", "4096 bytes of shared memory",
		"24 bytes of stack",
		"33.33% occupancy (256 threads a block, limited by registers)")
	f.succeed(
		"budget -o stamp big.json --max-registers=128 --max-shared-bytes=4096 --max-spill-bytes=24 --min-occupancy=33")
	f.read("stamp")

	f.succeed("crowded.ptx -maxrregcount=32 --resources spilled.json")
	f.succeed("budget spilled.json --min-occupancy=100")
	f.fail("budget spilled.json --max-spill-bytes=0", fmt.Sprintf("kernel crowded on sm_86 spills %d bytes",
		f.manifest("spilled.json").GetKernels()[0].GetSpillStoreBytes()))
}

func TestABundleStoresEqualCubinsOnce(t *testing.T) {
	f := newFolder(t, nil)
	for name, arch := range map[string]*target.Target{"a": target.SM86, "same": target.SM86, "b": target.SM90} {
		f.writeCubin(name, handMade(arch, cubin.Kernel{Name: "k"}))
	}
	f.writeCubin("other", handMade(target.SM86, cubin.Kernel{Name: "other"}))
	f.fail("bundle -o clash --label //x a other", "//x has two different cubins for sm_86")
	f.succeed("bundle -o one --label //y same --label //x b a")
	f.succeed("bundle -o two --label //x a b a --label //y same")
	stored := []string{sum(f.read("a")) + ".cubin", sum(f.read("b")) + ".cubin"}
	got := f.list("one/sha256")
	if !slices.Equal(got, slices.Sorted(slices.Values(stored))) || f.read("one/index.json") != f.read("two/index.json") {
		t.Errorf("stored %q, or the index depends on the order:\n%s", got, f.read("one/index.json"))
	}
	f.contains(f.succeed("verify one two/index.json"), "one: ok: the index matches 2 cubins")

	f.write("one/sha256/stray.cubin", "")
	f.fail("verify one", "stray.cubin is not in the index")
	f.write("two/sha256/"+stored[0], f.read("other"))
	f.fail("verify two", "has sha256")
	if err := os.Remove(f.path("two/sha256/" + stored[0])); err != nil {
		t.Fatal(err)
	}
	f.fail("verify two", "no such file")
}
