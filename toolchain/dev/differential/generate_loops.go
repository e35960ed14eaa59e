package differential

// These loops tempt a compiler to misjudge which lanes are together after them.

const minusOne = 1<<32 - 1

// newCounter returns a variable that starts at the given value, for a loop to change.
func (g *generator) newCounter(start *expr) *expr {
	v := g.newVariable(b32, varying)
	g.emit(assignment(v, start))
	return readHere(v)
}

func (g *generator) decrement(counter *expr) {
	g.emit(assignment(counter.variable, plus(counter, minusOne)))
}

func isPositive(e *expr) *expr { return binary("setp.gt.s32", e, word(0)) }

// countDown emits a loop that runs count times. The body is told how many more are to come.
// Threads stay together in it if the count is uniform.
func (g *generator) countDown(count *expr, body func(left *expr)) {
	left := g.newCounter(count)
	top, end := g.newLabel(), g.newLabel()
	testsFirst := g.chance(40)
	if testsFirst {
		g.place(top)
	}
	g.branchIf(isPositive(left), true, end)
	if !testsFirst {
		g.place(top)
	}
	g.nested(func() {
		g.decrement(left)
		body(left)
	})
	if testsFirst {
		g.branchIf(nil, false, top)
	} else {
		g.branchIf(isPositive(left), false, top)
	}
	g.place(end)
}

// repeatWhile emits a loop whose end depends on a value that its body returns. It runs at least once,
// and otherwise at most count times.
func (g *generator) repeatWhile(count *expr, body func(left *expr) *expr) {
	left, top := g.newCounter(count), g.newLabel()
	g.place(top)
	g.nested(func() {
		g.diverge()
		g.decrement(left)
		hurry := g.masked(body(left), 1)
		g.emit(assignment(left.variable, binary("sub.s32", left, hurry)))
		g.branchIf(isPositive(left), false, top)
	})
}

// outcome returns a word that depends on a call's results, or else on the memory that it may have written.
func (g *generator) outcome(results []*variable) *expr {
	if len(results) == 0 {
		return g.load(b32)
	}
	return g.fromBits(b32, toBits(readHere(pick(g, results...))))
}

// retry emits a loop that looks as if it polled but waits for nobody, and then needs the lanes together.
func (g *generator) retry() {
	if g.chance(20) {
		g.absorb(g.floatAtomic())
	} else {
		g.repeatWhile(plus(g.upToThree(varying), 1), g.attempt)
	}
	g.regroup()
}

// attempt returns a word that comes from a call, from a routine of the compiler's own, or from an atomic.
func (g *generator) attempt(*expr) *expr {
	g.filler()
	if g.chance(50) {
		if results, called := g.callAny(); called {
			return g.outcome(results)
		}
	}
	switch c := pick(g, f32, f32, f64); g.IntN(5) {
	case 0:
		return g.floatAtomic()
	case 1:
		return g.fromBits(b32, binary("div.u64", g.leaf(b64, varying), g.inRole(divisor64, 1, varying)))
	case 2:
		return g.fromBits(b32, toBits(apply(named("sqrt.rn.%v", formats[c]), g.leaf(c, varying))))
	default:
		return g.fromBits(b32, toBits(apply(named("div.rn.%v", formats[c]), g.leaf(c, varying), g.leaf(c, varying))))
	}
}

func (g *generator) floatAtomic() *expr {
	e := apply(pick(g, floatAtomics...), g.leaf(b32, varying), g.leaf(b32, varying))
	e.spread = varying
	return g.hold(e)
}

// sharedHeader emits loops within each other whose back edges all go to one label. The outer one is uniform.
// The counter starts uniform and only ever gains a constant, but lanes go round the inner ones unequally often.
func (g *generator) sharedHeader() {
	g.nested(func() {
		rounds := g.hold(pick(g, word(1), word(2), plus(g.masked(g.leaf(b32, uniform), 1), 1)))
		steps := g.newCounter(pick(g, word(0), word(0), g.leaf(b32, uniform)))
		phase, top := g.hold(g.leaf(b32, varying)), g.newLabel()
		g.place(top)
		g.emit(assignment(steps.variable, plus(steps, 1)))
		g.counters = append(g.counters, counter{value: steps})
		// A lane passes all these edges in one step of four, if not before.
		for _, edge := range g.Perm(3)[:pick(g, 1, 1, 2, 3)] {
			g.apart(g.filler)
			turn := g.masked(binary("add.s32", steps, phase), 3)
			g.branchIf(binary("setp.eq.u32", turn, word(edge)), false, top)
		}
		g.useSteps(steps)
		g.body(g.IntN(2))
		g.decrement(rounds)
		g.branchIf(isPositive(rounds), false, top)
	})
}

// useSteps parts the lanes by a counter, between operations that bring them together.
func (g *generator) useSteps(steps *expr) {
	if g.chance(70) {
		g.regroup()
	}
	g.absorb(steps)
	g.skipUnless(binary("setp.ne.u32", g.masked(steps, 1), word(g.IntN(2))), func() {
		g.countDown(plus(g.upToThree(uniform), 1), func(*expr) { g.assign() })
	})
	g.regroup()
}
