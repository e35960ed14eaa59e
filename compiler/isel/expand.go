package isel

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// halves are the two words of a 64-bit value.
type halves struct{ lo, hi ir.Value }

// Expand rewrites 64-bit values as pairs of words, and address conversions and sign changes as
// arithmetic. It leaves dead code behind.
func (s *Selector) Expand() {
	s.uses, s.halves = s.CountUses(s.uses), ir.Zeroed(s.halves, len(s.Insts))
	s.partner = ir.Zeroed(s.partner, len(s.Insts))
	s.findHighUses()
	widePhis := s.work[:0]
	for _, b := range s.Order {
		s.findProducts(b)
		for _, v := range s.Rebuild(b) {
			s.Line = s.Inst(v).Line
			s.ResolveArgs(v)
			switch in := s.Inst(v); {
			case s.Resolve(v) != v:
			case s.partner[v] != ir.None:
				s.mergeProducts(v)
			case in.Type == ir.B64 && in.Op == ir.Phi:
				widePhis = append(widePhis, v)
				s.halves[v] = halves{s.Emit(ir.Phi, ir.B32, 0), s.Emit(ir.Phi, ir.B32, 0)}
			case in.Type == ir.B64:
				s.halves[v] = s.expandWide(v)
			case in.Op.IsMachine():
				s.expandArgs(v)
				s.Append(v)
			default:
				if with := s.expandNarrow(v); with != v {
					s.Replace(v, with)
				} else {
					s.Append(v)
				}
			}
		}
	}
	for _, phi := range widePhis {
		for i := range s.Args(phi) {
			s.AddArg(s.halves[phi].lo, ir.Arg{Value: s.split(s.Arg(phi, i)).lo})
		}
		for i := range s.Args(phi) {
			s.AddArg(s.halves[phi].hi, ir.Arg{Value: s.split(s.Arg(phi, i)).hi})
		}
	}
	s.work = widePhis
	s.ResolvePhis()
}

// lowFromLow reports whether the low half of an operation depends on the low halves of its arguments alone.
func lowFromLow(op ir.Op) bool {
	switch op {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Not, ir.Shl, ir.Select, ir.Phi, ir.Copy, ir.Lo, ir.FromGeneric:
		return true
	}
	return false
}

// findHighUses marks the values whose high half matters. Shared addresses are often computed in 64 bits.
func (s *Selector) findHighUses() {
	s.needsHigh, s.work = ir.Zeroed(s.needsHigh, len(s.Insts)), s.work[:0]
	demand := func(v ir.Value) {
		for _, a := range s.Args(v) {
			if s.Type(a.Value) == ir.B64 && !s.needsHigh[a.Value] {
				s.needsHigh[a.Value], s.work = true, append(s.work, a.Value)
			}
		}
	}
	for _, b := range s.Order {
		for _, v := range s.Blocks[b].Code {
			if !lowFromLow(s.Op(v)) {
				demand(v)
			}
		}
	}
	for i := 0; i < len(s.work); i++ {
		demand(s.work[i])
	}
}

func (s *Selector) split(v ir.Value) halves {
	switch in := s.Inst(v); in.Op {
	case ir.Const:
		bits := in.Aux
		return halves{s.Const32(uint32(bits)), s.Const32(uint32(bits >> 32))}
	case ir.Undef:
		return halves{s.Undef(ir.B32), s.Undef(ir.B32)}
	}
	return s.halves[v]
}

func (s *Selector) expandArgs(v ir.Value) {
	if !slices.ContainsFunc(s.Args(v), func(a ir.Arg) bool { return s.Type(a.Value) == ir.B64 }) {
		return
	}
	s.args = s.args[:0]
	for _, a := range s.Args(v) {
		if s.Type(a.Value) == ir.B64 {
			h := s.split(a.Value)
			a.Value = h.lo
			s.args = append(s.args, a)
			a.Value = h.hi
		}
		s.args = append(s.args, a)
	}
	s.SetArgs(v, s.args...)
}

// windowBase returns the generic address at which a window starts.
func (s *Selector) windowBase(w ir.Window) halves {
	offset := [...]uint32{
		ir.SharedWindow: target.SharedWindowOffset, ir.LocalWindow: target.LocalWindowOffset, ir.ConstWindow: s.Target.ConstWindowOffset,
	}[w]
	return halves{s.ConstBank(target.ParamBank, offset), s.ConstBank(target.ParamBank, offset+4)}
}

// isLowWord reports whether an address in the window is the low word of its generic address.
func (s *Selector) isLowWord(w ir.Window) bool { return w == ir.SharedWindow && s.Target.HasClusters }

// expandNarrow returns the value that stands for v, which is no wider than a word.
func (s *Selector) expandNarrow(v ir.Value) ir.Value {
	switch in := *s.Inst(v); in.Op {
	case ir.Lo:
		return s.split(s.Arg(v, 0)).lo
	case ir.Hi:
		return s.split(s.Arg(v, 0)).hi
	case ir.FromGeneric:
		if s.isLowWord(ir.Window(in.Aux)) {
			return s.split(s.Arg(v, 0)).lo
		}
		return s.Binary(ir.Sub, s.split(s.Arg(v, 0)).lo, s.windowBase(ir.Window(in.Aux)).lo)
	case ir.FNeg, ir.FAbs:
		return s.changeSign(&in, s.Arg(v, 0))
	case ir.Compare:
		if s.Type(s.Arg(v, 0)) == ir.B64 {
			return s.compareWide(ir.Cond(in.Aux), s.split(s.Arg(v, 0)), s.split(s.Arg(v, 1)))
		}
	}
	return v
}

func (s *Selector) changeSign(in *ir.Inst, word ir.Value) ir.Value {
	sign := ir.FloatFormat(in.Aux).SignBits()
	if in.Op == ir.FNeg {
		return s.Binary(ir.Xor, word, s.Const32(sign))
	}
	return s.Binary(ir.And, word, s.Const32(^sign))
}

func (s *Selector) expandWide(v ir.Value) halves {
	in, first, last := *s.Inst(v), s.Arg(v, 0), s.Arg(v, len(s.Args(v))-1)
	zero, unneeded := s.Const32(0), s.Undef(ir.B32)
	var x, y halves
	if s.Type(first) == ir.B64 {
		x = s.split(first)
	}
	if s.Type(last) == ir.B64 {
		y = s.split(last)
	}
	switch in.Op {
	case ir.Copy:
		return x
	case ir.Pack:
		return halves{first, last}
	case ir.ZeroExtend:
		return halves{first, zero}
	case ir.SignExtend:
		return halves{first, s.Binary(ir.ShrS, first, s.Const32(31))}
	case ir.Not:
		return halves{s.Unary(ir.Not, x.lo), s.Unary(ir.Not, x.hi)}
	case ir.And, ir.Or, ir.Xor:
		return halves{s.Binary(in.Op, x.lo, y.lo), s.Binary(in.Op, x.hi, y.hi)}
	case ir.FNeg, ir.FAbs:
		return halves{x.lo, s.changeSign(&in, x.hi)}
	case ir.Select:
		return s.selectWide(first, s.split(s.Arg(v, 1)), y)
	case ir.MinU, ir.MinS, ir.MaxU, ir.MaxS:
		cond := [...]ir.Cond{ir.Less, ir.Less | ir.Signed, ir.Greater, ir.Greater | ir.Signed}[in.Op-ir.MinU]
		return s.selectWide(s.compareWide(cond, x, y), x, y)
	case ir.ToGeneric:
		if s.isLowWord(ir.Window(in.Aux)) {
			return halves{first, s.Simple(sass.S2R, 0, s.Const32(uint32(sass.SRSharedHi)))}
		}
		return s.addWords(ir.Add, halves{first, s.Binary(ir.ShrS, first, s.Const32(31))}, s.windowBase(ir.Window(in.Aux)))
	case ir.Shl:
		return halves{s.Binary(ir.Shl, x.lo, last), s.Simple(sass.SHF, sass.U64|sass.Hi, x.lo, last, x.hi)}
	case ir.ShrU:
		return halves{s.Simple(sass.SHF, sass.U64|sass.Right, x.lo, last, x.hi), s.Binary(in.Op, x.hi, last)}
	case ir.ShrS:
		return halves{s.Simple(sass.SHF, sass.S64|sass.Right, x.lo, last, x.hi), s.Binary(in.Op, x.hi, last)}
	case ir.MulWideU, ir.MulWideS:
		if !s.needsHigh[v] {
			return halves{s.Binary(ir.Mul, first, last), unneeded}
		}
		return s.multiplyWide(in.Op, first, last, halves{zero, zero})
	}
	switch {
	case !s.needsHigh[v]:
		return halves{s.Binary(in.Op, x.lo, y.lo), unneeded}
	case in.Op == ir.Mul:
		return s.multiplyAdd(x, y, halves{zero, zero})
	case in.Op == ir.Sub:
		return s.addWords(ir.Sub, x, y)
	}
	return s.addWide(v, first, last)
}

func (s *Selector) selectWide(p ir.Value, x, y halves) halves {
	return halves{s.Select(p, x.lo, y.lo), s.Select(p, x.hi, y.hi)}
}

func (s *Selector) compareWide(cond ir.Cond, x, y halves) ir.Value {
	const lowSlot = 5
	switch order := cond &^ ir.Signed; {
	case order == ir.Equal:
		return s.Binary(ir.And, s.Compare(order, x.lo, y.lo), s.Compare(order, x.hi, y.hi))
	case order == ir.NotEqual:
		return s.Binary(ir.Or, s.Compare(order, x.lo, y.lo), s.Compare(order, x.hi, y.hi))
	case (order == ir.Less || order == ir.GreaterEqual) && s.IsConst(y.lo, 0),
		(order == ir.Greater || order == ir.LessEqual) && s.IsConst(y.lo, ir.B32.Mask()):
		return s.Compare(cond, x.hi, y.hi)
	default:
		low := s.Simple(sass.ISETP, compareMods(order), x.lo, y.lo)
		return s.Machine(sass.ISETP, compareMods(cond)|sass.X, sass.FirstResult, ir.In(2, x.hi), ir.In(3, y.hi), ir.In(lowSlot, low))
	}
}

func (s *Selector) multiplyWide(op ir.Op, a, b ir.Value, addend halves) halves {
	mods := sass.U32
	if op == ir.MulWideS || op == ir.SignExtend {
		mods = 0
	}
	v := s.Machine(sass.IMADWide, mods, sass.FirstResult, ir.In(2, a), ir.In(3, b), ir.In(4, addend.lo), ir.In(4, addend.hi))
	return halves{v, v + 1}
}

func (s *Selector) multiplyAdd(x, y, addend halves) halves {
	sum := s.multiplyWide(ir.MulWideU, x.lo, y.lo, addend)
	sum.hi = s.Binary(ir.Add, s.Binary(ir.Mul, x.lo, y.hi), sum.hi)
	sum.hi = s.Binary(ir.Add, s.Binary(ir.Mul, x.hi, y.lo), sum.hi)
	return sum
}

// The slots of IADD3.
const (
	addA = 3 + iota
	addB
	addC
	addCarry
	addSecondCarry
)

// addWords adds or subtracts with a carry between the halves.
func (s *Selector) addWords(op ir.Op, x, y halves) halves {
	if s.IsConst(y.lo, 0) {
		return halves{x.lo, s.Binary(op, x.hi, y.hi)}
	}
	var low, high sass.OperandFlags
	if op == ir.Sub {
		low, high = sass.Neg, sass.Not
	}
	lo := s.Machine(sass.IADD3, 0, 0b11, ir.In(addA, x.lo), ir.In(addB, y.lo).With(low))
	return halves{lo, s.Machine(sass.IADD3, sass.X, sass.FirstResult, ir.In(addA, x.hi), ir.In(addB, y.hi).With(high), ir.In(addCarry, lo+1))}
}

// addWide finds the cheapest way to add two 64-bit values, folding in what made either.
func (s *Selector) addWide(v, x, y ir.Value) halves {
	both := [2][2]ir.Value{{x, y}, {y, x}}
	for _, pair := range both {
		if term := pair[0]; s.Op(term) == ir.MulWideU || s.Op(term) == ir.MulWideS {
			if s.Op(pair[1]) != ir.Const || s.uses[term] == 1 {
				return s.multiplyWide(s.Op(term), s.Arg(term, 0), s.Arg(term, 1), s.split(pair[1]))
			}
		}
	}
	for _, pair := range both {
		term, other := pair[0], s.split(pair[1])
		switch op := s.Op(term); {
		case op == ir.SignExtend, op == ir.ZeroExtend && !s.Op(other.lo).IsLeaf():
			return s.multiplyWide(op, s.Arg(term, 0), s.Const32(1), other)
		case op == ir.Const && !s.Op(other.lo).IsLeaf() && s.Inst(term).Aux == uint64(int32(s.Inst(term).Aux)):
			return s.multiplyWide(ir.MulWideS, s.Const32(1), s.split(term).lo, other)
		case op == ir.Mul && s.fusible(term, v):
			return s.multiplyAdd(s.split(s.Arg(term, 0)), s.split(s.Arg(term, 1)), other)
		case op == ir.Shl && s.Op(s.Arg(term, 1)) == ir.Const && s.Inst(s.Arg(term, 1)).Aux < 32 && s.sameLoop(term, v):
			const a, b, c, shift, carry = 2, 3, 4, 5, 6
			index, count := s.split(s.Arg(term, 0)), ir.In(shift, s.Arg(term, 1))
			lo := s.Machine(sass.LEA, 0, 0b11, ir.In(a, index.lo), ir.In(b, other.lo), count)
			return halves{lo, s.Machine(sass.LEA, sass.Hi|sass.X, sass.FirstResult, ir.In(a, index.lo), ir.In(b, other.hi), ir.In(c, index.hi), count, ir.In(carry, lo+1))}
		}
	}
	for _, pair := range both {
		if term := pair[0]; s.Op(term) == ir.Add && s.fusible(term, v) && s.Op(s.halves[term].lo).Is(sass.IADD3) && s.Inst(s.halves[term].lo).Results == 2 {
			a, b, c := s.split(s.Arg(term, 0)), s.split(s.Arg(term, 1)), s.split(pair[1])
			lo := s.Machine(sass.IADD3, 0, 0b111, ir.In(addA, a.lo), ir.In(addB, b.lo), ir.In(addC, c.lo))
			return halves{lo, s.Machine(sass.IADD3, sass.X, sass.FirstResult,
				ir.In(addA, a.hi), ir.In(addB, b.hi), ir.In(addC, c.hi), ir.In(addCarry, lo+1), ir.In(addSecondCarry, lo+2))}
		}
	}
	return s.addWords(ir.Add, s.split(x), s.split(y))
}
