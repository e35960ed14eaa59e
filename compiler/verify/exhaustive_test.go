//go:build exhaustive

package verify_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestAllPtxasCode(t *testing.T) {
	archives, err := filepath.Glob(corpus.Path("compile", "*", "*.ptx.xz"))
	if err != nil || len(archives) == 0 {
		t.Fatal("the compile suite is missing", err)
	}
	var all []compiler.Source
	for _, archive := range archives {
		data, err := exec.CommandContext(t.Context(), "xz", "--decompress", "--stdout", archive).Output()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, compiler.Source{Name: strings.TrimSuffix(archive, ".xz"), Data: data})
	}
	for _, suite := range []string{"ops", "kernels", "random", "zluda"} {
		all = append(all, sources(t, corpus.Path(suite), 1)...)
	}
	checkPtxasCode(t, all, 10000)
}
