package control

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// pending holds 16 bits for each register: the scoreboards that guard a write to it, and those that
// guard a read of it. Four registers share a word, so that a wait or a join goes through them quickly.
type pending [sass.NumRegs / 4]uint64

const (
	readersShift = sass.NumScoreboards
	writers      = allScoreboards
	readers      = allScoreboards << readersShift
	everyLane    = 0x0001_0001_0001_0001
)

func (p *pending) get(r sass.Reg) uint64    { return p[r/4] >> (r % 4 * 16) & 0xffff }
func (p *pending) set(r sass.Reg, b uint64) { p[r/4] = p[r/4]&^(0xffff<<(r%4*16)) | b<<(r%4*16) }

func (p *pending) wait(boards uint8) {
	keep := ^((uint64(boards) | uint64(boards)<<readersShift) * everyLane)
	for i := range p {
		p[i] &= keep
	}
}

// onUniformRegisters returns the scoreboards that guard a touch of any uniform register.
func (p *pending) onUniformRegisters() uint8 {
	var guards uint64
	for _, word := range p[sass.RegOf(sass.UR(0))/4 : sass.RegOf(sass.P(0))/4] {
		guards |= word
	}
	guards |= guards >> 32
	guards |= guards >> 16
	return uint8((guards | guards>>readersShift) & allScoreboards)
}

// join adds what is pending in other, and reports whether that was news.
func (p *pending) join(other *pending) bool {
	var news uint64
	for i, word := range other {
		news |= word &^ p[i]
		p[i] |= word
	}
	return news != 0
}

// region is a run of instructions that is entered only at its start.
type region struct {
	start   int32
	stale   bool
	boards  uint8 // the scoreboards that may be set on entry
	onEntry pending
}

type waitState struct {
	regions  []region
	regionAt []int32 // by first instruction
	// behind and lastBehind bound the stale regions that the sweep has passed, and furthest those ahead.
	behind, lastBehind, furthest int32

	given []uint8 // the waits that each instruction came with
	// soleWriter is the one instruction whose write to a register is pending, if there is but one.
	soleWriter [sass.NumRegs]int32
	lastWrite  [sass.NumRegs]int32
}

// placeWaits makes each instruction wait for the scoreboards that guard its registers on any path.
func (c *Controller) placeWaits() {
	w := &c.waits
	n := int32(len(c.insts))
	w.regions, w.regionAt, w.given = w.regions[:0], ir.Zeroed(w.regionAt, int(n)), ir.Zeroed(w.given, int(n))
	for i := range n {
		if w.given[i] = c.insts[i].Wait; i == 0 || c.nodes[i].flags&labelled != 0 || c.nodes[i-1].flags&stops != 0 {
			w.regionAt[i] = int32(len(w.regions))
			w.regions = append(w.regions, region{start: i, stale: true})
		}
	}
	for r := range w.soleWriter {
		w.soleWriter[r], w.lastWrite[r] = -1, -1
	}
	// Each sweep covers the regions that the one before left stale, and those that it makes so ahead of itself.
	w.behind, w.furthest = 0, int32(len(w.regions))-1
	for w.behind != none {
		r := w.behind
		for w.behind = none; r <= w.furthest; r++ {
			if w.regions[r].stale {
				c.walkRegion(r)
			}
		}
		w.furthest, w.lastBehind = w.lastBehind, 0
	}
}

// walkRegion sets the waits of one region, and passes on what is pending where it is left.
func (c *Controller) walkRegion(index int32) {
	w := &c.waits
	r := &w.regions[index]
	r.stale = false
	state, boards := r.onEntry, r.boards
	flowTo := func(to int32) {
		next := &w.regions[to]
		if boards != 0 && (next.onEntry.join(&state) || boards&^next.boards != 0) {
			if next.boards, next.stale = next.boards|boards, true; to > index {
				w.furthest = max(w.furthest, to)
			} else {
				w.behind, w.lastBehind = min(w.behind, to), max(w.lastBehind, to)
			}
		}
	}
	end := int32(len(c.insts))
	if int(index)+1 < len(w.regions) {
		end = w.regions[index+1].start
	}
	for i := r.start; i < end; i++ {
		in, n := &c.insts[i], &c.nodes[i]
		var needed uint8
		var shares bool
		if n.flags&drains != 0 {
			needed = boards
		} else if boards != 0 {
			needed, shares = c.conflicts(&state, i, r.start)
			if n.flags&switchesLanes != 0 {
				needed |= state.onUniformRegisters()
			}
		}
		if n.flags&kept != 0 {
			needed &^= c.boards.written &^ c.boards.ours()
		}
		if in.Wait = w.given[i] | needed; in.Wait&boards != 0 {
			state.wait(in.Wait)
			boards &^= in.Wait
		}
		if in.Op != sass.LDGDEPBAR {
			boards |= in.WriteSB.Mask() | in.ReadSB.Mask()
		}
		c.issue(&state, i, shares)
		if n.jump >= 0 {
			flowTo(w.regionAt[n.jump])
		}
	}
	if int(end) < len(c.insts) && c.nodes[end-1].flags&stops == 0 {
		flowTo(index + 1)
	}
}

// ours returns the scoreboards that claims may take.
func (b *boardState) ours() (mask uint8) {
	for _, board := range b.choices(false) {
		mask |= 1 << board
	}
	return mask
}

// conflicts returns the scoreboards that an instruction must wait for, and whether it shares a
// register with a pending write in other lanes.
func (c *Controller) conflicts(state *pending, i, regionStart int32) (boards uint8, shares bool) {
	w := &c.waits
	for _, t := range c.touchesOf(i) {
		guards := state.get(t.Reg)
		if guards&(writers|readers) == 0 {
			continue
		}
		if writer := w.soleWriter[t.Reg]; guards&writers != 0 && writer >= regionStart && writer < i &&
			t.Reg.Operand().Kind == sass.KindR && c.insts[i].Excludes(&c.insts[writer]) && w.lastWrite[sass.RegOf(c.insts[i].Guard)] < writer {
			shares = true
		} else {
			boards |= uint8(guards & writers)
		}
		if t.Write {
			boards |= uint8(guards & readers >> readersShift)
		}
	}
	return boards, shares
}

// issue adds what an instruction leaves pending.
func (c *Controller) issue(state *pending, i int32, shares bool) {
	w, in, n := &c.waits, &c.insts[i], &c.nodes[i]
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
		guards := state.get(t.Reg)
		switch {
		case !t.Write && sources != 0:
			guards |= sources << readersShift
		case t.Write && results != 0:
			if w.soleWriter[t.Reg] = i; shares {
				w.soleWriter[t.Reg] = -1
			}
			if n.flags&guarded == 0 {
				guards = 0 // the result comes after every read so far
			}
			guards |= results
		}
		state.set(t.Reg, guards)
	}
}
