//go:build dropin

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// checkSaxpy runs a cubin or fatbin in the emulator, after checking that cubinc and not ptxas made it.
func checkSaxpy(t *testing.T, path string, extraArgs ...any) {
	t.Helper()
	image := must(os.ReadFile(path))
	if bytes.Contains(image, []byte("Cuda compilation tools")) {
		t.Fatal("ptxas made the cubin")
	}
	session := must(launch.Open(launch.Options{}, image))
	const n = 200
	var x, y, want []float32
	for i := range n {
		x = append(x, float32(i))
		y = append(y, 0.5)
		want = append(want, 3*float32(i)+0.5)
	}
	result := must(launch.Upload(session, y))
	args := append([]any{must(launch.Upload(session, x)), result, float32(3), int32(n)}, extraArgs...)
	must(session.Launch(t.Context(), launch.Config{Kernel: "saxpy", Grid: launch.Dim{2}, Block: launch.Dim{128}}, args...))
	if err := launch.Compare(must(launch.Download[float32](session, result)), want, nil); err != nil {
		t.Error(err)
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}

func TestNvcc(t *testing.T) {
	nvcc := filepath.Join(filepath.Dir(must(filepath.EvalSymlinks(must(exec.LookPath("ptxas"))))), "nvcc")
	for _, flags := range []string{
		"-arch=sm_86 -cubin",
		"-arch=sm_90 -fatbin -lineinfo --fmad=false -maxrregcount=32 -Xptxas -v -Werror all-warnings",
		"-arch=sm_86 -cubin -G",
	} {
		out := filepath.Join(t.TempDir(), "out")
		run(t, nvcc, append(strings.Fields(flags), "--ptxas-prefix="+cubinc, "testdata/saxpy.cu", "-o", out)...)
		checkSaxpy(t, out)
	}
	out, err := exec.Command(nvcc, "-arch=sm_86", "-cubin", "-rdc=true", "--ptxas-prefix="+cubinc, "testdata/saxpy.cu",
		"-o", os.DevNull).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "link the PTX instead") {
		t.Errorf("-rdc=true: %v\n%s", err, out)
	}
}

func TestClang(t *testing.T) {
	const common = "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-feature=+ptx78 " +
		"-c testdata/saxpy.cu "
	for _, flags := range []string{
		"--cuda-gpu-arch=sm_86 -O3",
		"--cuda-gpu-arch=sm_90 -O2 -gline-tables-only -v",
		"--cuda-gpu-arch=sm_86",
		"--cuda-gpu-arch=sm_86 -g",
	} {
		out := filepath.Join(t.TempDir(), "out")
		run(t, "clang", append(strings.Fields(common+flags), "--ptxas-path="+cubinc, "-o", out)...)
		checkSaxpy(t, out)
	}
}

func TestTriton(t *testing.T) {
	const compile = `import sys, triton
target = triton.backends.compiler.GPUTarget("cuda", int(sys.argv[1]), 32)
open(sys.argv[2], "wb").write(triton.compile("testdata/saxpy.ttir", target=target).asm["cubin"])`
	t.Setenv("TRITON_PTXAS_PATH", cubinc)
	t.Setenv("TRITON_CACHE_DIR", t.TempDir())
	for _, sm := range []string{"86", "90"} {
		out := filepath.Join(t.TempDir(), "out")
		run(t, "triton-python", "-c", compile, sm, out)
		checkSaxpy(t, out, uint64(0), uint64(0)) // Triton adds two pointers to scratch memory
	}
}
