package isel

import (
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// SelectAll rewrites each generic operation as one SASS instruction. Going from users to definitions,
// it folds in the operands that nothing else needs, and drops those.
func (s *Selector) SelectAll() {
	s.uses = s.CountUses(s.uses)
	for _, b := range slices.Backward(s.Order) {
		code := s.Blocks[b].Code
		kept := len(code)
		for _, v := range slices.Backward(code) {
			if s.unused(v) && s.IsPure(v) {
				s.countArgs(v, -1)
				continue
			}
			if op := s.Op(v); op > ir.Copy && op < ir.Call {
				s.selectOne(v)
			} else if op.Is(sass.LDS) || op.Is(sass.STS) || op.Is(sass.ATOMS) && s.Target.ScalesSharedAtomics {
				s.scaleAddress(v)
			}
			kept--
			code[kept] = v
		}
		s.Blocks[b].Code = append(code[:0], code[kept:]...)
	}
}

func (s *Selector) unused(v ir.Value) bool {
	for r := v; r < v+ir.Value(s.Inst(v).Results); r++ {
		if s.uses[r] > 0 {
			return false
		}
	}
	return true
}

func (s *Selector) countArgs(v ir.Value, delta int32) {
	s.uses = ir.Extend(s.uses, len(s.Insts))
	for _, a := range s.Args(v) {
		s.uses[a.Value] += delta
	}
}

// become changes v, in place, into a SASS instruction whose first destination is v.
func (s *Selector) become(v ir.Value, op sass.Op, mods sass.Mods, args ...ir.Arg) {
	s.countArgs(v, -1)
	s.SetArgs(v, args...)
	s.countArgs(v, 1)
	in := s.Inst(v)
	in.Op, in.Aux = ir.MachineOp(op), uint64(mods)
}

func (s *Selector) sameLoop(x, user ir.Value) bool {
	b := s.Inst(x).Block
	return b != ir.NoBlock && s.Nodes[b].Loop == s.Nodes[s.Inst(user).Block].Loop
}

// fusible reports whether folding x into its user makes x disappear, without moving its work into a loop.
func (s *Selector) fusible(x, user ir.Value) bool { return s.sameLoop(x, user) && s.uses[x] == 1 }

// smallShift returns the operand and the count of a shift by a constant from 1 to 31.
func (s *Selector) smallShift(v ir.Value, op ir.Op) (x ir.Value, count uint32, ok bool) {
	if s.Op(v) != op {
		return ir.None, 0, false
	}
	c, ok := s.ConstOf(s.Arg(v, 1))
	return s.Arg(v, 0), uint32(c), ok && c > 0 && c < 32
}

func (s *Selector) selectOne(v ir.Value) {
	in, args := *s.Inst(v), s.Args(v)
	x, y := args[0].Value, args[len(args)-1].Value
	signedness := sass.U32
	if in.Op == ir.MulHiS || in.Op == ir.MinS || in.Op == ir.MaxS {
		signedness = 0
	}
	if low, high, count := s.funnel(v); count != 0 {
		s.become(v, sass.SHF, sass.U32|sass.Hi, ir.In(1, low), ir.In(2, s.Const32(count)), ir.In(3, high))
		return
	}
	switch in.Op {
	case ir.Add, ir.Sub:
		s.selectAdd(v, x, y)
	case ir.Mul:
		s.become(v, sass.IMAD, 0, ir.In(1, x), ir.In(2, y))
	case ir.MulHiU, ir.MulHiS:
		s.become(v, sass.IMADHi, signedness, ir.In(2, x), ir.In(3, y))
	case ir.MinU, ir.MinS, ir.MaxU, ir.MaxS:
		s.become(v, s.minMaxOp(), signedness, ir.In(1, x), ir.In(2, y), ir.In(3, s.Bool(in.Op <= ir.MinS)))
	case ir.Shl:
		s.become(v, sass.SHF, sass.U32, ir.In(1, x), ir.In(2, y))
	case ir.ShrU:
		s.become(v, sass.SHF, sass.U32|sass.Right|sass.Hi, ir.In(2, y), ir.In(3, x))
	case ir.ShrS:
		s.become(v, sass.SHF, sass.S32|sass.Right|sass.Hi, ir.In(2, y), ir.In(3, x))
	case ir.Compare:
		s.selectCompare(v, ir.Cond(in.Aux), x, y)
	case ir.Select:
		if in.Type == ir.Pred {
			s.selectLogic(v, v)
		} else {
			s.become(v, sass.SEL, 0, ir.In(1, s.Arg(v, 1)), ir.In(2, y), s.predicate(3, x))
		}
	case ir.And, ir.Or, ir.Xor, ir.Not:
		if in.Type != ir.Pred || !s.selectCombinedCompare(v) {
			s.selectLogic(v, v)
		}
	default:
		panic(fmt.Sprintf("no instruction for %s", s.InstString(v)))
	}
}

// minMaxOp follows ptxas, which has no use for IMNMX where there is VIMNMX.
func (s *Selector) minMaxOp() sass.Op {
	if sass.VIMNMX.Supported(s.Target) {
		return sass.VIMNMX
	}
	return sass.IMNMX
}

// scaleAddress lets a shared access do the shift that turns an index into its address.
func (s *Selector) scaleAddress(v ir.Value) {
	base := &s.Args(v)[0]
	if index, count, ok := s.smallShift(base.Value, ir.Shl); ok && count >= 2 && count <= 4 && base.Flags == 0 && !s.Op(index).IsLeaf() {
		s.uses[base.Value]--
		s.uses[index]++
		base.Value, base.Flags = index, sass.X4<<(count-2)
	}
}

// predicate returns the argument for p, with negations as a flag.
func (s *Selector) predicate(slot int, p ir.Value) ir.Arg {
	a := ir.In(slot, p)
	for s.Op(a.Value) == ir.Not {
		a.Value, a.Flags = s.Arg(a.Value, 0), a.Flags^sass.Not
	}
	return a
}

func compareMods(cond ir.Cond) sass.Mods {
	mods := sass.Mods(cond&^ir.Signed) * sass.CmpLT
	if cond&ir.Signed == 0 {
		mods |= sass.U32
	}
	return mods
}

// The slots of the comparisons.
const (
	compareA = 2 + iota
	compareB
	compareWith
)

func (s *Selector) selectCompare(v ir.Value, cond ir.Cond, x, y ir.Value) {
	if op := s.Op(x); cond == ir.NotEqual && s.IsConst(y, 0) && op >= ir.And && op <= ir.Xor && s.fusible(x, v) {
		s.selectLogic(v, x)
		s.Inst(v).Slot = 1
		return
	}
	s.become(v, sass.ISETP, compareMods(cond), ir.In(compareA, x), ir.In(compareB, y))
}

// selectCombinedCompare folds a logic operation on predicates into the comparison that makes one of them.
func (s *Selector) selectCombinedCompare(v ir.Value) bool {
	op := s.Op(v)
	if op == ir.Not {
		return false
	}
	for _, side := range [2]int{1, 0} {
		operand := s.Arg(v, side)
		source := s.predicate(0, operand)
		in := *s.Inst(source.Value)
		if !s.fusible(operand, v) || s.uses[source.Value] != 1 || in.Block != s.Inst(v).Block {
			continue
		}
		machine, mods, opposite := in.Op.Sass(), in.Mods(), sass.CmpT
		switch {
		case in.Op == ir.Compare:
			machine, mods, opposite = sass.ISETP, compareMods(ir.Cond(in.Aux)), sass.CmpNum
		case !in.Op.Is(sass.FSETP) && !in.Op.Is(sass.DSETP) && !in.Op.Is(sass.ISETP), in.Results != 1, in.Slot != 0,
			mods.Bool() != sass.BoolAnd, mods.Cmp() > sass.CmpT, s.SlotArg(source.Value, compareWith) != nil,
			mods.Has(sass.X) && source.Flags != 0:
			continue
		case machine == sass.ISETP:
			opposite = sass.CmpNum
		}
		if source.Flags != 0 {
			mods ^= opposite
		}
		s.args = append(s.args[:0], s.Args(source.Value)...)
		if in.Op == ir.Compare {
			s.args[0].Slot, s.args[1].Slot = compareA, compareB
		}
		s.args = append(s.args, s.predicate(compareWith, s.Arg(v, 1-side)))
		slices.SortStableFunc(s.args, func(a, b ir.Arg) int { return int(a.Slot) - int(b.Slot) })
		s.become(v, machine, mods|[...]sass.Mods{sass.BoolAnd, sass.BoolOr, sass.BoolXor}[op-ir.And], s.args...)
		return true
	}
	return false
}

// funnel matches a sum of two opposite shifts whose bits complete each other. count is 0 if v is none.
func (s *Selector) funnel(v ir.Value) (low, high ir.Value, count uint32) {
	if op := s.Op(v); op != ir.Add && op != ir.Or && op != ir.Xor {
		return ir.None, ir.None, 0
	}
	x, y := s.Arg(v, 0), s.Arg(v, 1)
	if s.Op(x) != ir.Shl {
		x, y = y, x
	}
	high, left, ok := s.smallShift(x, ir.Shl)
	low, right, alsoOK := s.smallShift(y, ir.ShrU)
	if !ok || !alsoOK || left+right != 32 {
		return ir.None, ir.None, 0
	}
	return low, high, left
}

func (s *Selector) isFunnel(v ir.Value) bool {
	_, _, count := s.funnel(v)
	return count != 0
}

func (s *Selector) selectAdd(v, x, y ir.Value) {
	terms := [2]ir.Arg{{Value: x}, {Value: y}}
	if s.Op(v) == ir.Sub {
		terms[1].Flags = sass.Neg
	}
	for i, term := range terms {
		if s.fusible(term.Value, v) && s.selectScaledAdd(v, term, terms[1-i]) {
			return
		}
	}
	for i, term := range terms {
		op := s.Op(term.Value)
		if op != ir.Add && op != ir.Sub || !s.fusible(term.Value, v) || s.isFunnel(term.Value) {
			continue
		}
		a, b, c := ir.In(addA, s.Arg(term.Value, 0)).With(term.Flags), ir.In(addB, s.Arg(term.Value, 1)).With(term.Flags), terms[1-i]
		if c.Slot = addC; op == ir.Sub {
			b.Flags ^= sass.Neg
		}
		if a.Flags&b.Flags == 0 && (!TakesPort(s.Func, c.Value) || !TakesPort(s.Func, a.Value) && !TakesPort(s.Func, b.Value)) {
			s.become(v, sass.IADD3, 0, a, b, c)
			return
		}
	}
	// A shift with several users still folds, as it disappears once all have taken it.
	for i, term := range terms {
		if s.Op(term.Value) == ir.Shl && s.Inst(term.Value).Block == s.Inst(v).Block && s.uses[term.Value] <= 3 && s.selectScaledAdd(v, term, terms[1-i]) {
			return
		}
	}
	s.become(v, sass.IADD3, 0, ir.In(addA, x), ir.In(addB, y).With(terms[1].Flags))
}

// selectScaledAdd matches a product or a shifted value, plus an addend.
func (s *Selector) selectScaledAdd(v ir.Value, term, addend ir.Arg) bool {
	const leaA, leaB, leaShift = 2, 3, 5
	op := s.Op(term.Value)
	if op == ir.Mul {
		a, b := s.Arg(term.Value, 0), s.Arg(term.Value, 1)
		if factor, ok := s.ConstOf(b); ok && term.Flags != 0 {
			b = s.Const32(-uint32(factor))
		} else if term.Flags != 0 {
			return false
		}
		s.become(v, sass.IMAD, 0, ir.In(1, a), ir.In(2, b), ir.In(3, addend.Value).With(addend.Flags))
		return true
	}
	if op < ir.Shl || op > ir.ShrS {
		return false
	}
	x, count, ok := s.smallShift(term.Value, op)
	switch {
	case !ok || TakesPort(s.Func, x) || op != ir.Shl && term.Flags|addend.Flags != 0:
		return false
	case term.Flags|addend.Flags != 0:
		factor := uint32(1) << count
		if term.Flags != 0 {
			factor = -factor
		}
		s.become(v, sass.IMAD, 0, ir.In(1, x), ir.In(2, s.Const32(factor)), ir.In(3, addend.Value).With(addend.Flags))
		return true
	case op != ir.Shl:
		count = 32 - count
	}
	mods := [...]sass.Mods{0, sass.Hi, sass.Hi | sass.SX32}[op-ir.Shl]
	s.become(v, sass.LEA, mods, ir.In(leaA, x), ir.In(leaB, addend.Value), ir.In(leaShift, s.Const32(count)))
	return true
}
