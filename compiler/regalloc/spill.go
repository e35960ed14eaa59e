package regalloc

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// spiller lowers the pressure in one register file. Within a block it evicts the value whose next
// use is furthest for its cost. A value that is evicted while live across an edge is banished:
// it is stored where it is defined, and is in no register at any edge. So SSA form needs no repair.
type spiller struct {
	file    ir.Type
	room    int32
	values  []spillState
	held    []ir.Value // the values that are in registers
	nextUse []int32    // for each argument and result of the block, last first
	crowded []ir.BlockID
	peaks   []ir.Pressure // by block
	pending []ir.Value
	code    []ir.Value
	rewrite bool
	block   ir.BlockID
	packs   []ir.Value // the latest version of each word of spilled predicates, after a dummy
	packed  uint8      // bits that the block has put into the last of them
}

type spillState struct {
	cost     float32
	next     int32    // index in the block of the next use
	pinned   ir.Value // the instruction that needs it now
	current  ir.Value // what holds it in a register
	home     ir.Value // what it can be copied back from
	banished bool
	crosses  bool // live across some edge
	travels  bool // a parallel copy reads it, so its home is a whole word
	bit      uint8
	pack     int32 // for a predicate whose home is one bit of a shared word
}

const (
	never = -1
	// beyondBlock is the distance added to a next use in a later block.
	beyondBlock = 200
)

// homeType returns where values of type t go when they are spilled.
func homeType(t ir.Type) ir.Type {
	if t == ir.B32 {
		return ir.Stack
	}
	return ir.B32
}

// spill brings the pressure of one file down to limit, and reports whether it changed the code.
func (a *Allocator) spill(file ir.Type, limit int32) bool {
	f := a.f
	a.file = file
	a.room = limit
	a.findCrowdedBlocks()
	if len(a.crowded) == 0 {
		return false
	}
	if file == ir.B32 {
		a.room -= spillSlack
		a.findCrowdedBlocks()
	}
	a.priceValues()
	slices.SortStableFunc(a.crowded, func(x, y ir.BlockID) int { return int(f.Depth(y) - f.Depth(x)) })
	a.rewrite = false
	for _, b := range a.crowded {
		a.walk(b)
	}
	before := len(f.Insts)
	a.rewrite = true
	a.packs = append(a.packs[:0], ir.None)
	a.makeHomes()
	for _, b := range f.Order {
		a.walk(b)
	}
	for _, b := range f.Order {
		a.rehomePhis(b)
	}
	a.live.Compute(f)
	a.Measure()
	return len(f.Insts) > before || slices.ContainsFunc(a.values, func(s spillState) bool { return s.banished })
}

func (a *Allocator) findCrowdedBlocks() {
	f := a.f
	a.crowded = a.crowded[:0]
	for _, b := range f.Order {
		peak := a.peaks[b][a.file]
		if peak > a.room || peak > 0 && slices.ContainsFunc(f.Blocks[b].Code, func(v ir.Value) bool {
			return f.Op(v).IsCall() && peak+a.clobbers(v)[a.file].Count() > a.room
		}) {
			a.crowded = append(a.crowded, b)
		}
	}
}

// origin returns what v can be copied from again at no extra cost, or None.
func (a *Allocator) origin(v ir.Value) ir.Value {
	f := a.f
	if f.Op(v) == ir.Copy && f.Guard(v).Value == ir.None {
		if source := f.Arg(v, 0); f.Op(source).IsLeaf() || f.Inst(v).CopyReason() == ir.ReloadCopy && (f.Type(source) == homeType(a.file) || f.Type(source) == ir.Uniform) {
			return source
		}
	}
	return ir.None
}

// priceValues estimates what banishing each value would cost.
func (a *Allocator) priceValues() {
	f := a.f
	a.values = ir.Zeroed(a.values, len(f.Insts))
	for _, b := range f.Order {
		frequency := f.Frequency(b)
		for _, v := range a.live.Out[b] {
			a.values[v].crosses = true
		}
		for _, v := range f.Blocks[b].Code {
			if f.Op(v) == ir.Phi {
				a.values[v].crosses = true
				continue
			}
			for _, arg := range f.Args(v) {
				a.values[arg.Value].cost += frequency
			}
			for r := v; r < v+ir.Value(f.Inst(v).Results); r++ {
				a.values[r].cost += frequency
			}
		}
	}
	// A phi takes its arguments with it.
	for _, b := range f.Order {
		for _, phi := range f.Phis(b) {
			for _, arg := range f.Args(phi) {
				if in := f.Inst(arg.Value); in.Block != ir.NoBlock {
					a.values[arg.Value].travels = true
					a.values[phi].cost += f.Frequency(in.Block)
					a.values[arg.Value].cost += f.Frequency(b)
				}
			}
		}
	}
}

func (a *Allocator) inFile(v ir.Value) bool {
	in := a.f.Inst(v)
	return in.Type == a.file && in.Block != ir.NoBlock && int(v) < len(a.values)
}

func (a *Allocator) banish(v ir.Value) {
	for a.pending = append(a.pending[:0], v); len(a.pending) > 0; {
		v = a.pending[len(a.pending)-1]
		a.pending = a.pending[:len(a.pending)-1]
		if !a.inFile(v) || a.values[v].banished {
			continue
		}
		a.values[v].banished = true
		if a.f.Op(v) == ir.Phi {
			for _, arg := range a.f.Args(v) {
				a.pending = append(a.pending, arg.Value)
			}
		}
	}
}

func (a *Allocator) makeHomes() {
	for v := range a.values {
		s := &a.values[v]
		s.home = ir.None
		switch {
		case !s.banished:
		case a.f.Op(ir.Value(v)) == ir.Phi:
			s.home = ir.Value(v)
		case a.packable(ir.Value(v)):
		default:
			a.makeHome(ir.Value(v))
		}
	}
}

// makeHome gives v a home, and reports whether that is a new store.
func (a *Allocator) makeHome(v ir.Value) bool {
	s, in := &a.values[v], a.f.Inst(v)
	s.home = a.origin(v)
	if s.home != ir.None {
		return false
	}
	a.stacked = a.stacked || a.file == ir.B32
	s.home = a.f.NewValue(ir.Inst{Op: ir.Copy, Type: homeType(a.file), Block: in.Block, Line: a.f.Inst(a.f.Def(v)).Line}, ir.Arg{Value: v})
	return true
}

func (a *Allocator) rehomePhis(b ir.BlockID) {
	for _, phi := range a.f.Phis(b) {
		args := a.f.Args(phi)
		for i, arg := range args {
			if s := &a.values[arg.Value]; s.banished {
				args[i].Value = s.home
			}
		}
		if a.values[phi].banished {
			a.f.Inst(phi).Type = homeType(a.file)
			a.stacked = a.stacked || a.file == ir.B32
		}
	}
}

// findNextUses leaves, in nextUse, a stack of the next use after each operand in the order that walk meets them.
func (a *Allocator) findNextUses(code []ir.Value) {
	f := a.f
	for _, v := range a.live.In[a.block] {
		a.values[v].next = never
	}
	for _, v := range f.Blocks[a.block].Code {
		for r := v; r < v+ir.Value(f.Inst(v).Results); r++ {
			a.values[r].next = never
		}
	}
	for _, v := range a.live.Out[a.block] {
		if !a.values[v].banished {
			a.values[v].next = int32(len(code)) + beyondBlock
		}
	}
	a.nextUse = a.nextUse[:0]
	for i, v := range slices.Backward(code) {
		for r := v + ir.Value(f.Inst(v).Results) - 1; r >= v; r-- {
			a.nextUse = append(a.nextUse, a.values[r].next)
		}
		for _, arg := range slices.Backward(f.Args(v)) {
			a.nextUse = append(a.nextUse, a.values[arg.Value].next)
			a.values[arg.Value].next = int32(i)
		}
	}
}

func (a *Allocator) popNextUse() int32 {
	next := a.nextUse[len(a.nextUse)-1]
	a.nextUse = a.nextUse[:len(a.nextUse)-1]
	return next
}

// walk plays a block against the limit: first to choose what to banish, then to write the spill code.
func (a *Allocator) walk(b ir.BlockID) {
	f := a.f
	phis := f.Phis(b)
	code := f.Blocks[b].Code[len(phis):]
	a.block = b
	a.held = a.held[:0]
	a.code = append(a.code[:0], phis...)
	a.packed = 0
	a.findNextUses(code)
	for _, entering := range [][]ir.Value{a.live.In[b], phis} {
		for _, v := range entering {
			if a.inFile(v) && !a.values[v].banished {
				a.hold(v, v)
			}
		}
	}
	if len(a.held) > int(a.room) && !a.rewrite {
		slices.SortStableFunc(a.held, func(x, y ir.Value) int { return cmp.Compare(a.appeal(x, 0), a.appeal(y, 0)) })
		for len(a.held) > int(a.room) {
			a.evict(len(a.held) - 1)
		}
	}
	for i, v := range code {
		a.step(v, int32(i))
	}
	for _, v := range a.held {
		a.values[v].current = ir.None
	}
	if a.rewrite {
		f.Blocks[b].Code = append(f.Blocks[b].Code[:0], a.code...)
	}
}

func (a *Allocator) step(v ir.Value, at int32) {
	f := a.f
	in := *f.Inst(v)
	for _, arg := range f.Args(v) {
		a.values[arg.Value].pinned = v
	}
	dying := false
	for i := range f.Args(v) {
		used, next := f.Arg(v, i), a.popNextUse()
		if !a.inFile(used) {
			continue
		}
		s := &a.values[used]
		if s.current == ir.None && !movesArgs(in.Op) {
			a.makeRoom(1, v, at)
			a.reload(used, in.Line)
		}
		s.next, dying = next, dying || next == never
		if a.rewrite {
			f.Args(v)[i].Value = cmp.Or(s.current, s.home)
		}
	}
	if dying {
		a.releaseDead()
	}
	results := int32(0)
	for r := v; r < v+ir.Value(in.Results); r++ {
		a.values[r].next = a.popNextUse()
		if a.inFile(r) {
			results++
		}
	}
	if in.Op.IsCall() {
		results = max(results, a.clobbers(v)[a.file].Count())
	}
	a.makeRoom(results, ir.None, at)
	if s := &a.values[v]; s.banished && in.Results == 1 && a.origin(v) != ir.None {
		return // its users copy it afresh
	}
	a.code = append(a.code, v)
	for r := v; r < v+ir.Value(in.Results); r++ {
		if s := &a.values[r]; a.inFile(r) {
			if s.banished && a.rewrite {
				a.store(r)
			}
			if s.next != never {
				a.hold(r, r)
			}
		}
	}
}

func (a *Allocator) store(v ir.Value) {
	if a.packable(v) {
		a.pack(v)
	} else {
		a.code = append(a.code, a.values[v].home)
	}
}

func (a *Allocator) hold(v, in ir.Value) {
	a.values[v].current = in
	a.held = append(a.held, v)
}

func (a *Allocator) releaseDead() {
	a.held = slices.DeleteFunc(a.held, func(v ir.Value) bool {
		s := &a.values[v]
		if s.next == never {
			s.current = ir.None
		}
		return s.next == never
	})
}

func (a *Allocator) reload(v ir.Value, line int32) {
	in := v
	if a.rewrite && a.values[v].pack != 0 {
		in = a.unpack(v)
	} else if a.rewrite {
		in = a.f.NewValue(ir.Inst{Op: ir.Copy, Type: a.file, Aux: uint64(ir.ReloadCopy), Block: a.block, Line: line}, ir.Arg{Value: a.values[v].home})
		a.code = append(a.code, in)
	}
	a.hold(v, in)
}

// appeal rates v as a victim: how long its register would be free, for each instruction that this costs.
func (a *Allocator) appeal(v ir.Value, at int32) float32 {
	s, cost := &a.values[v], a.f.Frequency(a.block)
	switch {
	case s.crosses && !s.banished:
		cost = s.cost + 1
	case !s.banished && s.home == ir.None:
		cost *= 2
	}
	if origin := a.origin(v); origin != ir.None && a.f.Op(origin).IsLeaf() {
		cost /= 8
	}
	return float32(s.next-at+1) / cost
}

// makeRoom evicts until n more values fit, sparing the arguments of user.
// If it cannot, assignment fails and another round follows.
func (a *Allocator) makeRoom(n int32, user ir.Value, at int32) {
	for int32(len(a.held))+n > a.room {
		victim, best := -1, float32(-1e30)
		for i, v := range a.held {
			s := &a.values[v]
			if user != ir.None && s.pinned == user || a.rewrite && s.crosses && !s.banished {
				continue
			}
			if appeal := a.appeal(v, at); appeal > best {
				victim = i
				best = appeal
			}
		}
		if victim < 0 {
			return
		}
		a.evict(victim)
	}
}

func (a *Allocator) evict(i int) {
	v := a.held[i]
	a.held[i] = a.held[len(a.held)-1]
	a.held = a.held[:len(a.held)-1]
	s := &a.values[v]
	s.current = ir.None
	switch {
	case !a.rewrite && s.crosses:
		a.banish(v)
	case !a.rewrite:
		s.home = v // only to mark it as stored
	case s.home == ir.None && (a.packable(v) || a.makeHome(v)):
		a.store(v)
	}
}
