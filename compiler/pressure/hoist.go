package pressure

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// maxHoistDepth bounds how often a block is visited.
const maxHoistDepth = 12

// hoist moves what is the same in every iteration to its loop's preheader, while the pressure stays
// within limit. peaks holds the pressure of each block, and is kept up to date. It reports whether anything moved.
func (p *Planner) hoist(peaks []ir.Pressure, limit ir.Pressure) (moved bool) {
	if len(p.Loops) == 1 {
		return false
	}
	p.uses = p.CountUses(p.uses)
	for loop := int32(len(p.Loops)) - 1; loop > 0; loop-- {
		if p.Loops[loop].Depth > maxHoistDepth {
			continue
		}
		blocks := p.Order[p.Loops[loop].First:p.Loops[loop].End]
		h := hoisting{loop: loop, preheader: p.Nodes[blocks[0]].Idom, room: limit}
		for _, b := range blocks {
			for t := range h.room {
				h.room[t] = min(h.room[t], limit[t]-peaks[b][t])
			}
		}
		before := h.room
		latch := p.Blocks[blocks[0]].Preds[0] + p.Blocks[blocks[0]].Preds[1] - h.preheader
		p.work = p.work[:0]
		// What runs in every iteration has the first claim on registers.
		for _, always := range []bool{true, false} {
			for _, b := range blocks {
				if p.Nodes[b].Loop == loop && !p.Blocks[b].Cold && p.Dominates(b, latch) == always {
					moved = p.hoistFrom(b, &h) || moved
				}
			}
		}
		for _, b := range blocks {
			for t := range h.room {
				peaks[b][t] += before[t] - h.room[t]
			}
		}
	}
	p.ResolveAll()
	return moved
}

type hoisting struct {
	loop      int32
	preheader ir.BlockID
	room      ir.Pressure
}

func (p *Planner) hoistFrom(b ir.BlockID, h *hoisting) bool {
	code := p.Blocks[b].Code
	p.Block = h.preheader
	p.Blocks[b].Code = slices.DeleteFunc(code, func(v ir.Value) bool {
		if !p.IsPure(v) || p.Type(v) == ir.Uniform || p.Op(v) == ir.Copy && p.Inst(v).CopyReason() == ir.TupleCopy {
			return false
		}
		for _, a := range p.ResolveArgs(v) {
			if def := p.Inst(a.Value).Block; def != ir.NoBlock && p.InLoop(def, h.loop) || a.Slot >= ir.SlotTied {
				return false
			}
		}
		room := h.room
		for r := v; r < v+ir.Value(p.Inst(v).Results); r++ {
			room[p.Type(r)]--
		}
		for _, a := range p.Args(v) {
			if p.uses[a.Value] == 1 && p.Inst(a.Value).Block == h.preheader {
				room[p.Type(a.Value)]++
			}
		}
		if room[ir.B32] < min(0, h.room[ir.B32]) || room[ir.Pred] < min(0, h.room[ir.Pred]) {
			return false
		}
		p.SetBlock(v, h.preheader)
		// Each block has loaded its own constants.
		if p.Op(v) == ir.Copy && p.Inst(v).CopyReason() == ir.PlainCopy {
			if twin := p.hoistedCopy(v); twin != v {
				p.Replace(v, twin)
				p.uses[twin] += p.uses[v]
				return true
			}
		}
		h.room = room
		p.InsertAtEnd(h.preheader, v)
		return true
	})
	return len(p.Blocks[b].Code) < len(code)
}

// hoistedCopy returns the copy of the same value that has left this loop already, or notes v as that one.
func (p *Planner) hoistedCopy(v ir.Value) ir.Value {
	for _, twin := range p.work {
		if p.Type(twin) == p.Type(v) && p.Arg(twin, 0) == p.Arg(v, 0) {
			return twin
		}
	}
	p.work = append(p.work, v)
	return v
}
