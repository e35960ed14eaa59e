package compiler

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/emit"
	"github.com/rules-cubin/rules_cubin/compiler/link"
	"github.com/rules-cubin/rules_cubin/compiler/lower"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/sched"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

// compiledKernel is a finished kernel. It is never modified, so that a cache can share it.
type compiledKernel struct {
	cubin.Kernel // without its name; its lines index files
	files        []string
	facts        link.Facts

	spillStoreBytes, spillLoadBytes int
}

// finish joins the unit's functions, sets their control codes, verifies the result and encodes it.
func (p *pipeline) finish(symbol *link.Symbol, lowered *lower.Result) *compiledKernel {
	t, joined := p.options.Target, &p.joined
	k := &compiledKernel{facts: lowered.Facts, Kernel: cubin.Kernel{
		Constants: p.selector.Literals(), Params: lowered.Params, SharedSize: lowered.SharedSize, Barriers: lowered.Barriers,
		LargeParams:    lowered.LargeParams,
		UsesWMMA:       lowered.UsesWMMA,
		ReservedShared: lowered.ReservedShared,
		Registers:      int(p.registers) + target.ReservedRegisters,
		StackSize:      p.functions[0].stack, UnboundedStack: p.recursive || lowered.DynamicStack,
	}}
	if limit := int(p.budget.limit) + target.ReservedRegisters; limit < target.MaxRegisters {
		k.MaxRegisters = limit
	}
	for axis := range k.MaxThreads {
		k.MaxThreads[axis], k.RequiredThreads[axis] = int(symbol.Func.MaxThreads[axis]), int(symbol.Func.RequiredThreads[axis])
	}
	for i := range p.code {
		k.spillStoreBytes += p.code[i].SpillStoreBytes
		k.spillLoadBytes += p.code[i].SpillLoadBytes
	}
	p.run("control codes", func() {
		joined.Join(t, p.code)
		joined.Finish(p.controller.Set(t, joined.Insts, sched.ControlOptions{Serialize: p.options.Unoptimized}))
	})
	p.run("verify", func() {
		p.verifier.Cautious = true
		must(p.verifier.Check(t, verify.Program{Name: symbol.Name, Insts: joined.Insts, Registers: k.Registers}))
	})
	p.run("encode", func() {
		var err error
		k.Code, err = sass.EncodeAll(t, make([]byte, 0, len(joined.Insts)*sass.InstBytes), joined.Insts)
		must(err)
		k.listInstructions(t, joined, lowered.Lines)
		k.noteLines(joined.Lines, lowered.Lines)
	})
	if len(k.SyscallOffsets) > 0 {
		k.SystemFunctions = lowered.System
	}
	return k
}

// must stops the pipeline at a fault of the compiler's own.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// listInstructions gives each instruction the role that lowering stated, or else its evident one.
func (k *compiledKernel) listInstructions(t *target.Target, code *emit.Kernel, lines []lower.Line) {
	k.CallStack = cubin.NeedsCallStack(code.Insts)
	k.ListInstructions(t, code.Insts, func(i int) cubin.Role {
		// The padding at the end has no lines.
		if i < len(code.Lines) {
			stated := lines[code.Lines[i]].Role
			if stated.Suits(&code.Insts[i]) {
				return stated
			}
		}
		return cubin.EvidentRole(code.Insts, i)
	})
}

func (k *compiledKernel) noteLines(ids []int32, lines []lower.Line) {
	var last lower.Line
	for i, id := range ids {
		line := lines[id]
		if line.Line == 0 || line.Line == last.Line && line.File == last.File {
			continue
		}
		file := slices.Index(k.files, line.File)
		if file < 0 {
			file, k.files = len(k.files), append(k.files, line.File)
		}
		k.Lines, last = append(k.Lines, cubin.Line{Offset: uint32(i * sass.InstBytes), File: int32(file), Line: line.Line}), line
	}
}
