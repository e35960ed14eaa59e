// Command testgpu runs cases and examples on a GPU, by default and at -O0, and writes one report.
// `make test-gpu` calls it. See docs/testing.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

func main() {
	conformance.ServeIfChild()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

type settings struct {
	report, examples, emulate string
	paths                     []string
	runner                    conformance.Runner
}

func run(args []string, stdout, stderr io.Writer) int {
	var s settings
	flags := flag.NewFlagSet("testgpu [flags] PATH...", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&s.report, "report", "gpu-report.txt", "write the report to this `file`")
	flags.StringVar(&s.examples, "examples", "", "the `folder` that examples-to-ptx has filled")
	flags.StringVar(&s.emulate, "emulate", "", "run this `architecture` on the emulator, in place of a GPU")
	flags.StringVar(&s.runner.Launch.DriverLibrary, "driver", "", "the CUDA driver `library`, in place of the system's")
	flags.IntVar(&s.runner.Jobs, "j", 0, "`cases` to compile at once (default: one for each core)")
	flags.DurationVar(&s.runner.Timeout, "timeout", 30*time.Second, "the limit for one case")
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		return 2
	}
	if flags.NArg() == 0 {
		flags.Usage()
		return 2
	}
	s.paths = flags.Args()
	failed, err := s.test(context.Background(), stdout)
	if err != nil {
		log.New(stderr, "testgpu: ", 0).Print(err)
		return 2
	}
	return min(failed, 1)
}

// device is what the cases run on.
type device struct {
	name, driver string
	target       *target.Target
}

func (s *settings) findDevice() (device, error) {
	if s.emulate != "" {
		arch, err := target.Lookup(s.emulate)
		return device{"none: this is the emulator", "none", arch}, err
	}
	s.runner.Launch.Device = launch.GPU
	gpu, err := driver.Open(s.runner.Launch.DriverLibrary)
	if err != nil {
		return device{}, fmt.Errorf("there is no GPU to test on: %w", err)
	}
	arch, err := gpu.Target()
	found := device{fmt.Sprintf("%s, sm_%d", gpu.Name, gpu.SM), describeDriver(gpu), arch}
	return found, errors.Join(err, gpu.Close())
}

// suite is cases with the modules that each is linked with.
type suite struct {
	cases     []*conformance.Case
	libraries []compiler.Source
}

func findExamples(folder string) (suite, error) {
	cases, err := conformance.Find(folder)
	if err != nil {
		return suite{}, fmt.Errorf("the examples are not built: %w", err)
	}
	paths, err := filepath.Glob(filepath.Join(folder, "libraries", "*.ptx"))
	if err != nil {
		return suite{}, err
	}
	examples := suite{cases: cases}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return suite{}, err
		}
		examples.libraries = append(examples.libraries, compiler.Source{Name: path, Data: data})
	}
	return examples, nil
}

func (s *settings) test(ctx context.Context, stdout io.Writer) (failed int, err error) {
	on, err := s.findDevice()
	if err != nil {
		return 0, err
	}
	cases, err := conformance.Find(s.paths...)
	if err != nil {
		return 0, err
	}
	r, err := startReport(s.report, on, stdout)
	if err != nil {
		return 0, err
	}
	suites := []suite{{cases: cases}}
	if s.examples != "" {
		examples, err := findExamples(s.examples)
		if err != nil {
			r.add("", s.examples, err)
		}
		suites = append(suites, examples)
	}
	for _, level := range []string{"default", "-O0"} {
		options := compiler.Options{Target: on.target, Unoptimized: level == "-O0"}
		for _, suite := range suites {
			s.runner.Compile = conformance.Linking(options, suite.libraries)
			for c, err := range s.runner.CheckAll(ctx, suite.cases) {
				r.add(level, c.Name, err)
			}
		}
	}
	return r.failed, r.finish()
}
