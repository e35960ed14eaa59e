package opt

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// maxHoistDepth bounds how often a block is visited.
const maxHoistDepth = 12

// Hoist moves what is the same in every iteration to its loop's preheader, while the pressure stays
// within limit. peaks holds the pressure of each block, and is kept up to date. It reports whether anything moved.
func (o *Optimizer) Hoist(peaks []ir.Pressure, limit ir.Pressure) (moved bool) {
	if len(o.Loops) == 1 {
		return false
	}
	o.uses = o.CountUses(o.uses)
	for loop := int32(len(o.Loops)) - 1; loop > 0; loop-- {
		if o.Loops[loop].Depth > maxHoistDepth {
			continue
		}
		blocks := o.Order[o.Loops[loop].First:o.Loops[loop].End]
		h := hoisting{loop: loop, preheader: o.Nodes[blocks[0]].Idom, room: limit}
		for _, b := range blocks {
			for t := range h.room {
				h.room[t] = min(h.room[t], limit[t]-peaks[b][t])
			}
		}
		before := h.room
		latch := o.Blocks[blocks[0]].Preds[0] + o.Blocks[blocks[0]].Preds[1] - h.preheader
		o.resetNumbersFor(256)
		// What runs in every iteration has the first claim on registers.
		for _, always := range []bool{true, false} {
			for _, b := range blocks {
				if o.Nodes[b].Loop == loop && !o.Blocks[b].Cold && o.Dominates(b, latch) == always {
					moved = o.hoistFrom(b, &h) || moved
				}
			}
		}
		for _, b := range blocks {
			for t := range h.room {
				peaks[b][t] += before[t] - h.room[t]
			}
		}
	}
	o.ResolveAll()
	return moved
}

type hoisting struct {
	loop      int32
	preheader ir.BlockID
	room      ir.Pressure
}

func (o *Optimizer) hoistFrom(b ir.BlockID, h *hoisting) bool {
	code := o.Blocks[b].Code
	o.Block = h.preheader
	o.Blocks[b].Code = slices.DeleteFunc(code, func(v ir.Value) bool {
		if !o.IsPure(v) || o.Type(v) == ir.Uniform || o.Op(v) == ir.Copy && o.Inst(v).Aux == ir.CopyInTuple {
			return false
		}
		for _, a := range o.ResolveArgs(v) {
			if def := o.Inst(a.Value).Block; def != ir.NoBlock && o.InLoop(def, h.loop) || a.Slot >= ir.SlotTied {
				return false
			}
		}
		room := h.room
		for r := v; r < v+ir.Value(o.Inst(v).Results); r++ {
			room[o.Type(r)]--
		}
		for _, a := range o.Args(v) {
			if o.uses[a.Value] == 1 && o.Inst(a.Value).Block == h.preheader {
				room[o.Type(a.Value)]++
			}
		}
		if room[ir.B32] < min(0, h.room[ir.B32]) || room[ir.Pred] < min(0, h.room[ir.Pred]) {
			return false
		}
		o.SetBlock(v, h.preheader)
		// Each block has loaded its own constants.
		if o.Op(v) == ir.Copy && o.Inst(v).Aux == 0 {
			if twin := o.number(v); twin != v {
				o.Replace(v, twin)
				o.uses[twin] += o.uses[v]
				return true
			}
		}
		h.room = room
		o.InsertAtEnd(h.preheader, v)
		return true
	})
	return len(o.Blocks[b].Code) < len(code)
}
