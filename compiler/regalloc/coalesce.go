package regalloc

import (
	"math"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// maxWidth is the most registers that an operand has.
const maxWidth = 4

// A group is values that get their registers together: one register, or an aligned pair or quad.
// Values in the same lane share a register.
type group struct {
	lanes    [maxWidth]spanList
	parent   int32 // the group that took this one in, or 0
	register int32
	shift    int8 // the lane of the parent that lane 0 became
	width    int8
	typ      ir.Type
	summedAt int8 // the deepest loop level at which it takes the result of an FFMA
	queued   bool
}

// member is a place in a group.
type member struct {
	group int32
	lane  int8
}

// A constraintCopy feeds an argument whose value could not live where the instruction needs it.
type constraintCopy struct {
	user ir.Value
	arg  int32
	to   member
}

type coalescer struct {
	groups  []group
	members []member // by value
	copies  []constraintCopy
	byDepth []ir.BlockID
	edges   []int32
	buffer  []ir.Value
	// thrifty copies a long-lived value into a short-lived tuple. Merged, it would keep its neighbours from other long lives.
	thrifty bool
}

func (c *coalescer) newGroup(t ir.Type, width int) int32 {
	c.groups = append(c.groups, group{typ: t, width: int8(width)})
	return int32(len(c.groups) - 1)
}

// find returns the place that m has now.
func (c *coalescer) find(m member) member {
	for g := &c.groups[m.group]; g.parent != 0; g = &c.groups[m.group] {
		if up := &c.groups[g.parent]; up.parent != 0 {
			g.parent = up.parent
			g.shift = g.shift + up.shift
		}
		m = member{g.parent, m.lane + g.shift}
	}
	return m
}

func (c *coalescer) memberOf(v ir.Value) member { return c.find(c.members[v]) }

// coalesce merges what instructions need side by side, then what would otherwise cost a copy, hottest first.
func (a *Allocator) coalesce() {
	f := a.f
	a.groups = append(ir.Room(a.groups, int(a.length)), group{})
	a.copies = a.copies[:0]
	a.members, a.edges = ir.Zeroed(a.members, len(f.Insts)), f.EdgeIndexes(a.edges)
	for _, b := range f.Order {
		for _, v := range f.Blocks[b].Code {
			a.groupResults(v)
		}
	}
	a.byDepth = append(a.byDepth[:0], f.Order...)
	slices.SortStableFunc(a.byDepth, func(x, y ir.BlockID) int { return int(f.Depth(y) - f.Depth(x)) })
	for rest := a.byDepth; len(rest) > 0; {
		n := 1
		for n < len(rest) && f.Depth(rest[n]) == f.Depth(rest[0]) {
			n++
		}
		for _, b := range rest[:n] {
			a.groupTuples(b)
		}
		for _, b := range rest[:n] {
			a.mergeCopies(b)
		}
		for _, b := range rest[:n] {
			a.mergeAccumulators(b)
		}
		rest = rest[n:]
	}
}

func (a *Allocator) groupResults(v ir.Value) {
	f := a.f
	in := f.Inst(v)
	end, machine := v+ir.Value(in.Results), in.Op.IsMachine()
	for r := v; r < end; {
		width := ir.Value(1)
		for machine && r+width < end && f.Inst(r+width).Slot == f.Inst(r).Slot {
			width++
		}
		g := a.newGroup(f.Type(r), int(width))
		if in.Op.Is(sass.FFMA) {
			a.groups[g].summedAt = int8(min(f.Depth(in.Block), math.MaxInt8))
		}
		for lane := range width {
			a.groups[g].lanes[lane] = a.liveAt[r+lane]
			a.members[r+lane] = member{g, int8(lane)}
		}
		r += width
	}
	if f.Guard(v).Value == ir.None {
		return
	}
	// The results have merged with nothing yet, so there is always room for a copy.
	args := f.Args(v)
	first := slices.IndexFunc(args, func(arg ir.Arg) bool { return arg.Slot == ir.SlotTied })
	for r := v; r < end && first >= 0; {
		place := a.memberOf(r)
		width := int(a.groups[place.group].width)
		a.gather(v, first+int(r-v), width, place)
		r += ir.Value(width)
	}
}

func (a *Allocator) groupTuples(b ir.BlockID) {
	f := a.f
	for _, v := range f.Blocks[b].Code {
		if !f.Op(v).IsMachine() {
			continue
		}
		args := f.Args(v)
		for i := 0; i < len(args) && args[i].Slot < ir.SlotMask; {
			n := ir.TupleLength(args[i:])
			if n > 1 && !a.inPlace(args[i:i+n]) {
				a.gather(v, i, n, member{group: a.newGroup(f.Type(args[i].Value), n)})
			}
			i += n
		}
	}
}

func (a *Allocator) inPlace(tuple []ir.Arg) bool {
	first := a.memberOf(tuple[0].Value)
	for i, arg := range tuple {
		if a.memberOf(arg.Value) != (member{first.group, first.lane + int8(i)}) {
			return false
		}
	}
	return first.group != 0 && int(first.lane)%len(tuple) == 0
}

// gather brings n arguments of user into the lanes from start on: by merging where it can, else by a copy.
// At each step, a lane that does not hold its argument is free for that copy.
func (a *Allocator) gather(user ir.Value, firstArg, n int, start member) {
	f, at := a.f, a.position[user]
	tuple := f.Args(user)[firstArg : firstArg+n]
	mixed := a.thrifty && tuple[0].Slot != ir.SlotTied && slices.ContainsFunc(tuple, func(arg ir.Arg) bool { return !a.longLived(arg.Value) })
	for k, arg := range tuple {
		base, own := a.find(start), a.memberOf(arg.Value)
		if own.group == 0 || own.group == base.group || mixed && a.groups[own.group].width == 1 && a.longLived(arg.Value) ||
			n == maxWidth && a.keepsBank(own.group, f.Inst(user).Block) {
			continue
		}
		fits := true
		for j, other := range tuple {
			lane := own.lane + int8(j-k)
			if lane >= 0 && lane < maxWidth && a.memberOf(other.Value) != (member{own.group, lane}) {
				fits = fits && !a.covers(a.groups[own.group].lanes[lane], at)
			}
		}
		if fits {
			a.merge(member{base.group, base.lane + int8(k)}, own)
		}
	}
	base := a.find(start)
	for k, arg := range tuple {
		place := member{base.group, base.lane + int8(k)}
		if a.memberOf(arg.Value) != place && f.Op(arg.Value) != ir.Undef {
			lane := &a.groups[place.group].lanes[place.lane]
			*lane = a.union(*lane, a.point(at))
			a.copies = append(a.copies, constraintCopy{user, int32(firstArg + k), place})
		}
	}
}

// longLife is in positions, two to an instruction.
const longLife = 256

func (a *Allocator) longLived(v ir.Value) bool {
	m := a.memberOf(v)
	life := a.groups[m.group].lanes[m.lane]
	return a.spans[life.tail].end-a.spans[life.head].start > longLife
}

// merge makes two places one register, unless alignment or overlapping lifetimes forbid it.
func (a *Allocator) merge(x, y member) {
	if x.group == y.group || x.group == 0 || y.group == 0 {
		return
	}
	if a.groups[x.group].width < a.groups[y.group].width {
		x, y = y, x
	}
	wide := &a.groups[x.group]
	narrow := &a.groups[y.group]
	shift := x.lane - y.lane
	if shift < 0 || shift%narrow.width != 0 || wide.typ != narrow.typ {
		return
	}
	for lane := range narrow.width {
		if a.overlap(wide.lanes[lane+shift], narrow.lanes[lane]) {
			return
		}
	}
	for lane := range narrow.width {
		wide.lanes[lane+shift] = a.union(wide.lanes[lane+shift], narrow.lanes[lane])
	}
	narrow.parent = x.group
	narrow.shift = shift
	wide.summedAt = max(wide.summedAt, narrow.summedAt)
}

// mergeCopies merges the two sides of each copy that b would run, those for phis included.
func (a *Allocator) mergeCopies(b ir.BlockID) {
	f := a.f
	for _, s := range f.Blocks[b].Succs() {
		for _, phi := range f.Phis(s) {
			if to, from := a.memberOf(phi), a.memberOf(f.Arg(phi, int(a.edges[b]))); a.groups[to.group].width < maxWidth || !a.keepsBank(from.group, b) {
				a.merge(to, from)
			}
		}
	}
	for _, v := range f.Blocks[b].Code {
		if f.Op(v) == ir.Copy && f.Guard(v).Value == ir.None {
			a.merge(a.memberOf(v), a.memberOf(f.Arg(v, 0)))
		}
	}
}

// mergeAccumulators lets a sum in a loop stay in place. One unbroken life is easier to fit than a chain of short ones.
func (a *Allocator) mergeAccumulators(b ir.BlockID) {
	const addend = 3
	f := a.f
	if f.Depth(b) == 0 {
		return
	}
	for _, v := range f.Blocks[b].Code {
		if op := f.Op(v); op.Is(sass.FFMA) || op.Is(sass.DFMA) || op.Is(sass.HMMA) || op.Is(sass.IMMA) {
			if old := f.SlotArg(v, addend); old != nil {
				sum := a.memberOf(v)
				term := a.memberOf(old.Value)
				width := int8(f.Inst(v).Results)
				if a.groups[sum.group].width == width && a.groups[term.group].width == width {
					a.merge(sum, term)
				}
			}
		}
	}
}

// insertConstraintCopies writes out the copies that gather planned.
func (a *Allocator) insertConstraintCopies() {
	f := a.f
	slices.SortStableFunc(a.copies, func(x, y constraintCopy) int { return int(a.position[x.user] - a.position[y.user]) })
	for rest := a.copies; len(rest) > 0; {
		b := f.Inst(rest[0].user).Block
		a.buffer = a.buffer[:0]
		for _, v := range f.Blocks[b].Code {
			for ; len(rest) > 0 && rest[0].user == v; rest = rest[1:] {
				to := a.find(rest[0].to)
				g := &a.groups[to.group]
				source := ir.Arg{Value: f.Arg(v, int(rest[0].arg))}
				moved := f.NewValue(ir.Inst{Op: ir.Copy, Type: g.typ, Block: b, Line: f.Inst(v).Line}, source)
				f.Args(v)[rest[0].arg].Value = moved
				a.buffer = append(a.buffer, moved)
				a.Location = append(a.Location, g.register+int32(to.lane))
			}
			a.buffer = append(a.buffer, v)
		}
		f.Blocks[b].Code = append(f.Blocks[b].Code[:0], a.buffer...)
	}
}
