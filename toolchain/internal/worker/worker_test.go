package worker_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"

	workerpb "github.com/rules-cubin/rules_cubin/proto/worker"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/worker"
)

// client plays Bazel's part.
type client struct {
	t         *testing.T
	requests  *io.PipeWriter
	responses *bufio.Reader
}

func start(t *testing.T, handle worker.Handler) *client {
	in, requests := io.Pipe()
	responses, out := io.Pipe()
	go func() { out.CloseWithError(worker.Serve(context.Background(), in, out, handle)) }()
	c := &client{t, requests, bufio.NewReader(responses)}
	t.Cleanup(func() {
		closeErr := requests.Close()
		if rest, err := io.ReadAll(c.responses); errors.Join(err, closeErr) != nil || len(rest) > 0 {
			t.Errorf("at the end: error %v, unexpected output %q", errors.Join(err, closeErr), rest)
		}
	})
	return c
}

func (c *client) send(request *workerpb.WorkRequest) {
	if _, err := protodelim.MarshalTo(c.requests, request); err != nil {
		c.t.Error(err)
	}
}

func (c *client) receive() *workerpb.WorkResponse {
	c.t.Helper()
	response := &workerpb.WorkResponse{}
	if err := protodelim.UnmarshalFrom(c.responses, response); err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c *client) expect(id, code int32, cancelled bool, output string) {
	c.t.Helper()
	got := c.receive()
	if got.GetRequestId() != id || got.GetExitCode() != code || got.GetWasCancelled() != cancelled ||
		!strings.Contains(got.GetOutput(), output) {
		c.t.Fatalf("got %v, want id %d, exit code %d, cancelled %v, output with %q", got, id, code, cancelled, output)
	}
}

func request(id int32, args ...string) *workerpb.WorkRequest {
	return &workerpb.WorkRequest{RequestId: id, Arguments: args}
}

func scripted(ctx context.Context, request *workerpb.WorkRequest, output io.Writer) int {
	switch strings.Join(request.GetArguments(), " ") {
	case "wait":
		<-ctx.Done()
	case "panic":
		panic("it broke")
	case "latin-1":
		_, _ = io.WriteString(output, "caf\xe9")
		return 1
	}
	return 0
}

func TestASlowRequestHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	c := start(t, scripted)
	c.send(request(1, "wait"))
	c.send(request(2))
	c.expect(2, 0, false, "")
	c.send(&workerpb.WorkRequest{RequestId: 1, Cancel: true})
	c.expect(1, 0, true, "")

	// Cancellations that come late, or name nothing, get no answer.
	c.send(&workerpb.WorkRequest{RequestId: 2, Cancel: true})
	c.send(&workerpb.WorkRequest{RequestId: 9, Cancel: true})
	c.send(request(2))
	c.expect(2, 0, false, "")
}

func TestABadRequestFailsAlone(t *testing.T) {
	c := start(t, scripted)
	c.send(request(1, "panic"))
	c.expect(1, 1, false, "it broke")
	c.send(request(2, "latin-1"))
	c.expect(2, 1, false, "caf\ufffd")

	notUTF8 := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), []byte("\xff"))
	notUTF8 = protowire.AppendVarint(protowire.AppendTag(notUTF8, 3, protowire.VarintType), 3)
	if _, err := c.requests.Write(protowire.AppendBytes(nil, notUTF8)); err != nil {
		t.Fatal(err)
	}
	c.expect(3, 1, false, "bad work request")
	c.send(request(4))
	c.expect(4, 0, false, "")
}

func frames(t testing.TB, requests ...*workerpb.WorkRequest) []byte {
	var stream bytes.Buffer
	for _, r := range requests {
		if _, err := protodelim.MarshalTo(&stream, r); err != nil {
			t.Fatal(err)
		}
	}
	return stream.Bytes()
}

func TestSingleplexRequestsRunInTurnAndOutliveTheInput(t *testing.T) {
	var requests []*workerpb.WorkRequest
	for i := range 100 {
		requests = append(requests, request(0, fmt.Sprint(i)))
	}
	var running atomic.Int32
	var out bytes.Buffer
	err := worker.Serve(t.Context(), bytes.NewReader(frames(t, requests...)), &out,
		func(_ context.Context, r *workerpb.WorkRequest, output io.Writer) int {
			defer running.Add(-1)
			_, _ = io.WriteString(output, r.GetArguments()[0])
			return int(running.Add(1)) - 1
		})
	if err != nil {
		t.Fatal(err)
	}
	c := &client{t: t, responses: bufio.NewReader(&out)}
	for i := range requests {
		c.expect(0, 0, false, fmt.Sprint(i))
	}
}

func TestABrokenStreamEndsTheWorkerWithTheCause(t *testing.T) {
	for stream, want := range map[string]string{
		"\x05ab":                   "unexpected EOF",
		"\x80":                     "unexpected EOF",
		"\xff\xff\xff\xff\xff\x01": "the limit is",
	} {
		err := worker.Serve(t.Context(), strings.NewReader(stream), io.Discard, scripted)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", stream, err, want)
		}
	}
}

// FuzzServe checks that any stream ends, and that each request that ran has a well-formed response.
func FuzzServe(f *testing.F) {
	f.Add(frames(f, request(1, "a", "b"), request(0), &workerpb.WorkRequest{RequestId: 1, Cancel: true}))
	f.Add(frames(f, &workerpb.WorkRequest{
		SandboxDir: "d", Verbosity: 10, Inputs: []*workerpb.Input{{Path: "p", Digest: []byte{1}}},
	}))
	f.Add([]byte("\x03\x0a\x01\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var ran atomic.Int32
		var out bytes.Buffer
		_ = worker.Serve(t.Context(), bytes.NewReader(stream), &out,
			func(context.Context, *workerpb.WorkRequest, io.Writer) int {
				ran.Add(1)
				return 0
			})
		for c := (&client{t: t, responses: bufio.NewReader(&out)}); out.Len()+c.responses.Buffered() > 0; {
			if c.receive().GetExitCode() == 0 {
				ran.Add(-1)
			}
		}
		if ran.Load() != 0 {
			t.Errorf("requests less responses: %d", ran.Load())
		}
	})
}
