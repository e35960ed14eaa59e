// Package worker speaks Bazel's persistent worker protocol, multiplexed and with cancellation.
//
// Requests and responses are protobuf messages, each after its length, on standard input and output.
package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	workerpb "github.com/rules-cubin/rules_cubin/proto/worker"
)

// MaxRequestSize bounds one request. A larger length means that the stream is not the worker protocol.
const MaxRequestSize = 256 << 20

// Handler runs one request and returns its exit code. It is called concurrently, must take
// relative paths from the request's sandbox directory, and must touch no file after it returns.
type Handler func(ctx context.Context, request *workerpb.WorkRequest, output io.Writer) int

type server struct {
	handle Handler
	jobs   sync.WaitGroup

	mu      sync.Mutex
	running map[int32]*job

	outMu    sync.Mutex
	out      *bufio.Writer
	writeErr error
}

type job struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Serve answers requests from in until it ends, and returns once each has had exactly one response.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handle Handler) error {
	s := &server{handle: handle, running: map[int32]*job{}, out: bufio.NewWriter(out)}
	err := s.receive(ctx, bufio.NewReader(in))
	s.jobs.Wait()
	return errors.Join(err, s.writeErr)
}

func (s *server) receive(ctx context.Context, in *bufio.Reader) error {
	var frame bytes.Buffer
	for {
		if err := readFrame(in, &frame); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a work request: %w", err)
		}
		request := &workerpb.WorkRequest{}
		switch err := proto.Unmarshal(frame.Bytes(), request); {
		case err != nil:
			s.respond(&workerpb.WorkResponse{
				RequestId: salvageID(frame.Bytes()), ExitCode: 1, Output: fmt.Sprintf("bad work request: %v\n", err),
			})
		case request.GetCancel():
			if j := s.find(request.GetRequestId()); j != nil {
				j.cancel()
			}
		default:
			s.start(ctx, request)
		}
	}
}

// readFrame keeps the bytes, which protodelim does not, so that a request that fails to parse can
// still be answered. The buffer grows with the bytes that arrive, not with the length that is claimed.
func readFrame(in *bufio.Reader, frame *bytes.Buffer) error {
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return err
	}
	if size > MaxRequestSize {
		return fmt.Errorf("it claims %d bytes: the limit is %d", size, MaxRequestSize)
	}
	frame.Reset()
	if _, err = io.CopyN(frame, in, int64(size)); err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

// salvageID finds the request id in a message that does not parse, as when an argument is not UTF-8.
func salvageID(message []byte) int32 {
	const idField = 3
	for {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return 0
		}
		if field == idField && kind == protowire.VarintType {
			id, _ := protowire.ConsumeVarint(message[protowire.SizeTag(idField):])
			return int32(id)
		}
		message = message[size:]
	}
}

func (s *server) find(id int32) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id]
}

func (s *server) start(ctx context.Context, request *workerpb.WorkRequest) {
	id := request.GetRequestId()
	// Singleplex requests all have id 0, and so run one at a time.
	if previous := s.find(id); previous != nil {
		<-previous.done
	}
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel: cancel, done: make(chan struct{})}
	s.mu.Lock()
	s.running[id] = j
	s.mu.Unlock()
	s.jobs.Go(func() {
		s.respond(s.run(ctx, request))
		cancel()
		s.mu.Lock()
		delete(s.running, id)
		s.mu.Unlock()
		close(j.done)
	})
}

func (s *server) run(ctx context.Context, request *workerpb.WorkRequest) (response *workerpb.WorkResponse) {
	response = &workerpb.WorkResponse{RequestId: request.GetRequestId()}
	defer func() {
		if cause := recover(); cause != nil {
			response.ExitCode, response.Output = 1, fmt.Sprintf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	var output strings.Builder
	code := s.handle(ctx, request, &output)
	if ctx.Err() != nil {
		response.WasCancelled = true
	} else {
		response.ExitCode, response.Output = int32(code), output.String()
	}
	return response
}

func (s *server) respond(response *workerpb.WorkResponse) {
	response.Output = strings.ToValidUTF8(response.GetOutput(), "\ufffd")
	s.outMu.Lock()
	defer s.outMu.Unlock()
	_, err := protodelim.MarshalTo(s.out, response)
	if err == nil {
		err = s.out.Flush()
	}
	if err != nil {
		s.writeErr = fmt.Errorf("writing a work response: %w", err)
	}
}
