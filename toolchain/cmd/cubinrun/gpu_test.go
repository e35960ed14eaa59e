//go:build nvidia

package main

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/launchtest"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver/drivertest"
)

func TestMockGPU(t *testing.T) {
	w := newWorkspace(t, map[string]string{"sm_90.cubin": string(launchtest.Cubin(t, target.SM90))})
	on := func(library string) []string { return []string{"--device=gpu", "--driver", library} }
	ada, hopper := drivertest.Build(t, "-DMOCK_SM=89"), drivertest.Build(t, "-DMOCK_SM=90")

	w.run(t, saxpyRecipe, on(ada), 0, "us a launch")
	equal(t, w.slices(t), "1 x", "1 y", "1 run", "2 saxpy", "1 check")
	launched := w.records(t)[2]
	if launched.Counters != nil || launched.GetGpuUs() < 111410 || launched.GetGpuUs() > 111412 {
		t.Errorf("the launch's record is %v, and the mock's time spells its sizes", launched)
	}
	w.run(t, saxpyRecipe+`step { name: "bad" launch { kernel: "wild_store" arg { u64: 0 } } }`, on(ada), exitFailed,
		`step "bad": running kernel "wild_store"`, "CUDA_ERROR_ILLEGAL_ADDRESS")
	w.run(t, saxpyRecipe, on(hopper), exitRefused,
		"the cubin is for sm_86, which does not run on this GPU (Mock GPU 7, sm_90)")
	w.run(t, saxpyRecipe, append(on(hopper), "--cubin", w.path("sm_90.cubin")), 0)
	w.run(t, saxpyRecipe, on(drivertest.Build(t, "-DMOCK_SM=80")), exitRefused, "build it for sm_80")
	w.run(t, saxpyRecipe, on(w.path("libcuda.so.1")), exitRefused, "cannot load the CUDA driver", "run on the emulator")
}
