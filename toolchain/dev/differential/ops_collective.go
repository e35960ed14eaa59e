package differential

import (
	"fmt"
	"math/bits"
	"strings"
)

// An operation that waits has at most a value and a predicate as results.
const maxOutputs = 2

// result is one result of a collective.
type result struct {
	class class
	value outcome
}

// meetingOp returns an operation that waits for others with the same opcode. It gets one more argument,
// for the mask or the barrier's number.
func meetingOp(text string, args []class, results ...result) *op {
	opcode, _, _ := strings.Cut(text, " ")
	meets := &rendezvous{kind: opcode, negated: strings.Contains(text, "!$a")}
	o := &op{text: text, args: append(args, b32), meets: meets}
	for _, r := range results {
		o.results = append(o.results, r.class)
		o.meets.outputs = append(o.meets.outputs, r.value)
	}
	return o
}

var (
	whoHolds  = result{b32, func(p party, _ int) uint64 { return p.where(1) }}
	howMany   = result{b32, func(p party, _ int) uint64 { return uint64(bits.OnesCount64(p.where(1))) }}
	allHold   = result{pred, func(p party, _ int) uint64 { return bit(p.where(0) == 0) }}
	anyHolds  = result{pred, func(p party, _ int) uint64 { return bit(p.where(1) != 0) }}
	allAgree  = result{pred, func(p party, self int) uint64 { return bit(p.where(p.arg(0, self)) == p.present) }}
	whoAgrees = result{b32, func(p party, self int) uint64 { return p.where(p.arg(0, self)) }}
	allOrNone = result{b32, func(p party, self int) uint64 { return p.present * allAgree.value(p, self) }}
)

// forms are operations that meet each other, and differ in their operands or results.
type forms []*op

// bothSenses returns an operation on the predicate $a, and the same on its inverse.
func bothSenses(text string, r result) forms {
	return forms{meetingOp(text, of(pred), r), meetingOp(strings.Replace(text, "$a", "!$a", 1), of(pred), r)}
}

var (
	ballots  = bothSenses("vote.sync.ballot.b32 $A, $a, $b", whoHolds)
	ballot   = ballots[0]
	matchAny = meetingOp("match.any.sync.b32 $A, $a, $b", of(b32), whoAgrees)
	warpSync = meetingOp("bar.warp.sync $a", nil)

	// These read whichever lanes are present.
	votes = []forms{
		ballots,
		bothSenses("vote.sync.all.pred $A, $a, $b", allHold),
		bothSenses("vote.sync.any.pred $A, $a, $b", anyHolds),
		bothSenses("vote.sync.uni.pred $A, $a, $b", allAgree),
	}
	matches = []forms{
		{matchAny}, {meetingOp("match.any.sync.b64 $A, $a, $b", of(b64), whoAgrees)}, matchAll(b32), matchAll(b64),
	}
	reductions = warpReductions()
)

func matchAll(c class) forms {
	opcode := fmt.Sprint("match.all.sync.b", c.width())
	return forms{
		meetingOp(opcode+" $A, $a, $b", of(c), allOrNone),
		meetingOp(opcode+" $A|$B, $a, $b", of(c), allOrNone, allAgree),
		meetingOp(opcode+" %tw|$A, $a, $b", of(c), allAgree),
	}
}

func warpReductions() (list []forms) {
	for _, a := range atomics() {
		if a.class != b32 || a.operands != 1 || a.name == "exch.b32" {
			continue
		}
		total := func(p party, self int) uint64 {
			value := p.arg(0, self)
			for lane := range members(p.present &^ (1 << self)) {
				value = a.update(value, p.arg(0, lane), 0)
			}
			return value & b32.mask()
		}
		list = append(list, forms{meetingOp("redux.sync."+a.name+" $A, $a, $b", of(b32), result{b32, total})})
	}
	return list
}

type shuffleMode string

const (
	indexed   shuffleMode = "idx"
	up        shuffleMode = "up"
	down      shuffleMode = "down"
	butterfly shuffleMode = "bfly"
)

// control returns the operand that splits a warp into segments of the given width.
func (mode shuffleMode) control(width int) uint64 {
	return uint64(warpSize-width)<<8 | choose(mode == up, 0, warpSize-1)
}

// source returns the lane that a lane reads, and whether the lane that it asked for was in range.
func (mode shuffleMode) source(p party, lane int) (int, bool) {
	b, c := int(p.arg(1, lane)%warpSize), int(p.arg(2, lane))
	segment := c >> 8 % warpSize
	limit := lane&segment | c%warpSize&^segment
	from := lane&segment | b&^segment
	switch mode {
	case up:
		from = lane - b
	case down:
		from = lane + b
	case butterfly:
		from = lane ^ b
	}
	if mode == up && from < limit || mode != up && from > limit {
		return lane, false
	}
	return from, true
}

// forms returns shuffles of a value, a lane operand, a control operand and a mask.
func (mode shuffleMode) forms() forms {
	value := result{b32, func(p party, self int) uint64 {
		from, _ := mode.source(p, self)
		undefinedIf(p.present>>from&1 == 0, "a shuffle reads a lane that is not there")
		return p.arg(0, from)
	}}
	inRange := result{pred, func(p party, self int) uint64 {
		_, ok := mode.source(p, self)
		return bit(ok)
	}}
	form := func(destination string, results ...result) *op {
		text := fmt.Sprintf("shfl.sync.%s.b32 %s, $a, $b, $c, $d", mode, destination)
		return meetingOp(text, of(b32, b32, b32), results...)
	}
	plain := form("$A", value)
	return forms{plain, plain, form("$A|$B", value, inRange), form("%tw|$A", inRange)}
}

// withoutMask returns a vote or a shuffle as targets before sm_70 write it.
func withoutMask(o *op) *op {
	legacy, meets := *o, *o.meets
	legacy.text = strings.Replace(o.text[:strings.LastIndexByte(o.text, ',')], ".sync", "", 1)
	legacy.meets, meets.aligned = &meets, true
	return &legacy
}

// barrier describes a block barrier, which takes its number as its last argument.
type barrier struct {
	aligned bool
	threads int // 0 for the whole block
}

// op returns the barrier's instruction. In the text, the count follows NUMBER.
func (b barrier) op(text string, args []class, results ...result) *op {
	number := "$" + string(rune('a'+len(args)))
	if b.threads != 0 {
		number += fmt.Sprint(", ", b.threads)
	}
	o := meetingOp(strings.Replace(text, "NUMBER", number, 1), args, results...)
	o.meets.isBarrier = true
	o.meets.aligned = b.aligned
	o.meets.threads = b.threads
	if b.aligned {
		o.text = "bar." + o.text
	} else {
		o.text = "barrier." + o.text
	}
	return o
}

func (b barrier) sync() *op { return b.op("sync NUMBER", nil) }

func (b barrier) arrive() *op {
	o := b.op("arrive NUMBER", nil)
	o.meets.kind = "sync"
	o.meets.onlyArrives = true
	return o
}

func (b barrier) reductions() (list []forms) {
	for i, name := range []string{"popc.u32", "and.pred", "or.pred"} {
		r, text := []result{howMany, allHold, anyHolds}[i], "red."+name+" $A, NUMBER, "
		list = append(list, forms{b.op(text+"$a", of(pred), r), b.op(text+"!$a", of(pred), r)})
	}
	return list
}

// amongActive holds collectives among whichever lanes happen to be together, at one site or at two as $b says.
// Each gives a lane its own $a back, so that the result does not depend on who they are.
var amongActive = func() (list []*op) {
	for _, site := range []string{
		"mov.u32 %uw, %laneid\nshfl.sync.idx.b32 %vw, $a, %uw, 31, %tw",
		"shfl.sync.bfly.b32 %vw, $a, 0, 31, %tw",
		"vote.sync.ballot.b32 %uw, 1, %tw\nxor.b32 %uw, %uw, %tw\nadd.u32 %vw, %uw, $a",
		"match.any.sync.b32 %uw, %tw, %tw\nxor.b32 %uw, %uw, %tw\nadd.u32 %vw, %uw, $a",
		"mov.u32 %uw, %lanemask_eq\nredux.sync.or.b32 %uw, %uw, %tw\nxor.b32 %uw, %uw, %tw\nadd.u32 %vw, %uw, $a",
		"bar.warp.sync %tw\nmov.b32 %vw, $a",
	} {
		twoSites := joinLines("{", "@$b bra OTHER", site, "bra DONE", "OTHER:", site, "DONE:", "}")
		for _, sites := range []string{site, twoSites} {
			text := "activemask.b32 %tw\n" + sites + "\nmov.b32 $A, %vw"
			list = append(list, &op{text: text, results: of(b32), args: of(b32, pred), pure: identity})
		}
	}
	return list
}()
