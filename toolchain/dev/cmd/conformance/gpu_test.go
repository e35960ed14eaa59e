//go:build nvidia

package main

import (
	"errors"
	"os"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver/drivertest"
)

func TestAFaultOnAGPUSparesTheLaterCases(t *testing.T) {
	const module = ".version 8.0\n.target sm_86\n.address_size 64\n.entry wild_store { ret; }\n.entry crash { ret; }"
	mock := drivertest.Build(t)
	t.Chdir(t.TempDir())
	for stem, recipe := range map[string]string{
		"1": `step { launch { kernel: "wild_store" } }`,
		"2": `step { allocate { type: U8 values: [1] } }`,
		"3": `step { launch { kernel: "crash" } }`,
		"4": `step { allocate { type: U8 values: [1] } }`,
	} {
		err := errors.Join(
			os.WriteFile(stem+".ptx", []byte(module), 0o666),
			os.WriteFile(stem+".textproto", []byte(recipe), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	expect(t, []string{"-device", "gpu", "-driver", mock, "-j", "1", "-v", "."}, 1,
		"ILLEGAL_ADDRESS", "ok   2.textproto", "3.textproto: the process that ran the case died",
		"ok   4.textproto", "2 passed, 2 failed")
}
