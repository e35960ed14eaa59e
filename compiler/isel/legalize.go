package isel

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// leafCopy remembers the registers that hold a leaf in one block: alone, and as the start of a pair.
// For any other value, it remembers the constants that were put below it and above it.
type leafCopy struct {
	single, pair ir.Value
}

// Legalize makes every operand one that its slot can take. Afterwards a leaf in a slot is encoded in
// the instruction and stands for the whole operand, and a result that nothing needs may be Void.
func (s *Selector) Legalize() {
	s.uses, s.copies = s.CountUses(s.uses), ir.Zeroed(s.copies, len(s.Insts))
	for _, b := range s.Order {
		code := s.Rebuild(b)
		for _, v := range code {
			s.ResolveArgs(v)
			if !s.Op(v).IsMachine() {
				s.Append(v)
				continue
			}
			s.Line = s.Inst(v).Line
			s.dropUnusedResults(v)
			info := s.Op(v).Sass().InfoFor(s.Target)
			s.legalizeSources(v, info)
			s.Append(v)
			s.legalizeResults(v, info)
		}
	}
	s.ResolvePhis()
}

// legalizeResults moves results that land in uniform registers to general ones.
func (s *Selector) legalizeResults(v ir.Value, info *sass.Info) {
	for r := v; r < v+ir.Value(s.Inst(v).Results); r++ {
		if in := s.Inst(r); in.Type == ir.B32 && info.Slots[in.Slot].File == sass.KindUR {
			in.Type = ir.Uniform
			s.Replace(r, s.EmitCopy(ir.B32, ir.PlainCopy, r))
		}
	}
}

func (s *Selector) legalizeSources(v ir.Value, info *sass.Info) {
	if !s.Op(v).Sass().Has(sass.UniformPath) && !s.Op(v).Is(sass.ARRIVES) &&
		!slices.ContainsFunc(s.Args(v), func(a ir.Arg) bool { return s.Inst(a.Value).Block == ir.NoBlock }) {
		return
	}
	Commute(s.Func, v, info)
	s.args = append(s.args[:0], s.Args(v)...)
	legal, portFree := s.args[:0], true
	// A constant pair saves more than a constant factor, which other instructions can share.
	if addend := len(s.args) - 2; s.Op(v).Is(sass.IMADWide) && addend == 2 && s.Op(s.args[addend].Value) == ir.ConstBank && TakesPort(s.Func, s.args[1].Value) {
		s.loadOperand(v, &info.Slots[s.args[1].Slot], s.args[1:2])
	}
	for rest := s.args; len(rest) > 0; {
		n := ir.TupleLength(rest)
		operand := rest[:n]
		rest = rest[n:]
		switch slot := operand[0].Slot; slot {
		case ir.SlotGuard:
		case ir.SlotTied:
			s.copyLeaves(operand)
		default:
			port := info.Slots[slot].Port
			if leaf, ok := s.inlineOperand(v, &info.Slots[slot], operand, portFree || port == sass.NoPort); ok {
				portFree = portFree && (port == sass.NoPort || !TakesPort(s.Func, leaf.Value))
				legal = append(legal, leaf)
				continue
			}
			s.loadOperand(v, &info.Slots[slot], operand)
		}
		legal = append(legal, operand...)
	}
	s.SetArgs(v, legal...)
}

// inlineOperand returns the one leaf that encodes an operand, if the slot can take it.
func (s *Selector) inlineOperand(v ir.Value, slot *sass.Slot, operand []ir.Arg, allowConstant bool) (ir.Arg, bool) {
	first, in := operand[0], *s.Inst(v)
	leaf := *s.Inst(first.Value)
	switch {
	case leaf.Block != ir.NoBlock:
		return first, false
	case leaf.Type == ir.Pred, slot.Kinds.Has(sass.KindSpecial):
		return first, true
	case leaf.Op == ir.StackPointer:
		return first, len(operand) == 1 && slot.File == sass.KindR
	case slot.Role == sass.RoleBase && len(operand) > 1:
		return first, false // an address with a descriptor has no form for RZ
	case slot.File != sass.KindNone && !in.Op.Is(sass.BAR) && !slices.ContainsFunc(operand, func(a ir.Arg) bool { return !s.IsConst(a.Value, 0) && s.Op(a.Value) != ir.Undef }):
		first.Value = s.Const32(0)
		return first, true
	case !allowConstant, in.Op.Is(sass.F2FP) && in.Mods().From() == sass.F16:
		return first, false
	case leaf.Op == ir.ConstBank:
		return first, s.takesBankOperand(v, slot) && (len(operand) == 1 || len(operand) == 2 && leaf.Aux%8 == 0 &&
			s.Op(operand[1].Value) == ir.ConstBank && s.Inst(operand[1].Value).Aux == leaf.Aux+4)
	}
	op := in.Op.Sass()
	format, isFloat := ir.SourceFormat(op, in.Mods())
	bits, ok := s.ConstOf(operand[len(operand)-1].Value)
	if ok && len(operand) == 2 && leaf.Op == ir.Const && leaf.Aux != 0 && s.takesBankOperand(v, slot) {
		first.Value, ok = s.literal(leaf.Aux | bits<<32)
		return first, ok
	}
	if !ok || len(operand) > 1 && (!isFloat || format != ir.F64 || !s.IsConst(first.Value, 0)) || !takesImmediates(op, in.Mods()) {
		return first, false
	}
	word := applyFlags(uint32(bits), first.Flags, format, isFloat)
	return ir.Arg{Value: s.Const32(word), Slot: first.Slot}, slot.Fits(word)
}

// takesBankOperand reports whether a slot of v may read a constant bank. On sm_90 ptxas does so only in loads.
// An H100 has also run such operands in the integer and FP32 pipes, but not in FP64 instructions, and cvt.pack's
// code gave wrong values there. The other pipes gain too little from them to be worth the doubt.
func (s *Selector) takesBankOperand(v ir.Value, slot *sass.Slot) bool {
	if !slot.Kinds.Has(sass.KindConst) {
		return false
	}
	if s.Target.ConstantsInEveryPipe {
		return true
	}
	op := s.Op(v).Sass()
	switch op.Class(s.Inst(v).Mods()) {
	case sass.ClassConstant, sass.ClassULDC, sass.ClassFMA, sass.ClassIMAD, sass.ClassIMADWide:
		return true
	case sass.ClassALU:
		return !op.Has(sass.Converts) && op != sass.VIMNMX
	}
	return false
}

// maxLiterals keeps a kernel's literals within the constant cache, and the search for one short.
const maxLiterals = 256

// literal returns the first word of a 64-bit constant in the kernel's own constant bank.
func (s *Selector) literal(bits uint64) (ir.Value, bool) {
	i := slices.Index(s.literals, bits)
	if i < 0 && len(s.literals) < maxLiterals {
		i, s.literals = len(s.literals), append(s.literals, bits)
	}
	return s.ConstBank(target.LiteralBank, uint32(8*max(i, 0))), i >= 0
}

// Literals returns the contents of the literal bank for the unit's functions.
func (s *Selector) Literals() (bank []byte) {
	for _, bits := range s.literals {
		bank = binary.LittleEndian.AppendUint64(bank, bits)
	}
	return bank
}

// takesImmediates leaves out the conversions, which each read an immediate in a format of their own,
// and XorSign, which needs the sign that Abs would drop from one.
func takesImmediates(op sass.Op, mods sass.Mods) bool {
	return !mods.Has(sass.XorSign) && op.Class(mods) != sass.ClassFP16F32 && op != sass.MUFU && !op.Has(sass.Converts)
}

// applyFlags returns the immediate that stands for a constant with input modifiers.
func applyFlags(bits uint32, flags sass.OperandFlags, format ir.FloatFormat, isFloat bool) uint32 {
	switch {
	case flags&sass.H0H0 != 0:
		bits = bits & 0xffff * 0x10001
	case flags&sass.H1H1 != 0:
		bits = bits >> 16 * 0x10001
	case flags&sass.H0NH1 != 0:
		bits = bits<<16 | bits>>16 ^ 0x8000
	case flags&sass.Not != 0:
		bits = ^bits
	}
	if flags&sass.Abs != 0 {
		bits &^= format.SignBits()
	}
	switch {
	case flags&sass.Neg == 0:
		return bits
	case isFloat:
		return bits ^ format.SignBits()
	}
	return -bits
}

// loadOperand puts the leaves of an operand into registers of the slot's file.
func (s *Selector) loadOperand(v ir.Value, slot *sass.Slot, operand []ir.Arg) {
	first := operand[0].Value
	switch {
	case slot.File == sass.KindNone:
		panic(fmt.Sprintf("slot %d of %s cannot take its argument", operand[0].Slot, s.InstString(v)))
	case slot.File == sass.KindUR:
		for i, a := range operand {
			operand[i].Value = s.EmitCopy(ir.Uniform, ir.PlainCopy, a.Value)
		}
	case len(operand) == 2 && s.Op(first).IsLeaf() != s.Op(operand[1].Value).IsLeaf():
		s.completePair(operand)
	case !s.Op(first).IsLeaf() || len(operand) > 2 || len(operand) == 2 && !s.Op(operand[1].Value).IsLeaf():
		s.copyLeaves(operand)
	case len(operand) == 1:
		s.copies = ir.Extend(s.copies, len(s.Insts))
		if known := &s.copies[first]; s.Inst(known.single).Block != s.Block {
			known.single = s.EmitCopy(ir.B32, ir.PlainCopy, first)
		}
		operand[0].Value = s.copies[first].single
	default:
		s.copies = ir.Extend(s.copies, len(s.Insts))
		if known := &s.copies[first]; s.Inst(known.pair).Block != s.Block || s.Arg(known.pair+1, 0) != operand[1].Value {
			known.pair = s.EmitCopy(ir.B32, ir.PairCopy, first)
			s.EmitCopy(ir.B32, ir.PairCopy, operand[1].Value)
		}
		operand[0].Value, operand[1].Value = s.copies[first].pair, s.copies[first].pair+1
	}
}

// completePair loads the constant half of a pair, unless it still lies beside the other half.
func (s *Selector) completePair(pair []ir.Arg) {
	s.copies = ir.Extend(s.copies, len(s.Insts))
	half, known := &pair[0], &s.copies[pair[1].Value].single
	if !s.Op(half.Value).IsLeaf() {
		half, known = &pair[1], &s.copies[pair[0].Value].pair
	}
	if s.Inst(*known).Block == s.Block && s.Arg(*known, 0) == half.Value {
		half.Value = *known
	} else if s.copyLeaves(pair); s.Op(half.Value) == ir.Copy {
		*known = half.Value
	}
}

// copyLeaves gives each leaf of a tuple a register of its own. An undefined one needs no value.
func (s *Selector) copyLeaves(tuple []ir.Arg) {
	for i, a := range tuple {
		if op := s.Op(a.Value); op.IsLeaf() && op != ir.Undef {
			tuple[i].Value = s.EmitCopy(s.Type(a.Value), ir.TupleCopy, a.Value)
		}
	}
}
