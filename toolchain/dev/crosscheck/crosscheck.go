// Package crosscheck runs kernels that come with no launch, as two compilers build them, and compares what they do.
//
// It makes up arguments from how the PTX uses each parameter. Most guesses make no sense to the kernel's author, but
// any launch on which the reference compiler's code runs without a fault is a test: the other code must leave the same
// memory. See docs/testing.md.
package crosscheck

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
)

// These bound the search for a kernel's launches. Steps are warp instructions of the reference.
const (
	maxAttempts   = 64
	patience      = 12 // attempts in a row that reach no new code, once a launch has stored something
	stepsOfBlock  = 150_000
	stepsOfKernel = 1_000_000
)

// Compilers are two compilers for one target.
type Compilers struct {
	Reference, Tested conformance.Compiler
}

// Result is what became of one kernel.
type Result struct {
	Kernel   string
	Launches int // on which the reference ran without a fault, and the tested code agreed
	Storing  int // those among them that changed memory
	Rounded  int // those among them whose results are identical only without contraction
	Racing   int // other launches, whose results differ because the reference races in global memory
	// Traps says that the kernel has no branch, and only prints and traps. Both compilers' code did so alike.
	Traps bool
	// Instructions counts the tested code, and Executed the part of it that some launch reached.
	Instructions, Executed int
	Err                    error // the first disagreement
}

// pair is one module on two machines.
type pair struct{ reference, tested *machine }

func (c Compilers) load(ctx context.Context, source compiler.Source) (*pair, error) {
	theirs, err := c.Reference(ctx, source)
	if err != nil {
		return nil, err
	}
	ours, err := c.Tested(ctx, source)
	if err != nil {
		return nil, err
	}
	variables, err := commonVariables(theirs, ours)
	if err != nil {
		return nil, err
	}
	p := new(pair)
	p.reference, err = newMachine(theirs, variables, emulator.Options{StepLimit: stepsOfBlock})
	if err != nil {
		return nil, err
	}
	p.tested, err = newMachine(ours, variables, emulator.Options{StepLimit: 10 * stepsOfBlock})
	return p, err
}

// commonVariables names the variables that a kernel can change, and that both cubins have kept.
// Those that hold addresses are left out, since each cubin has its own layout.
func commonVariables(first, second []byte) ([]string, error) {
	one, err := cubin.Read(first)
	if err != nil {
		return nil, err
	}
	other, err := cubin.Describe(second)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, v := range one.Variables {
		if v.Space != cubin.Const && len(v.Relocations) == 0 && other.Variable(v.Name) != nil {
			names = append(names, v.Name)
		}
	}
	return names, nil
}

// checker checks the kernels of one module.
type checker struct {
	usual *pair
	// unfused is loaded only if some kernel's results differ.
	unfused func() (*pair, error)
}

// Check runs every kernel of a module. The usual compilers may contract multiplies and adds, each in its own way.
// Where their results differ, those must be close, and the results of the unfused compilers identical.
func Check(ctx context.Context, source compiler.Source, usual, unfused Compilers) ([]Result, error) {
	module, err := ptx.Scan(source.Name, source.Data)
	if err != nil {
		return nil, err
	}
	c := checker{unfused: sync.OnceValues(func() (*pair, error) { return unfused.load(ctx, source) })}
	c.usual, err = usual.load(ctx, source)
	if err != nil {
		return nil, err
	}
	var results []Result
	var parser ptx.Parser
	var body ptx.Body
	for i, symbol := range module.Symbols {
		if symbol.Func == nil || !symbol.Func.Kernel || !symbol.Defined() {
			continue
		}
		if err := parser.Parse(module, int32(i), &body); err != nil {
			return nil, err
		}
		result := Result{Kernel: symbol.Name}
		result.Err = c.checkKernel(ctx, &body, &result)
		results = append(results, result)
	}
	return results, nil
}

// coverage marks the instructions of a kernel that have run.
type coverage struct {
	reached []bool
	count   int
}

// extends reports whether a launch ran an instruction that is not yet marked.
func (c *coverage) extends(executed []uint64) bool {
	for i, times := range executed {
		if times > 0 && (c.reached == nil || !c.reached[i]) {
			return true
		}
	}
	return false
}

func (c *coverage) add(executed []uint64) {
	if c.reached == nil {
		c.reached = make([]bool, len(executed))
	}
	for i, times := range executed {
		if times > 0 && !c.reached[i] {
			c.reached[i] = true
			c.count++
		}
	}
}

// checkKernel tries launches on the reference, and compares those that may show something new.
func (c *checker) checkKernel(ctx context.Context, body *ptx.Body, result *Result) error {
	u, reference := findUsage(body), c.usual.reference
	var theirs, ours coverage
	var steps uint64
	for attempt, lastUseful := 0, 0; attempt < maxAttempts; attempt++ {
		if result.Storing > 0 && (attempt-lastUseful > patience || steps > stepsOfKernel) {
			break
		}
		l := invent(body.Symbol.Func, u, attempt)
		want, err := reference.run(ctx, result.Kernel, l)
		if err != nil {
			return err
		}
		steps += want.steps
		if want.fault != nil && want.fault.Kind == emulator.Trap && len(body.Labels) == 0 {
			_, err := c.compareLaunch(ctx, result.Kernel, l, want)
			result.Traps = true
			return err
		}
		if want.fault != nil {
			continue
		}
		isNew := theirs.extends(want.executed)
		// Coverage is blind to guards and to values, so the plain styles are compared even where they add none.
		isPlain := attempt < len(styles) || result.Storing == 0
		if !isNew && (!isPlain || !want.stores()) {
			continue
		}
		got, err := c.compareLaunch(ctx, result.Kernel, l, want)
		if err != nil {
			races, raceErr := reference.racesOn(ctx, result.Kernel, l)
			if !races || raceErr != nil {
				return errors.Join(fmt.Errorf("%v: %w", l, err), raceErr)
			}
			result.Racing++
			continue
		}
		if isNew {
			lastUseful = attempt
		}
		theirs.add(want.executed)
		ours.add(got.executed)
		result.Instructions = len(ours.reached)
		result.Executed = ours.count
		result.Launches++
		if want.stores() {
			result.Storing++
		}
		if got.rounded {
			result.Rounded++
		}
	}
	return nil
}

// compareLaunch returns the outcome of the tested code, if it agrees with that of the reference.
func (c *checker) compareLaunch(ctx context.Context, kernel string, l *invented, want *outcome) (*outcome, error) {
	got, err := c.usual.tested.run(ctx, kernel, l)
	if err != nil {
		return nil, err
	}
	if compare(got, want, identical) == nil {
		return got, nil
	}
	if err := compare(got, want, roundedAlike); err != nil {
		return nil, err
	}
	got.rounded = true
	if err := c.compareUnfused(ctx, kernel, l); err != nil {
		return nil, fmt.Errorf("without contraction: %w", err)
	}
	return got, nil
}

func (c *checker) compareUnfused(ctx context.Context, kernel string, l *invented) error {
	unfused, err := c.unfused()
	if err != nil {
		return err
	}
	want, err := unfused.reference.run(ctx, kernel, l)
	if err != nil {
		return err
	}
	got, err := unfused.tested.run(ctx, kernel, l)
	if err != nil {
		return err
	}
	return compare(got, want, identical)
}
