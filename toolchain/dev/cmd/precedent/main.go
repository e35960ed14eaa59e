// Command precedent lists what cubinc emits and ptxas never does. `make precedent` runs it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/precedent"
)

// packedSuites stand in for the corpus where there is none.
var packedSuites = []string{
	"toolchain/dev/conformance/testdata/ops.zip",
	"toolchain/dev/conformance/testdata/random.zip",
}

type options struct {
	cubinc, cache, corpus, witnesses, accepted string
	targets, suites                            string
	maxBytes                                   int
	inputs                                     []string
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// run returns 1 if there are findings, and 2 if the check could not be made.
func run(args []string, stdout, stderr io.Writer) int {
	o, err := parseFlags(args, stderr)
	if err != nil {
		return 2
	}
	clean, err := o.check(stdout)
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "precedent:", err)
		return 2
	}
	if !clean {
		return 1
	}
	return 0
}

func parseFlags(args []string, stderr io.Writer) (*options, error) {
	o := &options{}
	flags := flag.NewFlagSet("precedent [FLAGS] [PTX file, folder or zip to judge...]", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.cubinc, "cubinc", "build/cubinc", "the `program` to judge")
	flags.StringVar(&o.targets, "arch", strings.Join(precedent.Targets, ","), "the `targets`, with commas")
	flags.StringVar(&o.suites, "suite", "", "judge only these `suites`, with commas; all remain evidence")
	flags.IntVar(&o.maxBytes, "max-bytes", 0, "leave out modules of more than this `size`, as evidence too")
	flags.StringVar(&o.corpus, "corpus", corpus.Path(), "the suites' `folder`; if missing, the packed ones serve")
	flags.StringVar(&o.witnesses, "witnesses", "toolchain/dev/precedent/testdata", "a `folder` of further evidence")
	flags.StringVar(&o.accepted, "accepted", "toolchain/dev/precedent/accepted.txt", "the `file` of accepted findings")
	flags.StringVar(&o.cache, "cache", "", "a `folder` for what NVIDIA's tools write (default: in the user's cache)")
	err := flags.Parse(args)
	o.inputs = flags.Args()
	return o, err
}

func (o *options) check(out io.Writer) (clean bool, err error) {
	list, err := os.ReadFile(o.accepted)
	if err != nil {
		return false, err
	}
	exceptions, err := precedent.ParseAccepted(string(list))
	if err != nil {
		return false, fmt.Errorf("%s: %w", o.accepted, err)
	}
	targets := strings.Split(o.targets, ",")
	for _, arch := range targets {
		if !slices.Contains(precedent.Targets, arch) {
			return false, fmt.Errorf("--arch: %q is none of %s", arch, strings.Join(precedent.Targets, ", "))
		}
	}
	check, err := o.plan()
	if err != nil {
		return false, err
	}
	clean = true
	for _, arch := range targets {
		report, err := check.Run(context.Background(), arch)
		if err != nil {
			return false, fmt.Errorf("%s: %w", arch, err)
		}
		problems, summary := o.review(arch, report, exceptions)
		clean = clean && len(problems) == 0
		for _, line := range append(problems, summary) {
			_, _ = fmt.Fprintln(out, arch, line)
		}
	}
	return clean, nil
}

// review words what makes the check fail, and sums up.
func (o *options) review(arch string, r *precedent.Report, accepted []precedent.Exception) ([]string, string) {
	var problems []string
	open, unused := r.Sift(accepted, arch)
	for _, finding := range open {
		problems = append(problems, finding.String())
	}
	// Only a run over everything shows that an entry is needed nowhere.
	if o.hasCorpus() && o.suites == "" && o.maxBytes == 0 && len(o.inputs) == 0 {
		for _, e := range unused {
			problems = append(problems, fmt.Sprintf("stale: %s:%d: %s", o.accepted, e.Line, e.Topic))
		}
	}
	summary := fmt.Sprintf("has %d findings and %d accepted ones, in %d kernels against %d of ptxas's",
		len(open), len(r.Findings)-len(open), r.Ours, r.Theirs)
	if len(r.Refused) > 0 {
		summary += "\n    not judged, since cubinc refuses them: " + strings.Join(r.Refused, " ")
	}
	return problems, summary
}

func (o *options) hasCorpus() bool {
	_, err := os.Stat(o.corpus)
	return err == nil
}

// plan loads the sources, and picks those to judge.
func (o *options) plan() (precedent.Check, error) {
	check := precedent.Check{Cubinc: o.cubinc, Cache: o.cache}
	if check.Cache == "" {
		folder, err := precedent.DefaultCache()
		if err != nil {
			return check, err
		}
		check.Cache = folder
	}
	paths := packedSuites
	if o.hasCorpus() {
		paths = []string{o.corpus}
	}
	sources, err := load(paths)
	if err != nil {
		return check, err
	}
	if o.maxBytes > 0 {
		sources = slices.DeleteFunc(sources, func(s precedent.Source) bool { return len(s.Text) > o.maxBytes })
	}
	check.Judged, err = load(o.inputs)
	if err != nil {
		return check, err
	}
	check.Witnesses, err = precedent.Load(o.witnesses)
	if err != nil {
		return check, err
	}
	check.Evidence = slices.Concat(sources, check.Judged)
	sources = append(sources, check.Witnesses...)
	if o.suites == "" && len(o.inputs) == 0 {
		check.Judged = sources
	}
	for suite := range strings.FieldsFuncSeq(o.suites, func(r rune) bool { return r == ',' }) {
		before := len(check.Judged)
		for _, s := range sources {
			if strings.HasPrefix(s.Name, suite+"/") {
				check.Judged = append(check.Judged, s)
			}
		}
		if len(check.Judged) == before {
			return check, errors.New("--suite: there is no PTX in " + suite)
		}
	}
	return check, nil
}

func load(paths []string) ([]precedent.Source, error) {
	var all []precedent.Source
	for _, path := range paths {
		sources, err := precedent.Load(path)
		if err != nil {
			return nil, err
		}
		all = append(all, sources...)
	}
	return all, nil
}
