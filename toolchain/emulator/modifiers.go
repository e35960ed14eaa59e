package emulator

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// An operand's modifiers, such as the sign in FADD R0, -R1, R2, become adjustments that run before the formula. Each
// "take" function below deals with some flags, and clears them. translate refuses an instruction that has any left.

// take clears some of a slot's flags, and reports whether any was set.
func (t *translator) take(slot int, flags sass.OperandFlags) bool {
	had := t.args[slot].Flags&flags != 0
	t.args[slot].Flags &^= flags
	return had
}

// adjust applies a function to one of the op's sources, after any that it already has.
func (t *translator) adjust(index int, apply func(to, from *vec)) {
	for i := range t.adjustments {
		if t.adjustments[i].index == index {
			earlier := t.adjustments[i].apply
			t.adjustments[i].apply = func(to, from *vec) {
				earlier(to, from)
				apply(to, to)
			}
			return
		}
	}
	t.adjustments = append(t.adjustments, adjustment{index, apply})
}

func (t *translator) adjustBits(index int, cleared, flipped uint32) {
	if cleared|flipped == 0 {
		return
	}
	t.adjust(index, func(to, from *vec) {
		for i := range to {
			to[i] = from[i]&^cleared ^ flipped
		}
	})
}

// takeSigns applies every source's Abs and Neg to the given bits of its last word.
func (t *translator) takeSigns(sign uint32) {
	for slot := t.info.Dsts; slot < len(t.info.Slots); slot++ {
		last := t.place[slot] + t.info.Width(t.mods, slot) - 1
		t.adjustBits(last, sign*bit(t.take(slot, sass.Abs)), sign*bit(t.take(slot, sass.Neg)))
	}
}

// takePart moves the byte or half that a slot selects to the bottom of the word.
func (t *translator) takePart(slot int) {
	shift := 8*bit(t.take(slot, sass.B1)) + 16*bit(t.take(slot, sass.B2|sass.H1)) + 24*bit(t.take(slot, sass.B3))
	if shift == 0 {
		return
	}
	t.adjust(t.place[slot], func(to, from *vec) {
		for i := range to {
			to[i] = from[i] >> shift
		}
	})
}

// takeComplement inverts an integer source that has Not or Neg, and returns the 1 that Neg then leaves to add.
func (t *translator) takeComplement(slot int) uint32 {
	negated := t.take(slot, sass.Neg)
	if t.take(slot, sass.Not) || negated {
		for i := range t.info.Width(t.mods, slot) {
			t.adjustBits(t.place[slot]+i, 0, ^uint32(0))
		}
	}
	return bit(negated)
}

// takeNegation applies an integer source's Neg or Not in full.
func (t *translator) takeNegation(slot int) {
	if t.takeComplement(slot) == 0 {
		return
	}
	t.adjust(t.place[slot], func(to, from *vec) {
		for i := range to {
			to[i] = from[i] + 1
		}
	})
}
