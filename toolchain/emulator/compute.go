package emulator

import "github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"

const (
	maxSources     = 16
	maxResults     = 4
	maxPredicates  = 7
	maxAdjustments = 4
)

// frame is all that a pure instruction sees. Its operands are in slot order, a wide one taking several places.
type frame struct {
	in  [maxSources]*vec
	p   [maxPredicates]uint32 // predicate sources
	out [maxResults]*vec      // may be the same as sources
	q   [maxPredicates]uint32 // predicate results

	mask      uint32 // the lanes that run; results in the others are ignored
	undecided uint32 // lanes whose comparison must come out the other way
	garbage   uint32 // set by the formula: lanes whose results hardware leaves undefined

	adjusted [maxAdjustments]vec
	factors  arith.Factors
}

// formula computes a frame's results from its sources.
type formula func(f *frame)

// adjustment applies an operand's modifiers to one source.
type adjustment struct {
	index int
	apply func(to, from *vec)
}

func (o *op) evaluate(f *frame) {
	for i := range o.adjustments {
		a := &o.adjustments[i]
		a.apply(&f.adjusted[i], f.in[a.index])
		f.in[a.index] = &f.adjusted[i]
	}
	o.formula(f)
}

// gather points the frame at the instruction's sources, and returns the lanes in which any is poisoned.
func (w *warp) gather(o *op, f *frame) (poison uint32) {
	for i, s := range o.sources {
		f.in[i&(maxSources-1)] = w.read(s)
		poison |= w.poison[s.slot]
	}
	for i, t := range o.tests {
		f.p[i] = w.holds(t)
		poison |= w.predicatePoison[t.index%predicateCount]
	}
	return poison
}

// compute runs a pure instruction.
func compute(w *warp, o *op, mask uint32) {
	f := &w.block.frame
	poisoned := w.gather(o, f)&mask != 0
	if poisoned || o.careful || o.uniform && mask != w.alive {
		w.computeCarefully(o, mask, poisoned)
		return
	}
	if mask == w.alive {
		f.mask = mask | lanesIf(o.uniform)
		for i, slot := range o.results {
			f.out[i%maxResults] = &w.value[slot]
			w.poison[slot] = 0
		}
		o.evaluate(f)
	} else {
		f.mask = mask
		results := &w.block.outcome.values
		for i := range o.results {
			f.out[i] = &results[i]
		}
		o.evaluate(f)
		for i, slot := range o.results {
			w.value[slot].merge(&results[i], mask)
			w.poison[slot] &^= mask
		}
	}
	for i, index := range o.decisions {
		w.setPredicate(index, f.mask, f.q[i], 0)
	}
}

// outcome is the results of a pure instruction with their poison, and the room to find it.
type outcome struct {
	values, undefined [maxResults]vec
	poison            [maxResults]uint32
	q, qPoison        [maxPredicates]uint32

	trialSources [maxSources]vec
	trialValues  [maxResults]vec
}

// computeCarefully is compute for poisoned sources, for results that may be garbage, and for uniform results under divergence.
func (w *warp) computeCarefully(o *op, mask uint32, poisoned bool) {
	f, r := &w.block.frame, &w.block.outcome
	f.mask = mask | lanesIf(o.uniform && !o.careful)
	f.garbage = 0
	for i := range o.results {
		f.out[i] = &r.values[i]
		r.poison[i] = 0
	}
	o.evaluate(f)
	r.q = f.q
	r.qPoison = [maxPredicates]uint32{}
	garbage := f.garbage
	if poisoned {
		w.tracePoison(o, mask)
	}
	for lane := range lanes(garbage) {
		r.undefined[0][lane] = r.undefined[0][lane]&-(r.poison[0]>>lane&1) | ^o.sureBits
	}
	r.poison[0] |= garbage
	for i, slot := range o.results {
		if o.uniform {
			var undefined uint32
			for lane := range lanes(r.poison[i] & mask) {
				undefined |= r.undefined[i][lane]
			}
			w.assignUniform(slot, r.values[i][0], undefined)
		} else {
			w.assign(slot, mask, &r.values[i], r.poison[i], &r.undefined[i])
		}
	}
	for i, index := range o.decisions {
		if index < firstUniformPredicate {
			w.setPredicate(index, mask, r.q[i], r.qPoison[i])
			continue
		}
		others := w.predicatePoison[index] | (w.predicates[index] ^ r.q[i])
		w.setPredicate(index, allLanes, r.q[i], choose(w.active, lanesIf(r.qPoison[i]&mask != 0), others))
	}
}

// assignUniform writes a uniform register. The lanes that are elsewhere share it, so they lose the value that they had.
func (w *warp) assignUniform(slot int32, value, undefined uint32) {
	if w.value[slot][0] != value {
		w.value[slot] = broadcast(value)
		w.spoil(slot, allLanes)
	}
	w.poison[slot] &^= w.active
	if undefined != 0 {
		w.poison[slot] |= w.active
		w.undefined[slot].merge(new(broadcast(undefined)), w.active)
	}
}

// The ways in which tracePoison fills undefined bits.
const (
	fillZeros = iota
	fillOnes
	fillNoise
	fillCount
)

// tracePoison finds the result bits that depend on undefined ones, with no rule for any instruction:
// it evaluates the formula again with the undefined bits filled in other ways, and notes what changes.
func (w *warp) tracePoison(o *op, mask uint32) {
	f, r := &w.block.frame, &w.block.outcome
	for i := range o.results {
		f.out[i] = &r.trialValues[i]
		r.undefined[i] = vec{}
	}
	for fill := range fillCount {
		w.gather(o, f)
		poisonedValues := w.fillSources(o, fill, mask)
		for i, t := range o.tests {
			pattern := [fillCount]uint32{0, allLanes, -uint32(i & 1)}[fill]
			f.p[i] = choose(w.predicatePoison[t.index], pattern^t.invert, f.p[i])
		}
		o.evaluate(f)
		r.noteChanges(o, f)
		if o.compares && fill == fillNoise {
			// No few trials would hit the one value that makes a comparison equal.
			f.undecided = poisonedValues
			o.formula(f)
			f.undecided = 0
			r.noteChanges(o, f)
		}
	}
	for i := range o.results {
		r.poison[i] = ^r.undefined[i].equal(0)
	}
}

func (w *warp) fillSources(o *op, fill int, mask uint32) (poisoned uint32) {
	f, r := &w.block.frame, &w.block.outcome
	for i, s := range o.sources {
		poison := w.poison[s.slot] & mask
		if poison == 0 {
			continue
		}
		poisoned |= poison
		pattern := [fillCount]uint32{0, ^uint32(0), uint32(arith.Scramble(uint64(s.slot)))}[fill]
		trial, undefined := &r.trialSources[i], &w.undefined[s.slot]
		*trial = *f.in[i]
		for lane := range lanes(poison) {
			trial[lane] = choose(undefined[lane], pattern, trial[lane])
		}
		f.in[i] = trial
	}
	return poisoned
}

func (r *outcome) noteChanges(o *op, f *frame) {
	for i := range o.results {
		undefined := &r.undefined[i]
		first := &r.values[i]
		trial := &r.trialValues[i]
		for lane := range undefined {
			undefined[lane] |= first[lane] ^ trial[lane]
		}
	}
	for i := range o.decisions {
		r.qPoison[i] |= r.q[i] ^ f.q[i]
	}
}

// spoilResults poisons what a pure instruction may or may not have written.
func (w *warp) spoilResults(o *op, mask uint32) {
	for _, slot := range o.results {
		w.spoil(slot, mask)
	}
	for _, index := range o.decisions {
		w.predicatePoison[index] |= mask
	}
}

// unary, dyadic and ternary make formulas of functions of words. Frequent instructions have loops of their own.
// Go inlines nothing into a closure whose maker was itself inlined, hence the directives.

//go:noinline
func unary(fn func(a uint32) uint32) formula {
	return func(f *frame) {
		a, d := f.in[0], f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane])
		}
	}
}

//go:noinline
func dyadic(fn func(a, b uint32) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane])
		}
	}
}

//go:noinline
func ternary(fn func(a, b, c uint32) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane], c[lane])
		}
	}
}

// picking makes a formula of a function of two words and a predicate.
//
//go:noinline
func picking(fn func(a, b uint32, p bool) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane], f.p[0]>>lane&1 != 0)
		}
	}
}

// pickingOfThree makes a formula that combines a with b, and the result with c.
//
//go:noinline
func pickingOfThree(first, second func(a, b uint32, p bool) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			p := f.p[0]>>lane&1 != 0
			d[lane] = second(first(a[lane], b[lane], p), c[lane], p)
		}
	}
}

// pair returns the 64-bit source that starts at place i.
func (f *frame) pair(i, lane int) uint64 { return uint64(f.in[i+1][lane])<<32 | uint64(f.in[i][lane]) }

func (f *frame) setPair(i, lane int, x uint64) {
	f.out[i][lane], f.out[i+1][lane] = uint32(x), uint32(x>>32)
}
