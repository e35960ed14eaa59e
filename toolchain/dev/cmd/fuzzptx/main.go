// Command fuzzptx compiles random PTX programs with and without optimization, runs them on the
// emulator and compares the results with a direct evaluation. It shrinks each failure into a conformance case, and
// names the pass that causes it.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/shlex"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/differential"
)

const shrinkTime = 2 * time.Minute

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// batch is one run over a range of seeds.
type batch struct {
	checker      differential.Checker
	first, count uint64
	folder       string
	perKind      int
	out          *log.Logger

	taken  atomic.Uint64
	mutex  sync.Mutex
	byKind map[string]int
}

func run(args []string, stdout, stderr io.Writer) int {
	b := batch{out: log.New(stdout, "", 0), byKind: map[string]int{}}
	b.checker.Compiler = conformance.Builtin
	flags := flag.NewFlagSet("fuzzptx", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Uint64Var(&b.first, "seed", 1, "the first `seed`")
	flags.Uint64Var(&b.count, "n", 1000, "the number of `programs`")
	flags.StringVar(&b.folder, "out", "failures", "the `folder` for shrunk failures")
	flags.IntVar(&b.perKind, "shrink", 5, "shrink this many `failures` of each kind, and only name the rest")
	jobs := flags.Int("j", runtime.GOMAXPROCS(0), "`programs` to check at once")
	show := flags.Bool("print", false, "print the first seed's program, and check nothing")
	flags.Func("arch", "the `architecture` (default: it varies with the seed)", func(name string) (err error) {
		b.checker.Target, err = target.Lookup(name)
		return err
	})
	flags.Func("compiler", "a `command` that takes ptxas's flags, in place of the built-in compiler", b.useCommand)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if flags.NArg() > 0 {
		flags.Usage()
		return 2
	}
	if *show {
		b.out.Printf("%s", differential.Generate(b.first).PTX())
		return 0
	}

	var workers sync.WaitGroup
	for range max(*jobs, 1) {
		workers.Go(b.work)
	}
	workers.Wait()
	failed := 0
	for _, kind := range slices.Sorted(maps.Keys(b.byKind)) {
		b.out.Printf("%6d %s", b.byKind[kind], kind)
		failed += b.byKind[kind]
	}
	b.out.Printf("%d passed, %d failed", b.count-uint64(failed), failed)
	return min(failed, 1)
}

func (b *batch) useCommand(text string) error {
	command, err := shlex.Split(text)
	if err == nil && len(command) == 0 {
		return errors.New("it is empty")
	}
	b.checker.Compiler = func(options compiler.Options) conformance.Compiler {
		return conformance.Command(command, options)
	}
	return err
}

func (b *batch) work() {
	for i := b.taken.Add(1) - 1; i < b.count; i = b.taken.Add(1) - 1 {
		if failure := b.checker.Check(context.Background(), b.first+i); failure != nil {
			b.report(b.first+i, failure)
		}
	}
}

func (b *batch) report(seed uint64, failure *differential.Failure) {
	kind := failure.Kind()
	b.mutex.Lock()
	b.byKind[kind]++
	seen := b.byKind[kind]
	b.mutex.Unlock()
	if seen > b.perKind {
		b.out.Printf("FAIL seed %d (%s): %s%s", seed, failure.Flags(), kind, b.blame(failure))
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), shrinkTime)
	defer cancel()
	failure = b.checker.Shrink(ctx, failure)
	path, err := failure.Save(b.folder)
	message := strings.ReplaceAll(errors.Join(failure.Err, err).Error(), "\n", "\n    ")
	b.out.Printf("FAIL seed %d: conformance %s %s\n    %s%s", seed, failure.Flags(), path, message, b.blame(failure))
}

// blame returns a line that names the first pass with which a program fails. There is none for a failure at -O0, which
// runs no optional pass, or for a compiler such as ptxas.
func (b *batch) blame(failure *differential.Failure) string {
	if failure.Options.Unoptimized {
		return ""
	}
	pass, err := b.checker.Bisect(context.Background(), failure)
	if errors.Is(err, conformance.ErrNoPasses) {
		return ""
	}
	return "\n    " + conformance.DescribeBisection(pass, err)
}
