package control

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// boardState serves the choice of scoreboards. A wait is for everything on its scoreboard, so each
// claim takes the one on which it delays other waits least, and is least delayed itself.
type boardState struct {
	reserved uint8 // scoreboards that count asynchronous copies
	written  uint8 // scoreboards that a person's control codes set

	places   []place
	loops    []loop
	claims   []claim
	links    []link
	upcoming [sass.NumRegs]link
	stack    []int32
	ranks    [numRanks][]int32
	// setAt and waitAt hold, for each scoreboard, the instructions that set it and wait for it.
	setAt, waitAt [sass.NumScoreboards]instSet
	choiceBuffer  [sass.NumScoreboards]uint8
}

const (
	// Claims choose in order of rank: inner loops first, and in each slow results, other results, then sources.
	rankedDepths = 4
	numRanks     = 3 * rankedDepths
	slowLatency  = 100
	// reach bounds, in instructions, every search for a neighbour on a scoreboard.
	reach = 1024
)

// choices lists the scoreboards that a claim may take, in order of preference.
func (b *boardState) choices(slow bool) []uint8 {
	free := allScoreboards &^ (b.reserved | b.written)
	if free == 0 {
		free = allScoreboards &^ b.reserved
	}
	if free == 0 {
		free = allScoreboards
	}
	list := b.choiceBuffer[:0]
	if rest := free & (free - 1); slow && rest != 0 {
		free = rest // slow results leave one to the others, whose waits they would ruin
	}
	for free != 0 {
		board := uint8(bits.TrailingZeros8(free))
		if slow {
			board = uint8(bits.Len8(free) - 1)
		}
		list, free = append(list, board), free&^(1<<board)
	}
	return list
}

func (c *Controller) assignScoreboards() {
	b := &c.boards
	c.findLoops()
	c.estimateCycles()
	c.findClaims()
	for board := range b.setAt {
		b.setAt[board] = ir.Zeroed(b.setAt[board], len(c.insts)/64+1)
		b.waitAt[board] = ir.Zeroed(b.waitAt[board], len(c.insts)/64+1)
	}
	for rank := range b.ranks {
		b.ranks[rank] = b.ranks[rank][:0]
	}
	for k := int32(len(b.claims)) - 1; k >= 0; k-- {
		cl := &b.claims[k]
		rank := 3 * (rankedDepths - 1 - min(b.loops[b.places[cl.inst].loop].depth, rankedDepths-1))
		if cl.sources {
			rank += 2
		} else if c.nodes[cl.inst].timing.Latency < slowLatency {
			rank++
		}
		b.ranks[rank] = append(b.ranks[rank], k)
	}
	for rank, claims := range &b.ranks {
		choices := b.choices(rank%3 == 0)
		for _, k := range claims {
			c.assign(&b.claims[k], choices)
		}
	}
}

func (c *Controller) assign(cl *claim, choices []uint8) {
	b, in := &c.boards, &c.insts[cl.inst]
	if cl.sources && in.WriteSB != sass.NoScoreboard && cl.needs[0] == none && cl.again == none {
		return
	}
	board, delay := c.cheapest(cl, choices)
	// A wait inside a loop is met on every turn. If that holds up the loop's own work, wait before it.
	if entry := c.loopEntry(cl); delay > 0 && entry > cl.inst && c.nodes[entry].flags&stops == 0 {
		cl.needs[0], cl.nNeeds = entry, 1
		b.places[entry].ready = max(b.places[entry].ready, cl.done)
		board, _ = c.cheapest(cl, choices)
		c.insts[entry].Wait |= 1 << board
	}
	if cl.sources {
		in.ReadSB = sass.SB(int(board))
	} else {
		in.WriteSB = sass.SB(int(board))
	}
	b.setAt[board].add(cl.inst)
	for _, need := range cl.needs[:cl.nNeeds] {
		b.waitAt[board].add(need)
	}
	if cl.again != none {
		b.waitAt[board].add(cl.again)
	}
}

// loopEntry returns the instruction before the outermost loop that holds the claim's first need but
// not the claim, or -1.
func (c *Controller) loopEntry(cl *claim) int32 {
	b := &c.boards
	entry := int32(-1)
	if cl.nNeeds > 0 {
		l := &b.loops[b.places[cl.needs[0]].loop]
		for range rankedDepths {
			if l.head > cl.inst {
				entry, l = l.head-1, &b.loops[l.parent]
			}
		}
	}
	return entry
}

func (c *Controller) cheapest(cl *claim, choices []uint8) (best uint8, least int32) {
	// A small delay is worth a scoreboard kept free.
	tolerance := int32(c.nodes[cl.inst].timing.Latency) / 32
	least = none
	for _, board := range choices {
		delay := c.delayCaused(cl, board)
		for _, need := range cl.needs[:cl.nNeeds] {
			delay += c.delaySuffered(need, max(cl.done, c.boards.places[need].ready), board)
		}
		if cl.again != none {
			delay += c.delaySuffered(cl.again, c.boards.places[cl.again].ready, board)
		}
		if delay < least {
			if best, least = board, delay; delay <= tolerance {
				break
			}
		}
	}
	return best, least
}

// period returns the cycles of one turn of a loop.
func (c *Controller) period(l *loop) int32 {
	return c.boards.places[l.end].cycle + int32(c.nodes[l.end].gap) - c.boards.places[l.head].cycle
}

// delayCaused returns how long the claim would hold up the next wait for the scoreboard.
func (c *Controller) delayCaused(cl *claim, board uint8) (delay int32) {
	b := &c.boards
	inner := b.places[cl.inst].loop
	l := &b.loops[inner]
	wait := b.waitAt[board].first(cl.inst+1, min(cl.needs[0], int32(len(c.insts))))
	if wait != none {
		delay = cl.done - b.places[wait].ready
	}
	if inner != 0 && min(wait, cl.needs[0]) > l.end {
		if wait = b.waitAt[board].first(l.head, min(cl.again, cl.inst+1)); wait != none {
			delay = max(delay, cl.done-c.period(l)-b.places[wait].ready)
		}
	}
	return max(delay, 0)
}

// delaySuffered returns how long the scoreboard's other claims would hold up a new wait for it,
// at an instruction that is otherwise ready at the given cycle.
func (c *Controller) delaySuffered(need, ready int32, board uint8) int32 {
	b := &c.boards
	wait := b.waitAt[board].last(0, need+1)
	done := c.latest(max(wait, 0), need, board)
	if inner := b.places[need].loop; inner != 0 && wait < b.loops[inner].head {
		l := &b.loops[inner]
		wait = b.waitAt[board].last(need, l.end+1)
		// On later turns the instruction has only itself to wait for.
		late := c.latest(max(wait, need), l.end+1, board) - c.period(l) - b.places[need].cycle
		return max(done-ready, late, 0)
	}
	return max(done-ready, 0)
}

// latest returns when the last few claims that set the scoreboard in [from, to) are done.
func (c *Controller) latest(from, to int32, board uint8) (done int32) {
	const patience = 4
	b := &c.boards
	for range patience {
		if to = b.setAt[board].last(from, to); to < 0 {
			break
		}
		if c.insts[to].WriteSB == sass.SB(int(board)) {
			done = max(done, b.places[to].resultDone)
		} else {
			done = max(done, b.places[to].sourceDone)
		}
	}
	return done
}

// instSet is a set of instruction indices.
type instSet []uint64

func (s instSet) add(i int32) { s[i>>6] |= 1 << (i & 63) }

// first returns the lowest member in [from, to) that is within reach of from, or none.
func (s instSet) first(from, to int32) int32 {
	to = min(to, from+reach)
	for i := from; i < to; i = i&^63 + 64 {
		if word := s[i>>6] >> (i & 63); word != 0 {
			if i += int32(bits.TrailingZeros64(word)); i < to {
				return i
			}
			break
		}
	}
	return none
}

// last returns the highest member in [from, to) that is within reach of to, or -1.
func (s instSet) last(from, to int32) int32 {
	from = max(from, to-reach)
	for i := to - 1; i >= from; i = i&^63 - 1 {
		if word := s[i>>6] << (63 - i&63); word != 0 {
			if i -= int32(bits.LeadingZeros64(word)); i >= from {
				return i
			}
			break
		}
	}
	return -1
}
