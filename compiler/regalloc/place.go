package regalloc

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
)

// placer chooses the registers of one file.
type placer struct {
	// Both have a timeline for every 64 registers. A register cools for a while after a late read.
	taken, cooling [len(Mask{})]timeline
	inUse          int   // timelines that have been reset for the current file
	banks          bool  // keep rivals in different banks, where the goal leaves room
	leeway         int32 // how many more registers those wishes may add
	spreads        bool  // keep away from cooling registers, where the goal leaves room
}

// coolingTime is in positions, two to an instruction.
const coolingTime = 24

// aligned holds, for each width, the registers at which a group may start.
var aligned = [maxWidth + 1]uint64{1: ^uint64(0), 2: 0x5555555555555555, 4: 0x1111111111111111}

// readyTimelines resets the timelines up to the given one, and takes what calls write.
func (a *Allocator) readyTimelines(t ir.Type, word int) {
	for ; a.inUse <= word; a.inUse++ {
		line := &a.taken[a.inUse]
		line.reset(a.length)
		if a.spreads {
			a.cooling[a.inUse].reset(a.length)
		}
		for _, v := range a.calls {
			if a.f.Op(v).IsCall() {
				line.take(a.position[v], a.position[v]+1, a.clobbers(v)[t][a.inUse])
			}
		}
	}
}

// place finds registers for a group, and reports whether there were any.
func (a *Allocator) place(id int32, barred *Mask) bool {
	g := &a.groups[id]
	best := -1
	choices := uint64(0)
	rank := 0
	bank := aligned[1]
	if a.banks {
		bank = a.betterBank(id)
	}
	needed := a.Usage[g.typ].End() // with this group at the first registers that are free
	for word := 0; word < len(barred) && barred[word] != ^uint64(0); word++ {
		if best >= 0 && int32(64*word) >= needed+a.leeway {
			break
		}
		free := a.freeFor(g, word, barred[word])
		if best < 0 && free != 0 {
			needed = max(needed, int32(64*word+bits.TrailingZeros64(free))+int32(g.width))
		}
		within := ^(^uint64(0) << min(max(min(needed+a.leeway, a.options.Goal)-int32(g.width)+1-64*int32(word), 0), 64))
		if wish := a.wish[id] - 1; word == 0 && wish >= 0 && free>>wish&1 != 0 {
			best = word
			choices = 1 << wish
			break
		}
		ranked := [...]uint64{free, free & within & bank, free & within & bank}
		if a.spreads && ranked[2] != 0 {
			ranked[2] &^= a.warmFor(g, word)
		}
		for ; rank < len(ranked) && ranked[rank] != 0; rank++ {
			best = word
			choices = ranked[rank]
		}
		if rank == len(ranked) {
			break
		}
	}
	if best < 0 {
		return false
	}
	if used := choices & a.Usage[g.typ][best]; g.typ == ir.B32 && !a.spreads && used != 0 && g.lanes[0].head != 0 {
		choices = a.tightest(&a.taken[best], g.lanes[0], used)
	}
	a.occupy(g, best, bits.TrailingZeros64(choices))
	a.leeway -= max(g.register+int32(g.width)-needed, 0)
	return true
}

// freeFor returns the registers of one word at which the group can start.
func (a *Allocator) freeFor(g *group, word int, barred uint64) uint64 {
	a.readyTimelines(g.typ, word)
	free := aligned[g.width]
	for lane, list := range g.lanes[:g.width] {
		free &^= barred >> lane
		for i := list.head; i != 0 && free != 0; i = a.spans[i].next {
			free &^= a.taken[word].taken(a.spans[i].start, a.spans[i].end) >> lane
		}
	}
	return free
}

// warmFor returns the starts at which the group would make a write wait for a late read.
func (a *Allocator) warmFor(g *group, word int) (warm uint64) {
	for lane, list := range g.lanes[:g.width] {
		for i := list.head; i != 0; i = a.spans[i].next {
			s := &a.spans[i]
			warm |= a.cooling[word].taken(s.start, s.start+1) >> lane
			if s.warmFrom != 0 {
				warm |= a.taken[word].taken(s.warmFrom, min(s.end+coolingTime, a.length)) >> lane
			}
		}
	}
	return warm
}

func (a *Allocator) occupy(g *group, word, bit int) {
	g.register = int32(64*word + bit)
	for lane, list := range g.lanes[:g.width] {
		a.Usage[g.typ].Add(g.register + int32(lane))
		for i := list.head; i != 0; i = a.spans[i].next {
			s := &a.spans[i]
			a.taken[word].take(s.start, s.end, 1<<(bit+lane))
			if a.spreads && s.warmFrom != 0 {
				a.cooling[word].take(s.warmFrom, min(s.end+coolingTime, a.length), 1<<(bit+lane))
			}
		}
	}
}

// tightest narrows the free registers to those that are taken soonest after a life and latest before it.
// That leaves the long gaps to the long lives.
func (a *Allocator) tightest(line *timeline, life spanList, free uint64) uint64 {
	start, end := a.spans[life.head].start, a.spans[life.tail].end
	for reach := int32(2); reach < 1000 && free&(free-1) != 0 && end < a.length; reach *= 8 {
		if snug := free & line.taken(end, min(end+reach, a.length)); snug != 0 {
			free = snug
			break
		}
	}
	for reach := int32(2); reach < 1000 && free&(free-1) != 0 && start > 0; reach *= 8 {
		if snug := free & line.taken(max(start-reach, 0), start); snug != 0 {
			return snug
		}
	}
	return free
}
