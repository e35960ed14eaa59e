package emit

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/internal/abi"
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// frame is a function's local memory. From the stack pointer up it holds the function's own
// variables, the allocator's slots, a spare slot for swaps if there are any, and the saved barriers.
type frame struct {
	slotsBase     uint32
	barriersBase  uint32
	savedBarriers uint64
}

var stackPointer = sass.R(abi.StackPointer)

func alignUp(bytes, alignment uint32) uint32 { return (bytes + alignment - 1) / alignment * alignment }

func (e *Emitter) planFrame() {
	slots := uint32(e.where.Slots)
	if slots > 0 {
		slots++
	}
	e.slotsBase = alignUp(e.f.FrameBytes, abi.WordBytes)
	e.barriersBase = e.slotsBase + abi.WordBytes*slots
	e.savedBarriers = 0
	if !e.f.Kernel {
		const scratch = 1<<abi.ScratchBarriers - 1
		written := &e.Usage[ir.Barrier][0]
		e.savedBarriers = *written &^ scratch
		*written &= scratch
	}
	end := e.barriersBase + abi.WordBytes*uint32(bits.OnesCount64(e.savedBarriers))
	e.Frame = int(alignUp(end, abi.StackAlign))
}

func (e *Emitter) slotOffset(slot uint32) sass.Operand {
	return sass.Imm(e.slotsBase + abi.WordBytes*slot)
}

func (e *Emitter) spareSlot() location { return inSlot(uint32(e.where.Slots)) }

// barrierCarrier takes a barrier to and from the frame. It is free at a function's entry and at its return.
var barrierCarrier = sass.R(abi.ReturnAddress + 1)

// enterFrame starts a device function. A kernel's frame is made by Kernel.Join.
func (e *Emitter) enterFrame() {
	e.moveStackPointer(-e.Frame)
	e.eachSavedBarrier(func(barrier, offset sass.Operand) {
		e.add(sass.BMOV, sass.Clear, barrierCarrier, barrier)
		e.storeLocal(stackPointer, offset, barrierCarrier)
	})
}

func (e *Emitter) restoreBarriers() {
	e.eachSavedBarrier(func(barrier, offset sass.Operand) {
		e.loadLocal(barrierCarrier, offset)
		e.add(sass.BMOVToB, 0, barrier, barrierCarrier)
	})
}

func (e *Emitter) eachSavedBarrier(visit func(barrier, offset sass.Operand)) {
	offset := e.barriersBase
	for rest := e.savedBarriers; rest != 0; rest &= rest - 1 {
		visit(sass.B(bits.TrailingZeros64(rest)), sass.Imm(offset))
		offset += abi.WordBytes
	}
}

func (e *Emitter) moveStackPointer(bytes int) {
	if bytes != 0 {
		e.add(sass.IADD3, 0).Args = stackPointerFrom(stackPointer, bytes).Args
	}
}

// stackPointerFrom returns the instruction that sets the stack pointer to base plus bytes.
func stackPointerFrom(base sass.Operand, bytes int) sass.Inst {
	return newInst(sass.IADD3, 0, stackPointer, absent, absent, base, sass.Imm(uint32(bytes)))
}

func (e *Emitter) storeLocal(base, offset, word sass.Operand) {
	e.add(sass.STL, 0, base, absent, offset, word)
}

func (e *Emitter) loadLocal(word, offset sass.Operand) {
	e.add(sass.LDL, 0, word, stackPointer, absent, offset)
}
