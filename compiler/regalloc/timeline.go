package regalloc

import "github.com/rules-cubin/rules_cubin/compiler/ir"

// A timeline records which of 64 registers are taken at each position. It is a segment tree, so
// groups can be placed in any order.
type timeline struct {
	nodes []timelineNode
	size  int32
}

type timelineNode struct {
	throughout, somewhere uint64
}

func (t *timeline) reset(length int32) {
	t.size = length
	t.nodes = ir.Zeroed(t.nodes, 2*int(length))
}

func (t *timeline) take(start, end int32, registers uint64) {
	nodes := t.nodes
	l := start + t.size
	r := end + t.size
	// Where a span overlaps another, one of them holds the other's start.
	for i := l; i > 0 && nodes[i].somewhere&registers != registers; i >>= 1 {
		nodes[i].somewhere |= registers
	}
	for ; l < r; l, r = (l+1)>>1, r>>1 {
		if l&1 != 0 {
			nodes[l].throughout |= registers
		}
		if r&1 != 0 {
			nodes[r-1].throughout |= registers
		}
	}
}

func (t *timeline) taken(start, end int32) (registers uint64) {
	nodes := t.nodes
	l := start + t.size
	r := end + t.size
	for i := l; i > 0; i >>= 1 {
		registers |= nodes[i].throughout
	}
	for ; l < r; l, r = (l+1)>>1, r>>1 {
		if l&1 != 0 {
			registers |= nodes[l].somewhere
		}
		if r&1 != 0 {
			registers |= nodes[r-1].somewhere
		}
	}
	return registers
}
