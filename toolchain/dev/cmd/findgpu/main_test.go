//go:build nvidia

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver/drivertest"
)

func TestFind(t *testing.T) {
	for flag, want := range map[string]string{
		"-DMOCK_SM=80":                     "Found Mock GPU 7, which runs code for sm_80.",
		"-DMOCK_SM=87":                     "runs code for sm_86.",
		"-DMOCK_SM=90":                     "runs code for sm_90.",
		"-DMOCK_SM=120":                    "(Mock GPU 7, sm_120) runs no code for sm_80",
		"-DMOCK_INIT=CUDA_ERROR_NO_DEVICE": "CUDA_ERROR_NO_DEVICE",
	} {
		got := fmt.Sprint(find(drivertest.Build(t, flag)))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", flag, got, want)
		}
	}
}
