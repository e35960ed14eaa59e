package opt

import "github.com/rules-cubin/rules_cubin/compiler/internal/ir"

// This file computes generic operations on constants. Results may have bits beyond their type, which Const drops.

// evaluate computes a binary operation on constants of type t.
func evaluate(in *ir.Inst, t ir.Type, a, b uint64) uint64 {
	sa, sb := t.Signed(a), t.Signed(b)
	switch in.Op {
	case ir.Add:
		return a + b
	case ir.Sub:
		return a - b
	case ir.Mul, ir.MulWideU:
		return a * b
	case ir.MulWideS:
		return uint64(sa * sb)
	case ir.MulHiU:
		return a * b >> 32
	case ir.MulHiS:
		return uint64(sa * sb >> 32)
	case ir.MinU:
		return min(a, b)
	case ir.MaxU:
		return max(a, b)
	case ir.MinS:
		return uint64(min(sa, sb))
	case ir.MaxS:
		return uint64(max(sa, sb))
	case ir.And:
		return a & b
	case ir.Or:
		return a | b
	case ir.Xor:
		return a ^ b
	case ir.Shl:
		return a << b
	case ir.ShrU:
		return a >> b
	case ir.ShrS:
		return uint64(sa >> b)
	case ir.Pack:
		return a | b<<32
	case ir.Compare:
		if ir.Cond(in.Aux).Holds(t, a, b) {
			return 1
		}
		return 0
	}
	panic("opt: cannot evaluate " + in.Op.String())
}

// evaluateUnary computes a unary operation on a constant.
func evaluateUnary(in *ir.Inst, c uint64) uint64 {
	switch in.Op {
	case ir.Copy, ir.Lo, ir.ZeroExtend:
		return c
	case ir.Not:
		return ^c
	case ir.Hi:
		return c >> 32
	case ir.SignExtend:
		return uint64(int32(c))
	case ir.FNeg:
		return c ^ signBits(in)
	case ir.FAbs:
		return c &^ signBits(in)
	}
	panic("opt: cannot evaluate " + in.Op.String())
}

// signBits returns the bits that an FNeg or FAbs changes.
func signBits(in *ir.Inst) uint64 {
	sign := uint64(ir.FloatFormat(in.Aux).SignBits())
	if in.Type == ir.B64 {
		return sign << 32
	}
	return sign
}
