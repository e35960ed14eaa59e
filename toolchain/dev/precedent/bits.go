package precedent

// Two words with the same text may still differ, in bits that nvdisasm ignores and the hardware may not. A bit is
// suspect if ptxas always sets it one way in a form and we set it the other way. Most suspects are only parts of
// register numbers and immediates, so each is flipped and disassembled again: it is unprinted if the text stays.

import (
	"context"
	"fmt"
	"strings"
)

// bitsSeen holds the bits that were ever set, and those that were ever clear.
type bitsSeen struct{ set, clear word }

func (s bitsSeen) with(body word) bitsSeen {
	inverse := word{^body.lo, ^body.hi}.body()
	return bitsSeen{s.set.or(body), s.clear.or(inverse)}
}

// novel returns the bits of body that have a value never seen.
func (s bitsSeen) novel(body word) word {
	more := s.with(body)
	return more.set.xor(s.set).or(more.clear.xor(s.clear))
}

// opcodeField selects the operation and the kinds of its operands. It stands in for a form that ptxas never shows.
func opcodeField(body word) uint64 { return body.lo & 0xfff }

type suspect struct {
	body  word
	bit   int
	place place
}

func observeUnprintedBits(ctx context.Context, d *disassembler, ours, theirs []*kernel, note noter) error {
	suspects := findSuspects(ours, theirs)
	var flipped []word
	for _, s := range suspects {
		flipped = append(flipped, s.body.xor(bit(s.bit)))
	}
	err := d.learn(ctx, flipped)
	if err != nil {
		return err
	}
	for i, s := range suspects {
		if d.text(flipped[i]) == d.text(s.body) {
			opcode := s.place.inst().opcode
			value := figureOf(s.body.has(s.bit))
			note(feature(fmt.Sprintf("unprinted: %s with bit %d as %d", opcode, s.bit, value), s.place))
		}
	}
	return nil
}

// findSuspects returns one word for each form and suspect bit.
func findSuspects(ours, theirs []*kernel) []suspect {
	byForm := map[name]bitsSeen{}
	byOpcode := map[uint64]bitsSeen{}
	for _, k := range theirs {
		for i, w := range k.words {
			byForm[k.code[i].unguarded] = byForm[k.code[i].unguarded].with(w.body())
			byOpcode[opcodeField(w)] = byOpcode[opcodeField(w)].with(w.body())
		}
	}
	var suspects []suspect
	for _, k := range ours {
		for i, w := range k.words {
			f := k.code[i].form
			seen, known := byForm[f.unguarded]
			if !known {
				seen, known = byOpcode[opcodeField(w)]
			}
			novel := seen.novel(w.body())
			if !known || novel == (word{}) || f.opcode == undecodable {
				continue
			}
			byForm[f.unguarded] = seen.with(w.body())
			for n := range bodyBits {
				// The text does not show the payload of an immediate NaN.
				inPayload := n >= 32 && n < 64 && strings.Contains(k.code[i].text, "NAN")
				if novel.has(n) && !inPayload {
					suspects = append(suspects, suspect{w.body(), n, place{k, i}})
				}
			}
		}
	}
	return suspects
}
