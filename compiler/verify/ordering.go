package verify

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// On sm_90 an mbarrier is initialized by FENCE and then SYNCS.EXCH, and published by BAR. Each must wait
// for the one before, on every path. So their effects are followed as if they were registers.
const (
	noEffect = sass.NumRegs + iota
	fenceEffect
	initializationEffect
	numRegsAndEffects
)

// effectOf returns the effect that the operation writes.
func effectOf(op sass.Op) sass.Reg {
	switch op {
	case sass.FENCE:
		return fenceEffect
	case sass.SYNCSExch:
		return initializationEffect
	}
	return noEffect
}

// awaitedBy returns the effect that the operation reads.
func awaitedBy(op sass.Op) sass.Reg {
	switch op {
	case sass.SYNCSExch:
		return fenceEffect
	case sass.BAR:
		return initializationEffect
	}
	return noEffect
}

// checkOrdering checks the waits and paddings that order memory rather than registers. Each rule
// concerns neighbours in one block.
func (v *Verifier) checkOrdering() *Hazard {
	insts := v.program.Insts
	for _, block := range v.graph.Blocks[:v.graph.Code] {
		previous, dummies := int32(-1), 0 // the last memory instruction, fence or barrier that runs
		var waited uint8                  // since then
		for i := block.Start; i < block.End; i++ {
			in, timing := &insts[i], &v.steps[i].timing
			waited |= waitsOf(in)
			if previous >= 0 {
				if h := v.checkOrder(previous, i, waited, dummies); h != nil {
					return h
				}
			}
			if in.NeverRuns() && in.Op == sass.LDS {
				dummies++
			} else if timing.Pipe == sass.PipeMemory || timing.Class == sass.ClassFence || in.Op == sass.BAR {
				previous = i
				waited = 0
				dummies = 0
			}
		}
	}
	return nil
}

// checkArrivals checks that no ARRIVES can overtake the copies that it is to wait for. Those are taken to be
// the ones before it in the layout.
func (v *Verifier) checkArrivals() *Hazard {
	need := v.model.FlushLoads(sass.ARRIVES)
	lastCopy, dummies := int32(-1), 0
	for i := range int32(len(v.program.Insts)) {
		in := &v.program.Insts[i]
		switch {
		case in.Op == sass.LDGSTS:
			lastCopy = i
			dummies = 0
		case in.Op == sass.LDS && in.NeverRuns():
			dummies++
		case in.Op == sass.ARRIVES && lastCopy >= 0 && dummies < need:
			return v.missingFlush(lastCopy, i, "the arrival may overtake this copy")
		}
	}
	return nil
}

func (v *Verifier) missingFlush(first, second int32, problem string) *Hazard {
	loads := v.model.FlushLoads(v.program.Insts[second].Op)
	return v.hazard(MissingFlush, first, second, "%s: put %d of @!PT LDS RZ, [RZ] before it", problem, loads)
}

func (v *Verifier) checkOrder(previous, i int32, waited uint8, dummies int) *Hazard {
	first, second := &v.program.Insts[previous], &v.program.Insts[i]
	done := waited&first.WriteSB.Mask() != 0
	switch {
	case second.Op == sass.CCTL && second.Mods.Mode() == sass.CacheIVAll:
		if first.Op.Has(sass.MayLoad) && first.Op.Info().Dsts > 0 && first.Mods.Order() == sass.Strong && !done {
			return v.hazard(MissingWait, previous, i, "the cache is invalidated before the acquiring load is done")
		}
	case second.Op == sass.ENDCOLLECTIVE:
		if first.WriteSB != sass.NoScoreboard && !done {
			return v.hazard(MissingWait, previous, i, "the collective ends before its instruction is done")
		}
	case second.Op == sass.LDGSTS:
		usesShared := first.Op == sass.BAR || v.steps[previous].timing.Class == sass.ClassShared
		if usesShared && dummies < v.model.FlushLoads(second.Op) {
			return v.missingFlush(previous, i, "the copy may overtake this use of shared memory")
		}
	}
	fencePending := first.Op == sass.MEMBAR && v.target.FenceNeedsWait && waited&first.ReadSB.Mask() == 0
	if fencePending && v.steps[i].timing.Pipe == sass.PipeMemory {
		return v.hazard(MissingWait, previous, i, "on sm_90 a fence needs an ERRBAR, or a wait for its read scoreboard")
	}
	return nil
}
