package compiler

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Debug holds the options for finding a fault in the compiler. With any of them set, no cache is used.
type Debug struct {
	// Disable names passes to leave out. Leaving out a required one is an error that names its rule.
	Disable []string
	// Serialize makes each instruction wait for all before it, as -O0 does, and changes nothing else.
	Serialize bool

	// PrintAfter names the passes after which the code is written to Output. "all" stands for every pass.
	PrintAfter  []string
	PrintKernel *regexp.Regexp // if not nil, only kernels whose name matches are printed
	Output      io.Writer
}

const allPasses = "all"

func (d *Debug) active() bool { return len(d.Disable) > 0 || d.Serialize || len(d.PrintAfter) > 0 }

func (d *Debug) disables(pass string) bool { return slices.Contains(d.Disable, pass) }

func (d *Debug) prints(pass string) bool {
	return slices.Contains(d.PrintAfter, pass) || slices.Contains(d.PrintAfter, allPasses)
}

// newDump returns where the text for a kernel gathers, or nil if there is to be none.
func (d *Debug) newDump(kernel string) *strings.Builder {
	if len(d.PrintAfter) == 0 || d.PrintKernel != nil && !d.PrintKernel.MatchString(kernel) {
		return nil
	}
	return new(strings.Builder)
}

// writeDumps writes the kernels' texts in their order, however the goroutines ran.
func writeDumps(to io.Writer, dumps []*strings.Builder) error {
	for _, dump := range dumps {
		if dump == nil {
			continue
		}
		if _, err := io.WriteString(to, dump.String()); err != nil {
			return err
		}
	}
	return nil
}

func (d *Debug) validate() error {
	if len(d.PrintAfter) > 0 && d.Output == nil {
		return errors.New("PrintAfter needs an Output")
	}
	printed := slices.DeleteFunc(slices.Clone(d.PrintAfter), func(name string) bool { return name == allPasses })
	for _, name := range slices.Concat(d.Disable, printed) {
		if !slices.ContainsFunc(Passes(), func(known Pass) bool { return known.Name == name }) {
			return fmt.Errorf("there is no pass %q: see cubinc --list-passes", name)
		}
	}
	return nil
}

// print writes what the pass has just worked on: IR, or from "emit" on, machine code.
func (p *pipeline) print(pass string) {
	fmt.Fprintf(p.dump, "// %s after %s\n", p.symbol.Name, pass)
	switch {
	case p.f == nil && !p.hasCode:
		for _, f := range p.unit.Funcs {
			p.dump.WriteString(f.String())
		}
	case p.f == nil:
		p.printCode(p.joined.Insts)
	case p.where == nil:
		p.dump.WriteString(p.f.String())
	case !p.hasCode:
		p.dump.WriteString(p.f.Text(p.where.Location))
	default:
		fmt.Fprintf(p.dump, "%s:\n", p.f.Name)
		p.printCode(p.code[p.index].Insts)
	}
	p.dump.WriteByte('\n')
}

func (p *pipeline) printCode(insts []sass.Inst) {
	for i := range insts {
		in := &insts[i]
		line := fmt.Sprintf("\t/*%04x*/ %-56s", i*sass.InstBytes, sass.Format(p.options.Target, in, i))
		if in.Control != (sass.Control{}) {
			line += string(in.Append(nil))
		}
		p.dump.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// OptionalPassesAfter names the optional passes that follow the first n of them, for Debug.Disable.
func OptionalPassesAfter(n int) (names []string) {
	for _, known := range Passes() {
		if !known.Required {
			names = append(names, known.Name)
		}
	}
	return names[min(n, len(names)):]
}

// Bisect finds the optional pass that makes a failure appear. fails compiles with the given passes
// disabled, and reports whether the result is wrong. The answer is a pass such that the optional passes
// before it give right code, and wrong code with it added. An error says that there is none.
func Bisect(fails func(disable []string) bool) (pass string, err error) {
	optional := OptionalPassesAfter(0)
	if !fails(nil) {
		return "", errors.New("nothing fails with every pass")
	}
	first := sort.Search(len(optional), func(n int) bool { return fails(optional[n:]) })
	if first == 0 {
		return "", errors.New("it fails with no optional pass too, so look at the required ones, or try --serialize")
	}
	return optional[first-1], nil
}
