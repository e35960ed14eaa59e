package differential

import (
	"fmt"
	"slices"
	"strings"
)

// signature is the interface of functions.
type signature struct {
	params, results []class
	controls        int  // how many of the parameters come before those that hold random data
	structAlign     int  // if not 0, the parameters travel as one struct with this alignment
	converged       bool // the whole block must call it together
}

// The first parameters of a function.
const (
	memoryParameter = iota // a generic pointer
	countParameter         // bounds the depth of recursion, or counts meetings
	maskParameter          // for collectives
	sumsParameter          // only where locks are in use
)

// callee is a function, or several that a call chooses among.
type callee struct {
	signature
	functions []int
}

const slotSize = 8

func functionName(index int) string { return fmt.Sprint("function", index) }

// declarations returns the .param variables for the given classes, and the place of each value.
// With an alignment, the values form one struct.
func declarations(name string, list []class, align int) (declared, places []string) {
	asStruct := align != 0
	for i, c := range list {
		if asStruct {
			places = append(places, fmt.Sprintf("[%s+%d]", name, slotSize*i))
		} else {
			declared = append(declared, fmt.Sprintf(".param .%s %s%d", classes[c].register, name, i))
			places = append(places, fmt.Sprintf("[%s%d]", name, i))
		}
	}
	if asStruct {
		size := roundUp(slotSize*len(list), align)
		declared = []string{fmt.Sprintf(".param .align %d .b8 %s[%d]", align, name, size)}
	}
	return declared, places
}

func (s signature) inputs(name string) (declared, places []string) {
	return declarations(name, s.params, s.structAlign)
}

func (s signature) outputs(name string) (declared, places []string) {
	if len(s.results) <= 1 {
		return declarations(name, s.results, 0)
	}
	return declarations(name, s.results, max(s.structAlign, slotSize))
}

// prototype returns the signature as PTX writes it around a function's name.
func (s signature) prototype(name string) string {
	inputs, _ := s.inputs("in")
	text := fmt.Sprintf("%s (%s)", name, strings.Join(inputs, ", "))
	if outputs, _ := s.outputs("out"); len(outputs) > 0 {
		text = "(" + outputs[0] + ") " + text
	}
	return text
}

// newCallee returns one function or several, still without bodies, with so many random parameters and results.
func (g *generator) newCallee(params, results int) callee {
	passed := func(count int) (list []class) {
		for range count {
			list = append(list, pick(g, b32, b32, b64, pick(g, b32, f32, f64)))
		}
		return list
	}
	controls := of(addr, b32, b32)
	if g.uses(waits) {
		controls = append(controls, addr)
	}
	var c callee
	c.params = append(controls, passed(params)...)
	c.results = passed(results)
	c.controls = len(controls)
	if g.chance(20 + 10*g.features[layouts]) {
		c.structAlign = pick(g, slotSize, g.alignment(128))
	}
	for range pick(g, 1, 1, 1, 2, 3) {
		c.functions = append(c.functions, len(g.program.functions))
		g.program.functions = append(g.program.functions, function{})
	}
	return c
}

// define makes each of the callee's functions. Body emits what lies between the prologue and the last return.
func (g *generator) define(c callee, body func(params []*expr)) {
	outer := g.scope
	for _, index := range c.functions {
		g.scope = scope{budget: pick(g, 1, 3, 6, 10), table: []pointer{g.constTable()}}
		g.header = ".func " + c.prototype(functionName(index))
		params := g.prologue(c.signature)
		body(params)
		g.leave(c.signature)
		g.program.functions[index] = g.function
	}
	g.scope = outer
}

// prologue loads the parameters and starts the variables.
func (g *generator) prologue(s signature) (params []*expr) {
	_, places := s.inputs("in")
	for i, c := range s.params {
		text := fmt.Sprintf("ld.param.%s $A, %s", classes[c].register, places[i])
		if s.structAlign != 0 && g.uses(layouts) && g.chance(25) {
			text = fmt.Sprintf("mov.u64 %%td, in\nld.local.%s $A, [%%td+%d]", classes[c].register, slotSize*i)
		}
		varies := pick(g, varying, varying, mostlyUniform)
		if s.converged && i == countParameter {
			varies = uniform
		}
		e := source(text, c, varies, func(m *machine, thread int) uint64 { return m.frame.args[i][thread] })
		params = append(params, g.hold(e))
		if i >= s.controls {
			g.pool[c] = append(g.pool[c], params[i].variable)
		}
	}
	if s.structAlign != 0 {
		g.own = append(g.own, symbol{name: "in", space: local, align: s.structAlign})
	}
	if g.uses(waits) {
		g.sums = params[sumsParameter]
	}
	g.pointers = []pointer{{address: params[memoryParameter], room: roamingRoom, align: 16, mayBeLocal: true}}
	g.localPointers(20)
	g.declare(pick(g, 0, 0, 1, 3, 3, 14), 0)
	return params
}

func (g *generator) leave(s signature) {
	g.storeResults(s)
	g.emit(statement{kind: leave})
}

// addCallees adds functions that any later code may call.
func (g *generator) addCallees() {
	c := g.newCallee(pick(g, 1, 2, 2, 3, 11, 21), pick(g, 0, 1, 1, 1, 1, 2, 5, 14))
	c.converged = g.uses(collectives, barriers, meetings, sharedHeaders) && g.chance(50)
	g.define(c, func(params []*expr) {
		if c.converged {
			g.mask = constant(b32, fullWarp)
			g.wholeBlock = true
		} else {
			g.returns = func() { g.leave(c.signature) }
		}
		g.body(g.budget / 2)
		if g.chance(40) {
			g.recurse(c, params[countParameter])
		}
		g.body(g.budget)
	})
	g.callees = append(g.callees, c)
}

// recurse calls the function that is being made, once or in a loop, unless the depth is used up.
func (g *generator) recurse(c callee, depth *expr) {
	done := g.newLabel()
	g.branchIf(binary("setp.le.s32", depth, word(0)), false, done)
	g.nested(func() {
		switch {
		case g.chance(35):
			g.emitCall(c, plus(depth, minusOne), word(0))
		case c.converged:
			g.countDown(depth, func(left *expr) {
				g.emitCall(c, left, word(0))
				g.body(1)
				g.regroup()
			})
		default:
			g.repeatWhile(depth, func(left *expr) *expr { return g.outcome(g.emitCall(c, left, word(0))) })
		}
	})
	g.place(done)
}

func (g *generator) storeResults(s signature) {
	_, places := s.outputs("out")
	values := make([]*expr, len(s.results))
	for i, c := range s.results {
		mixed := apply(named("xor.b%d", c.width()), g.fromBits(bitsClass(c), toBits(read(g.anyVariable()))),
			g.expr(bitsClass(c), 1, varying))
		values[i] = g.hold(pick(g, g.expr(c, 1, varying), g.fromBits(c, mixed)))
	}
	for i, c := range s.results {
		g.emit(statement{args: values[i : i+1], op: &op{
			text: fmt.Sprintf("st.param.%s %s, $a", classes[c].register, places[i]), args: of(c), unguarded: true,
			exec: func(m *machine, active uint64, args, _ []*lanes) {
				merge(&m.frame.results[i], args[0], active)
				m.frame.stored[i] |= active
			},
		}})
	}
}

func (g *generator) call() bool {
	_, called := g.callAny()
	return called
}

// callAny calls one of the shared functions if it can, and returns the results.
func (g *generator) callAny() ([]*variable, bool) {
	if len(g.callees) == 0 || g.readOnly {
		return nil, false
	}
	c := pick(g, g.callees...)
	if c.converged && !g.wholeBlock {
		return nil, false
	}
	depth := pick(g, word(g.IntN(3)), g.upToThree(c.choiceSpread()))
	results := g.emitCall(c, depth, word(0))
	if g.uses(collectives, barriers, retries) && g.chance(40) {
		g.regroup()
	}
	return results, true
}

// choiceSpread says how much the function and the depth that a call chooses may vary.
func (c callee) choiceSpread() spread {
	if c.converged {
		return uniform
	}
	return varying
}

func (g *generator) emitCall(c callee, count, mask *expr) []*variable {
	var args []*expr
	if len(c.functions) > 1 && g.chance(80) {
		args = append(args, binary("rem.u32", g.leaf(b32, pick(g, c.choiceSpread(), uniform)), word(len(c.functions))))
	} else {
		c.functions = []int{pick(g, c.functions...)}
	}
	anywhere := pointer{address: g.pointers[0].toGeneric().address}
	args = append(args, g.addressFor(anywhere), count, mask)
	if g.uses(waits) {
		args = append(args, g.sums)
	}
	args = append(args, g.arguments(c.params[c.controls:], 1, pick(g, varying, mostlyUniform))...)
	return g.emitAbsorbed(statement{op: c.callOp(g.chance(50), g.chance(50)), args: args})
}

// callOp returns a call. If there is a choice of functions, its first argument makes it.
func (c callee) callOp(viaTable, saysUniform bool) *op {
	o := &op{results: c.results, args: c.params, isCall: true, callees: c.functions}
	o.unguarded = true
	o.registersOnly = true
	lines := []string{"{"}
	target := functionName(c.functions[0])
	prototype := ""
	indirect := len(c.functions) > 1
	if indirect {
		o.args = append(of(b32), c.params...)
		o.direct = func(index int) *op { return callee{c.signature, []int{index}}.callOp(false, false) }
		lines = append(lines, c.chooseFunction(o, viaTable)...)
		lines = append(lines, "prototype: .callprototype "+c.prototype("_"))
		target = "%td"
		prototype = ", prototype"
	}
	inputs, inputPlaces := c.inputs("argument")
	outputs, outputPlaces := c.outputs("result")
	lines = slices.Concat(lines, inputs, outputs)
	for i, class := range c.params {
		lines = append(lines, fmt.Sprintf("st.param.%s %s, $%c",
			classes[class].register, inputPlaces[i], 'a'+i+int(bit(indirect))))
	}
	if len(outputs) > 0 {
		target = "(" + declaredNames(outputs) + "), " + target
	}
	opcode := "call"
	if saysUniform && !indirect {
		opcode = "call.uni"
	}
	lines = append(lines, fmt.Sprintf("%s %s, (%s)%s", opcode, target, declaredNames(inputs), prototype))
	for i, class := range c.results {
		lines = append(lines, fmt.Sprintf("ld.param.%s $%c, %s", classes[class].register, 'A'+i, outputPlaces[i]))
	}
	o.text = strings.Join(append(lines, "}"), "\n")
	return o
}

// chooseFunction returns instructions that put the address of function number $a in %td.
func (c callee) chooseFunction(o *op, viaTable bool) []string {
	names := make([]string, len(c.functions))
	for i, index := range c.functions {
		names[i] = functionName(index)
	}
	if viaTable {
		table := fmt.Sprintf(".global .u64 %s_table[%d] = {%s};\n", names[0], len(names), strings.Join(names, ", "))
		o.moduleNeeds = []string{table}
		return []string{"mov.u64 %td, " + names[0] + "_table", "mad.wide.u32 %td, $a, 8, %td", "ld.global.u64 %td, [%td]"}
	}
	lines := []string{"mov.u64 %td, " + names[0]}
	for i := 1; i < len(names); i++ {
		lines = append(lines, fmt.Sprintf("setp.eq.u32 %%tp, $a, %d", i), "mov.u64 %ud, "+names[i],
			"selp.b64 %td, %ud, %td, %tp")
	}
	return lines
}

func declaredNames(declared []string) string {
	names := make([]string, len(declared))
	for i, declaration := range declared {
		names[i], _, _ = strings.Cut(declaration[strings.LastIndexByte(declaration, ' ')+1:], "[")
	}
	return strings.Join(names, ", ")
}
