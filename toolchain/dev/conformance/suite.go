package conformance

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// Runner compiles and runs cases. A program that runs them on a GPU must call ServeIfChild.
type Runner struct {
	Compile Compiler
	Launch  launch.Options
	Jobs    int           // cases at once; 0 means one for each core. A GPU still runs one at a time.
	Timeout time.Duration // for compiling one case, and for running it; 0 means none
}

func (r *Runner) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no result after %v", r.Timeout))
}

// attempt turns a panic into an error. It gives up at the deadline, even on a loop that ignores the context.
func (r *Runner) attempt(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		done <- work(ctx)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *Runner) check(ctx context.Context, c *Case, gpu *isolation) error {
	var cubin []byte
	err := r.attempt(ctx, func(ctx context.Context) error {
		source, err := c.Source()
		if err == nil {
			cubin, err = r.Compile(ctx, source)
		}
		return err
	})
	if err != nil {
		return err
	}
	if r.Launch.Device == launch.GPU {
		// The time spent waiting for the GPU does not count.
		gpu.Lock()
		defer gpu.Unlock()
		ctx, cancel := r.withTimeout(ctx)
		defer cancel()
		return gpu.run(ctx, c, cubin, r.Launch.DriverLibrary)
	}
	return r.attempt(ctx, func(ctx context.Context) error {
		_, err := c.Run(ctx, cubin, r.Launch)
		return err
	})
}

// Check compiles and runs one case. A panic on the way is that case's error.
func (r *Runner) Check(ctx context.Context, c *Case) error {
	var gpu isolation
	defer gpu.close()
	return r.check(ctx, c, &gpu)
}

// CheckAll checks the cases in parallel, and yields each with its error, in order.
func (r *Runner) CheckAll(ctx context.Context, cases []*Case) iter.Seq2[*Case, error] {
	return func(yield func(*Case, error) bool) {
		var gpu isolation
		defer gpu.close()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		results := make([]chan error, len(cases))
		for i := range results {
			results[i] = make(chan error, 1)
		}
		jobs := r.Jobs
		if jobs <= 0 {
			jobs = runtime.GOMAXPROCS(0)
		}
		var taken atomic.Int64
		for range min(jobs, len(cases)) {
			go func() {
				for i := taken.Add(1) - 1; i < int64(len(cases)); i = taken.Add(1) - 1 {
					err := context.Cause(ctx)
					if err == nil {
						err = r.check(ctx, cases[i], &gpu)
					}
					results[i] <- err
				}
			}()
		}
		for i, c := range cases {
			if !yield(c, <-results[i]) {
				return
			}
		}
	}
}
