package emulator

import (
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// translator turns instructions into ops. What it returns must not refer to it, as it moves on.
type translator struct {
	*program
	*op
	in    *sass.Inst
	info  *sass.Info
	index int
	mods  sass.Mods
	args  [sass.MaxArgs]sass.Operand // an operand's flags are cleared once they are dealt with
	place [sass.MaxArgs]int          // where each slot starts among the sources or the tests
	err   error
	room  arenas
}

// arena hands out room for short slices, so that an op costs few allocations.
type arena[T any] []T

// open returns an empty slice with room for any instruction's operands.
func (a *arena[T]) open() []T {
	const room, chunk = 2 * maxSources, 512
	if len(*a) < room {
		*a = make([]T, chunk)
	}
	return (*a)[:0:room]
}

// keep takes what the slice has come to hold.
func (a *arena[T]) keep(s []T) []T {
	*a = (*a)[len(s):]
	return slices.Clip(s)
}

type arenas struct {
	sources   arena[source]
	tests     arena[test]
	results   arena[int32]
	decisions arena[uint8]
}

func (t *translator) translate(in *sass.Inst, index int) error {
	o, room := &t.ops[index], &t.room
	t.op, t.in, t.info, t.index, t.mods, t.args, t.err = o, in, in.Op.InfoFor(t.target), index, in.Mods, in.Args, nil
	o.sources, o.tests, o.results, o.decisions = room.sources.open(), room.tests.open(), room.results.open(), room.decisions.open()
	defer func() {
		o.sources, o.tests = room.sources.keep(o.sources), room.tests.keep(o.tests)
		o.results, o.decisions = room.results.keep(o.results), room.decisions.keep(o.decisions)
	}()
	o.guard = test{index: truePredicate}
	if in.Guard.Kind != sass.KindNone {
		o.guard = testOf(in.Guard)
	}
	for slot := range t.info.Slots {
		t.bindSlot(slot)
	}
	if t.err != nil {
		return t.err
	}
	operation := in.Op.Vector()
	o.run = compute
	o.formula = t.formulaOf(operation)
	if o.formula == nil {
		o.run = t.effectOf(operation)
		t.refuseIf(o.run == nil, "this operation")
	}
	for _, a := range t.args {
		if a.Flags != 0 {
			t.refuse("the emulator does not know what an operand's modifier means here")
		}
	}
	return t.err
}

func (t *translator) formulaOf(operation sass.Op) formula {
	for _, family := range [...]func(*translator, sass.Op) formula{
		integerFormula, bitFormula, floatFormula, halfFormula, conversionFormula, collectiveFormula, matrixFormula,
	} {
		if fn := family(t, operation); fn != nil {
			return fn
		}
	}
	return nil
}

// effect runs an instruction that needs more than a frame.
type effect = func(w *warp, o *op, mask uint32)

func (t *translator) effectOf(operation sass.Op) effect {
	for _, family := range [...]func(*translator, sass.Op) effect{memoryEffect, controlEffect, stateEffect} {
		if fn := family(t, operation); fn != nil {
			return fn
		}
	}
	return nil
}

// refuse makes the instruction illegal.
func (t *translator) refuse(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

func (t *translator) refuseIf(condition bool, what string) {
	if condition {
		t.refuse("the emulator does not know the meaning of %s", what)
	}
}

func isPredicate(a sass.Operand) bool { return a.Kind == sass.KindP || a.Kind == sass.KindUP }

func testOf(a sass.Operand) test {
	return test{index: uint8(a.Value + firstUniformPredicate*bit(a.Kind == sass.KindUP)), invert: lanesIf(a.Flags&sass.Not != 0)}
}

// bindSlot appends a slot's words to the op's sources, tests, results or decisions.
func (t *translator) bindSlot(slot int) {
	if t.args[slot].Kind == sass.KindNone {
		t.args[slot] = t.info.Slots[slot].Default
	}
	a := t.args[slot]
	written := slot < t.info.Dsts
	width := uint32(t.info.Width(t.mods, slot))
	if written && (a.Kind == sass.KindUR || a.Kind == sass.KindUP) {
		t.uniform = true
	}
	switch {
	case isPredicate(a) && written:
		index := uint8(discardPredicate)
		if a.IsLiveReg() {
			index = testOf(a).index
		}
		t.decisions = append(t.decisions, index)
	case isPredicate(a):
		t.place[slot] = len(t.tests)
		t.tests = append(t.tests, testOf(a))
		t.args[slot].Flags &^= sass.Not
	case written:
		t.checkRegisters(a, width)
		for i := range width {
			result := int32(discardSlot)
			if a.IsLiveReg() {
				result = t.slotOf(a.Kind, a.Value+i)
			}
			t.results = append(t.results, result)
		}
	default:
		t.checkRegisters(a, width)
		t.place[slot] = len(t.sources)
		for i := range width {
			t.sources = append(t.sources, t.word(a, i, width))
		}
	}
}

func (t *translator) checkRegisters(a sass.Operand, width uint32) {
	switch usable := t.kernel.Registers - target.ReservedRegisters; {
	case !a.IsLiveReg():
	case a.Value%min(width, 4) != 0:
		t.refuse("a run of %d registers cannot start at register %d", width, a.Value)
	case a.Kind == sass.KindR && int(a.Value+width) > min(usable, sass.ZeroReg):
		t.refuse("R%d is beyond the %d registers that a declared count of %d leaves", a.Value+width-1, max(usable, 0), t.kernel.Registers)
	case a.Kind == sass.KindUR && a.Value+width > sass.ZeroUniformReg:
		t.refuse("UR%d does not exist", a.Value+width-1)
	}
}

// word returns word i of a source operand.
func (t *translator) word(a sass.Operand, i, width uint32) source {
	switch {
	case a.IsLiveReg():
		return source{slot: t.slotOf(a.Kind, a.Value+i)}
	case a.Kind == sass.KindImm && i == width-1:
		return t.immediate(a.Value)
	case a.Kind == sass.KindConst && t.in.Op.Vector() != sass.LDC:
		if a.Value%(4*width) != 0 {
			t.refuse("c[%#x][%#x] is not aligned to %d bytes", a.Bank, a.Value, 4*width)
		}
		return t.constantWord(a.Bank, a.Value+4*i)
	}
	return t.immediate(0)
}

func (t *translator) constantWord(bank uint8, offset uint32) source {
	if !t.constantExists(bank, offset) {
		t.refuse("nothing is defined at c[%#x][%#x]", bank, offset)
		return t.immediate(0)
	}
	return t.constant(constantAddress{bank, offset})
}

// source returns the first word of a slot.
func (t *translator) source(slot int) source { return t.sources[t.place[slot]] }

// take clears some of a slot's flags, and reports whether any was set.
func (t *translator) take(slot int, flags sass.OperandFlags) bool {
	had := t.args[slot].Flags&flags != 0
	t.args[slot].Flags &^= flags
	return had
}

func (t *translator) adjust(index int, apply func(to, from *vec)) {
	for i := range t.adjustments {
		if earlier := t.adjustments[i].apply; t.adjustments[i].index == index {
			t.adjustments[i].apply = func(to, from *vec) { earlier(to, from); apply(to, to) }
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
