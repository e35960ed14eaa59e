// Package docs tests the commands that the manual shows.
//
// Every block marked "console" in README.md and docs/*.md is run, if its page has a "$ cubinc" or "$ cubinrun":
//
//   - A fenced block whose first line is "// NAME.EXT" or "# NAME.EXT" writes that file for the commands after it.
//     They may also name a file of the repository by its path from the root.
//   - In the output, a line of "..." stands for any lines, and "..." inside a line for any text.
//   - "go test ./docs -update" rewrites output that differs, and keeps the "...".
//
// Package toolchain/dev/doctest has the details. Put a command that is not to be run in a block marked "sh".
// A page that has a "$ bazel" is run by rules/e2e instead.
package docs

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/doctest"
)

var update = flag.Bool("update", false, "rewrite the output that the pages show")

var programs = []string{"cubinc", "cubinrun"}

// buildPrograms returns a folder that holds them.
func buildPrograms(t *testing.T) string {
	folder := t.TempDir()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", folder)
	for _, program := range programs {
		build.Args = append(build.Args, "../toolchain/cmd/"+program)
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Go reuses a test's result until a folder that the test itself has read changes.
	for _, sources := range []string{"../compiler", "../proto", "../toolchain"} {
		if err := filepath.WalkDir(sources, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	folder := buildPrograms(t)
	t.Setenv("PATH", folder+string(filepath.ListSeparator)+os.Getenv("PATH")) // "cubinc bisect" runs commands too
	paths, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append(paths, "../README.md") {
		page, err := doctest.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(programs, page.Uses) || page.Uses("bazel") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			runner := doctest.Runner{Repository: "..", Folder: t.TempDir(), Update: *update}
			runner.Command = func(program string, args []string) *exec.Cmd {
				if !slices.Contains(programs, program) {
					return nil
				}
				return exec.CommandContext(t.Context(), program, args...)
			}
			if err := runner.Run(page); err != nil {
				t.Error(err)
			}
		})
	}
}
