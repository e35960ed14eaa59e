// Package emit writes allocated functions out as SASS instructions, and joins them into one kernel.
package emit

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/regalloc"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Function is one function's code. Its targets count from its own start.
type Function struct {
	Insts []sass.Inst
	Lines []int32 // for each instruction
	// Calls lists the CALL instructions. Until Join, the target of one is its callee's index in the unit.
	Calls []int32
	// Frame is the local memory that it takes, and the spill figures count the bytes in its code that move to and from there.
	Frame, SpillStoreBytes, SpillLoadBytes int
	// Registers and Usage are those of the assignment, with a register added if a swap needed one,
	// and without the barriers that the function restores.
	Registers int32
	Usage     regalloc.Usage

	usesDescriptor, callsSystem bool
}

// Reset empties the function and keeps its memory.
func (f *Function) Reset() { *f = Function{Insts: f.Insts[:0], Lines: f.Lines[:0], Calls: f.Calls[:0]} }

// Emitter holds memory that is reused from function to function.
type Emitter struct {
	*Function
	f         *ir.Func
	where     *regalloc.Assignment
	line      int32
	guard     sass.Operand
	slotsBase uint32
	saved     uint64 // barriers
	savedBase uint32
	usesSpare bool // the register after the last that was assigned
	// collective is the WARPSYNC.COLLECTIVE that has yet to learn where its body ends.
	collective int

	layout
	moves []move
}

// Emit writes the code of f into out, whose memory it reuses.
// A device function restores the barriers that its callers expect to keep.
func (e *Emitter) Emit(out *Function, f *ir.Func, where *regalloc.Assignment) {
	out.Reset()
	size := len(f.Order)
	for _, b := range f.Order {
		size += len(f.Blocks[b].Code)
	}
	out.Insts = ir.Room(out.Insts, size)
	out.Lines = ir.Room(out.Lines, size)
	e.Function = out
	e.f = f
	e.where = where
	e.line = 0
	out.Registers = where.Registers
	out.Usage = where.Usage
	e.slotsBase = (f.FrameBytes + 3) &^ 3
	slots := uint32(where.Slots)
	if slots > 0 {
		slots++ // for cycles among the slots
	}
	e.savedBase, e.saved = e.slotsBase+4*slots, 0
	if barriers := &out.Usage[ir.Barrier][0]; !f.Kernel {
		e.saved = *barriers &^ regalloc.Everything[ir.Barrier][0]
		*barriers &^= e.saved
	}
	out.Frame = (int(e.savedBase) + 4*bits.OnesCount64(e.saved) + 15) &^ 15
	if !f.Kernel {
		e.moveStackPointer(-out.Frame)
		e.eachSavedBarrier(func(barrier, word, offset sass.Operand) {
			e.add(sass.BMOV, sass.Alt, word, barrier)
			e.add(sass.STL, 0, stackPointer, absent, offset, word)
		})
	}
	e.usesSpare = false
	e.emitBlocks()
	if e.usesSpare {
		out.Usage[ir.B32].Add(where.Registers)
		out.Registers++
	}
}

// eachSavedBarrier visits the barriers that the function restores, with a register that is free
// at its entry and at its return, and their places in the frame.
func (e *Emitter) eachSavedBarrier(visit func(barrier, word, offset sass.Operand)) {
	for rest, offset := e.saved, e.savedBase; rest != 0; rest, offset = rest&(rest-1), offset+4 {
		visit(sass.B(bits.TrailingZeros64(rest)), sass.R(abi.ReturnAddress+1), sass.Imm(offset))
	}
}

func (e *Emitter) add(op sass.Op, mods sass.Mods, args ...sass.Operand) *sass.Inst {
	e.Insts = append(e.Insts, sass.Inst{Op: op, Mods: mods, Guard: e.guard})
	e.Lines = append(e.Lines, e.line)
	in := &e.Insts[len(e.Insts)-1]
	copy(in.Args[:], args)
	return in
}

var (
	stackPointer = sass.R(abi.StackPointer)
	absent       sass.Operand
)

func moveStackPointer(bytes int) sass.Inst {
	return sass.Inst{Op: sass.IADD3, Args: [sass.MaxArgs]sass.Operand{0: stackPointer, 3: stackPointer, 4: sass.Imm(uint32(bytes))}}
}

func (e *Emitter) moveStackPointer(bytes int) {
	if bytes != 0 {
		*e.add(sass.IADD3, 0) = moveStackPointer(bytes)
	}
}

// kindSlot stands, in an operand, for a stack slot.
const kindSlot = sass.KindTarget + 1

var kinds = [ir.NumTypes]sass.Kind{
	ir.B32: sass.KindR, ir.Pred: sass.KindP, ir.Barrier: sass.KindB, ir.Uniform: sass.KindUR, ir.UniformPred: sass.KindUP, ir.Stack: kindSlot,
}

// operand returns where v is. An undefined value is zero.
func (e *Emitter) operand(v ir.Value) sass.Operand {
	switch in := e.f.Inst(v); {
	case in.Block != ir.NoBlock:
		return sass.Operand{Kind: kinds[in.Type], Value: uint32(e.where.Location[v])}
	case in.Op == ir.ConstBank:
		return sass.Const(uint8(in.Aux>>32), uint32(in.Aux))
	case in.Op == ir.StackPointer:
		return stackPointer
	case in.Type == ir.Pred && in.Aux != 0:
		return sass.PT
	case in.Type == ir.Pred:
		return sass.NotPT
	case in.Aux == 0:
		return sass.RZ
	default:
		return sass.Imm(uint32(in.Aux))
	}
}

func (e *Emitter) argument(a ir.Arg) sass.Operand {
	o := e.operand(a.Value)
	o.Flags ^= a.Flags
	return o
}

func (e *Emitter) instruction(v ir.Value) {
	f := e.f
	in := f.Inst(v)
	e.line = in.Line
	switch in.Op {
	case ir.Copy:
		if to, from := e.operand(v), e.operand(f.Arg(v, 0)); to != from && f.Op(f.Arg(v, 0)) != ir.Undef {
			e.move(to, from)
		}
	case ir.Params:
		e.receiveWords(v)
	case ir.Call, ir.CallSystem:
		e.call(v)
	default:
		e.machine(v)
	}
}

func (e *Emitter) call(v ir.Value) {
	e.sendWords(v)
	// Where alloca has taken stack, the callee's frame goes below that, and the old pointer is kept there.
	allocates := e.f.SlotArg(v, int(ir.SlotAlloca)) != nil
	if allocates {
		bottom, below := sass.R(abi.FirstWord+len(e.f.Args(v))-1), sass.Imm(^uint32(15))
		e.add(sass.STL, 0, bottom, absent, below, stackPointer)
		e.add(sass.IADD3, 0, stackPointer, absent, absent, bottom, below)
	}
	if in := e.f.Inst(v); in.Op == ir.CallSystem {
		e.callSystem(uint32(in.Aux))
	} else {
		e.add(sass.MOV, 0, sass.R(abi.ReturnAddress), returnAddress)
		e.Calls = append(e.Calls, int32(len(e.Insts)))
		e.add(sass.CALL, 0, sass.Target(int(in.Aux)))
	}
	if allocates {
		e.add(sass.LDL, 0, stackPointer, stackPointer)
	}
	e.receiveWords(v)
}

func (e *Emitter) sendWords(v ir.Value) {
	for i, a := range e.f.Args(v) {
		e.planMove(sass.R(int(abi.WordRegister(e.f, v, i))), a.Value)
	}
	e.flushMoves()
}

func (e *Emitter) receiveWords(v ir.Value) {
	for i := range int(e.f.Inst(v).Results) {
		e.moves = append(e.moves, move{e.operand(v + ir.Value(i)), sass.R(int(abi.WordRegister(e.f, v, i)))})
	}
	e.flushMoves()
}

// callSystem calls through the address bank, with the absolute return address where the external ABI wants it.
func (e *Emitter) callSystem(offset uint32) {
	address, back := sass.R(abi.ReturnAddress), abi.SystemReturnAddress
	e.add(sass.LDC, sass.B64, address, sass.Const(target.AddressBank, offset))
	if e.f.Target.SM >= 90 {
		e.add(sass.LEPC, 0, sass.R(back), sass.Target(len(e.Insts)+2))
	} else {
		e.add(sass.LEPC, 0, sass.R(back))
		e.add(sass.IADD3, 0, sass.R(back), sass.P(0), absent, sass.R(back), returnAddress)
		e.add(sass.IADD3, sass.X, sass.R(back+1), absent, absent, sass.R(back+1), absent, absent, sass.P(0))
	}
	e.add(sass.CALL, sass.Absolute, absent, address)
	e.callsSystem = true
}

func (e *Emitter) machine(v ir.Value) {
	f := e.f
	in := f.Inst(v)
	op := in.Op.Sass()
	mods := in.Mods()
	args := f.Args(v)
	info, out := op.InfoFor(f.Target), e.add(op, mods)
	for r := v + ir.Value(in.Results) - 1; r >= v; r-- {
		if result := f.Inst(r); result.Type != ir.Void {
			out.Args[result.Slot] = e.operand(r)
		}
	}
	for len(args) > 0 {
		n := ir.TupleLength(args)
		switch slot := args[0].Slot; {
		case slot == ir.SlotGuard:
			out.Guard = e.argument(args[0])
		case slot < ir.SlotMask:
			out.Args[slot] = e.source(&info.Slots[slot], args[:n])
		}
		args = args[n:]
	}
	if takesDescriptor(op, mods) {
		for i := range info.Slots {
			if info.Slots[i].Role == sass.RoleDescriptor {
				out.Args[i] = usualDescriptor
				e.usesDescriptor = true
			}
		}
	}
	switch {
	case op == sass.BSSY:
		e.opened = append(e.opened, jump{int32(len(e.Insts) - 1), ir.BlockID(v)})
	case op == sass.BSYNC:
		e.closedAt[f.Arg(v, 0)] = int32(len(e.Insts))
	case op == sass.WARPSYNC && mods.Mode() == sass.SyncCollective:
		e.collective = len(e.Insts) - 1
	case op == sass.ENDCOLLECTIVE:
		e.Insts[e.collective].Args[1] = sass.Target(len(e.Insts))
	}
}

func takesDescriptor(op sass.Op, mods sass.Mods) bool {
	compares := mods.Mode() >= sass.AtomCAS && mods.Mode() <= sass.AtomCASTSpin
	return op.Has(sass.MayLoad|sass.MayStore) && op != sass.CCTL && op != sass.QSPC && !compares && !mods.Has(sass.UniformBase)
}

// source returns the operand for a slot's arguments.
func (e *Emitter) source(slot *sass.Slot, tuple []ir.Arg) sass.Operand {
	// An undefined word of a tuple has no register of its own.
	i := 0
	for i+1 < len(tuple) && e.f.Op(tuple[i].Value) == ir.Undef {
		i++
	}
	o := e.argument(tuple[i])
	switch {
	case i > 0:
		o.Value -= uint32(i)
	case slot.Kinds.Has(sass.KindSpecial):
		return sass.Special(sass.SpecialReg(e.f.Inst(tuple[0].Value).Aux))
	case o.Kind != sass.KindR || o.Value != sass.ZeroReg:
	case slot.File == sass.KindUR:
		return sass.URZ.With(o.Flags)
	case slot.File != sass.KindR, slot.Port == sass.NoPort && slot.Kinds.Has(sass.KindImm) && o.Flags == 0:
		return sass.Imm(0)
	}
	return o
}
