package verify

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A group does not record which instructions made it, since merging would then be dear.
// So the report of a missing wait searches for one, which happens at most once for a kernel.

// missingWait reports that an instruction touches a register of a group.
func (v *Verifier) missingWait(i int32, r sass.Reg, g *group) *Hazard {
	first := v.findSetter(i, r, g)
	setter, action := &v.program.Insts[first], "read"
	board := setter.WriteSB
	if g.write {
		action = "written"
	} else if setter.ReadSB != sass.NoScoreboard {
		board = setter.ReadSB
	}
	problem := setter.Op.String() + " may not be done yet"
	if r < sass.NumRegs {
		problem = registerName(r) + " may not be " + action + " yet"
	}
	if board == sass.NoScoreboard {
		return v.hazard(MissingWait, first, i, "%s, and the first instruction sets no scoreboard for it", problem)
	}
	return v.hazard(MissingWait, first, i, "%s: wait for scoreboard %d", problem, board.Index())
}

// findSetter searches back from an instruction for the nearest that may have put r in the group,
// preferring one whose scoreboard the path does not wait for.
func (v *Verifier) findSetter(from int32, r sass.Reg, g *group) int32 {
	before := make([][]int32, len(v.graph.Blocks))
	for b := range int32(len(before)) {
		for _, e := range v.graph.Edges(b) {
			before[e.To] = append(before[e.To], b)
		}
	}
	type visit struct {
		block, end int32
		waited     uint8
	}
	seen := map[visit]bool{}
	nearest := from
	start := visit{v.graph.BlockAt(from), from, waitsOf(&v.program.Insts[from])}
	for queue := []visit{start}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for i := at.end - 1; i >= v.graph.Blocks[at.block].Start; i-- {
			in := &v.program.Insts[i]
			touches := slices.ContainsFunc(v.touchesOf(i), func(t sass.Touch) bool {
				return t.Reg == r && t.Late && t.Write == g.write
			})
			if v.steps[i].timing.Queue.Sources() == g.queue.Sources() && (touches || effectOf(in.Op) == r) {
				if at.waited&in.WriteSB.Mask() == 0 && (g.write || at.waited&in.ReadSB.Mask() == 0) {
					return i
				}
				if nearest == from {
					nearest = i
				}
			}
			at.waited |= waitsOf(in)
		}
		for _, b := range before[at.block] {
			if next := (visit{b, v.graph.Blocks[b].End, at.waited}); !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return nearest
}
