package compiler

import (
	"github.com/rules-cubin/rules_cubin/compiler/emit"
	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/regalloc"
)

// callGraph holds, for each function of a unit, what its callers need to know. Until a function
// is compiled, which in a recursion is after its caller, they assume the worst.
type callGraph struct {
	bottomUp  []int32
	functions []function
	usages    []*regalloc.Usage
	code      []emit.Function

	registers  int32
	recursive  bool
	callsAtAll bool
}

type function struct {
	callees          []int32
	usage            regalloc.Usage
	stack            int // with its callees'
	visited, visitOn bool
}

// sortCalls forgets what was compiled, and returns the functions that the kernel still reaches, callees first.
func (g *callGraph) sortCalls(unit *ir.Unit) []int32 {
	n := len(unit.Funcs)
	g.bottomUp, g.functions = g.bottomUp[:0], ir.Zeroed(g.functions, n)
	g.usages = ir.Filled(g.usages, n, &regalloc.Everything)
	g.code = ir.Extend(g.code[:cap(g.code)], n)[:n]
	for i := range g.code {
		g.code[i].Reset()
	}
	g.registers, g.recursive, g.callsAtAll = 0, false, false
	g.visit(unit, 0)
	return g.bottomUp
}

func (g *callGraph) visit(unit *ir.Unit, i int32) {
	f, node := unit.Funcs[i], &g.functions[i]
	node.visited, node.visitOn = true, true
	for _, b := range f.Order {
		for _, v := range f.Blocks[b].Code {
			in := f.Inst(v)
			if g.callsAtAll = g.callsAtAll || in.Op.IsCall(); in.Op != ir.Call {
				continue
			}
			callee := int32(in.Aux)
			node.callees, g.recursive = append(node.callees, callee), g.recursive || g.functions[callee].visitOn
			if !g.functions[callee].visited {
				g.visit(unit, callee)
			}
		}
	}
	node.visitOn, g.bottomUp = false, append(g.bottomUp, i)
}

// record notes what the i-th function, now emitted, uses.
func (g *callGraph) record(i int32, where *regalloc.Assignment) {
	node := &g.functions[i]
	node.usage, g.usages[i], g.registers = where.Usage, &node.usage, max(g.registers, where.Registers)
	deepest := 0
	for _, callee := range node.callees {
		deepest = max(deepest, g.functions[callee].stack)
	}
	node.stack = g.code[i].Frame + deepest
}
