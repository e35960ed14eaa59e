package sched

import (
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// orderNode is an instruction of the stretch that is being ordered.
type orderNode struct {
	timing    sass.Timing
	firstPred int32 // its dependences are edges[firstPred:next node's firstPred]
	succs     int32 // head of a list in edges, plus one
	waiting   int32 // neighbours that must be placed first
	ready     int32 // the cycle by which its operands arrive
	due       int32 // its time in the given order
	deadline  int32
	placed    bool
}

type orderEdge struct {
	from, to, latency int32
	nextSucc          int32
}

// The things that instructions contend for, besides values.
const (
	globalMemory = iota
	sharedMemory
	localMemory
	laneGrouping // read by convergent instructions, written by those that regroup lanes
	numResources
)

// access is one use of a resource. With no base, it may touch any part of it.
type access struct {
	node         int32
	base         ir.Arg
	offset, size int32
	unseen       bool // an asynchronous write, which later reads need not wait for
}

type resourceLog struct {
	writes []access
	reads  []int32 // since the last write
}

// aliasWindow bounds how many writes a read is compared with.
const aliasWindow = 64

func (o *Orderer) depend(from, to, latency int32) {
	o.edges = append(o.edges, orderEdge{from, to, latency, o.nodes[from].succs})
	o.nodes[from].succs = int32(len(o.edges))
}

func (o *Orderer) predsOf(n int32) []orderEdge {
	return o.edges[o.nodes[n].firstPred:o.nodes[n+1].firstPred]
}

// nodeOf returns the node that defines v, or -1 if that lies outside the stretch.
func (o *Orderer) nodeOf(v ir.Value) int32 { return max(o.values[v].node-o.firstNode, -1) }

// buildGraph finds what must precede each instruction of the stretch.
func (o *Orderer) buildGraph(code []ir.Value) {
	f := o.f
	o.firstNode += int32(len(o.nodes))
	o.nodes, o.edges, o.readers = ir.Zeroed(o.nodes, len(code)+1), ir.Room(o.edges, 3*len(code)), append(o.readers[:0], reader{})
	for i := range o.logs {
		o.logs[i] = resourceLog{o.logs[i].writes[:0], o.logs[i].reads[:0]}
	}
	for i, v := range code {
		n, in := int32(i), f.Inst(v)
		node := &o.nodes[n]
		node.firstPred, node.timing = int32(len(o.edges)), o.timingOf(v)
		last := int32(-1)
		for _, a := range f.Args(v) {
			if from := o.nodeOf(a.Value); from >= 0 && (from != last || a.Slot == ir.SlotGuard) {
				file := sass.KindR
				if f.Type(a.Value) == ir.Pred {
					file = sass.KindP
				} else if f.Type(a.Value) == ir.Uniform {
					file = sass.KindUR
				}
				o.depend(from, n, int32(o.model.Distance(&o.nodes[from].timing, &node.timing, file, a.Slot == ir.SlotGuard)))
				last = from
			}
			if a.Slot == ir.SlotTied {
				o.followReaders(a.Value, n)
			}
		}
		for r := v; r < v+ir.Value(in.Results); r++ {
			o.values[r].node = o.firstNode + n
			o.followReaders(o.values[r].replaces, n)
		}
		for _, a := range f.Args(v) {
			if state := &o.values[a.Value]; state.overwritten {
				if state.readStamp != o.firstNode {
					state.readStamp, state.readers = o.firstNode, 0
				}
				o.readers = append(o.readers, reader{n, state.readers})
				state.readers = int32(len(o.readers) - 1)
			}
		}
		if !f.IsPure(v) {
			o.addEffects(v, n)
		} else if o.sharesUniform(v) {
			o.read(laneGrouping, access{node: n})
		}
	}
	o.nodes[len(code)].firstPred = int32(len(o.edges))
}

// sharesUniform reports whether v is a copy to or from a uniform register that other lanes may write when they get their turn.
func (o *Orderer) sharesUniform(v ir.Value) bool {
	in := o.f.Inst(v)
	return in.Op == ir.Copy && in.CopyReason() != ir.ReloadCopy && (in.Type == ir.Uniform || o.f.Type(o.f.Arg(v, 0)) == ir.Uniform)
}

// reader is an element of the list of nodes that read a value, which index 0 ends.
type reader struct{ node, next int32 }

// followReaders keeps node n after the readers of a value whose register it is to take over.
func (o *Orderer) followReaders(v ir.Value, n int32) {
	if state := &o.values[v]; state.readStamp == o.firstNode {
		for i := state.readers; i != 0; i = o.readers[i].next {
			o.depend(o.readers[i].node, n, 0)
		}
		state.readers = 0
	}
}

func (o *Orderer) timingOf(v ir.Value) sass.Timing {
	in := o.f.Inst(v)
	switch {
	case in.Op.IsMachine():
		return o.model.Timing(in.Op.Sass(), in.Mods())
	case in.Type == ir.Uniform:
		return o.model.Timing(sass.R2UR, 0)
	case in.Type == ir.Stack:
		return o.model.Timing(sass.STL, 0)
	case o.f.Type(o.f.Arg(v, 0)) == ir.Stack:
		return o.model.Timing(sass.LDL, 0)
	}
	return o.model.Timing(sass.MOV, 0)
}

func (o *Orderer) addEffects(v ir.Value, n int32) {
	f := o.f
	in := f.Inst(v)
	op := in.Op.Sass()
	if op.Has(sass.Regroups) || op == sass.BAR && in.Flags&ir.Aligned == 0 {
		o.write(laneGrouping, access{node: n})
	} else if op.Has(sass.Convergent) {
		o.read(laneGrouping, access{node: n})
	}
	first, last := globalMemory, localMemory
	switch space := op.Info().Space; {
	case f.IsInvariantLoad(v), f.IsRemovable(v) && !op.Has(sass.MayLoad), op.Has(sass.Convergent) && in.Results > 0 && space == sass.NoSpace && !op.Has(sass.SideEffects):
		return
	case op == sass.LDGSTS:
		o.read(globalMemory, access{node: n})
		o.write(sharedMemory, access{node: n, unseen: true})
		return
	case in.Flags&ir.Volatile != 0 || in.Mods().IsStrong() || op == sass.CCTL || op == sass.CCTLL:
	case space >= sass.GlobalSpace && space <= sass.LocalSpace:
		first, last = int(space-sass.GlobalSpace), int(space-sass.GlobalSpace)
	}
	place := o.placeOf(v, n)
	for resource := first; resource <= last; resource++ {
		if f.IsPlainLoad(v) {
			o.read(resource, place)
		} else {
			o.write(resource, place)
		}
	}
}

// placeOf returns the bytes that a plain load or store touches.
func (o *Orderer) placeOf(v ir.Value, n int32) access {
	f := o.f
	in := f.Inst(v)
	op, place := in.Op.Sass(), access{node: n}
	if !op.Has(sass.PlainAccess) || in.Flags&ir.Volatile != 0 || in.Mods().IsStrong() {
		return place
	}
	args := f.Args(v)
	base := args[:ir.TupleLength(args)]
	// A pair is named by its first word only if one instruction made both.
	if int(base[0].Slot) != ir.FirstSource(op) || f.SlotArg(v, int(base[0].Slot)+sass.UniformAfterBase) != nil ||
		len(base) == 2 && base[1].Value != base[0].Value+1 {
		return place
	}
	place.base, place.size = ir.Arg{Value: base[0].Value, Flags: base[0].Flags}, int32(in.Mods().Bytes())
	if offset := f.SlotArg(v, int(base[0].Slot)+sass.OffsetAfterBase); offset != nil {
		place.offset = int32(f.Inst(offset.Value).Aux)
	}
	return place
}

func (o *Orderer) read(resource int, a access) {
	log := &o.logs[resource]
	for i := len(log.writes) - 1; i >= 0; i-- {
		w := log.writes[i]
		apart := w.unseen || a.base.Value != ir.None && a.base == w.base && (a.offset+a.size <= w.offset || w.offset+w.size <= a.offset)
		if !apart || len(log.writes)-i >= aliasWindow {
			o.depend(w.node, a.node, 1)
			break
		}
	}
	log.reads = append(log.reads, a.node)
}

func (o *Orderer) write(resource int, a access) {
	log := &o.logs[resource]
	if len(log.writes) > 0 {
		o.depend(log.writes[len(log.writes)-1].node, a.node, 1)
	}
	for _, n := range log.reads {
		o.depend(n, a.node, 1)
	}
	log.writes, log.reads = append(log.writes, a), log.reads[:0]
}
