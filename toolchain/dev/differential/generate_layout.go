package differential

import (
	"fmt"
	"slices"
	"strings"
)

// A program cannot know where its variables lie. But it may count on their alignment, on the distances
// within one of them, and on getting to any address by adding its distance from any other.

// symbol is a variable, a parameter or a function whose address may be taken.
type symbol struct {
	name        string
	space       space
	align       int
	declaration string // empty for a parameter or a function
	function    int    // its index, if it is one
}

// declare makes the symbol an array of bytes.
func (s *symbol) declare(prefix, size, initializer string) {
	s.declaration = fmt.Sprintf("%s%s .align %d .b8 %s[%s]%s;\n", prefix, s.space, s.align, s.name, size, initializer)
}

// C++ takes an odd pointer to a member function for a virtual one.
const functionAlign = 2

// Above the first size, a kernel's parameters lie elsewhere on sm_8x. The second is the most that there may be.
const smallParameters, maxParameters = 4352, 32764

// alignment returns a power of two from 16 to most.
func (g *generator) alignment(most int) int {
	if !g.uses(layouts) {
		return 16
	}
	return min(16<<g.IntN(7), most)
}

func (g *generator) moduleSymbols() {
	values := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", g.program.constTable()), "[]"), " ", ",")
	g.constants = symbol{name: "constants", space: constBank, align: g.alignment(256)}
	g.constants.declare("", fmt.Sprint(sliceSize), " = {"+values+"}")
	g.symbols = append(g.symbols, g.constants)
	if !g.uses(layouts) {
		return
	}
	g.program.constPointer = g.chance(8)
	// These have odd sizes, so that each misaligns the next unless there is padding.
	for i := range 4 {
		s := symbol{name: fmt.Sprint("variable", i), space: pick(g, global, global, shared, constBank)}
		s.align = pick(g, 1, 4, g.alignment(256), g.alignment(256))
		linkage, initializer := "", ""
		if s.space != shared && g.chance(40) {
			initializer = " = {1}"
		} else if s.space == global {
			linkage = pick(g, "", ".common ", ".weak ", ".visible ")
		}
		s.declare(linkage, fmt.Sprint(1+2*g.IntN(9)), initializer)
		g.symbols = append(g.symbols, s)
	}
}

// parameterPointers adds tables that the kernel reaches through its parameters.
func (g *generator) parameterPointers() {
	if !g.uses(layouts) {
		return
	}
	if g.program.constPointer {
		address := g.hold(regionAddress("ld.param.u64 $A, [const_pointer]", addr, constPointerRegion))
		g.table = append(g.table, pointer{address: address, space: constBank, room: tableSize, align: 16, isTable: true})
	}
	if g.chance(50) {
		g.addAggregate()
	}
}

// The other parameters and their padding nearly always fit in this many bytes.
const otherParameters = 1024

func (g *generator) addAggregate() {
	a := &g.program.aggregate
	large := smallParameters + g.IntN(maxParameters-smallParameters-otherParameters)
	small := sliceSize + g.IntN(600)
	size := pick(g, sliceSize, small, smallParameters-otherParameters, large, maxParameters-otherParameters)
	// On sm_8x a large list starts at a multiple of 128, and counts alignment from there.
	mostAlign := 128
	if size <= small {
		mostAlign = 256
	}
	a.align = pick(g, 16, g.alignment(mostAlign), g.alignment(mostAlign))
	others := len(g.program.parameters())
	a.position = pick(g, 0, g.IntN(others), others)
	g.growAggregate(size)
	g.own = append(g.own, symbol{name: "aggregate", space: param, align: a.align})
	for range 2 {
		p := pointer{space: param, room: min(size, tableSize) &^ 15, align: 16, isTable: true}
		start := pick(g, 0, size-p.room, g.IntN(size-p.room+1)) &^ 15
		p.address = aggregateAddress()
		if g.chance(50) {
			p = p.toGeneric()
		}
		if start < a.align && p.space == generic && g.chance(50) { // as LLVM adds to an aligned address
			p.address = apply(orOffset(start), p.address)
		} else {
			p.address = advanceBy(p.address, start)
		}
		p.address = g.hold(p.address)
		g.table = append(g.table, p)
	}
}

func (g *generator) growAggregate(size int) {
	a := &g.program.aggregate
	for len(a.data) < size {
		a.data = append(a.data, byte(g.Uint32()))
	}
}

// fitAggregate brings parameters that end near a limit right up to it, or just past the lower one.
func (g *generator) fitAggregate() {
	a := &g.program.aggregate
	if len(a.data) == 0 {
		return
	}
	used := g.program.parameterBytes()
	if used > maxParameters {
		a.data = a.data[:len(a.data)-roundUp(used-maxParameters, 8)]
	}
	for _, limit := range []int{smallParameters + pick(g, 0, 8), maxParameters} {
		if used < limit && limit-used <= otherParameters {
			g.growAggregate(len(a.data) + (limit-used)&^7)
		}
	}
}

func aggregateAddress() *expr {
	return source("mov.u64 $A, aggregate", addr, uniform, func(m *machine, _ int) uint64 {
		undefinedIf(len(m.program.aggregate.data) == 0, "there is no such parameter")
		return addressOf(aggregateRegion)
	})
}

// orOffset adds an offset to the start of a variable, whose alignment is greater.
func orOffset(offset int) *op {
	return &op{
		text: fmt.Sprintf("or.b64 $A, $a, %d", offset), results: of(addr), args: of(addr),
		pure: func(a, _, _, _ uint64) uint64 { return a | uint64(offset) },
	}
}

func (g *generator) observeLayout() {
	switch draw := g.IntN(10); {
	case draw < 2 && g.isKernel && len(g.program.aggregate.data) > 0:
		g.readAggregate()
	case draw < 3:
		g.absorb(g.tableLoad(g.integerClass(), pick(g, uniform, varying)))
	case draw < 6 && len(g.pointers) > 0:
		g.pointerDifference()
	case draw < 8 && len(g.callees) > 0:
		index := pick(g, pick(g, g.callees...).functions...)
		g.observeAlignment(symbol{name: functionName(index), function: index, align: functionAlign})
	case len(g.own) > 0 && g.chance(50):
		g.observeAlignment(pick(g, g.own...))
	default:
		g.observeAlignment(pick(g, g.symbols...))
	}
}

// readAggregate loads from the struct parameter by its name.
func (g *generator) readAggregate() {
	p := pointer{room: len(g.program.aggregate.data), align: 16, isTable: true}
	t := g.transferFor(p, g.integerClass(), g.chance(30))
	slots := p.room / t.size()
	t.space = param
	t.address = addr
	t.offset = t.size() * pick(g, 0, slots-1, g.IntN(slots))
	o := t.load()
	load := o.exec
	o.text = strings.Replace(o.text, "$a", "aggregate", 1)
	o.args = nil
	o.unguarded = true
	o.exec = func(m *machine, active uint64, _, results []*lanes) {
		load(m, active, []*lanes{m.value(aggregateAddress(), active)}, results)
	}
	g.emitAbsorbed(statement{op: o})
}

// observeAlignment takes the low bits of an address plus an offset. Their mask is often known only at
// run time, so that the compiler cannot answer from the declaration.
func (g *generator) observeAlignment(s symbol) {
	lines := []string{"mov.u64 %td, " + s.name}
	// A parameter's own address may be an offset from the first one, and so has no known alignment.
	// A program with a pointer to constant memory among its parameters may not use cvta.const.
	converts := s.space != generic && (s.space != constBank || !g.program.constPointer)
	if s.space == param || converts && g.chance(50) {
		lines = append(lines, fmt.Sprintf("cvta%s.u64 %%td, %%td", s.space))
	}
	lines = append(lines, "cvt.u32.u64 %tw, %td", "add.u32 %tw, %tw, $a", fmt.Sprint("and.b32 %uw, $b, ", s.align-1))
	o := &op{text: strings.Join(append(lines, "and.b32 $A, %tw, %uw"), "\n"), results: of(b32), args: of(b32, b32)}
	o.pure = func(offset, mask, _, _ uint64) uint64 { return offset & mask & uint64(s.align-1) }
	switch {
	case s.function != 0:
		o.callees = []int{s.function}
	case s.space == local:
		o.functionNeeds = s.declaration
	default:
		o.moduleNeeds = []string{s.declaration}
	}
	g.absorb(apply(o, pick(g, word(0), g.leaf(b32, varying)), pick(g, g.disguised(minusOne), g.leaf(b32, varying))))
}

// pointerDifference measures a distance within a region, or makes a pointer out of one to another region.
func (g *generator) pointerDifference() {
	wide := slices.DeleteFunc(slices.Clone(g.pointers), func(p pointer) bool { return p.address.class != addr })
	g.Shuffle(len(wide), func(i, j int) { wide[i], wide[j] = wide[j], wide[i] })
	to := wide[0]
	from := wide[max(slices.IndexFunc(wide, func(p pointer) bool { return p.space != to.space }), 0)]
	if g.chance(20) {
		to = pick(g, to, to.toGeneric())
		g.absorb(binary("distance", g.slice(to.address, g.upToThree(varying), 4), to.address))
		return
	}
	to, from = to.toGeneric(), from.toGeneric()
	to.address = g.hold(apply(named("detour%d", g.IntN(len(detours))), from.address, to.address))
	to.start = nil
	g.nested(func() {
		g.pointers = []pointer{to}
		g.absorb(g.load(b32))
	})
	g.pointers = append(g.pointers, to)
}
