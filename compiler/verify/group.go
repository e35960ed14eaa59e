package verify

import (
	"math/bits"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A group is a set of registers that variable-latency instructions may still be reading, or about
// to write, and that the same waits would release.
type group struct {
	key
	regs regSet
}

// key says what releases a group, and what may touch it all the same.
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

// The bits of a guard's code, besides the predicate's number plus one, which lies between them.
const (
	negated      = 1
	uniformGuard = 16
)

// guardCode packs a guard into a byte, which is 0 for none.
func guardCode(g sass.Operand) uint8 {
	if !g.IsLiveReg() {
		return 0
	}
	code := uint8(g.Value+1) << 1
	if g.Kind == sass.KindUP {
		code += uniformGuard
	}
	if g.Flags&sass.Not != 0 {
		code += negated
	}
	return code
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

// regSet has a bit for each register, and for each effect of ordering.go.
type regSet [(numRegsAndEffects + 63) / 64]uint64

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
