package emit

import (
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestReturnAddressesAllowForPadding(t *testing.T) {
	functions := make([]Function, 2)
	e := Emitter{Function: &functions[0], f: &ir.Func{Target: target.SM86}}
	e.callInternal(1)
	e.add(sass.EXIT, 0)
	e.Function = &functions[1]
	e.callSystem(0)
	e.add(sass.RET, 0)
	var k Kernel
	k.Join(target.SM86, functions, &ir.CallGraph{BottomUp: []int32{1, 0}, Callees: [][]int32{{1}, nil}})

	// Each instruction gets a NOP before it and one after, so the i-th lands at 3i+1.
	var padded []sass.Inst
	var moved []int32
	for _, in := range k.Insts {
		moved = append(moved, int32(len(padded)))
		padded = append(padded, sass.Inst{Op: sass.NOP}, in, sass.Inst{Op: sass.NOP})
	}
	k.Finish(padded, append(moved, int32(len(padded))))

	// The code was MOV R1, MOV R2, CALL, EXIT, and then LDC, LEPC, IADD3, IADD3.X, CALL, RET.
	const setsAddress, exit, readsPC, addsDistance, ret = 1, 3, 5, 6, 9
	if got, want := k.Insts[3*setsAddress+1].Args[1], sass.Imm(3*exit*sass.InstBytes); got != want {
		t.Errorf("the internal call returns to %v, want %v", got, want)
	}
	if got, want := k.Insts[3*addsDistance+1].Args[4], sass.Imm((3*ret-(3*readsPC+1))*sass.InstBytes); got != want {
		t.Errorf("the system call returns %v after its LEPC, want %v", got, want)
	}
}
