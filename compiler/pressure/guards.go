package pressure

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// manyGuards is the number of guarded loads in flight from which predicates run short.
const manyGuards = 6

// SplitGuards repeats the comparison that guards a load for the users that come after the load.
// Otherwise each load in flight would hold a predicate, and there are only seven.
func (p *Planner) SplitGuards() {
	p.twins = ir.Zeroed(p.twins, len(p.Insts))
	guardOf := func(v ir.Value) ir.Value {
		if guard := p.Guard(v).Value; (p.Op(v).Is(sass.LDG) || p.Op(v).Is(sass.LD)) && p.Op(guard).Is(sass.ISETP) && p.Inst(guard).Results == 1 &&
			!slices.ContainsFunc(p.Args(guard), func(a ir.Arg) bool { return p.Type(a.Value) == ir.Pred }) {
			return guard
		}
		return ir.None
	}
	for _, b := range p.Order {
		p.work = p.work[:0]
		for _, v := range p.Blocks[b].Code {
			if guard := guardOf(v); guard != ir.None && p.twins[guard] == ir.None {
				p.twins[guard] = guard
				p.work = append(p.work, guard)
			}
		}
		for _, guard := range p.work {
			p.twins[guard] = ir.None
		}
		if len(p.work) < manyGuards {
			continue
		}
		for _, v := range p.Rebuild(b) {
			if guard := guardOf(v); guard != ir.None {
				p.twins[guard] = max(p.twins[guard], guard)
			} else {
				p.useRepeats(v)
			}
			p.Append(v)
		}
		for _, guard := range p.work {
			p.twins[guard] = ir.None
		}
	}
}

// useRepeats makes v use the second copy of each comparison that has guarded a load.
func (p *Planner) useRepeats(v ir.Value) {
	for i := range p.Args(v) {
		guard := p.Arg(v, i)
		if int(guard) >= len(p.twins) || p.twins[guard] == ir.None {
			continue
		}
		if p.twins[guard] == guard {
			p.twins[guard] = p.Clone(guard, p.Block)
			p.Append(p.twins[guard])
		}
		p.Args(v)[i].Value = p.twins[guard]
	}
}
