package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/fulldisk"
)

// The test binary is cubinrun in a process that has this variable.
const actAsCubinrun = "CUBINRUN_TEST_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(actAsCubinrun) != "" {
		fulldisk.Apply()
		main()
	}
	m.Run()
}

var reportFlags = []string{"--junit", "--telemetry", "--trace"}

func TestAReportNeverReplacesAnInput(t *testing.T) {
	const recipe = `cubin: "named.cubin"
		payload { name: "p" file: "payload.bin" }
		step { name: "r" repeat { times { u32: 1 } step { name: "x" allocate { type: U8 file: "data.bin" } } } }`
	w := newWorkspace(t, map[string]string{
		"named.cubin": "overridden", "payload.bin": "payload", "data.bin": "data", "recipe.textproto": recipe,
	})
	for _, input := range []string{"kernels.cubin", "named.cubin", "payload.bin", "data.bin", "recipe.textproto"} {
		before := w.read(t, input)
		must(t, os.Symlink(input, w.path("soft-"+input)))
		must(t, os.Link(w.path(input), w.path("hard-"+input)))
		for _, path := range []string{
			w.path(input), string(w) + "/./" + input, w.path("soft-" + input), w.path("hard-" + input),
		} {
			for _, flag := range reportFlags {
				w.run(t, recipe, []string{flag, path}, exitRefused, "cannot write "+path+": it is the input")
			}
		}
		if !bytes.Equal(w.read(t, input), before) {
			t.Errorf("%s changed", input)
		}
	}
	// These runs would stop before they read the data, and then write their JUnit report.
	overData := []string{"--junit", w.path("data.bin")}
	w.run(t, recipe, append(overData, "--arch=sm_90"), exitRefused, "it is the input")
	w.run(t, recipe+" }", overData, exitRefused, "it is the input")
	w.run(t, recipe, []string{"--trace", w.path("test.xml")}, exitRefused, "is named for two outputs")
	w.run(t, recipe, []string{"--junit", os.DevNull, "--trace", os.DevNull}, 0)
}

func TestReportsAreReplacedWholeThroughLinks(t *testing.T) {
	for _, flag := range reportFlags {
		w := newWorkspace(t, map[string]string{"report": "old", "recipe.textproto": saxpyRecipe})
		must(t, os.Symlink("report", w.path("link")))
		args := []string{"--junit=", "--telemetry=", "--trace=", flag, w.path("link")}

		cmd := exec.Command(os.Args[0], append(args, "--cubin", w.path("kernels.cubin"), w.path("recipe.textproto"))...)
		cmd.Env = append(os.Environ(), actAsCubinrun+"=1", fulldisk.Setting)
		out, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(out), "cannot write "+w.path("link")+": file too large") {
			t.Errorf("%s on a full disk: %v: %s", flag, err, out)
		}
		files, err := os.ReadDir(string(w))
		must(t, err)
		if string(w.read(t, "report")) != "old" || len(files) != 4 {
			t.Errorf("%s on a full disk changed the report, or left files: %v", flag, files)
		}

		w.run(t, saxpyRecipe, args, 0)
		if to, _ := os.Readlink(w.path("link")); to != "report" || !bytes.Contains(w.read(t, "report"), []byte("check")) {
			t.Errorf("%s did not write through the link", flag)
		}
	}
}

func TestAReportPathMayClimbOutOfALinkedFolder(t *testing.T) {
	w := newWorkspace(t, map[string]string{"trace.json": "kept"})
	must(t, os.MkdirAll(w.path("a/b"), 0o700))
	must(t, os.Symlink("a/b", w.path("link")))
	t.Setenv("BUILD_WORKING_DIRECTORY", string(w))
	w.run(t, saxpyRecipe, []string{"--trace=link/../trace.json"}, 0)
	equal(t, workspace(w.path("a")).slices(t), "1 x", "1 y", "1 run", "1 check")
	if text, err := os.ReadFile(w.path("trace.json")); string(text) != "kept" {
		t.Errorf("the file beside the link holds %q: %v", text, err)
	}
}
