// Command conformance compiles cases, runs them and compares the results with those recorded on hardware.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

const usage = `usage: conformance [flags] PATH...

Runs the given *.case.json files, or all in the given folders and zip files.
A recipe NAME.textproto beside a NAME.ptx is a case too.
`

func main() {
	conformance.ServeIfChild()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

type settings struct {
	arch, command, prebuilt string
	compile                 compiler.Options
	runner                  conformance.Runner
	only, skip              *regexp.Regexp
	verbose, brief, bisect  bool

	build conformance.Configurable // nil for ready cubins
}

func (s *settings) flags(stderr io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet("conformance", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		log.New(stderr, "", 0).Print(usage)
		flags.PrintDefaults()
	}
	pattern := func(into **regexp.Regexp) func(string) error {
		return func(text string) (err error) {
			*into, err = regexp.Compile(text)
			return err
		}
	}
	flags.StringVar(&s.arch, "arch", "sm_86", "the `architecture`; a case's newer .target is lowered to it")
	flags.StringVar(&s.command, "compiler", "", "a `command` that takes ptxas's flags, in place of the built-in compiler")
	flags.StringVar(&s.prebuilt, "cubins", "",
		"a `folder` of ready cubins, laid out like the cases, in place of a compiler")
	flags.BoolVar(&s.compile.Unoptimized, "O0", false, "compile without optimization")
	flags.BoolVar(&s.compile.CheckIR, "check-ir", false, "run the built-in compiler's IR checkers after every pass")
	flags.Func("disable-pass", "leave out these `passes`, separated by commas", s.disablePasses)
	flags.BoolVar(&s.compile.Debug.Serialize, "serialize", false, "make each instruction wait for all before it")
	flags.BoolVar(&s.bisect, "bisect", false, "name, for each failing case, the first optional pass that breaks it")
	s.runner.Launch.AddFlags(flags)
	flags.Func("run", "run only the cases whose path matches this `regexp`", pattern(&s.only))
	flags.Func("skip", "leave out the cases whose path matches this `regexp`", pattern(&s.skip))
	flags.IntVar(&s.runner.Jobs, "j", 0, "`cases` to run at once (default: one for each core)")
	flags.DurationVar(&s.runner.Timeout, "timeout", 5*time.Minute, "the limit for compiling one case, and for running it")
	flags.BoolVar(&s.verbose, "v", false, "name the cases that pass too")
	flags.BoolVar(&s.brief, "brief", false, "print only the first line of each failure")
	return flags
}

func (s *settings) disablePasses(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.ContainsFunc(compiler.Passes(), func(known compiler.Pass) bool { return known.Name == name }) {
			return fmt.Errorf("there is no pass %q: see cubinc --list-passes", name)
		}
		s.compile.Debug.Disable = append(s.compile.Debug.Disable, name)
	}
	return nil
}

// chooseCompiler sets the runner's compiler.
func (s *settings) chooseCompiler() error {
	var err error
	s.compile.Target, err = target.Lookup(s.arch)
	if err != nil {
		return err
	}
	command, err := shlex.Split(s.command)
	debugs := len(s.compile.Debug.Disable) > 0 || s.compile.Debug.Serialize || s.bisect
	switch {
	case err != nil:
		return fmt.Errorf("-compiler: %w", err)
	case s.prebuilt != "" && (len(command) > 0 || s.compile.Unoptimized || s.compile.CheckIR || debugs):
		return errors.New("-cubins compiles nothing, so it goes without -compiler, -O0, -check-ir, " +
			"-disable-pass, -serialize and -bisect")
	case s.prebuilt != "":
		s.runner.Compile = conformance.Prebuilt(s.prebuilt)
		return nil
	case len(command) == 0:
		s.build = conformance.Builtin
	case s.compile.CheckIR:
		return errors.New("-check-ir needs the built-in compiler")
	default:
		s.build = func(options compiler.Options) conformance.Compiler { return conformance.Command(command, options) }
	}
	s.runner.Compile = s.build(s.compile)
	return nil
}

func (s *settings) chooseCases(paths []string) ([]*conformance.Case, error) {
	cases, err := conformance.Find(paths...)
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c *conformance.Case) bool {
		return s.only != nil && !s.only.MatchString(c.Name) || s.skip != nil && s.skip.MatchString(c.Name)
	})
	if len(cases) == 0 {
		return nil, errors.New("-run and -skip leave no case")
	}
	return cases, nil
}

func run(args []string, stdout, stderr io.Writer) int {
	var s settings
	flags := s.flags(stderr)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if flags.NArg() == 0 {
		flags.Usage()
		return 2
	}
	var cases []*conformance.Case
	err := s.chooseCompiler()
	if err == nil {
		cases, err = s.chooseCases(flags.Args())
	}
	if err != nil {
		log.New(stderr, "conformance: ", 0).Print(err)
		return 2
	}
	return min(s.check(context.Background(), cases, log.New(stdout, "", 0)), 1)
}

// check runs the cases, and returns how many fail.
func (s *settings) check(ctx context.Context, cases []*conformance.Case, out *log.Logger) int {
	var failed []*conformance.Case
	for c, err := range s.runner.CheckAll(ctx, cases) {
		if err == nil {
			if s.verbose {
				out.Println("ok  ", c.Name)
			}
			continue
		}
		failed = append(failed, c)
		message := err.Error()
		if s.brief {
			message, _, _ = strings.Cut(message, "\n")
		}
		out.Printf("FAIL %s: %s", c.Name, strings.ReplaceAll(message, "\n", "\n    "))
	}
	// Bisection waits until here, because a GPU runs one case at a time.
	if s.bisect {
		for _, c := range failed {
			pass, err := s.runner.Bisect(ctx, c, s.build, s.compile)
			out.Printf("BISECT %s: %s", c.Name, conformance.DescribeBisection(pass, err))
		}
	}
	out.Printf("%d passed, %d failed", len(cases)-len(failed), len(failed))
	return len(failed)
}
