package differential

// Threads may meet at a collective from different places, as long as they all run the same series of
// collectives. This file makes control flow that keeps that promise and is otherwise as wild as it can be.
// It is a grammar of two rules, which call each other:
//
//	meetOnce      each thread that comes here runs the series once
//	meetTimes(n)  each thread runs it n times, where n may differ from thread to thread
//
// For example, meetOnce may become meetTimes(k) and then meetTimes(1-k), for a k that depends on the data.
// If the first becomes a loop and the second a call, lanes in the loop meet lanes in the function.

// meeting is a series of collectives and barriers, and the lanes that run it.
type meeting struct {
	team
	sites []site
}

// No thread runs a series more often than this in one meetTimes.
const maxMeetings = 3

func (g *generator) newMeeting(allStay bool) meeting {
	m := meeting{team: g.teamHere()}
	switch draw := g.IntN(10); {
	case draw < 4:
		m.team = g.divide()
	case draw < 6 && !g.uses(exits):
		m.team = g.rollCall(m.team)
	}
	if !allStay {
		m.exact = false
		m.width = 0
	}
	for range pick(g, 1, 1, 1, 2, 2, 3) {
		if g.wholeBlock && g.chance(25) {
			m.sites = append(m.sites, g.barrierSites(allStay && g.allStay())...)
		} else {
			m.sites = append(m.sites, g.collectiveSite(m.team))
		}
	}
	return m
}

// depthFor returns how often the rules may nest, so that long series get fewer sites.
func (g *generator) depthFor(m meeting) int { return max(pick(g, 1, 2, 2, 3)-len(m.sites)/2, 1) }

// meeting emits code in which all the threads that are here run a series equally often.
func (g *generator) meeting() {
	g.budget -= 2
	g.nested(func() {
		m := g.newMeeting(true)
		count := g.hold(pick(g, word(2), word(maxMeetings), g.upToThree(uniform)))
		g.apart(func() {
			if g.chance(50) {
				g.meetOnce(m, g.depthFor(m))
			} else {
				g.meetUnevenly(m, count, g.depthFor(m))
			}
		})
	})
	if g.chance(25) {
		g.regroup()
	}
}

// lastMeeting emits the end of a kernel. Threads run a series as often as they like, since nobody waits
// for one that has exited.
func (g *generator) lastMeeting() {
	g.budget = pick(g, 2, 4, 8)
	g.nested(func() {
		m := g.newMeeting(false)
		g.apart(func() {
			if g.chance(50) {
				g.scattered(func() { g.meetOnce(m, g.IntN(2)) })
			}
			g.meetTimes(m, g.hold(g.upToThree(varying)), g.depthFor(m)-1)
			if g.chance(70) {
				g.meetOnce(m, g.IntN(2))
			}
		})
	})
}

// apart emits code from which no thread strays, and in which no collective stands but those asked for.
func (g *generator) apart(emit func()) {
	g.nested(func() {
		g.diverge()
		g.targets = nil
		g.returns = nil
		g.scatter = nil
		emit()
	})
}

// scattered emits random statements, with sites among them at any depth.
func (g *generator) scattered(emitSite func()) {
	g.nested(func() {
		g.scatter = func() { g.apart(emitSite) }
		g.nesting = min(g.nesting, maxNesting-2)
		g.budget += 4
		g.loop()
		g.body(1 + g.IntN(3))
	})
}

// filler may emit a statement, so that sites do not look alike.
func (g *generator) filler() {
	if g.chance(35) {
		g.budget = max(g.budget, 1)
		g.body(1)
	}
}

// emitSites emits the series in a straight line, under a guard if one is given.
func (g *generator) emitSites(m meeting, guard *expr) {
	for _, next := range m.sites {
		for _, s := range next(m.team) {
			if s.guard == nil {
				s.guard = guard
			} else if guard != nil {
				s.guard = binary("and.pred", guard, s.guard)
			}
			g.emitAbsorbed(s)
		}
	}
}

func (g *generator) meetOnce(m meeting, depth int) {
	g.filler()
	again := func() { g.meetOnce(m, depth-1) }
	switch draw := g.IntN(12); {
	case len(m.values) == 2 && g.chance(40):
		g.meetByTeam(m, depth)
	case depth <= 0:
		g.emitSites(m, nil)
	case draw == 0:
		condition := g.hold(g.condition(varying))
		g.emitSites(m, condition)
		g.filler()
		g.emitSites(m, apply(named("not.pred"), condition))
	case draw == 1:
		g.switchAmong(again)
	case draw < 4 && len(m.sites) > 1:
		first, rest := m, m
		first.sites, rest.sites = m.sites[:1], m.sites[1:]
		g.meetOnce(first, depth)
		g.meetOnce(rest, depth)
	case draw < 6:
		g.meetUnevenly(m, word(1), depth)
	case draw < 9 && g.mayDefine():
		g.either(g.condition(varying), again, func() { g.meetInCall(m, word(1), depth-1) })
	default:
		g.either(g.condition(varying), again, again)
	}
}

// meetByTeam gives one of two teams sites of its own, where its mask is a constant.
func (g *generator) meetByTeam(m meeting, depth int) {
	only := func(value uint64) func() {
		one := m
		one.values = []uint64{value}
		return func() { g.meetOnce(one, depth-1) }
	}
	g.either(isLaneOf(m.values[0]), only(m.values[0]), only(m.values[1]))
}

// switchAmong emits a jump table with two or three cases.
func (g *generator) switchAmong(emitCase func()) {
	cases := []int{g.newLabel(), g.newLabel(), g.newLabel()}[:2+g.IntN(2)]
	end := g.newLabel()
	targets := []int{cases[0], cases[1], cases[len(cases)-1], pick(g, cases...)}
	g.emit(statement{kind: branch, args: []*expr{g.upToThree(varying)}, targets: targets})
	for _, here := range cases {
		g.place(here)
		g.nested(emitCase)
		g.branchIf(nil, false, end)
	}
	g.place(end)
}

// meetUnevenly has each thread run a part of its count in one piece of code, and the rest in another.
func (g *generator) meetUnevenly(m meeting, count *expr, depth int) {
	part := g.hold(binary("min.u32", count, g.upToThree(varying)))
	g.meetTimes(m, part, depth-1)
	g.meetTimes(m, g.hold(binary("sub.s32", count, part)), depth-1)
}

func (g *generator) meetTimes(m meeting, count *expr, depth int) {
	once := func() { g.meetOnce(m, depth-1) }
	switch draw := g.IntN(12); {
	case draw < 3 && g.mayDefine():
		g.meetInCall(m, count, depth)
	case draw < 5 && depth > 0:
		g.meetOnCredit(m, count, depth, nil)
	case draw == 5 && depth > 0:
		g.meetUnevenly(m, count, depth)
	case draw == 6:
		g.meetInLadder(m, count)
	case draw == 7:
		g.meetInTwoEntryLoop(count, once)
	case draw == 8:
		g.meetUntilBreak(m, count, depth)
	default:
		g.countDown(count, func(*expr) { once() })
	}
}

// meetInLadder is a loop that has been unrolled, with guards or with branches.
func (g *generator) meetInLadder(m meeting, count *expr) {
	for done := range maxMeetings {
		more := binary("setp.gt.u32", count, word(done))
		if g.chance(50) {
			g.emitSites(m, more)
		} else {
			g.skipUnless(more, func() { g.emitSites(m, nil) })
		}
	}
}

// meetInTwoEntryLoop is an irreducible loop with a site in each half.
func (g *generator) meetInTwoEntryLoop(count *expr, once func()) {
	left := g.newCounter(count)
	halves, end := [2]int{g.newLabel(), g.newLabel()}, g.newLabel()
	g.branchIf(g.condition(varying), false, halves[1])
	for _, half := range halves {
		g.place(half)
		g.branchIf(isPositive(left), true, end)
		g.decrement(left)
		g.nested(once)
	}
	g.branchIf(nil, false, halves[0])
	g.place(end)
}

// meetUntilBreak lets threads leave a loop early, and make up for it on their way out.
func (g *generator) meetUntilBreak(m meeting, count *expr, depth int) {
	end := g.newLabel()
	g.countDown(count, func(left *expr) {
		g.meetOnce(m, depth-1)
		g.skipUnless(g.condition(varying), func() {
			g.countDown(left, func(*expr) { g.meetOnce(m, 0) })
			g.branchIf(nil, false, end)
		})
	})
	g.place(end)
}

// meetOnCredit scatters sites through random code. Each thread skips those beyond its count, and runs what
// it still owes at the end, or before it returns early, if it is given a way to.
func (g *generator) meetOnCredit(m meeting, count *expr, depth int, leave func()) {
	owed := g.newCounter(count)
	settle := func() { g.meetTimes(m, owed, depth-1) }
	g.nested(func() {
		if leave != nil {
			g.returns = func() {
				g.apart(settle)
				leave()
			}
		}
		g.scattered(func() {
			g.skipUnless(isPositive(owed), func() {
				g.decrement(owed)
				g.meetOnce(m, 0)
			})
		})
	})
	settle()
}

// mayDefine reports whether a new function may be made and called here.
func (g *generator) mayDefine() bool { return g.helpers > 0 && len(g.pointers) > 0 && !g.readOnly }

// meetInCall makes functions that run the series as often as they are told, and calls them from one site or two.
func (g *generator) meetInCall(m meeting, count *expr, depth int) {
	g.helpers--
	c := g.newCallee(1+g.IntN(2), g.IntN(3))
	g.define(c, func(params []*expr) {
		inside := m
		inside.mask = params[maskParameter]
		g.budget = g.IntN(3)
		g.nested(func() { g.meetInFunction(c, inside, params[countParameter], depth) })
	})
	call := func() { g.emitCall(c, count, g.maskOperand(m.team)) }
	if g.chance(40) {
		g.either(g.condition(varying), call, call)
	} else {
		call()
	}
}

func (g *generator) meetInFunction(c callee, m meeting, count *expr, depth int) {
	leave := func() { g.leave(c.signature) }
	switch g.IntN(5) {
	case 0: // a site on the way down or up
		g.skipUnless(isPositive(count), func() {
			steps := []func(){
				func() { g.meetOnce(m, depth-1) },
				func() { g.emitCall(c, plus(count, minusOne), m.mask) },
			}
			for _, i := range g.Perm(len(steps)) {
				steps[i]()
			}
		})
	case 1: // a tree of calls from a loop, with a site at each leaf
		g.skipUnless(binary("setp.eq.u32", count, word(1)), func() {
			g.meetOnce(m, depth-1)
			leave()
		})
		g.countDown(count, func(*expr) { g.emitCall(c, word(1), m.mask) })
	case 2:
		g.skipUnless(g.condition(varying), func() {
			g.meetTimes(m, count, depth-1)
			leave()
		})
		g.meetTimes(m, count, depth-1)
	case 3:
		g.meetOnCredit(m, count, depth, leave)
	default:
		g.meetTimes(m, count, depth-1)
	}
}
