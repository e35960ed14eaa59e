package pressure

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

type guardSplitter struct {
	guards []guardState // by value
	listed []ir.Value   // the comparisons that guard the block's loads
}

type guardState struct {
	guardsLoad bool     // one that the walk of the block has passed
	repeat     ir.Value // the second copy of the comparison, once it is needed
}

// SplitGuards repeats the comparison that guards a load for the users that come after the load.
// Otherwise each load in flight would hold a predicate, and there are only seven.
//
//	p1 = ISETP.LT r2, r3          p1 = ISETP.LT r2, r3
//	@p1 r4 = LDG ...              @p1 r4 = LDG ...
//	                              p5 = ISETP.LT r2, r3
//	@p1 STS ..., r4               @p5 STS ..., r4
func (p *Planner) SplitGuards() {
	p.guards = scratch.Zeroed(p.guards, len(p.Insts))
	for _, b := range p.Order {
		p.listGuards(b)
		if len(p.listed) < manyGuards {
			continue
		}
		for _, v := range p.Rebuild(b) {
			if guard := p.repeatableGuard(v); guard != ir.None {
				p.guards[guard].guardsLoad = true
			} else {
				p.useRepeats(v)
			}
			p.Append(v)
		}
		p.forgetGuards()
	}
}

// repeatableGuard returns the guard of v if v is a global load, and the guard a comparison that reads no predicate.
func (p *Planner) repeatableGuard(v ir.Value) ir.Value {
	if !p.Op(v).Is(sass.LDG) && !p.Op(v).Is(sass.LD) {
		return ir.None
	}
	guard := p.Guard(v).Value
	isPredicate := func(a ir.Arg) bool { return p.Type(a.Value) == ir.Pred }
	if !p.Op(guard).Is(sass.ISETP) || p.Inst(guard).Results != 1 || slices.ContainsFunc(p.Args(guard), isPredicate) {
		return ir.None
	}
	return guard
}

func (p *Planner) listGuards(b ir.BlockID) {
	p.listed = p.listed[:0]
	for _, v := range p.Blocks[b].Code {
		if guard := p.repeatableGuard(v); guard != ir.None && !p.guards[guard].guardsLoad {
			p.guards[guard].guardsLoad = true
			p.listed = append(p.listed, guard)
		}
	}
	p.forgetGuards()
}

func (p *Planner) forgetGuards() {
	for _, guard := range p.listed {
		p.guards[guard] = guardState{}
	}
}

// useRepeats makes v use the second copy of each comparison that has guarded a load.
func (p *Planner) useRepeats(v ir.Value) {
	for i := range p.Args(v) {
		guard := p.Arg(v, i)
		if int(guard) >= len(p.guards) || !p.guards[guard].guardsLoad {
			continue
		}
		state := &p.guards[guard]
		if state.repeat == ir.None {
			state.repeat = p.Clone(guard, p.Block)
			p.Append(state.repeat)
		}
		p.Args(v)[i].Value = state.repeat
	}
}
