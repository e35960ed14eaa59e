package opt

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// RemoveDead deletes the instructions that no side effect depends on.
func (o *Optimizer) RemoveDead() {
	used, work := ir.Zeroed(o.marks, len(o.Insts)), o.work[:0]
	use := func(v ir.Value) {
		for _, a := range o.Args(v) {
			used[o.Def(a.Value)] = true
		}
	}
	// Definitions precede their uses, so one backward sweep finds all that does not hang on a back edge.
	for _, b := range slices.Backward(o.Order) {
		for _, v := range slices.Backward(o.Blocks[b].Code) {
			if !used[v] && o.IsRemovable(v) {
				continue
			}
			used[v] = true
			if o.Op(v) == ir.Phi {
				work = append(work, v)
			} else {
				use(v)
			}
		}
		for len(work) > 0 {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for _, a := range o.Args(v) {
				def := o.Def(a.Value)
				if home := o.Inst(def).Block; !used[def] && home != ir.NoBlock && o.Nodes[home].Index >= o.Nodes[b].Index {
					work = append(work, def)
				}
				used[def] = true
			}
		}
	}
	for _, b := range o.Order {
		o.Blocks[b].Code = slices.DeleteFunc(o.Blocks[b].Code, func(v ir.Value) bool { return !used[v] })
	}
	o.marks = used
	o.work = work
}
