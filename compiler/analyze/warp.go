package analyze

import (
	"fmt"
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/flow"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Costs that the scheduler has no use for, in cycles.
const (
	takenBranchCycles = 6  // to fetch from the target
	barrierCycles     = 20 // once the last warp has arrived
	fenceCycles       = 200
	bankCycles        = 1 // to read a third register from one bank
)

// program is a decoded kernel.
type program struct {
	target  *target.Target
	model   *sass.Model
	kernel  *cubin.Kernel
	insts   []sass.Inst
	timings []sass.Timing
	// conflicts marks the instructions that read three registers from one of the two banks.
	conflicts []bool
	graph     flow.Graph
}

func load(t *target.Target, k *cubin.Kernel) (*program, error) {
	insts, err := sass.DecodeAll(t, k.Code)
	p := &program{target: t, model: sass.ModelFor(t), kernel: k, insts: insts}
	if err == nil {
		err = p.graph.Build(insts, k.IndirectBranches)
	}
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
	}
	p.timings = make([]sass.Timing, len(insts))
	p.conflicts = make([]bool, len(insts))
	var cached [sass.PortC + 1][2]sass.Operand
	for i := range insts {
		p.timings[i] = p.model.Timing(insts[i].Op, insts[i].Mods)
		if p.timings[i].Reuses() && p.timings[i].Pipe != sass.PipeTensor {
			p.conflicts[i] = conflicts(&insts[i], &cached)
		}
	}
	return p, nil
}

// conflicts reports whether the instruction has a bank conflict, and updates what the ports cache.
func conflicts(in *sass.Inst, cached *[sass.PortC + 1][2]sass.Operand) bool {
	info := in.Op.Info()
	var banks [2]int
	var read [sass.PortC + 1]sass.Operand
	for slot := info.Dsts; slot < len(info.Slots); slot++ {
		port, a := info.Slots[slot].Port, in.Args[slot]
		if port == sass.NoPort || a.Kind != sass.KindR || !a.IsLiveReg() || info.Width(in.Mods, slot) > 1 {
			continue
		}
		r := sass.R(int(a.Value))
		entry := &cached[port][a.Value%2]
		if r != *entry && r != read[sass.PortA] && r != read[sass.PortB] {
			banks[a.Value%2]++
		}
		read[port], *entry = r, (sass.Operand{})
		if in.Reuse&port.Reuse() != 0 {
			*entry = r
		}
	}
	return max(banks[0], banks[1]) == 3
}

// Cause says why an instruction did not issue in the cycle after the one before it.
type Cause string

// The causes.
const (
	CausePipe     Cause = "pipe"
	CauseRegister Cause = "register dependency"
	CauseMemory   Cause = "memory dependency"
	CauseControl  Cause = "control flow"
)

// tracked is how many of a scoreboard's newest instructions a DEPBAR can tell apart.
const tracked = 8

// warp is one warp that has a scheduler to itself. Times are cycles.
type warp struct {
	now    float64 // when the last instruction issued
	stall  float64 // and how long it holds the warp
	cause  Cause   // for what
	boards [sass.NumScoreboards]board
	pipes  [sass.NumPipes]float64 // when each is free
}

type board struct {
	done   [tracked]float64 // newest first; each entry includes the older ones
	memory bool
}

func (b *board) raise(done float64, memory bool) {
	if done > b.done[0] {
		b.memory = memory
	}
	copy(b.done[1:], b.done[:])
	b.done[0] = max(b.done[0], done)
}

// issue runs an instruction, and returns how long it waited, why, and when its result is ready.
func (w *warp) issue(p *program, i int32) (wait float64, cause Cause, done float64) {
	in, timing := &p.insts[i], &p.timings[i]
	at, cause := w.now+w.stall, w.cause
	if free := w.pipes[timing.Pipe]; !timing.Variable() && free >= at {
		at = free
		cause = CausePipe
	}
	await := func(b *board, outstanding uint32) {
		if done := b.done[min(outstanding, tracked-1)]; done > at {
			at = done
			cause = CauseRegister
			if b.memory {
				cause = CauseMemory
			}
		}
	}
	for n := range w.boards {
		if in.Wait>>n&1 != 0 || in.Op == sass.DEPBAR && in.Args[sass.DEPBARMask].Value>>n&1 != 0 {
			await(&w.boards[n], 0)
		} else if in.Op == sass.DEPBAR && in.Args[sass.DEPBARScoreboard].Value == uint32(n) {
			await(&w.boards[n], in.Args[sass.DEPBARCount].Value)
		}
	}

	start := max(at, w.pipes[timing.Pipe]) // a variable-latency instruction waits in its queue
	w.pipes[timing.Pipe] = start + interval(in, timing)
	done = start + float64(timing.Latency)
	memory := timing.Pipe == sass.PipeMemory || timing.Class == sass.ClassConstant
	if n := in.WriteSB.Index(); n >= 0 && n < len(w.boards) {
		w.boards[n].raise(done, memory)
	}
	if n := in.ReadSB.Index(); n >= 0 && n < len(w.boards) {
		w.boards[n].raise(start+sass.SourceLatency, false)
	}

	wait = max(at-w.now-1, 0)
	w.now = at
	w.stall = float64(max(in.Stall, 1))
	w.cause = CauseRegister
	switch {
	case p.conflicts[i]:
		w.stall = max(w.stall, 1+bankCycles)
	case timing.Class == sass.ClassBarrier:
		w.stall = w.stall + barrierCycles
		w.cause = CauseControl
	case in.Op == sass.MEMBAR:
		w.stall = w.stall + fenceCycles
		w.cause = CauseMemory
	case timing.Pipe == sass.PipeBranch:
		w.cause = CauseControl
	case timing.Variable():
		w.cause = CausePipe
	}
	return wait, cause, done
}

func interval(in *sass.Inst, timing *sass.Timing) float64 {
	if in.NeverRuns() {
		return 0
	}
	return float64(timing.Interval)
}

// demand is what some code asks of one scheduler, in cycles.
type demand struct {
	issue   float64
	pipes   [sass.NumPipes]float64
	latency float64 // for one warp alone
}

func (d *demand) add(p *program, i int32, times float64) {
	d.issue += times
	if p.conflicts[i] {
		d.issue += times * bankCycles
	}
	d.pipes[p.timings[i].Pipe] += times * interval(&p.insts[i], &p.timings[i])
}

// cycles returns the scheduler's time when it has that many warps to choose from.
//
// The largest demand is a lower bound. Demands close to it collide now and then and add to it,
// which a norm expresses with one parameter.
func (d *demand) cycles(warps float64) float64 {
	const power = 4
	busiest := 0.0
	for _, busy := range d.pipes {
		busiest = max(busiest, busy)
	}
	throughput := max(d.issue, busiest)
	// A warp that is alone already waits for the pipes, so only the others can collide with it.
	others := 1 - 1/warps
	shared := math.Pow(d.latency/warps, power) + others*(math.Pow(d.issue, power)+math.Pow(busiest, power))
	return max(throughput, math.Pow(shared, 1.0/power))
}

func warpsPerScheduler(o target.Occupancy) float64 {
	return max(1, float64(o.Warps)/target.SchedulersPerSM)
}
