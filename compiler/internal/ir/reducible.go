package ir

import "slices"

// A cycle with several entries is irreducible. It has no header, so loop analyses do not see it.
// MakeReducible gives it one without copying code, by the dispatch method (Erosa and Hendren, 1994):
// every edge into two of its entries goes to a new block, which branches on where the edge led before.
//
//	start: branch p -> A, B         start: branch p -> (first = true), (first = false)
//	A:     ...; jump B              head:  branch first -> A, B
//	B:     ...; jump A              A:     ...; first = false; jump head
//	                                B:     ...; first = true; jump head
//
// Each step leaves one entry fewer. SSA form survives once the entries' phis have moved to the new block,
// because what dominates one entry of a cycle lies outside it, and so dominates all its entries.

// MakeReducible turns every cycle into a natural loop.
func (f *Func) MakeReducible() {
	for f.Irreducible {
		cycle := f.cycleAround(f.Order[slices.IndexFunc(f.Order, f.StartsIrreducibleCycle)])
		outside := func(b BlockID) bool { return int(b) >= len(cycle) || !cycle[b] }
		var entries []BlockID
		for _, b := range f.Order {
			if cycle[b] && slices.ContainsFunc(f.Blocks[b].Preds, outside) {
				entries = append(entries, b)
			}
		}
		f.mergeEntries([2]BlockID(entries), outside)
		f.Analyze()
	}
}

// StartsIrreducibleCycle reports whether an edge leads back to b that closes no natural loop.
func (f *Func) StartsIrreducibleCycle(b BlockID) bool {
	return slices.ContainsFunc(f.Blocks[b].Preds, func(from BlockID) bool {
		return f.Nodes[from].Index >= f.Nodes[b].Index && !f.Dominates(b, from)
	})
}

// cycleAround marks the blocks that lie on a cycle with b which avoids b's immediate dominator.
func (f *Func) cycleAround(b BlockID) []bool {
	after := make([]bool, len(f.Blocks))
	f.flood(b, after, func(from BlockID) []BlockID { return f.Blocks[from].Succs() })
	cycle := make([]bool, len(f.Blocks))
	f.flood(b, cycle, func(to BlockID) []BlockID { return f.Blocks[to].Preds })
	for i := range cycle {
		cycle[i] = cycle[i] && after[i]
	}
	return cycle
}

// flood marks all that steps lead to from start, short of its immediate dominator.
func (f *Func) flood(start BlockID, marks []bool, steps func(BlockID) []BlockID) {
	for work := []BlockID{start}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if !marks[b] && b != f.Nodes[start].Idom {
			marks[b] = true
			work = append(work, steps(b)...)
		}
	}
}

// mergeEntries puts one block before two entries of a cycle.
func (f *Func) mergeEntries(entries [2]BlockID, outside func(BlockID) bool) {
	// Each entry is left with two edges: one from outside the cycle, and one from inside.
	for _, entry := range entries {
		entering := f.SplitPredecessors(entry, outside)
		f.SplitPredecessors(entry, func(b BlockID) bool { return b != entering })
	}
	e := Emitter{Func: f, Block: f.NewBlock()}
	head := e.Block
	for side, entry := range entries {
		phis := f.Phis(entry)
		for _, phi := range phis {
			unset := Arg{Value: f.Undef(f.Type(phi))}
			args := []Arg{unset, unset, unset, unset}
			copy(args[2*side:], f.Args(phi))
			f.SetArgs(phi, args...)
			e.Append(phi)
		}
		f.Blocks[entry].Code = slices.Delete(f.Blocks[entry].Code, 0, len(phis))
		for _, from := range slices.Clone(f.Blocks[entry].Preds) {
			f.Redirect(from, entry, head)
		}
		f.AddEdge(head, entry)
	}
	first := e.Emit(Phi, Pred, 0, f.Bool(true), f.Bool(true), f.Bool(false), f.Bool(false))
	e.Emit(Branch, Void, 0, first)
}
