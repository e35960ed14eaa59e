package verify

import (
	"math/bits"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A group is a set of registers that variable-latency instructions may still be reading, or about
// to write, and that the same waits would release.
type group struct {
	key
	regs regSet
}

type key struct {
	// cover counts, for each scoreboard, the instructions that set it and cannot finish before the
	// group does. A wait that leaves fewer than that outstanding releases the group.
	cover       [sass.NumScoreboards]uint8
	boards      uint8 // those whose count is not zero
	queue       sass.Queue
	overwriters sass.QueueSet // whose instructions may overwrite the registers with no wait
	write       bool
	early       bool  // a write that is done by the time that the sources are read
	inherited   bool  // from a caller
	guard       uint8 // the predicate under which the instructions ran, or 0 if that is not known
}

// precedes reports whether the group is done before a later instruction of the given queue.
func (k *key) precedes(q sass.Queue) bool {
	if k.write {
		return k.queue == q && q.WritesInOrder()
	}
	return k.queue == q.Sources() && q != sass.QueueOther
}

// guardCode packs a guard into a byte that differs from its opposite's in the lowest bit.
func guardCode(g sass.Operand) uint8 {
	if !g.IsLiveReg() {
		return 0
	}
	code := uint8(g.Value+1) << 1
	if g.Kind == sass.KindUP {
		code += 16
	}
	if g.Flags&sass.Not != 0 {
		code++
	}
	return code
}

type regSet [(sass.NumRegs + 63) / 64]uint64

func (s *regSet) has(r sass.Reg) bool { return s[r>>6]>>(r&63)&1 != 0 }
func (s *regSet) add(r sass.Reg)      { s[r>>6] |= 1 << (r & 63) }
func (s *regSet) remove(r sass.Reg)   { s[r>>6] &^= 1 << (r & 63) }
func (s *regSet) empty() bool         { return s[0]|s[1]|s[2]|s[3]|s[4]|s[5] == 0 }

func (s *regSet) union(o *regSet) {
	for i := range s {
		s[i] |= o[i]
	}
}

func (s *regSet) subtract(o *regSet) {
	for i := range s {
		s[i] &^= o[i]
	}
}

func (s *regSet) lowest() sass.Reg {
	i := slices.IndexFunc(s[:], func(word uint64) bool { return word != 0 })
	return sass.Reg(i*64 + bits.TrailingZeros64(s[i]))
}

type boardState struct {
	onEntry      [][]group // by block
	stale, round []int32   // blocks to run in the next round, and in this one
	queued       []bool
	// mustWait holds, by block, the scoreboards waited for on every path from its function's start,
	// and callWait, by function, those on every path through it.
	mustWait, callWait []uint8
	// deepest is, for each scoreboard, the highest count that a DEPBAR tells from a higher one.
	deepest [sass.NumScoreboards]uint8

	groups           []group
	writing, reading regSet // hold at least the registers of the groups
}

// checkScoreboards finds what may be pending at each instruction, until that stops growing.
func (v *Verifier) checkScoreboards() *Hazard {
	s := &v.boards
	blocks := len(v.graph.Blocks)
	s.onEntry = slices.Grow(s.onEntry[:0], blocks)[:blocks]
	s.queued = slices.Grow(s.queued[:0], blocks)[:blocks]
	s.stale = s.stale[:0]
	for b := range blocks {
		s.onEntry[b] = s.onEntry[b][:0]
		s.queued[b] = true
		s.stale = append(s.stale, int32(b))
	}
	s.deepest = [sass.NumScoreboards]uint8{1, 1, 1, 1, 1, 1}
	for i := range v.program.Insts {
		if in := &v.program.Insts[i]; in.Op == sass.DEPBAR && in.Args[sass.DEPBARScoreboard].Value < sass.NumScoreboards {
			board := in.Args[sass.DEPBARScoreboard].Value
			s.deepest[board] = max(s.deepest[board], uint8(in.Args[sass.DEPBARCount].Value)+1)
		}
	}
	if blocks > int(v.graph.Code) {
		v.findCallWaits()
	}
	// The first round takes every block in order, and each later one those that have learnt more since.
	for len(s.stale) > 0 {
		s.round, s.stale = s.stale, s.round[:0]
		slices.Sort(s.round)
		for _, b := range s.round {
			s.queued[b] = false
			if h := v.runBlock(b); h != nil {
				return h
			}
		}
	}
	return nil
}

// waitsOf returns the scoreboards that an instruction waits for in full.
func waitsOf(in *sass.Inst) uint8 {
	if in.Op != sass.DEPBAR || in.Guarded() {
		return in.Wait
	}
	boards := in.Wait | uint8(in.Args[sass.DEPBARMask].Value)
	if in.Args[sass.DEPBARCount].Value == 0 {
		boards |= 1 << in.Args[sass.DEPBARScoreboard].Value
	}
	return boards
}

// findCallWaits finds the scoreboards that each subroutine waits for before it returns.
func (v *Verifier) findCallWaits() {
	const all = 1<<sass.NumScoreboards - 1
	s, g := &v.boards, &v.graph
	s.mustWait = s.mustWait[:0]
	s.callWait = s.callWait[:0]
	for b := range g.Code {
		s.mustWait = append(s.mustWait, all)
		s.callWait = append(s.callWait, all)
		if g.Blocks[b].Entry {
			s.mustWait[b] = 0
		}
	}
	for again := true; again; {
		again = false
		narrow := func(set *uint8, to uint8) {
			again = again || *set&^to != 0
			*set &= to
		}
		for b := range g.Code {
			block, waited := &g.Blocks[b], s.mustWait[b]
			for i := block.Start; i < block.End; i++ {
				waited |= waitsOf(&v.program.Insts[i])
			}
			for _, e := range g.Edges(b) {
				switch e.Kind {
				case flow.Call:
					narrow(&s.mustWait[e.To], 0)
				case flow.Return:
					narrow(&s.callWait[block.Function], waited)
				default:
					narrow(&s.mustWait[e.To], waited)
				}
			}
		}
	}
}

func (v *Verifier) runBlock(b int32) *Hazard {
	s, block := &v.boards, &v.graph.Blocks[b]
	s.groups = append(s.groups[:0], s.onEntry[b]...)
	s.release(0)
	for i := block.Start; i < block.End; i++ {
		in := &v.program.Insts[i]
		if boards := waitsOf(in); boards != 0 {
			s.release(boards)
		}
		if in.Op == sass.DEPBAR && !in.Guarded() && in.Args[sass.DEPBARScoreboard].Value < sass.NumScoreboards {
			s.groups = slices.DeleteFunc(s.groups, func(g group) bool {
				return uint32(g.cover[in.Args[sass.DEPBARScoreboard].Value]) > in.Args[sass.DEPBARCount].Value
			})
		}
		if blocksWarp(in) {
			s.groups = slices.DeleteFunc(s.groups, func(g group) bool { return !g.write && g.queue == sass.QueueShared })
		}
		for _, t := range v.touchesOf(i) {
			if s.writing.has(t.Reg) || t.Write && s.reading.has(t.Reg) {
				if h := v.checkTouch(i, t); h != nil {
					return h
				}
			}
		}
		if effect := awaitedBy(in.Op); effect != noEffect && s.writing.has(effect) {
			if h := v.checkTouch(i, sass.Touch{Reg: effect}); h != nil {
				return h
			}
		}
		if v.steps[i].timing.Variable() {
			v.issue(i)
		}
		for _, t := range v.touchesOf(i) {
			if t.Write && t.Reg >= firstPredicate {
				s.forgetGuard(guardCode(t.Reg.Operand()))
			}
		}
	}
	if block.Escapes {
		if h := v.checkSettled(block.End - 1); h != nil {
			return h
		}
	}
	v.leave(b)
	return nil
}

// blocksWarp reports whether the instruction is a barrier that holds the warp until it has passed
// through the memory queue. With DEFER_BLOCKING the warp runs on.
func blocksWarp(in *sass.Inst) bool {
	return in.Op == sass.BAR && in.Mods.Has(sass.BlocksAtOnce) && in.Mods.Mode() != sass.BarArrive && !in.Guarded()
}

var firstPredicate = sass.RegOf(sass.P(0))

// release drops the groups that a full wait for the scoreboards completes.
func (s *boardState) release(boards uint8) {
	s.writing = regSet{}
	s.reading = regSet{}
	left := s.groups[:0]
	for i := range s.groups {
		g := &s.groups[i]
		if g.boards&boards != 0 || g.regs.empty() {
			continue
		}
		left = append(left, *g)
		if g.write {
			s.writing.union(&g.regs)
		} else {
			s.reading.union(&g.regs)
		}
	}
	s.groups = left
}

func (s *boardState) forgetGuard(code uint8) {
	for i := range s.groups {
		if g := &s.groups[i]; g.guard&^1 == code {
			g.guard = 0
		}
	}
}

// checkTouch checks a touch of a register that may be in some group.
func (v *Verifier) checkTouch(i int32, t sass.Touch) *Hazard {
	in, timing := &v.program.Insts[i], &v.steps[i].timing
	guard := guardCode(in.Guard)
	for k := range v.boards.groups {
		g := &v.boards.groups[k]
		switch {
		case !g.regs.has(t.Reg), !g.write && !t.Write:
		case guard != 0 && g.guard == guard^1 && t.Reg < sass.ZeroReg: // in other lanes
		case t.Write && g.overwriters.Has(timing.Queue):
			if !in.Guarded() {
				g.regs.remove(t.Reg) // this instruction's own group takes its place
			}
		default:
			return v.missingWait(i, t.Reg, g)
		}
	}
	return nil
}

// checkSettled checks that nothing is pending where control leaves for unknown code.
func (v *Verifier) checkSettled(i int32) *Hazard {
	for k := range v.boards.groups {
		if g := &v.boards.groups[k]; !g.regs.empty() {
			return v.missingWait(i, g.regs.lowest(), g)
		}
	}
	return nil
}

// issue starts a variable-latency instruction.
func (v *Verifier) issue(i int32) {
	s := &v.boards
	in := &v.program.Insts[i]
	queue := v.steps[i].timing.Queue
	results := group{key: key{queue: queue, write: true, guard: guardCode(in.Guard)}}
	if queue.WritesInOrder() && !v.Cautious {
		results.overwriters = 1 << queue
	}
	sources := group{key: key{queue: queue.Sources(), overwriters: v.steps[i].timing.Overwriters, guard: results.guard}}
	predicate := results
	predicate.early = true
	if effect := effectOf(in.Op); effect != noEffect {
		results.regs.add(effect)
	}
	for _, t := range v.touchesOf(i) {
		if t.Write && t.Reg >= firstPredicate && in.Op == sass.ATOM {
			predicate.regs.add(t.Reg) // it says which space the address is in
		} else if t.Write {
			results.regs.add(t.Reg)
		} else if t.Late {
			sources.regs.add(t.Reg)
		}
	}
	sources.regs.subtract(&results.regs)
	if in.WriteSB|in.ReadSB != sass.NoScoreboard {
		for k := range s.groups {
			if g := &s.groups[k]; g.precedes(queue) {
				s.count(&g.key, in)
			}
		}
		s.count(&results.key, in)
		s.count(&sources.key, in)
		s.count(&predicate.key, in)
	}
	s.writing.union(&results.regs)
	s.writing.union(&predicate.regs)
	s.reading.union(&sources.regs)
	s.groups = append(s.groups, results, sources, predicate)
	s.mergeEqual()
}

// count notes that an instruction which cannot finish before the group has set its scoreboards.
func (s *boardState) count(k *key, in *sass.Inst) {
	raise := func(board sass.Scoreboard) {
		if n := board.Index(); n >= 0 && n < sass.NumScoreboards {
			k.cover[n], k.boards = min(k.cover[n]+1, s.deepest[n]), k.boards|board.Mask()
		}
	}
	raise(in.WriteSB)
	if !k.write || k.early {
		raise(in.ReadSB)
	}
}

func (s *boardState) mergeEqual() {
	left := s.groups[:0]
groups:
	for i := range s.groups {
		g := &s.groups[i]
		if g.regs.empty() {
			continue
		}
		for k := len(left) - 1; k >= 0; k-- {
			if left[k].key == g.key {
				left[k].regs.union(&g.regs)
				continue groups
			}
		}
		left = append(left, *g)
	}
	s.groups = left
}

// leave passes the groups along a block's edges. What a caller left pending is checked in the
// callee, but reaches the code after the call only by that call's own edge.
func (v *Verifier) leave(b int32) {
	s := &v.boards
	var calleeWaits uint8
	for _, e := range v.graph.Edges(b) {
		if e.Kind == flow.Call && len(v.graph.Blocks) > int(v.graph.Code) {
			calleeWaits = s.callWait[v.graph.Blocks[e.To].Function]
		}
		for _, g := range s.groups {
			switch e.Kind {
			case flow.Call:
				g.inherited = true
			case flow.Return:
				if g.inherited {
					continue
				}
				g.guard = 0
			case flow.Resume:
				if g.boards&calleeWaits != 0 {
					continue
				}
				g.guard = 0
			}
			if s.enter(e.To, &g) && !s.queued[e.To] {
				s.queued[e.To] = true
				s.stale = append(s.stale, e.To)
			}
		}
	}
}

// enter adds a group to those at a block's start, and reports whether it says anything new.
func (s *boardState) enter(block int32, g *group) bool {
	known := s.onEntry[block]
	same := -1
	for i := range known {
		if k := &known[i]; k.implies(&g.key) {
			g.regs.subtract(&k.regs)
			if k.key == g.key {
				same = i
			}
		}
	}
	switch {
	case g.regs.empty():
		return false
	case same >= 0:
		known[same].regs.union(&g.regs)
	default:
		s.onEntry[block] = append(known, *g)
	}
	return true
}

// implies reports whether a register that is pending under k is at least as restricted as under other.
func (k *key) implies(other *key) bool {
	if k.queue != other.queue || k.write != other.write || k.early != other.early || k.inherited != other.inherited ||
		k.boards&^other.boards != 0 || k.overwriters&^other.overwriters != 0 || k.guard != 0 && k.guard != other.guard {
		return false
	}
	for n, count := range k.cover {
		if count > other.cover[n] {
			return false
		}
	}
	return true
}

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
	for queue := []visit{{v.graph.BlockAt(from), from, waitsOf(&v.program.Insts[from])}}; len(queue) > 0; queue = queue[1:] {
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
