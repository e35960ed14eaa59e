package worker_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	workerpb "github.com/rules-cubin/rules_cubin/proto/worker"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/action"
)

const (
	inFlight = 8
	// poolBytes is small, so that the cache evicts and compiles wait for memory.
	poolBytes = 16 << 20
)

// source returns a module whose first kernel is shared by all, and whose others depend on the seed.
func source(seed int) string {
	var text strings.Builder
	text.WriteString(".version 7.8\n.target sm_80\n.address_size 64\n")
	for i, factor := range []int{3, seed + 5, seed + 1_000_000} {
		fmt.Fprintf(&text, `.visible .entry k%d(.param .u64 p) {
	.reg .b32 %%r<3>; .reg .b64 %%d;
	ld.param.u64 %%d, [p];
	ld.global.u32 %%r1, [%%d];
	mul.lo.u32 %%r2, %%r1, %d;
	st.global.u32 [%%d], %%r2;
	ret;
}
`, i, factor)
	}
	return text.String()
}

// slot is a sandbox that one request at a time uses.
type slot struct {
	dir              string
	args             []string
	fails, cancelled bool
}

func (s *slot) prepare(t *testing.T, r *rand.Rand) {
	text := source(r.IntN(1 << r.IntN(20)))
	s.args = []string{"-arch", []string{"sm_86", "sm_90"}[r.IntN(2)], "in.ptx", "-o", "out.cubin", "--manifest=out.json"}
	s.fails, s.cancelled = true, r.IntN(8) == 0
	switch r.IntN(16) {
	case 0:
		text = strings.Replace(text, "mul.lo", "mull.lo", 1)
	case 1:
		text = text[:len(text)-5]
	case 2:
		s.args[2] = "absent.ptx"
	case 3:
		s.args = append(s.args, "--no-such-flag")
	default:
		s.fails = false
	}
	if err := os.WriteFile(filepath.Join(s.dir, "in.ptx"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// outputs returns what a request left in the sandbox, and removes it.
func (s *slot) outputs(t *testing.T) (all []byte) {
	files, err := os.ReadDir(s.dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if path := filepath.Join(s.dir, file.Name()); file.Name() != "in.ptx" {
			data, err := os.ReadFile(path)
			if err != nil || os.Remove(path) != nil {
				t.Fatalf("cannot take %s: %v", path, err)
			}
			all = append(append(all, file.Name()...), data...)
		}
	}
	return all
}

// check compares a response with what the command gives when it runs alone, with no cache.
func (s *slot) check(t *testing.T, response *workerpb.WorkResponse, compare bool) {
	got := s.outputs(t)
	switch {
	case response.GetWasCancelled() && !s.cancelled,
		!response.GetWasCancelled() && s.fails != (response.GetExitCode() != 0):
		t.Fatalf("%v: unexpected response %v", s.args, response)
	case response.GetWasCancelled() || !compare:
		return
	}
	var messages strings.Builder
	action.Run(t.Context(), s.args, action.Env{Dir: s.dir, Stdout: io.Discard, Stderr: &messages})
	if want := s.outputs(t); !bytes.Equal(got, want) || messages.String() != response.GetOutput() {
		t.Fatalf("%v: the worker's files or messages differ from those of a single run: %q, %q",
			s.args, response.GetOutput(), messages.String())
	}
}

// mix sends good, bad and cancelled requests through c, several at a time.
func mix(t *testing.T, c *client, r *rand.Rand, requests int) {
	outbox := make(chan *workerpb.WorkRequest, 2*inFlight)
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		for request := range outbox {
			c.send(request)
		}
	}()
	defer func() {
		close(outbox)
		<-sent
	}()
	var slots [inFlight]slot
	submit := func(i int) {
		s := &slots[i]
		s.prepare(t, r)
		outbox <- &workerpb.WorkRequest{RequestId: int32(i + 1), Arguments: s.args, SandboxDir: s.dir}
		if s.cancelled {
			outbox <- &workerpb.WorkRequest{RequestId: int32(i + 1), Cancel: true}
		}
	}
	for i := range slots {
		slots[i].dir = t.TempDir()
		submit(i)
	}
	for n := range requests {
		response := c.receive()
		i := int(response.GetRequestId()) - 1
		slots[i].check(t, response, n%4 == 0)
		if n+inFlight < requests {
			submit(i)
		}
	}
}

func TestMixedRequestsGiveWhatSingleRunsDo(t *testing.T) {
	pool := action.NewPool(poolBytes)
	mix(t, start(t, pool.Handle), rand.New(rand.NewPCG(1, 1)), 400)
	if stats := pool.CacheStats(); stats.Hits == 0 {
		t.Errorf("the cache was not used: %+v", stats)
	}
}
