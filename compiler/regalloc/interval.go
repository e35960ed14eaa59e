package regalloc

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A span is the positions [start, end), and an element of a sorted list that index 0 ends.
// An instruction reads at an even position, and writes at the next one.
type span struct {
	start, end, next, previous int32
	// warmFrom, if not 0, is from where on a write to the register would have to wait for a late read near the span's end.
	warmFrom int32
}

// spanList is the positions at which a register is taken.
type spanList struct {
	head, tail int32
	finger     int32 // where the last union ended. Merges come in the order of the code, so the next starts there.
}

type intervals struct {
	position []int32    // where each instruction reads
	liveAt   []spanList // by value
	spans    []span
	openEnd  []int32
	warmFrom []int32 // of the open span
	length   int32
}

func (a *Allocator) buildIntervals() {
	f := a.f
	a.position = ir.Zeroed(a.position, len(f.Insts))
	a.liveAt = ir.Zeroed(a.liveAt, len(f.Insts))
	a.openEnd = ir.Zeroed(a.openEnd, len(f.Insts))
	a.spans = append(ir.Room(a.spans, len(f.Insts)), span{})
	a.length = 0
	for _, b := range f.Order {
		a.length += 2 * int32(1+len(f.Blocks[b].Code)-len(f.Phis(b)))
	}
	at, model := a.length, sass.ModelFor(f.Target)
	a.warmFrom = ir.Zeroed(a.warmFrom, len(f.Insts))
	for _, b := range slices.Backward(f.Order) {
		for _, v := range a.live.Out[b] {
			a.openEnd[v] = at
		}
		phis := f.Phis(b)
		for _, v := range slices.Backward(f.Blocks[b].Code[len(phis):]) {
			at -= 2
			a.position[v] = at
			in := f.Inst(v)
			for r := v; r < v+ir.Value(in.Results); r++ {
				a.closeSpan(r, at+1)
			}
			late := false
			if in.Op.IsMachine() {
				timing := model.Timing(in.Op.Sass(), in.Mods())
				late = timing.Variable() || timing.Pipe == sass.PipeTensor
			}
			end := at + 1
			if in.Op.IsCall() {
				end = at // the callee writes where other instructions read
			}
			for _, arg := range f.Args(v) {
				if a.openEnd[arg.Value] == 0 && f.Inst(arg.Value).Block != ir.NoBlock {
					a.openEnd[arg.Value] = end
				}
				// The instruction's own results come later still, so they may take the register.
				if last := a.openEnd[arg.Value]; late && last != 0 && last < a.length && last-at < coolingTime/2 && a.warmFrom[arg.Value] == 0 {
					a.warmFrom[arg.Value] = max(last, at+2)
				}
			}
		}
		at -= 2
		for _, v := range phis {
			a.position[v] = at
			a.closeSpan(v, at)
		}
		for _, v := range a.live.In[b] {
			a.closeSpan(v, at)
		}
	}
}

func (t *intervals) closeSpan(v ir.Value, start int32) {
	end := max(t.openEnd[v], start+1)
	warmFrom := t.warmFrom[v]
	list := &t.liveAt[v]
	t.openEnd[v] = 0
	t.warmFrom[v] = 0
	if first := &t.spans[list.head]; list.head != 0 && first.start == end {
		first.start = start
		return
	}
	t.spans = append(t.spans, span{start: start, end: end, next: list.head, warmFrom: warmFrom})
	t.spans[list.head].previous = int32(len(t.spans) - 1)
	list.head = int32(len(t.spans) - 1)
	if list.tail == 0 {
		list.tail = list.head
	}
}

func (t *intervals) point(at int32) spanList {
	t.spans = append(t.spans, span{start: at, end: at + 1})
	n := int32(len(t.spans) - 1)
	return spanList{head: n, tail: n}
}

// seek returns a span of the list from which to search for a position.
func (t *intervals) seek(list spanList, at int32) int32 {
	i := cmp.Or(list.finger, list.head)
	for i != list.head && t.spans[i].start > at {
		i = t.spans[i].previous
	}
	return i
}

func (t *intervals) covers(list spanList, at int32) bool {
	if list.head == 0 || t.spans[list.tail].end <= at {
		return false
	}
	i := t.seek(list, at)
	for t.spans[i].end <= at {
		i = t.spans[i].next
	}
	return t.spans[i].start <= at
}

func (t *intervals) overlap(x, y spanList) bool {
	s := t.spans
	if s[x.tail].end <= s[y.head].start || s[y.tail].end <= s[x.head].start {
		return false
	}
	for i, j := t.seek(x, s[y.head].start), t.seek(y, s[x.head].start); i != 0 && j != 0; {
		switch {
		case s[i].end <= s[j].start:
			i = s[i].next
		case s[j].end <= s[i].start:
			j = s[j].next
		default:
			return true
		}
	}
	return false
}

// union merges two lists that do not overlap, and uses both up.
func (t *intervals) union(x, y spanList) spanList {
	s := t.spans
	if x.head == 0 || y.head == 0 {
		return spanList{x.head | y.head, x.tail | y.tail, x.finger | y.finger}
	}
	if s[y.head].start < s[x.head].start {
		x, y = y, x
	}
	at := t.seek(x, s[y.head].start)
	if s[x.tail].end <= s[y.head].start {
		at = x.tail
	}
	for j := y.head; j != 0; {
		for s[at].next != 0 && s[s[at].next].start < s[j].start {
			at = s[at].next
		}
		rest := s[j].next
		if s[at].end == s[j].start {
			s[at].end = s[j].end
			s[at].warmFrom = s[j].warmFrom
		} else {
			s[j].next, s[j].previous, s[at].next, at = s[at].next, at, j, j
		}
		if after := s[at].next; after != 0 && s[after].start == s[at].end {
			s[at].end = s[after].end
			s[at].next = s[after].next
			s[at].warmFrom = s[after].warmFrom
		}
		s[s[at].next].previous = at
		if s[at].next == 0 {
			x.tail = at
		}
		j = rest
	}
	x.finger = at
	return x
}
