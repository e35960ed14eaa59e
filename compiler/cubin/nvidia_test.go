//go:build nvidia

package cubin_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	out, err := exec.Command(tool, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", tool, args, err, out)
	}
	return string(out)
}

func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func assemble(t *testing.T, arch *target.Target) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "features.cubin")
	run(t, "ptxas", "-arch", arch.Name, "-lineinfo", "testdata/features.ptx", "-o", path)
	return path
}

func TestReadUnderstandsPtxas(t *testing.T) {
	for _, arch := range target.All {
		m := read(t, load(t, assemble(t, arch)))
		busy, jumps := m.Kernel("busy"), m.Kernel("jumps")
		var lines []int32
		for _, l := range busy.Lines {
			if m.Files[l.File] == "/include/helper.h" {
				lines = append(lines, l.Line)
			}
		}
		for what, pair := range map[string][2]any{
			"target":           {m.Target, arch},
			"parameters":       {busy.Params, []cubin.Param{{Size: 8}, {Offset: 8, Size: 1}, {Offset: 16, Size: 32}}},
			"large parameters": {jumps.Params, []cubin.Param{{Size: 8}, {Offset: 8, Size: 20000}}},
			"resources": {
				[]int{busy.Barriers, busy.SharedSize, busy.StackSize, jumps.MaxRegisters},
				[]int{2, 112, 16, 40},
			},
			"bounds":           {[][3]int{busy.MaxThreads, jumps.RequiredThreads}, [][3]int{{128, 1, 1}, {32, 2, 1}}},
			"system functions": {busy.SystemFunctions, []string{"vprintf"}},
			"branch targets":   {len(jumps.IndirectBranches[0].Targets), 3},
			"lines":            {slices.Compact(lines), []int32{5}},
			"constants":        {m.Variable("table").Init, []byte{7, 0, 0, 0, 8, 0, 0, 0}},
			"managed":          {m.Variable("shared_with_host").Managed, true},
			"relocations": {m.Variable("pointers").Relocations, []cubin.Relocation{
				{Address: cubin.Address{Symbol: "counts", Addend: 4}},
				{Offset: 8, Address: cubin.Address{Symbol: "table"}},
			}},
		} {
			if !reflect.DeepEqual(pair[0], pair[1]) {
				t.Errorf("%s: %s: got %v, want %v", arch.Name, what, pair[0], pair[1])
			}
		}
	}
}

// NVIDIA's tools must say the same of ptxas's code in our container as in ptxas's own.
func TestNVIDIAToolsReadOurContainer(t *testing.T) {
	for _, arch := range []*target.Target{target.SM86, target.SM90a} {
		theirs := assemble(t, arch)
		ours := save(t, "ours.cubin", write(t, read(t, load(t, theirs))))
		for _, view := range []struct{ tool, flag, pattern string }{
			{"nvdisasm", "-g", `/\*[0-9a-f]{4}\*/ +[@A-Z][\w.!]+|//## File "[^"]*", line \d+`},
			{"cuobjdump", "-res-usage", `Function \w+|(REG|STACK|LOCAL|CONSTANT\[\d\]):\d+`},
			{"cuobjdump", "-elf", `Ordinal :.*|Targets:.*|externs:\s+\w+|0x[0-9a-f]+ 0x[12] 0x1 `},
		} {
			find := func(path string) []string {
				found := regexp.MustCompile(view.pattern).FindAllString(run(t, view.tool, view.flag, path), -1)
				slices.Sort(found)
				return slices.Compact(found)
			}
			if got, want := find(ours), find(theirs); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %s %s:\ngot  %q\nwant %q", arch.Name, view.tool, view.flag, got, want)
			}
		}
	}
}

func TestFatbinEqualsFatbinarys(t *testing.T) {
	var cubins [][]byte
	want := filepath.Join(t.TempDir(), "want.fatbin")
	args := []string{"-64", "--compress=false", "--create=" + want}
	for _, arch := range []*target.Target{target.SM86, target.SM90a} {
		data := write(t, &cubin.Module{Target: arch})
		cubins = append(cubins, data)
		args = append(args, "--image3=kind=elf,sm="+strings.TrimPrefix(arch.Name, "sm_")+",file="+save(t, "in.cubin", data))
	}
	run(t, besidePtxas(t, "fatbinary"), args...)
	got, err := cubin.WriteFatbin(cubins)
	if err != nil || !bytes.Equal(got, load(t, want)) {
		t.Errorf("error %v, or the bytes differ:\ngot  %x\nwant %x", err, got[:80], load(t, want)[:80])
	}
	list := run(t, "cuobjdump", "-lelf", save(t, "got.fatbin", got))
	if !strings.Contains(list, "sm_86") || !strings.Contains(list, "sm_90a") {
		t.Errorf("cuobjdump lists:\n%s", list)
	}
}

func besidePtxas(t *testing.T, tool string) string {
	t.Helper()
	ptxas, err := exec.LookPath("ptxas")
	if err == nil {
		ptxas, err = filepath.EvalSymlinks(ptxas)
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(ptxas), tool)
}

func TestNvlinksOutputCanBeDescribedButNotRead(t *testing.T) {
	const header = ".version 7.8\n.target sm_80\n.address_size 64\n"
	for _, arch := range []string{"-arch=sm_86", "-arch=sm_90"} {
		linked := filepath.Join(t.TempDir(), "linked.cubin")
		args := []string{arch, "-o", linked}
		for _, text := range []string{
			".extern .func f();\n.visible .entry k(.param .u32 n) { call f; ret; }",
			".visible .global .u32 g;\n.visible .func f() { st.global.u32 [g], 1; ret; }",
		} {
			source := save(t, "in.ptx", []byte(header+text))
			run(t, "ptxas", arch, "-c", source, "-o", source+".cubin")
			args = append(args, source+".cubin")
		}
		run(t, besidePtxas(t, "nvlink"), args...)
		if _, err := cubin.Read(load(t, linked)); err == nil || !strings.Contains(err.Error(), "only a GPU") {
			t.Errorf("Read: %v", err)
		}
		m, err := cubin.Describe(load(t, linked))
		if err != nil || len(m.Kernels) != 1 || m.Kernels[0].ParamSize() != 4 ||
			m.Kernels[0].Registers == 0 || m.Variable("g") == nil {
			t.Errorf("Describe: %+v, %v", m, err)
		}
	}
}
