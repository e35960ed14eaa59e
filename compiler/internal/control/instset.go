package control

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// instSet is a set of instruction indices, a bit for each.
type instSet []uint64

const wordBits = 64

func (s *instSet) reset(length int) { *s = scratch.Zeroed(*s, length/wordBits+1) }

func (s instSet) add(i int32) { s[uint32(i)/wordBits] |= 1 << bitOf(i) }

func bitOf(i int32) int32 { return i & (wordBits - 1) }

// first returns the lowest member in [from, to) that is within reach of from, or none.
func (s instSet) first(from, to int32) int32 {
	to = min(to, from+reach)
	for i := from; i < to; i += wordBits - bitOf(i) {
		if word := s[uint32(i)/wordBits] >> bitOf(i); word != 0 {
			if member := i + int32(bits.TrailingZeros64(word)); member < to {
				return member
			}
			break
		}
	}
	return none
}

// last returns the highest member in [from, to) that is within reach of to, or -1.
func (s instSet) last(from, to int32) int32 {
	from = max(from, to-reach)
	for i := to - 1; i >= from; i -= bitOf(i) + 1 {
		if word := s[uint32(i)/wordBits] << (wordBits - 1 - bitOf(i)); word != 0 {
			if member := i - int32(bits.LeadingZeros64(word)); member >= from {
				return member
			}
			break
		}
	}
	return -1
}
