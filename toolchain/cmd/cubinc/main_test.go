package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"

	workerpb "github.com/rules-cubin/rules_cubin/proto/worker"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/fulldisk"
)

// The test binary is cubinc to every process that a test starts.
const actAsCubinc = "CUBINC_TEST_RUN_MAIN"

var cubinc string

func TestMain(m *testing.M) {
	if os.Getenv(actAsCubinc) != "" {
		fulldisk.Apply()
		main()
		return
	}
	var err error
	if cubinc, err = os.Executable(); err != nil || os.Setenv(actAsCubinc, "1") != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// inFolderWithModule moves to a new folder that holds in.ptx, with the given number of kernels.
func inFolderWithModule(t *testing.T, kernels int) {
	t.Chdir(t.TempDir())
	text := []byte(".version 7.8\n.target sm_80\n.address_size 64\n")
	for i := range kernels {
		text = fmt.Appendf(text,
			".visible .entry k%d(.param .u64 p) { .reg .b64 %%d; ld.param.u64 %%d, [p]; st.global.u32 [%%d], %[1]d; ret; }\n", i)
	}
	if err := os.WriteFile("in.ptx", text, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheWorkerAndAFlagFileGiveTheSameFiles(t *testing.T) {
	inFolderWithModule(t, 3)
	args := []string{"compile", "-arch=sm_90", "in.ptx", "-o", "out.cubin", "--manifest=out.json", "-v"}
	err := errors.Join(os.Mkdir("sandbox", 0o700), os.Link("in.ptx", "sandbox/in.ptx"),
		os.WriteFile("flags", []byte(strings.Join(args, "\n")), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	report := run(t, cubinc, "@flags")

	var requests bytes.Buffer
	must(protodelim.MarshalTo(&requests, &workerpb.WorkRequest{Arguments: []string{"absent.ptx"}}))
	must(protodelim.MarshalTo(&requests, &workerpb.WorkRequest{Arguments: args, SandboxDir: "sandbox"}))
	worker := exec.Command(cubinc, "--worker_memory_mb=64", "--persistent_worker")
	worker.Stdin = &requests
	responses := bufio.NewReader(bytes.NewReader(must(worker.Output())))
	var failure, success workerpb.WorkResponse
	err = errors.Join(protodelim.UnmarshalFrom(responses, &failure),
		protodelim.UnmarshalFrom(responses, &success))
	if err != nil {
		t.Fatal(err)
	}
	if failure.GetExitCode() != 1 || success.GetExitCode() != 0 || success.GetOutput() != report ||
		responses.Buffered() > 0 {
		t.Errorf("responses: %v, %v", &failure, &success)
	}
	for _, name := range []string{"out.cubin", "out.json"} {
		if !bytes.Equal(must(os.ReadFile(name)), must(os.ReadFile(filepath.Join("sandbox", name)))) {
			t.Errorf("%s differs", name)
		}
	}
}
