package ir

import (
	"fmt"
	"strings"
)

var opNames = [firstMachine]string{
	Invalid: "invalid", Const: "const", ConstBank: "constbank", Undef: "undef", StackPointer: "sp", Result: "result",
	Read: "read", Phi: "phi", Params: "params", Copy: "copy", Add: "add", Sub: "sub", Mul: "mul", MulHiU: "mulhi.u",
	MulHiS: "mulhi.s", MulWideU: "mulwide.u", MulWideS: "mulwide.s", MinU: "min.u", MinS: "min.s", MaxU: "max.u",
	MaxS: "max.s", And: "and", Or: "or", Xor: "xor", Not: "not", Shl: "shl", ShrU: "shr.u", ShrS: "shr.s",
	Compare: "compare", Select: "select", Pack: "pack", Lo: "lo", Hi: "hi", ZeroExtend: "zext", SignExtend: "sext",
	FNeg: "fneg", FAbs: "fabs", ToGeneric: "togeneric", FromGeneric: "fromgeneric", Call: "call",
	CallSystem: "callsystem", Jump: "jump", Branch: "branch", BranchIfAbsent: "branchifabsent",
	Exit: "exit", Trap: "trap", Return: "return",
}

func (op Op) String() string {
	if op.IsMachine() {
		return op.Sass().String()
	}
	return opNames[op]
}

// ValueString returns v as an operand: a leaf's content, or a letter for the type and the id.
func (f *Func) ValueString(v Value) string {
	switch in := &f.Insts[v]; {
	case in.Op == Const:
		return fmt.Sprintf("%#x", in.Aux)
	case in.Op == ConstBank:
		return fmt.Sprintf("c[%d][%#x]", in.Aux>>32, uint32(in.Aux))
	case in.Op.IsLeaf():
		return in.Op.String()
	default:
		return fmt.Sprintf("%c%d", "_prdbuqs"[in.Type], v)
	}
}

// InstString returns the instruction v as text.
func (f *Func) InstString(v Value) string {
	var s strings.Builder
	in := &f.Insts[v]
	for r := v; r < v+Value(in.Results); r++ {
		s.WriteString(f.ValueString(r) + " ")
	}
	if in.Results > 0 {
		s.WriteString("= ")
	}
	s.WriteString(in.Op.String())
	if in.Aux != 0 {
		fmt.Fprintf(&s, "[%#x]", in.Aux)
	}
	for _, a := range f.Args(v) {
		s.WriteByte(' ')
		if in.Op.IsMachine() {
			fmt.Fprintf(&s, "%d:", a.Slot)
		}
		s.WriteString(f.ValueString(a.Value))
		if a.Flags != 0 {
			fmt.Fprintf(&s, "/%#x", a.Flags)
		}
	}
	return s.String()
}

// String returns the function as text.
func (f *Func) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "func %s\n", f.Name)
	for _, b := range f.Order {
		block := &f.Blocks[b]
		fmt.Fprintf(&s, "b%d: from %v to %v, depth %d\n", b, block.Preds, block.Succs(), f.Depth(b))
		for _, v := range block.Code {
			fmt.Fprintf(&s, "\t%s\n", f.InstString(v))
		}
	}
	return s.String()
}
