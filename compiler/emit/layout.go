package emit

import (
	"math"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A jump is an instruction whose target is not known yet.
type jump struct {
	at int32
	to ir.BlockID
}

type layout struct {
	forward    []ir.BlockID // for a block that is left out, where its edge leads instead
	inlined    []bool       // its copies run under the branch's guard
	edgeIndex  []int32      // of a block with one successor, among that one's predecessors
	start      []int32
	kept, cold []ir.BlockID
	jumps      []jump
	opened     []jump  // BSSY instructions, with their barrier value in place of a block
	closedAt   []int32 // by barrier value
	blockStart int32

	readers, writer []int32 // by place, during a parallel copy
}

// maxGuardedMoves is how many copies on a forward edge run under a guard, sooner than in a block of their own.
const maxGuardedMoves = 3

// planLayout leaves out the blocks that hold nothing but copies, and those that only exit.
func (e *Emitter) planLayout() {
	f := e.f
	e.forward = ir.Filled(e.forward, len(f.Blocks), ir.NoBlock)
	e.inlined = ir.Zeroed(e.inlined, len(f.Blocks))
	e.edgeIndex = f.EdgeIndexes(e.edgeIndex)
	e.kept = e.kept[:0]
	for _, b := range f.Order {
		block := &f.Blocks[b]
		if b != 0 && len(block.Code) == len(f.Phis(b))+1 && len(block.Succs()) == 1 && e.destination(block.Succs()[0]) != b {
			to := block.Succs()[0]
			e.planEdge(b, to)
			if len(e.moves) == 0 || e.canInline(b, to) {
				e.forward[b] = to
				e.inlined[b] = len(e.moves) > 0
			}
			e.moves = e.moves[:0]
		}
		if e.forward[b] == ir.NoBlock && (b == 0 || !e.exits(b)) {
			e.kept = append(e.kept, b)
		}
	}
	e.cold = e.cold[:0]
	e.kept = slices.DeleteFunc(e.kept, func(b ir.BlockID) bool {
		if f.Blocks[b].Cold {
			e.cold = append(e.cold, b)
		}
		return f.Blocks[b].Cold
	})
	e.kept = append(e.kept, e.cold...)
}

// canInline reports whether the planned copies of b can run, guarded, before the branch that leads to it.
func (e *Emitter) canInline(b, to ir.BlockID) bool {
	f := e.f
	preds := f.Blocks[b].Preds
	if len(preds) != 1 || len(f.Blocks[preds[0]].Succs()) != 2 || len(e.moves) > maxGuardedMoves && f.Nodes[to].Index > f.Nodes[b].Index {
		return false
	}
	condition := e.operand(f.Arg(f.Blocks[preds[0]].Terminator(), 0))
	return !slices.ContainsFunc(e.moves, func(m move) bool {
		return m.to == condition || m.to.Kind == sass.KindUR || m.from.Kind == sass.KindP && m.to.Kind != sass.KindP
	})
}

func (e *Emitter) exits(b ir.BlockID) bool { return e.f.Op(e.f.Blocks[b].Code[0]) == ir.Exit }

func (e *Emitter) destination(b ir.BlockID) ir.BlockID {
	for e.forward[b] != ir.NoBlock {
		b = e.forward[b]
	}
	return b
}

func (e *Emitter) emitBlocks() {
	f := e.f
	e.planLayout()
	e.start = ir.Zeroed(e.start, len(f.Blocks))
	e.closedAt = ir.Zeroed(e.closedAt, len(f.Insts))
	e.jumps = e.jumps[:0]
	e.opened = e.opened[:0]
	for i, b := range e.kept {
		e.blockStart = int32(len(e.Insts))
		e.start[b] = e.blockStart
		code := f.Blocks[b].Code
		for _, v := range code[len(f.Phis(b)) : len(code)-1] {
			e.instruction(v)
		}
		next := ir.NoBlock
		if i+1 < len(e.kept) {
			next = e.kept[i+1]
		}
		e.terminate(b, next)
	}
	for _, j := range e.jumps {
		e.Insts[j.at].Args[0] = sass.Target(int(e.start[j.to]))
	}
	for _, j := range e.opened {
		e.Insts[j.at].Args[1] = sass.Target(int(e.closedAt[j.to]))
	}
}

func (e *Emitter) terminate(b, next ir.BlockID) {
	f := e.f
	v, succs := f.Blocks[b].Terminator(), f.Blocks[b].Succs()
	e.line = f.Inst(v).Line
	switch f.Op(v) {
	case ir.Exit:
		e.add(sass.EXIT, 0)
	case ir.Trap:
		e.add(sass.BPT, 0, sass.Imm(1))
		e.add(sass.EXIT, 0)
	case ir.Return:
		e.sendWords(v)
		e.eachSavedBarrier(func(barrier, word, offset sass.Operand) {
			e.add(sass.LDL, 0, word, stackPointer, absent, offset)
			e.add(sass.BMOVToB, 0, barrier, word)
		})
		e.add(sass.MOV, 0, sass.R(abi.ReturnAddress+1), sass.RZ)
		e.moveStackPointer(e.Frame)
		e.add(sass.RET, 0, absent, sass.R(abi.ReturnAddress))
	case ir.Jump:
		e.planEdge(b, succs[0])
		e.flushMoves()
		e.jumpTo(e.destination(succs[0]), next)
	case ir.BranchIfAbsent:
		e.branchIfAbsent(e.operand(f.Arg(v, 0)), succs[0])
		e.jumpTo(e.destination(succs[1]), next)
	default:
		e.branch(v, [2]ir.BlockID(succs), next)
	}
}

func (e *Emitter) branchIfAbsent(mask sass.Operand, to ir.BlockID) {
	lanes := sass.UR(abi.MemberMask)
	if mask == sass.Imm(math.MaxUint32) && e.f.Target.SM < 90 {
		lanes = sass.URZ.With(sass.Not)
	} else {
		e.move(lanes, mask)
	}
	e.jumps = append(e.jumps, jump{int32(len(e.Insts)), to})
	e.add(sass.BRA, sass.BranchDiv, absent, absent, lanes)
}

func (e *Emitter) branch(v ir.Value, to [2]ir.BlockID, next ir.BlockID) {
	condition := e.argument(e.f.Args(v)[0])
	guards := [2]sass.Operand{condition, condition}
	guards[1].Flags ^= sass.Not
	for side, s := range to {
		if e.inlined[s] {
			e.guard = guards[side]
			e.planEdge(s, e.forward[s])
			e.flushMoves()
		}
		to[side] = e.destination(s)
	}
	// The guarded jump is the one that is taken more often: back to a loop's start, or else not to the next block.
	first := 0
	if backward := func(b ir.BlockID) bool { return e.start[b] != 0 || b == e.kept[0] }; to[0] == next ||
		to[1] != next && !backward(to[0]) && (backward(to[1]) || e.exits(to[1])) {
		first = 1
	}
	if in := e.f.Inst(v); in.Flags&ir.EndsFirst != 0 {
		first = int(in.Aux)
	}
	e.guard = guards[first]
	if to[0] != to[1] {
		e.jumpTo(to[first], ir.NoBlock)
	}
	e.guard = absent
	e.jumpTo(to[1-first], next)
}

func (e *Emitter) jumpTo(b, next ir.BlockID) {
	switch {
	case e.exits(b):
		e.add(sass.EXIT, 0)
	case b != next:
		e.jumps = append(e.jumps, jump{int32(len(e.Insts)), b})
		e.add(sass.BRA, 0)
	}
}
