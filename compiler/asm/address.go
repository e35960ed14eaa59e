package asm

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// valueOperand returns the operand that may hold a code address or a NaN: the instruction's
// target, or else its first immediate. It is nil if there is neither.
func valueOperand(in *sass.Inst) *sass.Operand {
	for _, kind := range [...]sass.Kind{sass.KindTarget, sass.KindImm} {
		for i := range in.Args {
			if in.Args[i].Kind == kind {
				return &in.Args[i]
			}
		}
	}
	return nil
}

// returnAddresses finds the moves that put a call's return address in a register, which nothing in
// the code marks as an address. It maps each such move's index to its call's.
func returnAddresses(insts []sass.Inst) map[int]int {
	moves := map[int]int{}
	call := -1
	for i := len(insts) - 1; i >= 0; i-- {
		in := &insts[i]
		if in.Op.Has(sass.Branch) {
			call = -1
			if in.Op == sass.CALL && !in.Mods.Has(sass.Absolute) {
				call = i
			}
			continue
		}
		address := sass.Imm(uint32(call+1) * sass.InstBytes)
		moved := in.Op == sass.MOV && in.Args[sass.MOVSource] == address ||
			in.Op == sass.IMAD && in.Args[sass.IMADA] == sass.RZ && in.Args[sass.IMADAddend] == address
		if call >= 0 && moved {
			moves[i] = call
			call = -1
		}
	}
	return moves
}

// setReturnDistance takes the code from an LEPC to its call. It finds the IADD3 that adds the written number of
// instructions to the LEPC's result, and makes it add the actual one. It reports false if there is none.
func setReturnDistance(insts []sass.Inst, written int) bool {
	counter := insts[0].Args[sass.LEPCResult]
	for i := range insts {
		in := &insts[i]
		if in.Op != sass.IADD3 || !slices.Contains(in.Args[in.Op.Info().Dsts:], counter) {
			continue
		}
		if distance := valueOperand(in); distance != nil && distance.Value == offsetOf(written) {
			distance.Value = offsetOf(len(insts))
			return true
		}
	}
	return false
}
