package regalloc

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// Groups are placed class by class, hardest first, and within a class in the order that they start.
const (
	promoted = iota // they found no place within the goal at an earlier try
	quads
	pairs
	longSingles // live in several blocks
	shortSingles
	numClasses
)

type assigner struct {
	queues [ir.NumTypes][numClasses][]int32
	calls  []ir.Value
	wish   []int32 // by group: a register that would save a copy, plus one
	placer
	banker
	byEnd     []int32
	freeSlots []int32
}

// assign places every group. If a file is too small, it returns that file and how many groups did not fit.
func (a *Allocator) assign() (ir.Type, int32) {
	a.queueGroups()
	a.Usage = Usage{}
	sizes := ir.Pressure{
		ir.B32: a.options.Limit, ir.Pred: abi.Predicates, ir.Barrier: abi.Barriers, ir.Uniform: abi.Uniforms, ir.UniformPred: abi.Predicates,
	}
	for _, t := range []ir.Type{ir.Pred, ir.UniformPred, ir.Barrier, ir.Uniform, ir.B32} {
		if unplaced := a.fitFile(t, sizes[t]); unplaced > 0 {
			return t, unplaced
		}
	}
	a.assignSlots()
	a.Location = ir.Zeroed(a.Location, len(a.f.Insts))
	for v, m := range a.members {
		m = a.find(m)
		a.Location[v] = a.groups[m.group].register + int32(m.lane)
	}
	a.recordFixedUsage()
	return ir.B32, 0
}

// maxPromotions bounds the tries at fitting one file.
const maxPromotions = 2

// fitFile places the groups of one file, as comfortably as the goal allows, and returns how many did not fit.
func (a *Allocator) fitFile(t ir.Type, size int32) (unplaced int32) {
	fits := func() bool {
		unplaced = a.assignFile(t, size)
		return unplaced == 0 && a.Usage[t].End() <= a.options.Goal
	}
	a.banks = t == ir.B32 && a.options.AvoidStalls
	if a.banks {
		a.findRivals()
		a.spreads = true
		if fits() {
			return 0
		}
		a.spreads = false
		if len(a.rivals) > len(a.groups) && fits() {
			return 0
		}
	}
	a.banks = false
	a.spreads = false
	for try := 0; !fits() && try < maxPromotions && a.promote(t); {
		try++
	}
	return unplaced
}

// promote moves the groups that lie past the goal, or nowhere, to the front of the queue, and reports whether there are any.
func (a *Allocator) promote(t ir.Type) bool {
	queues, before := &a.queues[t], len(a.queues[t][promoted])
	for class := promoted + 1; class < numClasses; class++ {
		queues[class] = slices.DeleteFunc(queues[class], func(id int32) bool {
			g := &a.groups[id]
			late := g.register < 0 || g.register+int32(g.width) > a.options.Goal
			if late {
				queues[promoted] = append(queues[promoted], id)
			}
			return late
		})
	}
	return len(queues[promoted]) > before
}

func (a *Allocator) recordFixedUsage() {
	f, general := a.f, &a.Usage[ir.B32]
	if a.stacked {
		general.Add(abi.Scratch)
	}
	for _, v := range a.calls {
		general.Add(abi.ReturnAddress)
		general.Add(abi.ReturnAddress + 1)
		for word := range max(len(f.Args(v)), int(f.Inst(v).Results)) {
			general.Add(abi.FirstWord + int32(word))
		}
		if f.Op(v) == ir.CallSystem {
			general.Add(abi.SystemReturnAddress + 1)
		}
	}
	a.Registers = max(general.End(), abi.StackPointer+1)
	for _, v := range a.calls {
		if f.Op(v).IsCall() {
			a.Usage.include(a.clobbers(v))
		}
	}
}

func (a *Allocator) queueGroups() {
	f := a.f
	for t := range a.queues {
		for class := range a.queues[t] {
			a.queues[t][class] = a.queues[t][class][:0]
		}
	}
	a.calls = a.calls[:0]
	a.wish = ir.Zeroed(a.wish, len(a.groups))
	for _, b := range f.Order {
		blockEnd := a.position[f.Blocks[b].Terminator()] + 2
		for _, v := range f.Blocks[b].Code {
			in := f.Inst(v)
			for r := v; r < v+ir.Value(in.Results); r++ {
				a.queue(a.memberOf(r).group, blockEnd)
			}
			if in.Op.IsCall() || in.Op == ir.Params || in.Op == ir.Return {
				a.calls = append(a.calls, v)
				a.wishForWords(v)
			}
		}
	}
	for _, c := range a.copies {
		a.queue(a.find(c.to).group, 0)
	}
}

func (a *Allocator) queue(id, blockEnd int32) {
	g := &a.groups[id]
	if g.queued {
		return
	}
	g.queued = true
	class := shortSingles
	switch {
	case g.typ != ir.B32 && g.width == 1:
	case g.width == 4:
		class = quads
	case g.width == 2:
		class = pairs
	case a.spans[g.lanes[0].tail].end >= blockEnd:
		class = longSingles
	}
	a.queues[g.typ][class] = append(a.queues[g.typ][class], id)
}

// wishForWords asks for the registers in which the words of a call or a return travel.
func (a *Allocator) wishForWords(v ir.Value) {
	wish := func(word ir.Value, index int) {
		m := a.memberOf(word)
		a.wish[m.group] = abi.WordRegister(a.f, v, index) - int32(m.lane) + 1
	}
	for i, arg := range a.f.Args(v) {
		wish(arg.Value, i)
	}
	for i := range int(a.f.Inst(v).Results) {
		wish(v+ir.Value(i), i)
	}
}

func (a *Allocator) assignFile(t ir.Type, size int32) (unplaced int32) {
	var barred Mask
	for i := range barred {
		barred[i] = ^uint64(0) << min(max(size-64*int32(i), 0), 64)
	}
	switch t {
	case ir.B32:
		barred.Add(abi.StackPointer)
		if a.stacked {
			barred.Add(abi.Scratch)
		}
	case ir.Uniform:
		barred[0] |= abi.ReservedUniforms
	}
	a.inUse = 0
	a.Usage[t] = Mask{}
	a.leeway = 0
	if a.banks {
		highest := slices.MaxFunc(a.peaks, func(x, y ir.Pressure) int { return int(x[t] - y[t]) })[t]
		a.leeway = max(a.options.Goal-highest-highest/8-2, 0)
	}
	for _, queue := range a.queues[t] {
		for _, id := range queue {
			a.groups[id].register = -1
		}
	}
	for _, queue := range a.queues[t] {
		for _, id := range queue {
			if !a.place(id, &barred) {
				unplaced++
			}
		}
	}
	return unplaced
}

// assignSlots lets stack values share a slot when one ends before the other starts.
func (a *Allocator) assignSlots() {
	byStart := a.queues[ir.Stack][shortSingles]
	start := func(id int32) int32 { return a.spans[a.groups[id].lanes[0].head].start }
	end := func(id int32) int32 { return a.spans[a.groups[id].lanes[0].tail].end }
	slices.SortStableFunc(byStart, func(x, y int32) int { return int(start(x) - start(y)) })
	a.byEnd = append(a.byEnd[:0], byStart...)
	slices.SortStableFunc(a.byEnd, func(x, y int32) int { return int(end(x) - end(y)) })
	ended, free := a.byEnd, a.freeSlots[:0]
	a.Slots = 0
	for _, id := range byStart {
		for ; end(ended[0]) <= start(id); ended = ended[1:] {
			free = append(free, a.groups[ended[0]].register)
		}
		if len(free) == 0 {
			free = append(free, a.Slots)
			a.Slots++
		}
		a.groups[id].register = free[len(free)-1]
		free = free[:len(free)-1]
	}
	a.freeSlots = free
}
