//go:build bazel

package e2e

import (
	"slices"
	"testing"
)

func TestEditsRebuildOnlyWhatChanged(t *testing.T) {
	targets := []string{"//app:affine", "//app:affine_test", "//app:bundle", "//app:embedded", "//app:copy"}
	for _, edit := range []struct {
		name, file, from, to string
		changesCubin         bool
	}{
		{"comment in the kernel", "app/affine.cu", "// A comment.", "// Two\n// lines.", false},
		{"comment in PTX", "lib/offset.ptx", "// A comment.", "// Two\n// lines.", false},
		{"uncalled function", "lib/scale.cu", "x ^ 1234", "x * x + scale(x)", false},
		{"unused header", "lib/unused.cuh", "= 1", "= 2", false},
		{"used header", "lib/scale.cuh", "= 3", "= 5", true},
	} {
		t.Run(edit.name, func(t *testing.T) {
			shared.run(t, "test", targets...)
			cubin := read(t, shared.bin("app/affine.cubin"))
			manifest := read(t, shared.bin("app/affine.manifest.json"))
			shared.edit(t, edit.file, edit.from, edit.to)
			if edit.changesCubin {
				wantAll(t, shared.fails(t, "test", append(targets, "--test_output=errors")...), "-105", "-103")
			} else {
				for _, s := range shared.spawns(t, "test", targets...) {
					if !slices.Contains([]string{"CubinFrontend", "CubinCompile"}, s.Mnemonic) {
						t.Errorf("%s of %s ran again", s.Mnemonic, s.TargetLabel)
					}
				}
			}
			if changed := cubin != read(t, shared.bin("app/affine.cubin")); changed != edit.changesCubin {
				t.Errorf("cubin changed: %t, want %t", changed, edit.changesCubin)
			}
			if manifest == read(t, shared.bin("app/affine.manifest.json")) {
				t.Error("the manifest is stale")
			}
		})
	}
}
