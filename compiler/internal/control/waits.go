package control

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Each instruction must wait for the scoreboards that cover what may be pending on its registers: a
// write to one that it touches, or a read of one that it writes. Finding them is a forward data-flow
// problem, solved by iterating to a fixed point. The state says which scoreboards cover each register.
// An instruction with a variable latency adds to it, a wait clears its scoreboards in every
// register, and paths join by union:
//
//	        LDS R4, [R0]         write=0
//	top:    FADD R7, R7, R4      wait=0,5     0 on the first turn, and 5 on the later ones
//	        LDG.E R4, [R2.64]    write=5
//	        @P0 BRA top                       R4 stays pending across the branch
//
// Each wait thus comes as late as it can, and a wait for a scoreboard that is clear costs nothing.
//
// The waits depend on the state and also change it: more pending at a region's entry may bring a
// wait forward, and so leave less at its end. The iteration ends all the same, because the state
// at each entry only grows. A region is walked again whenever it does, with its waits worked out
// afresh. So the invariant at the end is that each entry holds all that any path can bring to it.
//
// No state goes through a call, a return or an indirect branch, since those wait for everything.

// region is a run of instructions that is entered only at its start: an extended basic block.
type region struct {
	start   int32
	stale   bool // its entry has grown since it was last walked
	onEntry flowState
}

type flowState struct {
	pending
	boards uint8 // the scoreboards that may be set
}

type waitState struct {
	regions  []region
	regionAt []int32 // by first instruction
	// The regions are swept in the order of the layout. sweepEnd is the last one that this sweep must
	// reach. The stale ones that it has passed lie from nextStart to nextEnd, for the next sweep.
	sweepEnd, nextStart, nextEnd int32

	given []uint8 // the waits that each instruction came with
	// soleWriter is the one instruction whose write to a register is pending, if there is but one.
	soleWriter [sass.NumRegs]int32
	lastWrite  [sass.NumRegs]int32 // the last instruction walked that wrote each
}

// placeWaits makes each instruction wait for the scoreboards that cover its registers on any path.
func (c *Controller) placeWaits() {
	w := &c.waits
	w.regions = w.regions[:0]
	w.regionAt = scratch.Zeroed(w.regionAt, len(c.insts))
	w.given = scratch.Zeroed(w.given, len(c.insts))
	for i := range int32(len(c.insts)) {
		w.given[i] = c.insts[i].Wait
		if i == 0 || c.nodes[i].is(labelled) || c.nodes[i-1].is(stops) {
			w.regionAt[i] = int32(len(w.regions))
			w.regions = append(w.regions, region{start: i, stale: true})
		}
	}
	for r := range w.soleWriter {
		w.soleWriter[r] = -1
		w.lastWrite[r] = -1
	}
	w.nextStart = 0
	w.nextEnd = int32(len(w.regions)) - 1
	for w.nextStart != none {
		start := w.nextStart
		w.sweepEnd = w.nextEnd
		w.nextStart = none
		w.nextEnd = 0
		for r := start; r <= w.sweepEnd; r++ {
			if w.regions[r].stale {
				c.walkRegion(r)
			}
		}
	}
}

// walkRegion sets the waits of one region, and passes on what is pending where it is left.
func (c *Controller) walkRegion(index int32) {
	w := &c.waits
	r := &w.regions[index]
	r.stale = false
	state := r.onEntry
	end := int32(len(c.insts))
	if int(index)+1 < len(w.regions) {
		end = w.regions[index+1].start
	}
	for i := r.start; i < end; i++ {
		in, n := &c.insts[i], &c.nodes[i]
		var needed uint8
		var shares bool
		if n.is(drains) {
			needed = state.boards
		} else if state.boards != 0 {
			needed, shares = c.conflicts(&state.pending, i, r.start)
			if n.is(switchesLanes) {
				needed |= state.onUniformRegisters()
			}
		}
		if n.is(kept) {
			needed &^= c.boards.written &^ c.boards.usable() // waiting for those is up to its author
		}
		in.Wait = w.given[i] | needed
		if in.Wait&state.boards != 0 {
			state.wait(in.Wait)
			state.boards &^= in.Wait
		}
		if in.Op != sass.LDGDEPBAR { // asynchronous copies are waited for by DEPBAR alone
			state.boards |= in.WriteSB.Mask() | in.ReadSB.Mask()
		}
		c.issue(&state.pending, i, shares)
		if n.jump >= 0 {
			w.flow(&state, index, w.regionAt[n.jump])
		}
	}
	if int(end) < len(c.insts) && !c.nodes[end-1].is(stops) {
		w.flow(&state, index, index+1)
	}
}

// flow joins the state into a region's entry, and has the region walked again if that adds anything.
func (w *waitState) flow(state *flowState, from, to int32) {
	if state.boards == 0 {
		return
	}
	r := &w.regions[to]
	grown := r.onEntry.join(&state.pending)
	if !grown && state.boards&^r.onEntry.boards == 0 {
		return
	}
	r.onEntry.boards |= state.boards
	r.stale = true
	if to > from {
		w.sweepEnd = max(w.sweepEnd, to)
	} else {
		w.nextStart = min(w.nextStart, to)
		w.nextEnd = max(w.nextEnd, to)
	}
}

// conflicts returns the scoreboards that an instruction must wait for, and whether it shares a
// register with a pending write in other lanes.
func (c *Controller) conflicts(state *pending, i, regionStart int32) (boards uint8, shares bool) {
	for _, t := range c.touchesOf(i) {
		covers := state.get(t.Reg)
		if covers&(writers|readers) == 0 {
			continue
		}
		if covers&writers != 0 && c.writtenInOtherLanes(t.Reg, i, regionStart) {
			shares = true
		} else {
			boards |= uint8(covers & writers)
		}
		if t.Write {
			boards |= uint8(covers & readers >> readersShift)
		}
	}
	return boards, shares
}

// writtenInOtherLanes reports whether the one pending write to a register runs under the opposite
// guard to instruction i. It must lie in the same region, with the predicate unchanged since.
func (c *Controller) writtenInOtherLanes(r sass.Reg, i, regionStart int32) bool {
	in, writer := &c.insts[i], c.waits.soleWriter[r]
	if writer < regionStart || writer >= i || r.Operand().Kind != sass.KindR {
		return false
	}
	return in.Excludes(&c.insts[writer]) && c.waits.lastWrite[sass.RegOf(in.Guard)] < writer
}

// issue adds what an instruction leaves pending.
func (c *Controller) issue(state *pending, i int32, shares bool) {
	w := &c.waits
	in, n := &c.insts[i], &c.nodes[i]
	results, sources := uint64(in.WriteSB.Mask()), uint64(in.ReadSB.Mask())
	if sources == 0 {
		sources = results
	}
	for _, t := range c.touchesOf(i) {
		if t.Write {
			w.lastWrite[t.Reg] = i
		}
		if !t.Late {
			continue
		}
		covers := state.get(t.Reg)
		switch {
		case !t.Write && sources != 0:
			covers |= sources << readersShift
		case t.Write && results != 0:
			w.soleWriter[t.Reg] = i
			if shares {
				w.soleWriter[t.Reg] = -1
			}
			if !n.is(guarded) {
				covers = 0 // the result comes after every read so far
			}
			covers |= results
		}
		state.set(t.Reg, covers)
	}
}
