// Package drivertest builds a mock CUDA driver for tests. It needs gcc and cuda.h.
package drivertest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

//go:embed testdata/mock_driver.c
var source string

// Build returns the path of a new mock library. Its source says which macros the gcc flags may define.
func Build(t *testing.T, flags ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "libcuda.so.1")
	gcc := exec.Command("gcc", slices.Concat(
		strings.Fields("-std=c11 -g -shared -fPIC -Wall -Wextra -Wconversion -Werror -x c -"),
		[]string{"-isystem", includeFolder(t), "-o", library}, flags)...)
	gcc.Stdin = strings.NewReader(source)
	if printed, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, printed)
	}
	return library
}

// includeFolder finds cuda.h in $CUDA_INCLUDE, or in the installation that ptxas belongs to.
func includeFolder(t *testing.T) string {
	t.Helper()
	if folder := os.Getenv("CUDA_INCLUDE"); folder != "" {
		return folder
	}
	ptxas, err := exec.LookPath("ptxas")
	if err == nil {
		ptxas, err = filepath.EvalSymlinks(ptxas)
	}
	if err != nil {
		t.Fatalf("%v: run `make test`, which installs the test tools", err)
	}
	headers, err := filepath.Glob(filepath.Join(ptxas, "../../targets/*/include/cuda.h"))
	if err != nil || len(headers) == 0 {
		t.Fatalf("no cuda.h beside %s: run `make test`, or set CUDA_INCLUDE", ptxas)
	}
	return filepath.Dir(headers[0])
}
