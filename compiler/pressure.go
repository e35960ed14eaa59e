package compiler

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/isel"
	"github.com/rules-cubin/rules_cubin/compiler/regalloc"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// fitSlack is the room that the least pressure must leave below a goal, for that to count as within reach.
const fitSlack = 1

// orderedFor returns the pressure that ordering may reach. The rest of the goal is lost to alignment.
func orderedFor(goal int32) int32 { return goal - 2 - goal/24 }

// hoistedFor returns the pressure that hoisting may reach, which leaves some for ordering.
func hoistedFor(goal int32) int32 { return goal - 4 - goal/8 }

const calleeInstsPerRegister = 150

// relieve lowers the pressure in the blocks that have more than the given, and returns the highest that remains.
func (p *pipeline) relieve(pressure int32) int32 {
	f, crowded := p.f, false
	p.orderer.Start(f, &p.live)
	p.peaks = ir.Zeroed(p.peaks, len(f.Blocks))
	for _, b := range f.Order {
		if f.Depth(b) > 0 {
			p.orderer.DelayUpdates(b)
		}
		peak := p.live.Peak(f, b)
		if peak[ir.B32] > pressure || peak[ir.Pred] > regalloc.Predicates {
			peak = p.orderer.Relieve(b, peak)
		}
		if p.peaks[b], crowded = peak, crowded || peak[ir.Pred] > regalloc.Predicates; peak[ir.B32] > pressure {
			pressure = max(pressure, hoistedFor(p.budget.stepBelow(peak[ir.B32])))
		}
	}
	// Predicates spill to general registers, so that comes before the goal is set.
	return p.highestPeak(crowded && p.allocator.SpillPredicates(f, &p.live, p.usages))
}

// highestPeak returns the highest pressure in any block, with what its callees take, after measuring again if asked to.
func (p *pipeline) highestPeak(measure bool) (highest int32) {
	f := p.f
	for _, b := range f.Order {
		peak := &p.peaks[b]
		if measure {
			*peak = p.live.Peak(f, b)
		}
		for _, v := range f.Blocks[b].Code {
			if in := f.Inst(v); in.Op == ir.Call && p.usages[in.Aux] != &regalloc.Everything {
				across := int32(min(len(p.live.In[b]), len(p.live.Out[b]), int(peak[ir.B32])) - int(in.Results))
				peak[ir.B32] = max(peak[ir.B32], across+p.usages[in.Aux][ir.B32].Count())
			}
		}
		highest = max(highest, peak[ir.B32])
	}
	return highest
}

// What one more step of occupancy is worth.
const (
	stepReach = 12   // registers that may have to go
	stepShare = 0.02 // of the executed instructions
)

// chooseGoal returns the registers to aim for: all that cost no occupancy, once the pressure is as low as it gets.
func (p *pipeline) chooseGoal() int32 {
	if !p.f.Kernel {
		// What a callee takes its callers lose, so a short one gets no more than it needs.
		return min(p.relieve(0)+3+min(int32(len(p.f.Insts))/calleeInstsPerRegister, 12), p.budget.limit)
	}
	highest := p.relieve(orderedFor(p.budget.stepAbove(1)))
	load := isel.Load{Pressure: orderedFor(p.budget.stepBelow(highest+fitSlack+2)) - 1, Share: stepShare}
	if highest > orderedFor(p.budget.limit)-2 {
		load = isel.Load{Pressure: hoistedFor(p.budget.limit)}
	}
	if p.sparesUniforms() {
		load.Uniforms = regalloc.FreeUniforms
	}
	if load.Pressure > 0 && (load.Share == 0 || highest-load.Pressure <= stepReach) && p.selector.Lighten(&p.live, p.peaks, load) {
		p.live.Compute(p.f)
		highest = p.highestPeak(true)
	}
	return p.budget.stepAbove(highest + fitSlack)
}

// sparesUniforms reports whether no call that returns may write a uniform register.
func (p *pipeline) sparesUniforms() bool {
	for _, b := range p.f.Order {
		code := p.f.Blocks[b].Code
		if p.callsAtAll && p.f.Op(code[len(code)-1]) != ir.Trap && slices.ContainsFunc(code, func(v ir.Value) bool {
			in := p.f.Inst(v)
			return in.Op == ir.CallSystem || in.Op == ir.Call && p.usages[in.Aux][ir.Uniform].Count() > 0
		}) {
			return false
		}
	}
	return true
}

// hoist spends some of the registers below the goal on loop invariants.
func (p *pipeline) hoist(goal int32) {
	p.optimizer.Start(p.f)
	if p.optimizer.Hoist(p.peaks, ir.Pressure{ir.B32: hoistedFor(goal), ir.Pred: regalloc.Predicates - 2}) {
		p.live.Compute(p.f)
	}
}

// order spends the rest of the registers on hiding latencies. It returns a higher goal if the
// loads that more registers keep in flight are worth more than the warps that they cost.
func (p *pipeline) order(goal int32) int32 {
	time, starved := p.hide(goal)
	for tries := 0; starved && p.f.Kernel && goal < p.budget.limit && tries < 2; tries++ {
		p.savedOrder = p.savedOrder[:0]
		for _, b := range p.f.Order {
			p.savedOrder = append(p.savedOrder, p.f.Blocks[b].Code...)
		}
		higher, before := p.budget.stepAbove(goal+goal/3), time
		if time, starved = p.hide(higher); time > before*worthMoreRegisters {
			rest := p.savedOrder
			for _, b := range p.f.Order {
				rest = rest[copy(p.f.Blocks[b].Code, rest):]
			}
			break
		}
		goal = higher
	}
	return goal
}

// worthMoreRegisters is the share of the estimated time that has to remain for occupancy to be given up.
const worthMoreRegisters = 0.9

// hide orders every block for a goal. It estimates the cycles that a scheduler then spends for each
// warp, and reports whether loads that wait for registers are what limits that.
func (p *pipeline) hide(goal int32) (time float32, starved bool) {
	f := p.f
	p.orderer.Start(f, &p.live)
	var alone, busy float32
	for _, b := range f.Order {
		estimate := p.orderer.Hide(b, orderedFor(goal))
		// The conversions forbid fused arithmetic, which would make the output depend on the host.
		alone += float32(f.Frequency(b) * float32(estimate.Alone))
		busy += float32(f.Frequency(b) * float32(estimate.Busy))
		starved = starved || estimate.Starved
	}
	warps := max(float32(p.budget.warps(goal))/target.SchedulersPerSM, 1)
	waiting := max(alone-busy, 0) / warps
	return busy + waiting, starved && waiting > busy/8
}

// reorder orders again for a lower pressure, or for new spill code.
func (p *pipeline) reorder(pressure int32) {
	p.orderer.Start(p.f, &p.live)
	for _, b := range p.f.Order {
		if peak := p.live.Peak(p.f, b); peak[ir.B32] > pressure {
			p.orderer.Relieve(b, peak)
		}
		p.orderer.Hide(b, pressure)
	}
}
