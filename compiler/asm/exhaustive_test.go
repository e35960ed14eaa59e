//go:build exhaustive

package asm_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

func TestAllPtxasCode(t *testing.T) {
	var sources []compiler.Source
	for _, suite := range []string{"ops", "kernels", "random", "zluda"} {
		sources = append(sources, everyNth(t, corpus.Path(suite), 1)...)
	}
	archives, err := filepath.Glob(corpus.Path("compile/*/*.ptx.xz"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no modules in the compile suite: %v", err)
	}
	for _, archive := range archives {
		data, err := exec.Command("xz", "--decompress", "--stdout", archive).Output()
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources,
			compiler.Source{Name: "/compile/" + strings.TrimSuffix(filepath.Base(archive), ".xz"), Data: data})
	}
	checkPtxasCode(t, sources)
}
