package regalloc

// Even and odd registers lie in two banks, each of which delivers one operand a cycle. Float
// arithmetic can issue every cycle, so its operands should come from both. This is a greedy
// weighted maximum cut: each single register prefers the bank in which fewer of the operands that
// are read along with it have been placed so far.

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

const (
	numBanks = 2
	numPorts = 3 // through which an instruction reads registers
)

// bankConflict is an element of a group's list of operands that are read along with it. Index 0 ends a list.
type bankConflict struct {
	with   member
	next   int32
	weight float32
}

type banker struct {
	firstConflict []int32 // by group
	conflicts     []bankConflict
}

func (a *Allocator) findBankConflicts() {
	f := a.f
	a.firstConflict = scratch.Zeroed(a.firstConflict, len(a.groups))
	a.conflicts = append(a.conflicts[:0], bankConflict{})
	for _, b := range f.Order {
		weight := f.Frequency(b)
		var cached [numPorts]ir.Value // what the reuse cache of each port can deliver without a bank
		for _, v := range f.Blocks[b].Code {
			if op := f.Op(v); !op.Is(sass.FFMA) && !op.Is(sass.FMUL) && !op.Is(sass.FADD) {
				continue
			}
			read := make([]member, 0, numPorts)
			for port, arg := range f.Args(v) {
				in := f.Inst(arg.Value)
				if port >= numPorts || arg.Value == cached[port] || in.Block == ir.NoBlock || in.Type != ir.B32 {
					continue
				}
				cached[port] = arg.Value
				operand := a.memberOf(arg.Value)
				for _, other := range read {
					a.addBankConflict(operand, other, weight)
					a.addBankConflict(other, operand, weight)
				}
				read = append(read, operand)
			}
		}
	}
}

// addBankConflict leaves out the components of a tuple, whose banks alignment dictates.
func (a *Allocator) addBankConflict(of, with member, weight float32) {
	if of.group != with.group && a.groups[of.group].width == 1 {
		a.conflicts = append(a.conflicts, bankConflict{with, a.firstConflict[of.group], weight})
		a.firstConflict[of.group] = int32(len(a.conflicts) - 1)
	}
}

// betterBank returns the registers of a chunk that lie in the bank where a group has fewer conflicts.
func (a *Allocator) betterBank(id int32) uint64 {
	var weights [numBanks]float32
	for i := a.firstConflict[id]; i != 0; i = a.conflicts[i].next {
		if c := &a.conflicts[i]; a.groups[c.with.group].register != noRegister {
			weights[a.registerOf(c.with)%numBanks] += c.weight
		}
	}
	even := multiplesOf[numBanks]
	switch {
	case weights[0] < weights[1]:
		return even
	case weights[1] < weights[0]:
		return ^even
	}
	return wholeChunk
}

// choosesOwnBank reports whether a single register sums products in a loop that is deeper than b.
// A copy in b costs less than having a tuple there dictate its bank.
func (a *Allocator) choosesOwnBank(id int32, b ir.BlockID) bool {
	return a.groups[id].width == 1 && int32(a.groups[id].sumDepth) > a.f.Depth(b)
}
