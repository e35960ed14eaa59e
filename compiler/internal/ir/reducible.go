package ir

import (
	"maps"
	"slices"
)

// A cycle with several entries is irreducible. It has no header, so loop analyses do not see it.
// MakeReducible gives it one without copying code, by the dispatch method (Erosa and Hendren, 1994):
// every edge into two of its entries goes to a new block, which branches on where the edge led before.
//
//	start: branch p -> A, B         start: branch p -> (first = true), (first = false)
//	A:     ...; jump B              head:  branch first -> A, B
//	B:     ...; jump A              A:     ...; first = false; jump head
//	                                B:     ...; first = true; jump head
//
// Each step halves the entries. SSA form survives once their phis have moved to the new block,
// because what dominates one entry of a cycle lies outside it, and so dominates all its entries.

// MakeReducible turns every cycle into a natural loop.
func (f *Func) MakeReducible() {
	for f.Irreducible {
		// A step spoils the analysis only within its cycle, so one analysis serves all that share no block.
		changed := map[BlockID]bool{}
		for _, b := range f.Order {
			if changed[b] || !f.StartsIrreducibleCycle(b) {
				continue
			}
			cycle := f.cycleAround(b)
			members := slices.Sorted(maps.Keys(cycle))
			if slices.ContainsFunc(members, func(m BlockID) bool { return changed[m] }) {
				continue
			}
			outside := func(from BlockID) bool { return !cycle[from] }
			entries := slices.DeleteFunc(members, func(m BlockID) bool {
				return !slices.ContainsFunc(f.Blocks[m].Preds, outside)
			})
			for ; len(entries) > 1; entries = entries[2:] {
				f.mergeEntries([2]BlockID(entries), outside)
			}
			maps.Copy(changed, cycle)
		}
		f.Analyze()
	}
}

// StartsIrreducibleCycle reports whether an edge leads back to b that closes no natural loop.
func (f *Func) StartsIrreducibleCycle(b BlockID) bool {
	return slices.ContainsFunc(f.Blocks[b].Preds, func(from BlockID) bool {
		return f.Nodes[from].Index >= f.Nodes[b].Index && !f.Dominates(b, from)
	})
}

// cycleAround returns the blocks that lie on a cycle with b which avoids b's immediate dominator.
func (f *Func) cycleAround(b BlockID) map[BlockID]bool {
	before := flood(b, func(to BlockID) []BlockID { return f.Blocks[to].Preds },
		func(from BlockID) bool { return from != f.Nodes[b].Idom })
	return flood(b, func(from BlockID) []BlockID { return f.Blocks[from].Succs() },
		func(to BlockID) bool { return before[to] })
}

// flood returns all that steps lead to from start, through open blocks.
func flood(start BlockID, steps func(BlockID) []BlockID, open func(BlockID) bool) map[BlockID]bool {
	reached := map[BlockID]bool{}
	for work := []BlockID{start}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if !reached[b] && open(b) {
			reached[b] = true
			work = append(work, steps(b)...)
		}
	}
	return reached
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
