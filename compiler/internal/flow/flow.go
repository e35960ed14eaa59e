// Package flow recovers the control flow of finished machine code, ours or ptxas's, for the verifier
// and the analyzer.
//
// Blocks start at branch targets and after branches. Nothing in the code marks a subroutine, so
// blocks that branches join are taken to be one. A call has two edges: Call leads into the callee,
// and Resume to the next instruction, for an analysis that sums the callee up or passes over it.
//
//	0: CALL f      Call -> 2, Resume -> 1
//	1: EXIT
//	2: f: RET      Return -> 3
//	3: (empty)     Return -> 1
//
// With the empty block, m returns and n calls take m+n edges, and not m times n.
package flow

import (
	"fmt"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Graph is a kernel's blocks, its subroutines included. The zero value is ready for Build, and
// keeps its memory from one kernel to the next.
type Graph struct {
	// Blocks holds the code in layout order, the entry first. After it comes one empty block for
	// each subroutine, through which its returns reach its callers.
	Blocks []Block
	// Code is the number of blocks that hold code.
	Code int32

	blockAt []int32
	edges   []Edge
	loose   []looseEdge
	degrees []int32 // by block: how many edges leave it
	exits   []int32 // by function: its empty block, or 0
}

// Block is a run of instructions that is entered at its start and left at its end.
type Block struct {
	Start, End int32
	// Function is the first block of the kernel or subroutine that it belongs to.
	Function int32
	// Entry marks a block that is entered from unknown code: the kernel's first, or one that no edge reaches.
	Entry bool
	// Escapes marks a block that ends in a call or branch to unknown code.
	Escapes bool

	firstEdge, endEdge int32
}

// Edge leads to a block.
type Edge struct {
	To   int32
	Kind EdgeKind
}

// EdgeKind says how control takes an edge.
type EdgeKind uint8

// The kinds of edge.
const (
	Next   EdgeKind = iota // to the next instruction
	Jump                   // a taken branch
	Call                   // into a subroutine
	Return                 // from a RET to its subroutine's empty block, and from there to the callers
	Resume                 // from a call to the instruction after it, standing for the whole callee
)

type looseEdge struct {
	from int32
	Edge
}

// Edges returns the edges that leave a block.
func (g *Graph) Edges(block int32) []Edge {
	return g.edges[g.Blocks[block].firstEdge:g.Blocks[block].endEdge]
}

// BlockAt returns the block that holds an instruction.
func (g *Graph) BlockAt(inst int32) int32 { return g.blockAt[inst] }

// TargetError reports a branch to outside the kernel.
type TargetError struct{ Inst int }

func (e *TargetError) Error() string {
	return fmt.Sprintf("the instruction at %#x branches out of the kernel", e.Inst*sass.InstBytes)
}

// destination returns where a direct branch or call goes, and which of the two it is.
func destination(insts []sass.Inst, i int) (to int, kind EdgeKind, ok bool) {
	in := &insts[i]
	if in.Op != sass.CALL {
		to, ok = in.JumpTarget()
		return to, Jump, ok
	}
	to, ok = in.Target()
	if !ok || in.Mods.Has(sass.Absolute) || in.Args[sass.JumpRegister].IsLiveReg() {
		return 0, Call, false
	}
	if IsFarExit(insts, i) {
		return to, Jump, true
	}
	return to, Call, true
}

// IsFarExit reports whether an instruction is the guarded CALL by which ptxas leaves a long loop.
// It goes over the branch back, and never returns.
func IsFarExit(insts []sass.Inst, i int) bool {
	in := &insts[i]
	if in.Op != sass.CALL || !in.Guarded() || i+1 >= len(insts) || insts[i+1].Op != sass.BRA {
		return false
	}
	to, ok := in.Target()
	return ok && to == i+2
}

// Build finds the blocks and edges. An indirect branch that is not listed escapes.
func (g *Graph) Build(insts []sass.Inst, indirect []cubin.IndirectBranch) error {
	if err := g.findBlocks(insts, indirect); err != nil {
		return err
	}
	g.loose = g.loose[:0]
	hasCalls := false
	for b := range g.Code {
		block := &g.Blocks[b]
		last := int(block.End - 1)
		in := &insts[last]
		to, kind, direct := destination(insts, last)
		if direct {
			g.link(b, g.blockAt[to], kind)
		}
		block.Escapes = !direct && (in.Op == sass.CALL || in.Op == sass.BRX || in.Op == sass.BRXU)
		if b+1 < g.Code {
			if in.FallsThrough() {
				g.link(b, b+1, Next)
			}
			if in.Op == sass.CALL && kind == Call {
				g.link(b, b+1, Resume)
			}
		}
		hasCalls = hasCalls || in.Op == sass.CALL || in.Op == sass.RET
	}
	for _, branch := range indirect {
		from := g.blockAt[branch.Offset/sass.InstBytes]
		g.Blocks[from].Escapes = false
		for _, to := range branch.Targets {
			g.link(from, g.blockAt[to/sass.InstBytes], Jump)
		}
	}
	g.sortEdges()
	for _, e := range g.edges {
		g.Blocks[e.To].Entry = e.To == 0
	}
	if hasCalls {
		g.findFunctions()
		g.linkReturns(insts)
		g.sortEdges()
	}
	return nil
}

func (g *Graph) link(from, to int32, kind EdgeKind) {
	g.loose = append(g.loose, looseEdge{from, Edge{to, kind}})
}

func (g *Graph) findBlocks(insts []sass.Inst, indirect []cubin.IndirectBranch) error {
	const starts = 1
	g.blockAt = append(g.blockAt[:0], make([]int32, len(insts)+1)...)
	g.blockAt[0] = starts
	for i := range insts {
		op := insts[i].Op
		if !op.Has(sass.Steers) {
			continue
		}
		to, _, direct := destination(insts, i)
		if direct {
			if to < 0 || to >= len(insts) {
				return &TargetError{i}
			}
			g.blockAt[to] = starts
		}
		if direct || op.Has(sass.Branch) {
			g.blockAt[i+1] = starts
		}
	}
	for _, branch := range indirect {
		from := int(branch.Offset / sass.InstBytes)
		if from >= len(insts) {
			return &TargetError{from}
		}
		for _, to := range branch.Targets {
			if int(to/sass.InstBytes) >= len(insts) {
				return &TargetError{from}
			}
			g.blockAt[to/sass.InstBytes] = starts
		}
	}
	g.Blocks = g.Blocks[:0]
	for i := range int32(len(insts)) {
		if g.blockAt[i] == starts {
			g.Blocks = append(g.Blocks, Block{Start: i, Entry: true})
		}
		g.Blocks[len(g.Blocks)-1].End = i + 1
		g.blockAt[i] = int32(len(g.Blocks) - 1)
	}
	g.Code = int32(len(g.Blocks))
	return nil
}

// sortEdges groups the loose edges by the block that they leave, with a counting sort.
func (g *Graph) sortEdges() {
	g.degrees = append(g.degrees[:0], make([]int32, len(g.Blocks))...)
	for _, e := range g.loose {
		g.degrees[e.from]++
	}
	var total int32
	for b := range g.Blocks {
		block := &g.Blocks[b]
		block.firstEdge = total
		block.endEdge = total // it grows as the edges are put in
		total += g.degrees[b]
	}
	g.edges = append(g.edges[:0], make([]Edge, total)...)
	for _, e := range g.loose {
		block := &g.Blocks[e.from]
		g.edges[block.endEdge] = e.Edge
		block.endEdge++
	}
}

// findFunctions takes blocks that branches join to be one function. It is union-find
// with path halving, in which Block.Function is the parent and the lowest block the root.
func (g *Graph) findFunctions() {
	for b := range g.Code {
		g.Blocks[b].Function = b
	}
	root := func(b int32) int32 {
		for f := &g.Blocks[b].Function; *f != b; f = &g.Blocks[b].Function {
			*f = g.Blocks[*f].Function
			b = *f
		}
		return b
	}
	for _, e := range g.loose {
		if e.Kind != Call {
			a, b := root(e.from), root(e.To)
			g.Blocks[max(a, b)].Function = min(a, b)
		}
	}
	for b := range g.Code {
		g.Blocks[b].Function = root(b)
	}
}

// linkReturns adds the empty blocks. An indirect call is taken to go to the subroutines that no
// direct call names.
func (g *Graph) linkReturns(insts []sass.Inst) {
	g.exits = append(g.exits[:0], make([]int32, g.Code)...)
	exits := g.exits
	addBlock := func(function int32) int32 {
		g.Blocks = append(g.Blocks, Block{Function: function})
		return int32(len(g.Blocks) - 1)
	}
	for b := range g.Code {
		if f := g.Blocks[b].Function; insts[g.Blocks[b].End-1].Op == sass.RET {
			if exits[f] == 0 {
				exits[f] = addBlock(f)
			}
			g.link(b, exits[f], Return)
		}
	}
	endOfExits, anyExit := int32(len(g.Blocks)), int32(0)
	for b := range g.Code - 1 {
		block := g.Blocks[b]
		if call := &insts[block.End-1]; call.Op == sass.CALL && block.Escapes && !call.Mods.Has(sass.Absolute) {
			if anyExit == 0 {
				anyExit = addBlock(0)
				for exit := g.Code; exit < endOfExits; exit++ {
					if g.Blocks[g.Blocks[exit].Function].Entry {
						g.link(exit, anyExit, Return)
					}
				}
			}
			g.link(anyExit, b+1, Return)
		}
		for _, e := range g.Edges(b) {
			if exit := exits[g.Blocks[e.To].Function]; e.Kind == Call && exit != 0 {
				g.link(exit, b+1, Return)
			}
		}
	}
}
