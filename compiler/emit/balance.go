package emit

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// maxImbalance bounds, in cycles, how long a busy stretch of one pipe is remembered.
const maxImbalance = 16

// Balance runs moves, additions and shifts as multiplications where the ALU is the busier pipe.
func Balance(model *sass.Model, insts []sass.Inst) {
	aluAhead := 0
	for i := range insts {
		in := &insts[i]
		switch class := in.Class(); class {
		case sass.ClassALU:
			if aluAhead > 0 && asMultiply(in) {
				aluAhead -= 2
			} else {
				aluAhead += 2
			}
		case sass.ClassFMA, sass.ClassIMAD, sass.ClassIMADWide, sass.ClassFP16, sass.ClassFP16F32:
			aluAhead -= int(model.Timing(in.Op, in.Mods).Interval)
		}
		aluAhead = min(max(aluAhead, -maxImbalance), maxImbalance)
	}
}

// asMultiply rewrites an instruction as an IMAD, if one does the same.
func asMultiply(in *sass.Inst) bool {
	args := in.Args
	zero := func(o sass.Operand) bool { return o == absent || o == sass.RZ }
	plain := func(o sass.Operand) bool { return o.Kind == sass.KindR && o.Flags == 0 }
	var a, b, c sass.Operand
	switch mods := in.Mods; {
	case in.Op == sass.MOV:
		in.Op = sass.IMAD
		in.Mods = sass.U32
		in.Args = [sass.MaxArgs]sass.Operand{0: args[0], 3: args[1]}
		return true
	case in.Op == sass.SHF && mods == sass.U32 && args[2].Kind == sass.KindImm && args[2].Value < 32:
		a, b = args[1], sass.Imm(1<<args[2].Value)
	case in.Op == sass.LEA && mods == 0 && args[1] == absent && plain(args[3]):
		a, b, c = args[2], sass.Imm(1<<args[5].Value), args[3]
	case in.Op == sass.IADD3 && mods == 0 && args[1] == absent && args[2] == absent && zero(args[5]) && args[4].Kind == sass.KindR:
		a, b, c = args[3], sass.Imm(1), args[4]
	}
	if !plain(a) {
		return false
	}
	in.Op = sass.IMAD
	in.Mods = 0
	in.Args = [sass.MaxArgs]sass.Operand{args[0], a, b, c}
	return true
}
