//go:build bazel

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/doctest"
)

// TestTutorial follows the page in an empty folder beside the checkout. With -update it rewrites the page's output.
func TestTutorial(t *testing.T) {
	page, err := doctest.Read(filepath.Join(root, "docs/tutorial.md"))
	check(t, err)
	parent := t.TempDir()
	folder := filepath.Join(parent, "saxpy")
	check(t, os.Mkdir(folder, 0o777))
	check(t, os.Symlink(root, filepath.Join(parent, "rules_cubin")))
	w, err := newWorkspace("", folder)
	check(t, err)
	t.Cleanup(func() { check(t, w.close()) })
	w = w.with("--symlink_prefix=bazel-")
	if !buildsFromSource { // which takes minutes, and TestExamples does it
		w = w.with("--repo_env=RULES_CUBIN_PREBUILT=" + prebuilt)
	}

	runner := doctest.Runner{Repository: root, Folder: folder, Update: *update}
	runner.Command = func(program string, args []string) *exec.Cmd {
		switch program {
		case "bazel":
			return w.command(args[0], args[1:]...)
		case "cubinc":
			return exec.Command(filepath.Join(prebuilt, program), args...)
		}
		return nil
	}
	check(t, runner.Run(page))
}
