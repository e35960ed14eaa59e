package pressure

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/isel"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Load says how far lighten is to bring the pressure down, and at what price.
type Load struct {
	Pressure int32
	// Share is the most that the executed instructions may grow by. If it is above 0, lighten reaches
	// the pressure or does nothing. If it is 0, lighten does what it can.
	Share float32
	// Uniforms is how many uniform registers it may fill.
	Uniforms int
}

// A fate says how a value is kept out of the general registers between its uses.
type fate uint8

const (
	kept     fate = iota
	anchored      // kept, and others are recomputed from it
	recomputed
	parked // in a uniform register
)

type valueLoad struct {
	uses, moves float32    // weighted: the blocks that use it, and those that cannot take it from a uniform register
	user, mover ir.BlockID // the last block counted in each, plus one
	through     ir.BlockID // the last block found that it is live out of, plus one
	standIn     ir.Value   // in a uniform register
	copy        ir.Value   // the latest in a general register
	copiedAt    int32
	fate        fate
}

type candidate struct {
	value ir.Value
	fate  fate
	cost  float32
}

type rematerializer struct {
	loads      []valueLoad
	candidates []candidate
	crowded    []ir.BlockID
}

const (
	// maxRecomputed is the most instructions that stand in for one register.
	maxRecomputed = 3
	// copyReach is how many instructions a recomputed or fetched value serves.
	copyReach = 32
)

// lighten lowers the pressure of legal code without memory traffic. Values that are live through
// the crowded blocks are recomputed where they are used, or wait in uniform registers.
// It reports whether it changed the code.
func (p *Planner) lighten(live *ir.Liveness, peaks []ir.Pressure, load Load) bool {
	total := p.weighUses(&load)
	p.crowded = slices.DeleteFunc(append(p.crowded[:0], p.Order...), func(b ir.BlockID) bool { return peaks[b][ir.B32] <= load.Pressure })
	slices.SortStableFunc(p.crowded, func(x, y ir.BlockID) int { return int(peaks[y][ir.B32] - peaks[x][ir.B32]) })
	var cost float32
	changes := false
	for _, b := range p.crowded {
		excess := peaks[b][ir.B32] - load.Pressure - p.findCandidates(live, b, &load)
		for _, c := range p.candidates {
			if excess > 0 && p.adopt(c, b, &load) {
				excess = excess - 1
				cost = cost + c.cost
				changes = true
			}
		}
		if load.Share > 0 && (excess > 0 || cost > total*load.Share) {
			return false
		}
	}
	if changes {
		p.applyFates()
	}
	return changes
}

// weighUses fills in loads, and returns the weight of all instructions.
func (p *Planner) weighUses(load *Load) (total float32) {
	p.loads = ir.Zeroed(p.loads, len(p.Insts))
	for _, b := range p.Order {
		frequency := p.Frequency(b)
		for _, v := range p.Blocks[b].Code {
			// Divergent code writes these, whatever the other side of its branch keeps in uniform registers.
			total += frequency
			if p.Type(v) == ir.Uniform {
				load.Uniforms = 0
			}
			for i, a := range p.Args(v) {
				l := &p.loads[a.Value]
				if l.user != b+1 {
					l.uses = l.uses + frequency
					l.user = b + 1
				}
				if l.mover != b+1 && p.Inst(p.Def(a.Value)).Flags&ir.Warpwide != 0 && !p.takesUniform(v, i, true) {
					l.moves = l.moves + frequency
					l.mover = b + 1
				}
			}
		}
	}
	return total
}

// takesUniform reports whether the i-th argument of v can be a uniform register, if need be after commuting.
func (p *Planner) takesUniform(v ir.Value, i int, commuting bool) bool {
	op, args := p.Op(v), p.Args(v)
	if !op.IsMachine() {
		return op == ir.Phi || op == ir.Copy
	}
	info, slot := op.Sass().InfoFor(p.Target), int(args[i].Slot)
	if slot >= len(info.Slots) || info.Slots[slot].Port == sass.NoPort || info.Width(p.Inst(v).Mods(), slot) > 1 {
		return false
	}
	for j, a := range args {
		if j != i && a.Slot < ir.SlotMask && info.Slots[a.Slot].Port != sass.NoPort && isel.TakesPort(p.Func, a.Value) {
			return false
		}
	}
	return info.Slots[slot].Kinds.Has(sass.KindUR) || commuting && (op.Sass().Has(sass.Commutative) || op.Is(sass.ISETP) || op.Is(sass.LOP3))
}

// findCandidates lists the values that could leave b's registers, cheapest first, and counts those that already have.
func (p *Planner) findCandidates(live *ir.Liveness, b ir.BlockID, load *Load) (gone int32) {
	for _, v := range live.Out[b] {
		p.loads[v].through = b + 1
	}
	p.candidates = p.candidates[:0]
	for _, v := range live.In[b] {
		l, def := &p.loads[v], p.Def(v)
		if l.through != b+1 || p.Type(v) != ir.B32 {
			continue
		}
		if l.fate >= recomputed {
			gone++
			continue
		}
		best := candidate{value: v}
		if size := p.recomputeSize(v, b, maxRecomputed, false); size > 0 {
			best.fate = recomputed
			best.cost = l.uses * float32(size)
		}
		if in := p.Inst(def); in.Flags&ir.Warpwide != 0 && load.Uniforms > 0 && p.Guard(def).Value == ir.None {
			if cost := p.Frequency(in.Block) + l.moves; best.fate == kept || cost < best.cost {
				best.fate = parked
				best.cost = cost
			}
		}
		if best.fate != kept {
			p.candidates = append(p.candidates, best)
		}
	}
	slices.SortStableFunc(p.candidates, func(x, y candidate) int { return cmp.Compare(x.cost, y.cost) })
	return gone
}

// recomputeSize returns how many instructions make v from constants and from values that stay live
// through b, or 0 if the budget is too small. With anchor set, it binds those values to stay.
func (p *Planner) recomputeSize(v ir.Value, b ir.BlockID, budget int, anchor bool) int {
	in := p.Inst(v)
	if budget == 0 || !p.IsPure(v) || in.Results != 1 || in.Type != ir.B32 || p.Guard(v).Value != ir.None ||
		in.Op.IsMachine() && in.Op.Sass().Class(in.Mods()) == sass.ClassXU {
		return 0
	}
	size := 1
	for _, a := range p.Args(v) {
		switch l := &p.loads[a.Value]; {
		case p.Op(a.Value).IsLeaf():
		case p.Type(a.Value) == ir.B32 && l.through == b+1 && l.fate != recomputed:
			if anchor && l.fate == kept {
				l.fate = anchored
			}
		default:
			more := p.recomputeSize(a.Value, b, budget-size, anchor)
			size += more
			if more == 0 {
				return 0
			}
			if anchor && l.fate == kept && l.through != b+1 {
				l.fate = recomputed
			}
		}
	}
	return size
}

func (p *Planner) adopt(c candidate, b ir.BlockID, load *Load) bool {
	l := &p.loads[c.value]
	switch {
	case c.fate == parked && load.Uniforms > 0 && l.fate != recomputed:
		load.Uniforms--
	case c.fate == recomputed && l.fate == kept && p.recomputeSize(c.value, b, maxRecomputed, false) > 0:
		p.recomputeSize(c.value, b, maxRecomputed, true)
	default:
		return false
	}
	l.fate = c.fate
	return true
}

func (p *Planner) applyFates() {
	for _, b := range p.Order {
		phis := len(p.Phis(b))
		code := p.Rebuild(b)
		for _, v := range code[:phis] {
			p.Append(v)
		}
		for _, v := range code[:phis] {
			p.park(v)
		}
		for _, v := range code[phis:] {
			p.Line = p.Inst(v).Line
			if p.loads[v].fate == recomputed {
				continue // it stays as the pattern for its copies
			}
			p.fetchArgs(v)
			p.Append(v)
			for r := v; r < v+ir.Value(p.Inst(v).Results); r++ {
				p.loads[r].copy = r
				p.loads[r].copiedAt = int32(len(p.Blocks[b].Code))
				p.park(r)
			}
		}
	}
	for _, b := range p.Order {
		for _, phi := range p.Phis(b) {
			for i, pred := range p.Blocks[b].Preds {
				p.fetchForPhi(phi, i, pred)
			}
		}
	}
}

func (p *Planner) fetchForPhi(phi ir.Value, i int, pred ir.BlockID) {
	switch l := &p.loads[p.Arg(phi, i)]; l.fate {
	case parked:
		p.Args(phi)[i].Value = l.standIn
	case recomputed:
		end := p.Blocks[pred].Terminator()
		p.Block = pred
		p.Blocks[pred].Code = p.Blocks[pred].Code[:len(p.Blocks[pred].Code)-1]
		value := p.fetch(p.Arg(phi, i))
		p.Args(phi)[i].Value = value
		p.Append(end)
	}
}

func (p *Planner) park(v ir.Value) {
	if l := &p.loads[v]; l.fate == parked {
		l.standIn = p.EmitCopy(ir.Uniform, ir.PlainCopy, v)
	}
}

// fetchArgs makes v take its parked and recomputed arguments from nearby.
func (p *Planner) fetchArgs(v ir.Value) {
	original := func(i int) (*valueLoad, ir.Value) {
		if used := p.Arg(v, i); int(used) < len(p.loads) && p.loads[used].fate >= recomputed {
			return &p.loads[used], used
		}
		return nil, ir.None
	}
	for i := 0; i < len(p.Args(v)); i++ {
		l, used := original(i)
		if l == nil {
			continue
		}
		if l.fate == parked && !p.nearby(l) && p.takesUniform(v, i, true) && p.useUniform(v, i, l.standIn) {
			i = -1 // the arguments may have changed places
			continue
		}
		value := p.fetch(used)
		p.Args(v)[i].Value = value
	}
}

// useUniform puts a uniform register into the i-th argument of v, if that or its mirror image can take one.
func (p *Planner) useUniform(v ir.Value, i int, uniform ir.Value) bool {
	old := p.Arg(v, i)
	p.Args(v)[i].Value = uniform
	if op := p.Op(v); op.IsMachine() && !p.takesUniform(v, i, false) {
		isel.Commute(p.Func, v, op.Sass().InfoFor(p.Target))
		i = slices.IndexFunc(p.Args(v), func(a ir.Arg) bool { return a.Value == uniform })
	}
	if p.takesUniform(v, i, false) {
		return true
	}
	p.Args(v)[i].Value = old
	return false
}

func (p *Planner) nearby(l *valueLoad) bool {
	return p.Inst(l.copy).Block == p.Block && int32(len(p.Blocks[p.Block].Code))-l.copiedAt < copyReach
}

// fetch returns a general register that holds v at the end of the current block.
func (p *Planner) fetch(v ir.Value) ir.Value {
	l := &p.loads[v]
	switch {
	case p.nearby(l):
	case l.fate == parked:
		l.copy = p.EmitCopy(ir.B32, ir.ReloadCopy, l.standIn)
	default:
		clone := p.Clone(v, p.Block)
		p.fetchArgs(clone)
		p.Append(clone)
		l.copy = clone
	}
	l.copiedAt = int32(len(p.Blocks[p.Block].Code))
	return l.copy
}
