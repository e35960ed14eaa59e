package emit

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Kernel is a kernel's code followed by that of the functions that it calls.
type Kernel struct {
	Insts              []sass.Inst
	Lines              []int32
	Starts             []int32 // of each function, then the end
	calls, systemCalls []int32

	Registers                       int32
	StackSize                       int // bytes on the deepest chain of calls, with each recursion taken once
	SpillStoreBytes, SpillLoadBytes int
	stacks                          []int // by function, with its callees'
}

// Join lays the functions out after a prologue. A function that nothing calls is empty.
func (k *Kernel) Join(t *target.Target, functions []Function, calls *ir.CallGraph) {
	k.sumUp(functions, calls)
	size := 32 // for the prologue and the padding
	for i := range functions {
		size += len(functions[i].Insts)
	}
	k.Insts = ir.Room(k.Insts, size)
	k.Lines = ir.Room(k.Lines, size)
	k.Starts = k.Starts[:0]
	k.calls = k.calls[:0]
	k.systemCalls = k.systemCalls[:0]
	stackTop := sass.Const(target.ParamBank, target.StackTopOffset)
	k.Insts = append(k.Insts, sass.Inst{Op: sass.MOV, Args: [sass.MaxArgs]sass.Operand{stackPointer, stackTop}})
	if frame := functions[0].Frame; frame > 0 {
		k.Insts = append(k.Insts, moveStackPointer(-frame))
	}
	if slices.ContainsFunc(functions, func(f Function) bool { return f.usesDescriptor }) {
		descriptor := sass.Const(target.ParamBank, t.DescriptorOffset)
		k.Insts = append(k.Insts, sass.Inst{Op: sass.ULDC, Mods: sass.B64, Args: [sass.MaxArgs]sass.Operand{usualDescriptor, descriptor}})
	}
	k.Lines = append(k.Lines, make([]int32, len(k.Insts))...)
	for i := range functions {
		f, start := &functions[i], int32(len(k.Insts))
		k.Insts = append(k.Insts, f.Insts...)
		k.Lines = append(k.Lines, f.Lines...)
		k.Starts = append(k.Starts, start)
		for j := int(start); j < len(k.Insts); j++ {
			in := &k.Insts[j]
			for slot := range in.Args[:2] {
				if a := &in.Args[slot]; a.Kind == sass.KindTarget && in.Op != sass.CALL {
					a.Value += uint32(start)
				}
			}
			if in.Op == sass.LEPC && t.SM < 90 {
				k.systemCalls = append(k.systemCalls, int32(j))
			}
			if in.Op == sass.RET {
				in.Args[0] = sass.Target(0) // return addresses count from the kernel's start
			}
		}
		for _, call := range f.Calls {
			k.calls = append(k.calls, start+call)
		}
	}
	k.Starts = append(k.Starts, int32(len(k.Insts)))
	for _, call := range k.calls {
		callee := &k.Insts[call].Args[0]
		callee.Value = uint32(k.Starts[callee.Value])
	}
	if slices.ContainsFunc(functions, func(f Function) bool { return f.callsSystem }) {
		k.saveDescriptor()
	}
}

// sumUp finds what the functions use between them.
func (k *Kernel) sumUp(functions []Function, calls *ir.CallGraph) {
	k.Registers = 0
	k.SpillStoreBytes = 0
	k.SpillLoadBytes = 0
	k.stacks = ir.Zeroed(k.stacks, len(functions))
	for _, i := range calls.BottomUp {
		f := &functions[i]
		k.Registers = max(k.Registers, f.Registers)
		k.SpillStoreBytes += f.SpillStoreBytes
		k.SpillLoadBytes += f.SpillLoadBytes
		deepest := 0
		for _, callee := range calls.Callees[i] {
			deepest = max(deepest, k.stacks[callee])
		}
		k.stacks[i] = f.Frame + deepest
	}
	k.StackSize = k.stacks[0]
}

var usualDescriptor = sass.UR(abi.Descriptor)

// saveDescriptor moves the descriptor to the pair that system functions preserve. Loading it again
// after the call would be too late for the lanes that run meanwhile.
func (k *Kernel) saveDescriptor() {
	for i := range k.Insts {
		args := k.Insts[i].Args[:]
		if slot := slices.Index(args, usualDescriptor); slot >= 0 {
			args[slot] = sass.UR(abi.SavedDescriptor)
		}
	}
}

// returnAddress stands for the offset after a call, until Finish knows it.
var returnAddress = sass.Imm(1)

func setReturnAddress(in *sass.Inst, index int32) {
	in.Args[slices.Index(in.Args[:], returnAddress)] = sass.Imm(uint32(index) * sass.InstBytes)
}

// Finish takes the code with its control codes set. moved, if not nil, says where each instruction went.
// It fills in the return addresses, and ends the code as the hardware's prefetch needs.
func (k *Kernel) Finish(insts []sass.Inst, moved []int32) {
	at := func(i int32) int32 {
		if moved == nil {
			return i
		}
		return moved[i]
	}
	for _, call := range k.calls {
		setReturnAddress(&insts[at(call)-1], at(call+1))
	}
	// Before sm_90, a system call is LEPC, two additions and CALL.
	for _, start := range k.systemCalls {
		setReturnAddress(&insts[at(start+2)-1], at(start+4)-(at(start+1)-1))
	}
	for i, start := range k.Starts {
		k.Starts[i] = at(start)
	}
	if moved != nil {
		lines := make([]int32, len(insts))
		for i, line := range k.Lines {
			for j := moved[i]; j < moved[i+1]; j++ {
				lines[j] = line
			}
		}
		k.Lines = lines
	}
	k.Insts = sass.Terminate(append(k.Insts[:0], insts...))
}
