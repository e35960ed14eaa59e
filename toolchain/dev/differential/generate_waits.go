package differential

import (
	"fmt"
	"slices"
	"strings"
)

// A wait is built from the inside out. It starts as a probe, one instruction that reads a word. That may be
// moved into a function, and again. A loop goes around it, and the loop may be moved into a function too.
// Each layer works on the same registers: it reads the word at the generic address %word into %got, and
// compares that with %wanted.

// wait is a piece of text, and the declarations that it needs.
type wait struct {
	text  string
	needs []string
}

const waitRegisters = ".reg .b64 %word, %slot, %callee\n.reg .b32 %got, %wanted, %levels\n.reg .pred %busy\n"

func joinLines(parts ...string) string { return strings.Join(parts, "\n") }

// prepareGates starts a kernel that has locks or float atomics.
func (g *generator) prepareGates() {
	if g.uses(waits, retries) {
		g.emit(statement{op: clearGates})
	}
	if g.uses(waits) {
		g.sums = g.hold(g.globalPointer(counterPointer))
	}
}

func (g *generator) waitForOthers() {
	args := []*expr{g.sums, g.expr(b32, 1, varying)}
	switch draw := g.IntN(10); {
	case draw < 4 && g.mask != nil:
		g.emitAbsorbed(statement{op: g.relay(), args: []*expr{args[1], g.maskOperand(g.teamHere())}})
	case draw == 4:
		g.emit(statement{op: swappingAddition, args: args})
	case draw == 5 && g.isKernel && len(g.counters) == 0:
		g.emit(statement{op: g.lockedAddition(), args: args})
	default: // a few threads, since each of them waits for all the others
		few := binary("setp.eq.u32", g.masked(plus(threadX, g.Uint64N(8)), pick[uint64](g, 7, 14, 28)), word(0))
		g.skipUnless(few, func() { g.emit(statement{op: g.lockedAddition(), args: args}) })
	}
	if g.chance(50) {
		g.regroup()
	}
}

// reading returns a probe that leaves the word as it is.
func (g *generator) reading() string {
	return pick(g, "ld.acquire.gpu.u32 %got, [%word]", "ld.volatile.u32 %got, [%word]\nmembar.gl",
		"ld.relaxed.gpu.u32 %got, [%word]\nfence.acq_rel.gpu", "atom.acquire.gpu.add.u32 %got, [%word], 0")
}

// lockedAddition adds to a counter with a plain load and store, under a spin lock or a ticket lock.
func (g *generator) lockedAddition() *op {
	s, hasTickets := pick(g, global, shared), g.chance(30)
	start := fmt.Sprintf("cvta%s.u64 %%word, %s\nmov.b32 %%wanted, 0", s, gates.in(s))
	probe := pick(g, "atom.acquire.gpu.cas.b32 %got, [%word], 0, 1", "atom.acquire.gpu.exch.b32 %got, [%word], 1",
		"atom.or.b32 %got, [%word], 1\nmembar.gl")
	unlock := pick(g, "atom.release.gpu.exch.b32 %tw, [%word], 0", "st.release.gpu.u32 [%word], 0")
	offset := lockedSums
	if hasTickets {
		start += "\natom.add.u32 %wanted, [%word+4], 1\nadd.s64 %word, %word, 8"
		probe = g.reading()
		unlock = "red.release.gpu.add.u32 [%word], 1"
		offset += 4
	}
	if s == shared {
		offset += 8
	}
	critical := "ld.global.u32 %uw, [SUM]\nadd.u32 %uw, %uw, $b\nst.global.u32 [SUM], %uw\n" + unlock
	w := g.spin(probe, "ne", critical)
	o := contended(addition(offset, joinLines("{", waitRegisters+start, w.text, "}")))
	o.moduleNeeds = append(w.needs, gates.declaration(s))
	if s == shared {
		return withSharedGates(perBlock(o, 8))
	}
	return o
}

// perBlock moves an addition's counter by so many bytes for each block.
func perBlock(o *op, stride int) *op {
	exec := o.exec
	o.text = fmt.Sprintf("mov.u32 %%tw, %%ctaid.x\nmad.wide.u32 %%ud, %%tw, %d, $a\n", stride) +
		strings.ReplaceAll(o.text, "$a", "%ud")
	o.exec = func(m *machine, active uint64, args, results []*lanes) {
		moved := m.temporary()
		for t := range members(active) {
			moved[t] = args[0][t] + uint64(m.block*stride)
		}
		exec(m, active, []*lanes{moved, args[1]}, results)
	}
	return o
}

// relay is a running sum over the lanes of a mask, upwards or downwards, in which each lane polls for the
// sum of those before it. A sum is stored with its low bit set, to tell it from the 0 that comes before.
func (g *generator) relay() *op {
	s, upwards := pick(g, global, shared), g.chance(50)
	previous := "mov.u32 %uw, %lanemask_lt\nand.b32 %uw, %uw, %vw\nbfind.u32 %vw, %uw"
	if !upwards {
		previous = "mov.u32 %uw, %lanemask_gt\nand.b32 %uw, %uw, %vw\nbrev.b32 %vw, %uw\nclz.b32 %vw, %vw"
	}
	const pass = "add.u32 %got, %got, $a\nor.b32 %got, %got, 1\nst.release.gpu.u32 [%ud], %got"
	w := g.spin(g.reading(), "eq", pass)
	text := joinLines("{", waitRegisters+batons.ownWord(s, "%ud"), fmt.Sprintf("cvta%s.u64 %%ud, %%ud", s),
		"st.relaxed.gpu.u32 [%ud], 0", "bar.warp.sync $b", "vote.sync.ballot.b32 %vw, 1, $b", previous,
		"mov.b32 %wanted, 0", "setp.ne.u32 %busy, %uw, 0", "@%busy bra FOLLOW", "mov.b32 %got, 0", pass, "bra PASSED",
		"FOLLOW:", "mov.u32 %uw, %laneid", "sub.s32 %vw, %vw, %uw", "mad.wide.s32 %word, %vw, 4, %ud", w.text,
		"PASSED:", "bar.warp.sync $b", "mov.b32 $A, %got", "}")
	sum := func(p party, self int) (total uint64) {
		order := slices.Collect(members(p.present & ones(self+1)))
		if !upwards {
			order = slices.Collect(members(p.present >> self << self))
			slices.Reverse(order)
		}
		for _, lane := range order {
			total = total + p.arg(0, lane) | 1
		}
		return total & b32.mask()
	}
	o := meetingOp(text, of(b32), result{b32, sum})
	o.meets.kind = fmt.Sprint("relay", g.newLabel())
	o.unguarded, o.moduleNeeds = true, append(w.needs, batons.declaration(s))
	return o
}

// spin repeats the probe while %got has the relation to %wanted, and then runs the text that follows.
func (g *generator) spin(probe, relation, then string) wait {
	w := wait{text: probe}
	for range pick(g, 0, 1, 1, 1, 2) {
		w = g.outline(w)
	}
	try := fmt.Sprintf("%s\nsetp.%s.u32 %%busy, %%got, %%wanted", w.text, relation)
	switch g.IntN(6) {
	case 0: // the work lies within the loop
		w.text = joinLines("{", "AGAIN:", try, "@%busy bra BUSY", then, "BUSY:", "@%busy bra AGAIN", "}")
		return w
	case 1: // irreducible
		w.text = joinLines("{", "mov.u32 %tw, %laneid", "and.b32 %tw, %tw, 2", "setp.eq.u32 %busy, %tw, 0",
			"@%busy bra HALF", "AGAIN:", try, "@!%busy bra DONE", "HALF:", try, "@%busy bra AGAIN", "DONE:", "}")
	case 2: // rotated, with a loop of its own between tries
		w.text = joinLines("{", try, "@!%busy bra DONE", "AGAIN:", "mov.u32 %vw, %laneid",
			"PAUSE:", "shr.u32 %vw, %vw, 3", "setp.ne.u32 %busy, %vw, 0", "@%busy bra PAUSE",
			try, "@%busy bra AGAIN", "DONE:", "}")
	default:
		w.text = joinLines("{", "AGAIN:", try, "@%busy bra AGAIN", "}")
	}
	if g.chance(25) {
		w = g.outline(w)
	}
	w.text = joinLines(w.text, then)
	return w
}

// outline moves a wait's text into a function. That hands %got back as its result, or through memory.
// It may be recursive, and may be called through its address.
func (g *generator) outline(w wait) wait {
	name := fmt.Sprint("probe", g.newLabel())
	c := waitCall{through: pick(g, generic, local, local, shared, global), target: name}
	body := w.text
	if g.chance(25) {
		body = joinLines("{", "setp.eq.u32 %busy, %levels, 0", "@%busy bra BOTTOM", "sub.u32 %levels, %levels, 1",
			c.text("%levels"), "bra BACK", "BOTTOM:", body, "BACK:", "}")
	}
	if c.through == shared || c.through == global {
		w.needs = append(w.needs, mailboxes.declaration(c.through))
	}
	w.needs = append(w.needs, c.define(body))
	c.indirect = g.chance(25)
	w.text = c.text(fmt.Sprint(g.IntN(3)))
	return w
}

// waitCall describes the call of a function that outline has made.
type waitCall struct {
	target   string
	through  space // where the function stores %got, or generic if it returns it
	indirect bool
}

func (c waitCall) signature() signature {
	s := signature{params: of(addr, b32, b32, addr)}
	if c.through == generic {
		s.results = of(b32)
	}
	return s
}

func (c waitCall) define(body string) string {
	deliver := "st.param.b32 [out0], %got"
	if c.through != generic {
		deliver = "ld.param.b64 %slot, [in3]\nst.u32 [%slot], %got"
	}
	text := joinLines("{", waitRegisters+".reg .b32 %tw, %uw, %vw", "ld.param.b64 %word, [in0]",
		"ld.param.b32 %wanted, [in1]", "ld.param.b32 %levels, [in2]", body, deliver, "ret")
	var out strings.Builder
	out.WriteString("\n.func " + c.signature().prototype(c.target) + "\n")
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString("\t" + line + terminator(line) + "\n")
	}
	return strings.Replace(out.String(), "\t{", "{", 1) + "}\n"
}

// text returns the call, with the given depth of recursion.
func (c waitCall) text(levels string) string {
	inputs, _ := c.signature().inputs("argument")
	parts := []string{"{", joinLines(inputs...)}
	results := ""
	fetch := fmt.Sprintf("cvta.to%s.u64 %%slot, %%slot\nld%[1]s.u32 %%got, [%%slot]", c.through)
	switch c.through {
	case generic:
		parts = append(parts, ".param .b32 result", "mov.u64 %slot, 0")
		results = "(result), "
		fetch = "ld.param.b32 %got, [result]"
	case local:
		parts = append(parts, ".local .align 4 .b32 answer", "cvta.local.u64 %slot, answer")
	default:
		parts = append(parts, mailboxes.ownWord(c.through, "%slot"))
		parts = append(parts, fmt.Sprintf("cvta%s.u64 %%slot, %%slot", c.through))
	}
	target, prototype := c.target, ""
	if c.indirect {
		parts = append(parts, "mov.u64 %callee, "+c.target, "prototype: .callprototype "+c.signature().prototype("_"))
		target = "%callee"
		prototype = ", prototype"
	}
	parts = append(parts, "st.param.b64 [argument0], %word", "st.param.b32 [argument1], %wanted",
		"st.param.b32 [argument2], "+levels, "st.param.b64 [argument3], %slot",
		fmt.Sprintf("call %s%s, (%s)%s", results, target, declaredNames(inputs), prototype), fetch, "}")
	return joinLines(parts...)
}
