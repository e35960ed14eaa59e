//go:build nvidia

package main

import (
	"testing"
)

func TestZipWithPtxas(t *testing.T) {
	expectZipPasses(t, "-arch", "sm_80", "-compiler", "ptxas '-O1'")
	args := []string{"-compiler", "ptxas --no-such-flag", "-run", `int.abs\.s32`, ops}
	expect(t, args, 1, "no-such-flag", "0 passed, 1 failed\n")
}
