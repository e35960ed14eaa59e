// Package control sets the stalls, scoreboards and reuse flags of allocated code.
package control

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Options says how to set control codes.
type Options struct {
	// Serialize makes every instruction wait until all before it are complete.
	Serialize bool
	// Keep marks, if not nil, the instructions whose control codes a person wrote. Those gain only
	// waits for scoreboards that Set chose, and the hazards that they cause are left for the verifier.
	Keep []bool
}

// Controller sets the control codes of allocated code. The zero value is ready, and keeps its
// memory from one kernel to the next.
type Controller struct {
	target  *target.Target
	model   *sass.Model
	insts   []sass.Inst
	nodes   []node // one for each instruction, and one past the end
	touches []sass.Touch

	stalls   stallState
	boards   boardState
	waits    waitState
	expanded []sass.Inst
	moved    []int32
}

// node is what the passes know of an instruction.
type node struct {
	timing     sass.Timing
	firstTouch int32
	jump       int32 // where it may branch, or -1
	issue      int32 // the cycle at which it issues if no branch is taken and nothing waits
	quiet      int32 // the cycle from which no distance to it, or to anything before it, matters
	gap        int16 // cycles to the next instruction
	lead       int16 // cycles of padding before it, after its label
	flushes    uint8 // dummy shared loads to put before it
	flags      nodeFlags
}

type nodeFlags uint16

const (
	labelled       nodeFlags = 1 << iota // a direct branch goes here
	stops                                // the next instruction does not follow it
	kept                                 // see Options.Keep
	startsSlowPath                       // a BRA.DIV goes here
	guarded                              // a predicate may keep it from running

	leaves        // it goes to code that is not followed: a call, a return, an indirect branch or a collective
	drains        // it waits for every scoreboard that is pending
	awaited       // the next instruction waits until it is done
	switchesLanes // other lanes may run next, so it waits for what is pending on uniform registers
	settles       // every fixed latency is over by the end of its stall
	settlesFirst  // every fixed latency is over before it issues
	holds         // it never yields
	yields        // it always does
	waitsBefore   // its waits go on a NOP before it
)

// Set gives a kernel's instructions their stalls, yields, scoreboards and reuse flags, in place.
//
// If it has to insert instructions, it returns a new slice with branch targets fixed, and for each
// old index, and the old length, the new index at which control arrives there. Otherwise it returns
// insts and nil. What it returns is valid until the next call.
func (c *Controller) Set(t *target.Target, insts []sass.Inst, options Options) (out []sass.Inst, moved []int32) {
	c.target, c.model, c.insts = t, sass.ModelFor(t), insts
	c.describe(options.Keep)
	c.markLoadFlushes()
	if options.Serialize {
		c.serialize()
	} else {
		c.setGaps()
		c.assignScoreboards()
		c.placeWaits()
	}
	c.completeFences()
	grows := c.setStalls()
	if !options.Serialize {
		c.setReuse()
	}
	c.insts = nil
	if grows {
		return c.expand(insts)
	}
	return insts, nil
}

func (c *Controller) describe(keep []bool) {
	c.nodes = ir.Zeroed(c.nodes, len(c.insts)+1)
	c.touches = slices.Grow(c.touches[:0], 4*len(c.insts))
	c.boards.reserved, c.boards.written = 0, 0
	var summary sass.Summary
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		n.timing, n.firstTouch, n.jump = c.model.Timing(in.Op, in.Mods), int32(len(c.touches)), -1
		in.Summarize(&summary)
		c.touches = sass.AppendTouches(c.touches, &n.timing, &summary)
		if keep != nil && keep[i] {
			n.flags |= kept
			c.boards.written |= in.WriteSB.Mask() | in.ReadSB.Mask()
		} else {
			in.Control = sass.Control{}
		}
		if in.Guarded() {
			n.flags |= guarded
		}
		if to, ok := in.JumpTarget(); ok && to >= 0 && to < len(c.insts) {
			n.jump = int32(to)
			c.nodes[to].flags |= labelled
			if in.Op == sass.BRA && in.Mods.Mode() == sass.BranchDiv {
				c.nodes[to].flags |= startsSlowPath
			}
		}
		if !in.FallsThrough() && in.Op != sass.CALL {
			n.flags |= stops
		}
		n.flags |= rulesOf(in, c.target)
		if n.flags&awaited != 0 {
			c.nodes[i+1].flags |= drains
		}
		switch in.Op {
		case sass.LDGDEPBAR:
			if n.flags&kept == 0 {
				in.WriteSB = sass.SB(sass.CopyScoreboard)
			}
			c.boards.reserved |= in.WriteSB.Mask()
		case sass.DEPBAR:
			c.boards.reserved |= 1 << in.Args[sass.DEPBARScoreboard].Value
		}
	}
	c.nodes[len(c.insts)].firstTouch = int32(len(c.touches))
}

func (c *Controller) touchesOf(i int32) []sass.Touch {
	return c.touches[c.nodes[i].firstTouch:c.nodes[i+1].firstTouch]
}

// markLoadFlushes finds each LDGSTS that may follow another use of shared memory. It could overtake
// that use, so ptxas puts loads that never run between them, and on sm_90 before the first. Before
// sm_90 it does the same for every ARRIVES, and on all targets for the fences of code that has an LDGSTS.
func (c *Controller) markLoadFlushes() {
	dirty, dummies := c.target.FlushesFirstCopy, 0
	copies := slices.ContainsFunc(c.insts, func(in sass.Inst) bool { return in.Op == sass.LDGSTS })
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		if n.flags&labelled != 0 {
			dirty, dummies = true, 0
		}
		if in.Op == sass.LDS && in.NeverRuns() {
			dummies++
			dirty = dirty && dummies < c.model.FlushLoads(sass.LDGSTS)
			continue
		}
		startsFence := copies && in.Op == sass.MEMBAR && (i == 0 || c.insts[i-1].Op != sass.MEMBAR)
		if n.flags&kept == 0 && (in.Op == sass.LDGSTS && dirty || in.Op == sass.ARRIVES || startsFence) {
			n.flushes = uint8(max(c.model.FlushLoads(in.Op)-dummies, 0))
		}
		switch {
		case in.Op == sass.LDGSTS:
			dirty = false
		case n.flags&(leaves|stops) != 0, n.timing.Class == sass.ClassShared, n.timing.Class == sass.ClassBarrier,
			in.Op == sass.LD, in.Op == sass.ST, in.Op == sass.ATOM:
			dirty = true
		}
		dummies = 0
	}
}

// serialize lets each instruction finish before the next begins.
func (c *Controller) serialize() {
	board := sass.SB(int(c.boards.choices(false)[0]))
	distances := &c.model.Cautious
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		in.Wait |= board.Mask()
		gap := max(n.timing.LeastStall, n.timing.Spacing)
		for _, t := range c.touchesOf(int32(i)) {
			gap = max(gap, horizon(distances, t))
			if t.Late && !t.Write && n.flags&kept == 0 {
				in.ReadSB = board
			}
		}
		n.gap = int16(gap)
		if n.flags&kept != 0 {
			continue
		}
		in.Wait |= c.boards.written &^ c.boards.reserved
		if c.hasLateResult(int32(i)) {
			in.WriteSB, in.ReadSB = board, sass.NoScoreboard
		}
	}
}

// hasLateResult reports whether a write scoreboard tells anything about the instruction. It does
// for a load whose result is discarded if the load acquires. In a listing, which has no mark for that,
// the instruction after it shows it.
func (c *Controller) hasLateResult(i int32) bool {
	in, touches := &c.insts[i], c.touchesOf(i)
	if !c.nodes[i].timing.Variable() {
		return false
	}
	if len(touches) > 0 && touches[len(touches)-1].Write || in.Acquires || c.nodes[i].flags&awaited != 0 {
		return true
	}
	if !in.Op.Has(sass.MayLoad) || in.Op.Info().Dsts == 0 || in.NeverRuns() {
		return false
	}
	for i++; int(i) < len(c.insts); i++ {
		if n := &c.nodes[i]; n.flags&drains != 0 || n.timing.Pipe == sass.PipeMemory {
			return n.flags&drains != 0
		}
	}
	return false
}

// completeFences makes sm_90 wait for a MEMBAR that no ERRBAR follows.
func (c *Controller) completeFences() {
	if !c.target.FenceNeedsWait {
		return
	}
	for i := range len(c.insts) - 1 {
		if in, next := &c.insts[i], &c.insts[i+1]; in.Op == sass.MEMBAR && next.Op != sass.ERRBAR && c.nodes[i].flags&kept == 0 {
			in.ReadSB = sass.SB(int(c.boards.choices(false)[0]))
			next.Wait |= allScoreboards&^c.boards.reserved | in.ReadSB.Mask()
		}
	}
}

const (
	allScoreboards = 1<<sass.NumScoreboards - 1
	// A scoreboard is raised a cycle after its instruction issues, too late for the next cycle's check.
	scoreboardDelay = 2
	// Longer stalls can only be encoded with a yield.
	longestPlainStall = 11
)

// setStalls turns gaps into stalls and yields. It reports whether instructions must be inserted.
func (c *Controller) setStalls() (grows bool) {
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		if n.flags&kept != 0 {
			n.gap, n.lead = 0, 0
			continue
		}
		if i+1 < len(c.insts) && c.insts[i+1].Wait&(in.WriteSB.Mask()|in.ReadSB.Mask()) != 0 {
			n.gap = max(n.gap, scoreboardDelay)
		}
		stall := min(n.gap, sass.MaxStall)
		if in.Op == sass.ERRBAR {
			stall = 1
		} else if n.flags&holds != 0 {
			stall = min(stall, longestPlainStall)
		}
		in.Stall, n.gap = uint8(stall), n.gap-stall
		// Where the warp waits for an arithmetic result, another may as well take over.
		waitsForResult := stall > 2 && !n.timing.Variable() && stall > int16(max(n.timing.Spacing, n.timing.LeastStall))
		in.Yield = waitsForResult && n.flags&holds == 0 || stall > longestPlainStall || n.flags&yields != 0
		if in.Op == sass.ERRBAR {
			in.Stall, in.Yield = 0, true // this code holds the warp until the fence is done
		}
		// Padding after a branch would be skipped, and BSSY and a collective name the instruction after their end.
		if n.jump >= 0 || n.flags&settles != 0 {
			n.lead, n.gap = n.lead+n.gap, 0
		}
		if in.Wait != 0 && n.flags&waitsBefore != 0 {
			n.lead = max(n.lead, 1)
		}
		grows = grows || n.gap > 0 || n.lead > 0 || n.flushes > 0
	}
	return grows
}

// expand inserts the padding and the dummy loads.
func (c *Controller) expand(insts []sass.Inst) ([]sass.Inst, []int32) {
	out := c.expanded[:0]
	c.moved = ir.Zeroed(c.moved, len(insts)+1)
	pad := func(cycles int16) {
		for ; cycles > 0; cycles -= sass.MaxStall {
			out = append(out, sass.Inst{Op: sass.NOP, Control: sass.Control{Stall: uint8(min(cycles, sass.MaxStall)), Yield: true}})
		}
	}
	for i := range insts {
		n := &c.nodes[i]
		c.moved[i] = int32(len(out))
		pad(n.lead)
		if n.lead > 0 && n.flags&waitsBefore != 0 {
			out[len(out)-1].Wait = insts[i].Wait
			insts[i].Wait = 0
		}
		for range n.flushes {
			out = append(out, sass.Inst{Op: sass.LDS, Guard: sass.NotPT, Control: sass.Control{Stall: 1}})
		}
		out = append(out, insts[i])
		pad(n.gap)
	}
	c.moved[len(insts)] = int32(len(out))
	for i := range out {
		for slot := range out[i].Args[:sass.TargetSlots] {
			if a := &out[i].Args[slot]; a.Kind == sass.KindTarget && int(a.Value) <= len(insts) {
				a.Value = uint32(c.moved[a.Value])
			}
		}
	}
	c.expanded = out
	return out, c.moved
}
