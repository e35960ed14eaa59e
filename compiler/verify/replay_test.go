package verify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A replay is a second opinion on the verifier: it follows one path, remembers every instruction
// on it, and joins nothing.
type replay struct {
	model *sass.Model
	insts []sass.Inst
	past  []*executed // those that may still matter
	cycle int
}

type executed struct {
	index, cycle     int
	timing           sass.Timing
	touches          []sass.Touch
	reading, writing bool
	guardChanged     bool
}

// step runs one instruction, and describes its hazard if it has one.
func (r *replay) step(i int) string {
	in := &r.insts[i]
	r.wait(in)
	now := &executed{index: i, cycle: r.cycle, timing: r.model.LeastTiming(in.Op, in.Mods)}
	now.reading, now.writing = now.timing.Variable(), now.timing.Variable()
	if !in.NeverRuns() {
		var summary sass.Summary
		in.Summarize(&summary)
		now.touches = sass.AppendTouches(nil, &now.timing, &summary)
	}
	for _, e := range r.past {
		if in.Op == sass.BAR && in.Mods.Has(sass.BlocksAtOnce) && e.timing.Queue.Sources() == sass.QueueShared {
			e.reading = false
		}
		for _, a := range e.touches {
			for _, b := range now.touches {
				if a.Reg == b.Reg && r.conflict(e, a, now, b) {
					return fmt.Sprintf("%#x and %#x conflict over %v", e.index*sass.InstBytes, i*sass.InstBytes, a.Reg.Operand())
				}
			}
		}
	}
	r.record(now)
	return ""
}

func (r *replay) wait(in *sass.Inst) {
	for board := range sass.NumScoreboards {
		if in.Wait>>board&1 != 0 || in.Op == sass.DEPBAR && in.Args[sass.DEPBARMask].Value>>board&1 != 0 {
			r.await(sass.SB(board), 0)
		} else if in.Op == sass.DEPBAR && int(in.Args[sass.DEPBARScoreboard].Value) == board {
			r.await(sass.SB(board), int(in.Args[sass.DEPBARCount].Value))
		}
	}
}

// record adds an instruction to the past, lets its stall pass, and forgets what no longer matters.
func (r *replay) record(now *executed) {
	in := &r.insts[now.index]
	r.past = append(r.past, now)
	for _, b := range now.touches {
		for _, e := range r.past {
			if g := r.insts[e.index].Guard; b.Write && g.IsLiveReg() && sass.RegOf(g) == b.Reg {
				e.guardChanged = true
			}
			if b.Write && !in.Guarded() && e != now {
				e.touches = slices.DeleteFunc(e.touches, func(a sass.Touch) bool { return a.Reg == b.Reg })
			}
		}
	}
	r.cycle += int(max(in.Stall, 1))
	if in.Op == sass.ERRBAR {
		r.cycle += 2
	}
	r.past = slices.DeleteFunc(r.past, func(e *executed) bool {
		return !e.reading && !e.writing && r.cycle-e.cycle > sass.MaxDistance
	})
}

func (r *replay) conflict(first *executed, a sass.Touch, second *executed, b sass.Touch) bool {
	x, y := &r.insts[first.index], &r.insts[second.index]
	if !a.Write && !b.Write || a.Reg < sass.ZeroReg && x.Excludes(y) && !first.guardChanged {
		return false
	}
	p := first.timing.Queue
	q := second.timing.Queue
	d := &r.model.Least
	need, pending := d.RAW[a.Stage][b.Stage], first.writing
	switch {
	case !a.Write:
		need, pending = d.WAR[a.Stage][b.Stage], first.reading && !first.timing.Overwriters.Has(q)
	case b.Write:
		need, pending = d.WAW[a.Stage][b.Stage], pending && (p != q || !q.WritesInOrder())
		if !x.Guarded() && !y.Guarded() {
			need = d.UnguardedWAW[a.Stage][b.Stage]
		}
	}
	if x.Op == sass.ATOM && a.Write && a.Reg >= sass.ZeroReg {
		pending = first.reading
	}
	return a.Late && pending || second.cycle-first.cycle < int(need)
}

// await completes all but the newest instructions on a scoreboard, and what their queues hold before them.
func (r *replay) await(board sass.Scoreboard, outstanding int) {
	var wrote, read [sass.NumQueues]bool
	for _, e := range slices.Backward(r.past) {
		in, q := &r.insts[e.index], e.timing.Queue
		e.writing, e.reading = e.writing && !wrote[q], e.reading && !read[q.Sources()]
		if in.WriteSB != board && in.ReadSB != board {
			continue
		}
		if outstanding > 0 {
			outstanding--
			continue
		}
		e.reading, read[q.Sources()] = false, q != sass.QueueOther
		if in.WriteSB == board {
			e.writing, wrote[q] = false, q.WritesInOrder()
		}
	}
}

// replayThrough replays random paths through an instruction, and describes the first hazard.
func replayThrough(model *sass.Model, insts []sass.Inst, g *flow.Graph, through, paths int, random *rand.Rand) string {
	const span = 300 // instructions on each side
	before := make([][]int32, len(g.Blocks))
	for b := range g.Code {
		for _, e := range g.Edges(b) {
			if e.Kind == flow.Next || e.Kind == flow.Jump {
				before[e.To] = append(before[e.To], b)
			}
		}
	}
	for range paths {
		var blocks []int32
		for b, n := g.BlockAt(int32(through)), int32(0); ; b = before[b][random.IntN(len(before[b]))] {
			blocks = append(blocks, b)
			if len(blocks) > 1 {
				n += g.Blocks[b].End - g.Blocks[b].Start
			}
			if n > span || len(before[b]) == 0 {
				break
			}
		}
		slices.Reverse(blocks)
		var returns []int32
		for b, n := blocks[len(blocks)-1], int32(0); n < span; n += g.Blocks[b].End - g.Blocks[b].Start {
			edges := slices.DeleteFunc(slices.Clone(g.Edges(b)), func(e flow.Edge) bool {
				return e.Kind == flow.Resume || e.Kind == flow.Return && len(returns) == 0
			})
			if len(edges) == 0 {
				break
			}
			switch e := edges[random.IntN(len(edges))]; e.Kind {
			case flow.Call:
				returns = append(returns, b+1)
				b = e.To
			case flow.Return:
				returns, b = returns[:len(returns)-1], returns[len(returns)-1]
			default:
				b = e.To
			}
			blocks = append(blocks, b)
		}
		r := replay{model: model, insts: insts}
		for _, b := range blocks {
			for i := g.Blocks[b].Start; i < g.Blocks[b].End; i++ {
				if hazard := r.step(int(i)); hazard != "" {
					return hazard
				}
			}
		}
	}
	return ""
}
