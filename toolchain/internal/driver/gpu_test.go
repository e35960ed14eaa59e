//go:build nvidia

package driver

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver/drivertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openMock returns a GPU with a module. The mock fails its closing if anything leaks.
func openMock(t *testing.T, flags ...string) *GPU {
	t.Helper()
	gpu, err := Open(drivertest.Build(t, flags...))
	must(t, err)
	t.Cleanup(func() { must(t, gpu.Close()) })
	must(t, gpu.Load([]byte("\x7fELF")))
	return gpu
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := binary.Append(nil, binary.LittleEndian, value)
	must(t, err)
	return data
}

func TestLaunch(t *testing.T) {
	for _, flag := range []string{"-DMOCK_SM=86", "-DMOCK_OLD_EVENTS"} {
		gpu := openMock(t, flag)
		if gpu.Name != "Mock GPU 7" || gpu.SM != 86 || gpu.CUDA != "12.4" {
			t.Errorf("the GPU is %q, sm_%d, with CUDA %s", gpu.Name, gpu.SM, gpu.CUDA)
		}
		x, _, err := gpu.Symbol("table")
		must(t, err)
		y, err := gpu.Alloc(16, 0xcd)
		must(t, err)
		must(t, gpu.Write(x, encode(t, []float32{1, 2, 3})))
		must(t, gpu.Write(y, encode(t, []float32{10, 20, 30})))
		took, err := gpu.Launch("saxpy", [3]uint32{1, 2, 3}, [3]uint32{4, 5, 6}, 64<<10,
			[][]byte{encode(t, uint32(3)), encode(t, float32(2)), encode(t, x), encode(t, y)})
		must(t, err)
		if took.Round(time.Microsecond) != 123456*time.Microsecond {
			t.Errorf("the mock's clock shows %v, which should spell the sizes 1 to 6", took)
		}
		got := make([]byte, 16)
		must(t, gpu.Read(y, got))
		if want := append(encode(t, []float32{12, 24, 36}), 0xcd, 0xcd, 0xcd, 0xcd); !bytes.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	}
}

func TestCallsFromAnotherThread(t *testing.T) {
	runtime.LockOSThread() // so that the goroutine below gets another
	defer runtime.UnlockOSThread()
	gpu, done := openMock(t), make(chan error)
	go func() {
		_, err := gpu.Alloc(0, 0)
		done <- err
	}()
	must(t, <-done)
}

func TestOpenExplains(t *testing.T) {
	for library, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent.so"):               "cannot load the CUDA driver",
		drivertest.Build(t, "-DcuLaunchKernel=renamed"):       "lacks cuLaunchKernel",
		drivertest.Build(t, "-DMOCK_INIT=CUDA_ERROR_UNKNOWN"): "opening the GPU: unknown error (code 999)",
	} {
		if _, err := Open(library); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
