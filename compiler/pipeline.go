package compiler

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler/converge"
	"github.com/rules-cubin/rules_cubin/compiler/emit"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/isel"
	"github.com/rules-cubin/rules_cubin/compiler/link"
	"github.com/rules-cubin/rules_cubin/compiler/lower"
	"github.com/rules-cubin/rules_cubin/compiler/opt"
	"github.com/rules-cubin/rules_cubin/compiler/regalloc"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/sched"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

// A pipeline compiles one kernel at a time. Every stage keeps its memory for the next.
type pipeline struct {
	fingerprinter link.Fingerprinter

	lowerer    lower.Lowerer
	unit       ir.Unit
	optimizer  opt.Optimizer
	converger  converge.Pass
	selector   isel.Selector
	live       ir.Liveness
	orderer    sched.Orderer
	allocator  regalloc.Allocator
	emitter    emit.Emitter
	joined     emit.Kernel
	controller sched.Controller
	verifier   verify.Verifier
	callGraph
	savedOrder []ir.Value
	peaks      []ir.Pressure

	options   *Options
	budget    budget
	allocates bool // the kernel uses alloca
	f         *ir.Func
	pass      string
	clock     clock
}

// compile runs the whole pipeline on a kernel.
func (p *pipeline) compile(program *link.Program, symbol *link.Symbol, options *Options) (kernel *compiledKernel, err error) {
	p.options, p.clock = options, startClock(options)
	defer func() {
		if cause := recover(); cause != nil {
			kernel, err = nil, &InternalError{Kernel: symbol.Name, Pass: p.pass, Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	var lowered lower.Result
	p.unit.Reset()
	p.f = nil
	p.run("lower", func() {
		lowered, err = p.lowerer.Kernel(program, symbol, lower.Options{
			Target: options.Target, NoFMA: options.NoFMA, LineInfo: options.LineInfo, Unoptimized: options.Unoptimized,
		}, &p.unit)
	})
	if err != nil {
		return nil, err
	}
	p.budget, p.allocates = newBudget(symbol.Func, lowered.SharedSize, options), lowered.DynamicStack
	for _, f := range p.unit.Funcs {
		p.simplify(f)
	}
	// Callees go first, so that a call spares the registers and barriers that its callee does not use.
	p.selector.StartUnit()
	p.run("converge", func() { p.converger.Run(&p.unit, p.sortCalls(&p.unit)) })
	for _, i := range p.sortCalls(&p.unit) {
		p.turnTo(p.unit.Funcs[i])
		p.check()
	}
	for _, i := range p.bottomUp {
		if err := p.generate(i); err != nil {
			return nil, program.Modules[symbol.Module].ErrorAt(symbol.Func.Start, "kernel %s: %v", symbol.Name, err)
		}
	}
	p.f = nil
	return p.finish(symbol, &lowered), nil
}

// simplify runs the machine-independent passes, and leaves no value wider than a word.
func (p *pipeline) simplify(f *ir.Func) {
	p.turnTo(f)
	o := &p.optimizer
	o.Start(f)
	p.run("dead code", o.RemoveDead)
	if !p.options.Unoptimized {
		p.run("address spaces", o.InferSpaces)
		p.run("simplify", o.Simplify)
		p.run("dead code", o.RemoveDead)
		p.run("flatten", o.Flatten)
		p.run("contract", o.Contract)
		p.run("unroll", o.Unroll)
		p.run("offsets", func() { o.FoldOffsets(ir.B64) })
		p.run("simplify", o.Simplify)
		p.run("dead code", o.RemoveDead)
	}
	p.run("expand", p.selector.Expand)
	if !p.options.Unoptimized {
		p.run("simplify", o.Simplify)
		p.run("offsets", func() { o.FoldOffsets(ir.B32) })
	}
	p.run("dead code", o.RemoveDead)
	if !p.options.Unoptimized {
		p.run("promote", func() {
			if !p.allocates && o.PromoteFrame() {
				o.Simplify()
				o.RemoveDead()
			}
		})
		p.run("vectorize", o.Vectorize)
	}
}

// generate turns the i-th function of the unit into machine code.
func (p *pipeline) generate(i int32) (err error) {
	f, s := p.unit.Funcs[i], &p.selector
	p.turnTo(f)
	p.run("select", func() {
		s.SelectAll()
		if !p.options.Unoptimized {
			s.Predicate()
			s.SplitGuards()
		}
		s.Legalize()
		f.SplitCriticalEdges()
	})
	p.run("liveness", func() { p.live.Compute(f) })
	allocation := regalloc.Options{Limit: p.budget.limit, Goal: p.budget.limit, Callees: p.usages}
	if !p.options.Unoptimized {
		p.run("relieve", func() { allocation.Goal = p.chooseGoal() })
		p.run("hoist", func() { p.hoist(allocation.Goal) })
		p.run("order", func() { allocation.Goal = p.order(allocation.Goal) })
		allocation.Pressure, allocation.Reorder = orderedFor(allocation.Goal), p.reorder
	}
	var where *regalloc.Assignment
	p.run("allocate", func() {
		if where, err = p.allocator.Allocate(f, &p.live, allocation); err == nil && p.options.CheckIR {
			must(regalloc.Check(f, where, p.usages))
		}
	})
	if err == nil {
		p.run("emit", func() {
			if p.emitter.Emit(&p.code[i], f, where, p.recursive); !p.options.Unoptimized {
				emit.Balance(sass.ModelFor(f.Target), p.code[i].Insts)
			}
		})
		p.record(i, where)
	}
	return err
}

func (p *pipeline) turnTo(f *ir.Func) {
	p.f = f
	p.selector.Start(f)
}

// run runs one pass, with the timing and the checks that the options ask for.
func (p *pipeline) run(pass string, do func()) {
	p.pass = pass
	do()
	p.clock.lap(pass)
	p.check()
}

func (p *pipeline) check() {
	if p.options.CheckIR && p.f != nil {
		must(p.f.Check())
	}
}

// An InternalError is a fault in the compiler. No cubin comes of it.
type InternalError struct {
	Kernel, Pass, Cause string
	Stack               []byte
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal error in kernel %s, pass %q: %s\n"+
		"This is a fault in cubinc. Please report it in the rules_cubin issue tracker, with the input file, "+
		"the command line and this trace. -O0 may get round it.\n%s", e.Kernel, e.Pass, e.Cause, e.Stack)
}

// A clock reports the time between laps, if the options ask for that.
type clock struct {
	trace func(pass string, took time.Duration)
	last  time.Time
}

func startClock(options *Options) clock {
	if options.TracePass == nil {
		return clock{}
	}
	return clock{options.TracePass, time.Now()}
}

func (c *clock) lap(pass string) {
	if c.trace != nil {
		now := time.Now()
		c.trace(pass, now.Sub(c.last))
		c.last = now
	}
}
