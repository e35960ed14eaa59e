package regalloc

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Even and odd registers lie in two banks, each of which delivers one operand a cycle. Float
// arithmetic can issue every cycle, so its operands should come from both.

// rival is an element of a group's list of operands that are read along with it. Index 0 ends a list.
type rival struct {
	place  member
	next   int32
	weight float32
}

type banker struct {
	firstRival []int32 // by group
	rivals     []rival
}

func (a *Allocator) findRivals() {
	f := a.f
	a.firstRival = ir.Zeroed(a.firstRival, len(a.groups))
	a.rivals = append(a.rivals[:0], rival{})
	for _, b := range f.Order {
		weight := f.Frequency(b)
		var last [3]ir.Value // what the reuse cache of each port can hold
		for _, v := range f.Blocks[b].Code {
			if op := f.Op(v); !op.Is(sass.FFMA) && !op.Is(sass.FMUL) && !op.Is(sass.FADD) {
				continue
			}
			var read [3]member
			count := 0
			for port, arg := range f.Args(v) {
				if port >= len(last) || arg.Value == last[port] || f.Inst(arg.Value).Block == ir.NoBlock || f.Type(arg.Value) != ir.B32 {
					continue
				}
				last[port], read[count] = arg.Value, a.memberOf(arg.Value)
				for _, other := range read[:count] {
					a.addRival(read[count], other, weight)
					a.addRival(other, read[count], weight)
				}
				count++
			}
		}
	}
}

func (a *Allocator) addRival(of, other member, weight float32) {
	if of.group != other.group && a.groups[of.group].width == 1 {
		a.rivals = append(a.rivals, rival{other, a.firstRival[of.group], weight})
		a.firstRival[of.group] = int32(len(a.rivals) - 1)
	}
}

// betterBank returns the registers of the bank in which a group meets fewer rivals.
func (a *Allocator) betterBank(id int32) uint64 {
	var clashes [2]float32
	for i := a.firstRival[id]; i != 0; i = a.rivals[i].next {
		if r := &a.rivals[i]; a.groups[r.place.group].register >= 0 {
			clashes[(a.groups[r.place.group].register+int32(r.place.lane))%2] += r.weight
		}
	}
	switch {
	case clashes[0] < clashes[1]:
		return aligned[2]
	case clashes[1] < clashes[0]:
		return aligned[2] << 1
	}
	return aligned[1]
}

// keepsBank reports whether a lone group sums products in a loop that b is outside of. A copy in b
// costs less than having a tuple there dictate the bank.
func (a *Allocator) keepsBank(id int32, b ir.BlockID) bool {
	return a.groups[id].width == 1 && int32(a.groups[id].summedAt) > a.f.Depth(b)
}
