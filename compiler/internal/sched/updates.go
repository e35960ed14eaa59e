package sched

import "github.com/rules-cubin/rules_cubin/compiler/internal/ir"

// A loop variable and its next value can share a register only if the one is dead when the other
// is made. Otherwise each turn ends with a copy. So an update that comes too early moves down,
// together with the pure instructions that need its result:
//
//	i    = phi 0, next             i    = phi 0, next
//	next = IADD3 i, 4              x    = LDS [i]
//	more = ISETP next, n     =>    next = IADD3 i, 4
//	x    = LDS [i]                 more = ISETP next, n
//
// One pass over the block holds such instructions back, and releases them all, in their order, once
// the old values have had their last uses. It releases them sooner at a pinned instruction, and at
// one that needs a delayed result and cannot be delayed itself.
type delayState struct {
	placed  []ir.Value // the new order, which overwrites the old
	delayed []ir.Value
	awaited int32 // the uses that the delayed instructions are to follow
}

// DelayUpdates moves each instruction that makes a loop variable's next value after the last use
// of the current value, where it can.
func (s *Scheduler) DelayUpdates(b ir.BlockID) {
	f := s.f
	code := f.Blocks[b].Code[len(f.Phis(b)):]
	for _, v := range code {
		s.countUses(v)
	}
	d := delayState{placed: code[:0], delayed: s.order[:0]}
	for _, v := range code {
		delay, readsAwaited := s.passUses(v, &d)
		movable := !readsAwaited && f.IsPure(v) && !s.sharesUniform(v)
		if s.isPinned(v) || delay && !movable {
			s.releaseDelayed(&d)
			delay = false
		}
		if movable && s.awaitOldValues(v, &d) {
			delay = true
		}
		if delay {
			d.delayed = append(d.delayed, v)
			for r := range f.Results(v) {
				s.values[r].delayed = true
			}
			continue
		}
		d.placed = append(d.placed, v)
		if d.awaited == 0 {
			s.releaseDelayed(&d)
		}
	}
	s.order = d.delayed
}

// passUses counts off the uses by v, and reports whether it reads a delayed value, and an awaited one.
func (s *Scheduler) passUses(v ir.Value, d *delayState) (readsDelayed, readsAwaited bool) {
	for _, a := range s.f.Args(v) {
		state := &s.values[a.Value]
		state.usesLeft--
		readsDelayed = readsDelayed || state.delayed
		if state.awaited {
			d.awaited--
			readsAwaited = true
		}
	}
	return readsDelayed, readsAwaited
}

// awaitOldValues marks the loop variables that v updates and that have uses left. It reports whether there are any.
func (s *Scheduler) awaitOldValues(v ir.Value, d *delayState) (found bool) {
	for r := range s.f.Results(v) {
		if old := &s.values[s.values[r].feeds]; old.usesLeft > 0 && !old.awaited {
			old.awaited = true
			d.awaited += old.usesLeft
			found = true
		}
	}
	return found
}

func (s *Scheduler) releaseDelayed(d *delayState) {
	for _, v := range d.delayed {
		for r := range s.f.Results(v) {
			s.values[r].delayed = false
			s.values[s.values[r].feeds].awaited = false
		}
	}
	d.placed = append(d.placed, d.delayed...)
	d.delayed = d.delayed[:0]
	d.awaited = 0
}
