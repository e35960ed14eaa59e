package differential

import "slices"

// team describes the lanes that run a collective with one mask.
type team struct {
	mask   *expr
	values []uint64 // those that the mask may have, if they are known
	exact  bool     // the mask names no lane that has exited, or will, or never ran
	width  int      // if not 0, the team is made of whole segments of this many lanes
}

// allStay reports whether every warp has 32 lanes until the kernel ends.
func (g *generator) allStay() bool { return !g.uses(exits) && g.program.threads()%warpSize == 0 }

// everyLane reports whether all 32 lanes of each warp are here.
func (g *generator) everyLane() bool { return g.hasFullMask() && g.allStay() }

func (g *generator) hasFullMask() bool {
	return g.mask != nil && g.mask.isConstant() && g.mask.bits == fullWarp
}

// someLanes returns a mask that is neither empty nor full.
func (g *generator) someLanes() uint64 {
	return pick(g, 0xffff, 0xffff, 0xff, 0x55555555, 1, 1<<31, g.Uint64N(fullWarp-1)+1)
}

// teamHere returns the lanes that are here.
func (g *generator) teamHere() team {
	t := team{mask: g.mask, exact: g.allStay()}
	if g.mask.isConstant() {
		t.values = []uint64{g.mask.bits}
	}
	if g.everyLane() {
		t.width = warpSize
	}
	return t
}

// rollCall returns the team with a mask of just the lanes that come.
func (g *generator) rollCall(t team) team {
	return team{mask: g.hold(apply(ballot, constant(pred, 1), t.mask)), exact: true}
}

// divide splits the lanes that are here into teams: by constants, by their numbers, or by their data.
func (g *generator) divide() team {
	t := team{exact: g.allStay()}
	switch draw := g.IntN(6); {
	case draw < 3 && g.hasFullMask():
		one := g.someLanes()
		t.values = []uint64{one, one ^ fullWarp}
		t.mask = apply(named("selp.b32"), constant(b32, t.values[0]), constant(b32, t.values[1]), isLaneOf(one))
		if one == 0xff || one == 0xffff {
			t.width = 8
		}
	case draw < 4 && g.hasFullMask():
		t.width = pick(g, 2, 4, 8, 16)
		t.mask = binary("shl.b32", constant(b32, ones(t.width)), g.masked(laneNumber, uint64(warpSize-t.width)))
	default:
		t.mask, t.exact = apply(matchAny, g.upToThree(varying), g.mask), !g.uses(exits)
	}
	if !t.exact {
		t.width = 0
	}
	t.mask = g.hold(t.mask)
	return t
}

func isLaneOf(mask uint64) *expr {
	return binary("setp.ne.u32", binary("and.b32", laneBit, constant(b32, mask)), word(0))
}

// maskOperand returns the team's mask in one of the forms that it may take.
func (g *generator) maskOperand(t team) *expr {
	switch {
	case g.chance(12): // the same value, but it seems to vary
		return binary("or.b32", t.mask, laneBit)
	case len(t.values) == 1 && g.chance(75):
		return g.disguised(t.values[0])
	}
	return t.mask
}

// site returns the statements by which a thread takes part in one collective or barrier. Each call picks
// operands and results afresh, and all that it returns pair with each other.
type site func(t team) []statement

func (g *generator) contribution(c class) *expr {
	if c != pred && g.chance(25) { // few values, so that some match
		return g.masked(g.leaf(c, pick(g, varying, mostlyUniform)), 1)
	}
	return g.expr(c, min(g.depth, 2), pick(g, varying, varying, varying, mostlyUniform))
}

// siteOf returns a site for operations that take a value or none, and then the given last argument.
func (g *generator) siteOf(choices forms, last func(team) *expr) site {
	return func(t team) []statement {
		s := statement{op: pick(g, choices...)}
		if len(s.op.args) > 1 {
			s.args = append(s.args, g.contribution(s.op.args[0]))
		}
		s.args = append(s.args, last(t))
		return []statement{s}
	}
}

// collectiveSite picks a collective that the team may run.
func (g *generator) collectiveSite(t team) site {
	if t.exact && g.chance(40) {
		return g.shuffleSite()
	}
	kinds := pick(g, votes, votes, matches, reductions, []forms{{warpSync}})
	return g.siteOf(pick(g, kinds...), g.maskOperand)
}

func (g *generator) shuffleSite() site {
	mode := pick(g, indexed, up, down, butterfly)
	choices := mode.forms()
	return func(t team) []statement {
		lane, width := g.shuffleOperand(mode, t)
		args := []*expr{g.contribution(b32), lane, g.disguised(mode.control(width)), g.maskOperand(t)}
		return []statement{{op: pick(g, choices...), args: args}}
	}
}

// shuffleOperand returns a lane operand and a segment width with which each lane reads one of its team.
func (g *generator) shuffleOperand(mode shuffleMode, t team) (*expr, int) {
	if t.width != 0 {
		width := max(t.width>>pick(g, 0, 0, 0, 1, 2), 2)
		reach := warpSize
		if mode == butterfly {
			reach = t.width
		}
		return pick(g, word(g.IntN(reach)), word(1), g.masked(g.contribution(b32), uint64(reach-1))), width
	}
	last := apply(named("bfind.u32"), t.mask)
	switch mode {
	case up:
		return binary("sub.s32", laneNumber, apply(named("clz.b32"), apply(named("brev.b32"), t.mask))), warpSize
	case down:
		return pick(g, binary("sub.s32", last, laneNumber), word(0)), warpSize
	case butterfly:
		return pick(g, binary("xor.b32", last, laneNumber), word(0)), warpSize
	}
	if len(t.values) == 1 && g.chance(50) {
		return word(pick(g, slices.Collect(members(t.values[0]))...)), warpSize
	}
	return last, warpSize
}

// Each use has barriers of its own, since a barrier has one count.
const (
	wholeBarriers  = 4 // those below this number take no count
	countedBarrier = 4
	handoffBarrier = 5
	warpBarriers   = 6 // and the next
)

func (g *generator) warpNumber() *expr { return binary("shr.u32", g.blockThread(), word(5)) }

// barrierSites picks barriers, not aligned, for the whole block to run in order.
// Some need every thread, and suit only a block that keeps them all.
func (g *generator) barrierSites(allStay bool) []site {
	numbered := func(number int) func(team) *expr {
		return func(team) *expr { return pick(g, word(number), word(number), g.disguised(uint64(number))) }
	}
	b, number := barrier{}, numbered(g.IntN(wholeBarriers))
	plain := g.siteOf(forms{b.sync()}, number)
	if !allStay {
		return []site{plain}
	}
	switch g.IntN(6) {
	case 0:
		b.threads, number = g.program.threads(), numbered(countedBarrier)
	case 1:
		b.threads, number = warpSize, func(team) *expr { return plus(g.warpNumber(), warpBarriers) }
	case 2:
		return []site{g.handoffSite(numbered(handoffBarrier)), plain}
	}
	return []site{g.siteOf(pick(g, forms{b.sync()}, pick(g, b.reductions()...)), number)}
}

// handoffSite has one warp mark its arrival, and the other wait for that.
func (g *generator) handoffSite(number func(team) *expr) site {
	b := barrier{threads: g.program.threads()}
	producer := word(g.IntN(b.threads / warpSize))
	return func(t team) []statement {
		return []statement{
			{op: b.arrive(), args: []*expr{number(t)}, guard: binary("setp.eq.u32", g.warpNumber(), producer)},
			{op: b.sync(), args: []*expr{number(t)}, guard: binary("setp.ne.u32", g.warpNumber(), producer)},
		}
	}
}

// collective emits one collective for the lanes that are here, or for teams among them.
func (g *generator) collective() {
	t := g.teamHere()
	switch draw := g.IntN(20); {
	case draw < 2 && g.everyLane():
		g.multiply()
		return
	case draw < 5:
		t = g.divide()
	case draw < 12 && !t.exact:
		t = g.rollCall(t)
	}
	g.emitWithResults(g.collectiveSite(t)(t)[0], uniform)
}

func (g *generator) multiply() {
	g.emitWithResults(statement{op: multiplyMatrices, args: g.arguments(multiplyMatrices.args, 0, varying)}, uniform)
}

// collectiveAmongActive emits a collective that needs no knowledge of who is here.
func (g *generator) collectiveAmongActive() {
	e := apply(pick(g, amongActive...), g.expr(b32, 1, varying), g.condition(varying))
	e.spread = varying
	g.absorb(e)
}

// blockSync emits a barrier that all living threads reach together.
func (g *generator) blockSync() {
	b := barrier{aligned: g.program.legacy || g.chance(60)}
	g.emit(statement{op: b.sync(), args: []*expr{word(g.IntN(2))}})
}

// barrier emits a barrier, or two with a stretch between them in which threads read each other's memory.
func (g *generator) barrier() {
	switch draw := g.IntN(20); {
	case draw < 5 && g.everyLane():
		choices := pick(g, barrier{aligned: true}.reductions()...)
		g.emitWithResults(statement{op: pick(g, choices...), args: []*expr{g.condition(varying), word(0)}}, uniform)
		return
	case draw > 15:
		m := meeting{team: g.teamHere(), sites: g.barrierSites(false)}
		g.apart(func() { g.meetOnce(m, 1) })
	default:
		g.blockSync()
	}
	if len(g.pointers) == 0 {
		return
	}
	g.nested(func() {
		g.readOnly = true
		for range 1 + g.IntN(3) {
			g.neighbourLoad()
			g.body(g.IntN(2))
		}
	})
	g.blockSync()
}

// regroup emits an operation that goes wrong unless the threads that are here come together.
func (g *generator) regroup() {
	switch draw := g.IntN(10); {
	case g.mask == nil:
	case g.program.legacy && draw > 1:
		g.legacyCollective()
	case g.program.legacy || g.wholeBlock && draw < 4:
		g.blockSync()
	case g.everyLane() && draw < 6:
		g.multiply()
	default:
		g.collective()
	}
}

func (g *generator) legacyCollective() {
	s := statement{op: pick(g, pick(g, votes...)...), args: []*expr{g.contribution(pred), g.mask}}
	if g.everyLane() && g.chance(40) {
		s = g.shuffleSite()(g.teamHere())[0]
	}
	s.op = withoutMask(s.op)
	g.emitAbsorbed(s)
}
