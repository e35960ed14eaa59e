package regalloc

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/scratch"
)

// A timeline records which registers of a chunk are taken at each position. It is a bottom-up segment
// tree, so groups can be placed in any order, and taking or asking for a span is logarithmic.
// Position p is the node size+p, and node i covers the nodes 2i and 2i+1.
//
// Where two spans overlap, one holds the other's start. So the registers taken in a span are those
// of the spans that cover its start, and of those that start within it.
type timeline struct {
	nodes []timelineNode
	size  int32
}

type timelineNode struct {
	covering uint64 // taken by a span that covers all of the node
	starting uint64 // taken by a span that starts in the node
}

func (t *timeline) reset(length int32) {
	t.size = length
	t.nodes = scratch.Zeroed(t.nodes, 2*int(length))
}

func (t *timeline) take(start, end int32, registers uint64) {
	nodes := t.nodes
	l := start + t.size
	r := end + t.size
	for i := l; i > 0 && nodes[i].starting&registers != registers; i >>= 1 {
		nodes[i].starting |= registers
	}
	for ; l < r; l, r = (l+1)>>1, r>>1 {
		nodes[l].covering |= registers & ifOdd(l)
		nodes[r-1].covering |= registers & ifOdd(r)
	}
}

func (t *timeline) taken(start, end int32) (registers uint64) {
	nodes := t.nodes
	l := start + t.size
	r := end + t.size
	for i := l; i > 0; i >>= 1 {
		registers |= nodes[i].covering
	}
	for ; l < r; l, r = (l+1)>>1, r>>1 {
		registers |= nodes[l].starting&ifOdd(l) | nodes[r-1].starting&ifOdd(r)
	}
	return registers
}

// ifOdd returns all ones or none. A branch on a node's side could not be predicted.
func ifOdd(i int32) uint64 { return -uint64(i & 1) }
