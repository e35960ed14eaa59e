package conformance

// A kernel's fault leaves the CUDA driver useless to the process for good, a kernel that hangs cannot be stopped, and a
// bad cubin may crash the driver. So cases run on a GPU in a child process, a second copy of the program, which is
// replaced after anything worse than a wrong value.
//
// The parent sends a case's name and cubin. The child asks for each of the case's files as it needs them, and ends with
// a verdict. They talk over pipes of their own, because the driver writes what kernels print to standard output.

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// childVariable marks the child, and holds the driver library, if it is not the system's.
const childVariable = "RULES_CUBIN_CONFORMANCE_CHILD"

// The child's ends of the pipes. Those of ExtraFiles count from 3.
const (
	requestDescriptor = 3
	replyDescriptor   = 4
)

// request is a case with its cubin, or the contents of a file that the child has asked for.
type request struct {
	Case  string
	Data  []byte
	Error string
}

// reply asks for a file, or else is the verdict.
type reply struct {
	Done    bool
	File    string
	Error   string
	Spoiled bool // the child must be replaced
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func errorOf(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}

// ServeIfChild returns at once, unless a Runner has started this process. It then runs that Runner's cases, and exits.
func ServeIfChild() {
	library, isChild := os.LookupEnv(childVariable)
	if !isChild {
		return
	}
	requests := make(chan request)
	go func() {
		decoder := gob.NewDecoder(os.NewFile(requestDescriptor, "requests"))
		for {
			var r request
			if decoder.Decode(&r) != nil {
				os.Exit(0) // the parent is gone, so even a kernel that hangs must end
			}
			requests <- r
		}
	}()
	encoder := gob.NewEncoder(os.NewFile(replyDescriptor, "replies"))
	send := func(r reply) {
		if encoder.Encode(r) != nil {
			os.Exit(0)
		}
	}
	readFile := func(name string) ([]byte, error) {
		send(reply{File: name})
		file := <-requests
		return file.Data, errorOf(file.Error)
	}
	// This keeps the GPU's context, which is slow to create, from one case to the next.
	_, openErr := driver.Open(library)
	for r := range requests {
		err := openErr
		if err == nil {
			c := Case{Name: r.Case, readFile: readFile}
			_, err = c.Run(context.Background(), r.Data, launch.Options{Device: launch.GPU, DriverLibrary: library})
		}
		_, mismatch := errors.AsType[*launch.Mismatch](err)
		_, refused := errors.AsType[*driver.Error](err)
		send(reply{Done: true, Error: textOf(err), Spoiled: refused || err != nil && !mismatch})
	}
}

// child is the parent's handle on the process.
type child struct {
	command *exec.Cmd
	pipes   []*os.File
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  bytes.Buffer
}

func startChild(library string) (*child, error) {
	if _, isChild := os.LookupEnv(childVariable); isChild {
		return nil, errors.New("a program that runs cases on a GPU must call conformance.ServeIfChild first")
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirRequests)
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		closeAll(requests)
		return nil, err
	}
	defer closeAll(theirReplies)
	c := &child{command: exec.Command(program), pipes: []*os.File{requests, replies}}
	c.encoder, c.decoder = gob.NewEncoder(requests), gob.NewDecoder(replies)
	c.command.Env = append(os.Environ(), childVariable+"="+library)
	c.command.ExtraFiles = []*os.File{theirRequests, theirReplies}
	c.command.Stderr = &c.stderr
	if err := c.command.Start(); err != nil {
		closeAll(c.pipes...)
		return nil, err
	}
	return c, nil
}

// closeAll closes pipes, which have nothing to flush and so no error to report.
func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}

// kill fails only if the process has ended already.
func (c *child) kill() { _ = c.command.Process.Kill() }

// stop ends the process, and describes its end.
func (c *child) stop() string {
	c.kill()
	status := c.command.Wait()
	closeAll(c.pipes...)
	complaint, _, _ := bytes.Cut(c.stderr.Bytes(), []byte("\n"))
	return fmt.Sprintf("%v: %s", status, complaint)
}

// converse fails only if the child has died.
func (c *child) converse(of *Case, cubin []byte) (reply, error) {
	next := request{Case: of.Name, Data: cubin}
	for {
		if err := c.encoder.Encode(next); err != nil {
			return reply{}, err
		}
		var r reply
		err := c.decoder.Decode(&r)
		if err != nil || r.Done {
			return r, err
		}
		data, err := of.readFile(r.File)
		next = request{Data: data, Error: textOf(err)}
	}
}

// isolation runs cases in a child, which it starts when it has none.
type isolation struct {
	sync.Mutex // held while a case runs
	child      *child
}

func (i *isolation) run(ctx context.Context, c *Case, cubin []byte, library string) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if i.child == nil {
		i.child, err = startChild(library)
		if err != nil {
			return err
		}
	}
	spare := context.AfterFunc(ctx, i.child.kill)
	verdict, err := i.child.converse(c, cubin)
	killed := !spare()
	if !killed && err == nil && !verdict.Spoiled {
		return errorOf(verdict.Error)
	}
	end := i.child.stop()
	i.child = nil
	switch {
	case err == nil:
		return errorOf(verdict.Error)
	case killed:
		return context.Cause(ctx)
	}
	return fmt.Errorf("the process that ran the case died: %s", end)
}

func (i *isolation) close() {
	i.Lock()
	defer i.Unlock()
	if i.child != nil {
		i.child.stop()
		i.child = nil
	}
}
