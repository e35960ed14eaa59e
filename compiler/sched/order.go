// Package sched orders the instructions within blocks, before registers are assigned.
package sched

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Orderer reorders the instructions within blocks, before registers are assigned.
// It holds memory that is reused from function to function.
type Orderer struct {
	f     *ir.Func
	live  *ir.Liveness
	model *sass.Model

	values    []orderValue
	nodes     []orderNode
	firstNode int32 // numbers the nodes of all stretches apart
	edges     []orderEdge
	readers   []reader
	logs      [numResources]resourceLog
	order     []ir.Value
	original  []ir.Value
	stack     []int32
	lister
}

type orderValue struct {
	node      int32
	usesLeft  int32    // in the block, plus one if it is live out
	replaces  ir.Value // the phi that it feeds, and so should share a register with
	readers   int32
	readStamp int32
	// overwritten is set if another value is to take over its register.
	overwritten bool
	live        bool
	awaited     bool // an update waits for its remaining uses
}

// Start turns the orderer to a function whose liveness is given. Reordering keeps that valid.
func (o *Orderer) Start(f *ir.Func, live *ir.Liveness) {
	o.f, o.live, o.model = f, live, sass.ModelFor(f.Target)
	o.values, o.nodes, o.firstNode = ir.Zeroed(o.values, len(f.Insts)), o.nodes[:0], 1
	for _, b := range f.Order {
		for _, v := range f.Blocks[b].Code {
			phi := f.Op(v) == ir.Phi
			for _, a := range f.Args(v) {
				if phi {
					o.values[a.Value].replaces, o.values[v].overwritten = v, true
				} else if a.Slot == ir.SlotTied {
					o.values[a.Value].overwritten = true
				}
			}
		}
	}
}

// pinned reports whether nothing may move across v.
func (o *Orderer) pinned(v ir.Value) bool {
	switch in := o.f.Inst(v); {
	case !in.Op.IsMachine():
		return in.Op != ir.Copy
	case in.Flags&ir.Rendezvous != 0, in.Flags&ir.Volatile != 0 && in.Op.Sass().Info().Space == sass.NoSpace && in.Results > 0:
		return true
	default:
		return in.Op.Sass().Has(sass.Pinned)
	}
}

// file says which of the two counted register files v takes: 0 for general registers, 1 for predicates, else -1.
func (o *Orderer) file(v ir.Value) int {
	switch in := o.f.Inst(v); {
	case in.Block == ir.NoBlock:
	case in.Type == ir.B32:
		return 0
	case in.Type == ir.Pred:
		return 1
	}
	return -1
}

// Relieve reorders b so that few values are live at once, and returns its pressure.
// It keeps the new order only if that is lower.
func (o *Orderer) Relieve(b ir.BlockID, before ir.Pressure) ir.Pressure {
	f := o.f
	code := f.Blocks[b].Code
	o.original = append(o.original[:0], code...)
	for _, v := range o.live.Out[b] {
		o.values[v].live = true
	}
	for end := len(code); end > 0 && f.Op(code[end-1]) != ir.Phi; {
		start := end
		for start > 0 && !o.pinned(code[start-1]) {
			start--
		}
		if start == end {
			start--
			o.stepBack(code[start])
		} else {
			o.sink(code[start:end])
		}
		end = start
	}
	for _, entering := range [][]ir.Value{o.live.In[b], f.Phis(b)} {
		for _, v := range entering {
			o.values[v].live = false
		}
	}
	after := o.live.Peak(f, b)
	cost := func(p *ir.Pressure) int32 { return p[ir.B32] + 4*max(p[ir.Pred]-sass.TruePred, 0) }
	if cost(&after) < cost(&before) {
		return after
	}
	copy(code, o.original)
	return before
}

// stepBack updates what is live, for the point before v.
func (o *Orderer) stepBack(v ir.Value) {
	for r := v; r < v+ir.Value(o.f.Inst(v).Results); r++ {
		o.values[r].live = false
	}
	for _, a := range o.f.Args(v) {
		o.values[a.Value].live = o.f.Inst(a.Value).Block != ir.NoBlock
	}
}

// sinks reports whether putting v here, and not earlier, costs no register.
func (o *Orderer) sinks(v ir.Value) bool {
	weights, cost := [...]int{0, 2, 3}, 0
	for r := v; r < v+ir.Value(o.f.Inst(v).Results); r++ {
		if o.values[r].live {
			cost -= weights[o.file(r)+1]
		}
	}
	for _, a := range o.f.Args(v) {
		if !o.values[a.Value].live {
			cost += weights[o.file(a.Value)+1] - o.followsForFree(a.Value)
		}
	}
	return cost <= 0
}

// followsForFree returns the weight of v if its definition can come along without making anything else live.
func (o *Orderer) followsForFree(v ir.Value) int {
	n, in := o.nodeOf(v), o.f.Inst(v)
	if n < 0 || o.nodes[n].waiting != 1 || in.Results != 1 || in.Type != ir.B32 {
		return 0
	}
	for _, a := range o.f.Args(v) {
		if !o.values[a.Value].live && o.file(a.Value) >= 0 {
			return 0
		}
	}
	return 2
}

func (o *Orderer) sinkRank(n int32, code []ir.Value) int32 {
	if slices.ContainsFunc(o.f.Args(code[n]), func(a ir.Arg) bool { return !o.values[a.Value].live && o.file(a.Value) >= 0 }) {
		return n
	}
	return n + int32(len(code))
}

// sink orders a stretch from its end. It keeps the given order, except that an instruction
// drops to just before its first user when that frees as many registers as it takes.
func (o *Orderer) sink(code []ir.Value) {
	o.buildGraph(code)
	for _, e := range o.edges {
		o.nodes[e.from].waiting++
	}
	o.order = o.order[:0]
	for last := int32(len(code)) - 1; last >= 0; last-- {
		for o.stack = append(o.stack[:0], last); len(o.stack) > 0; {
			n := o.stack[len(o.stack)-1]
			o.stack = o.stack[:len(o.stack)-1]
			if o.nodes[n].placed || n != last && !o.sinks(code[n]) {
				continue
			}
			o.nodes[n].placed, o.order = true, append(o.order, code[n])
			o.stepBack(code[n])
			fresh := len(o.stack)
			for _, e := range o.predsOf(n) {
				if o.nodes[e.from].waiting--; o.nodes[e.from].waiting == 0 {
					o.stack = append(o.stack, e.from)
				}
			}
			// What only frees registers goes first, or a long chain would drop past all its inputs.
			slices.SortFunc(o.stack[fresh:], func(x, y int32) int { return int(o.sinkRank(x, code) - o.sinkRank(y, code)) })
		}
	}
	slices.Reverse(o.order)
	copy(code, o.order)
}
