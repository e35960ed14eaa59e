package isel

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// inputTables holds the truth table of each input of LOP3 and PLOP3.
var inputTables = [3]uint8{0xf0, 0xcc, 0xaa}

// The slots of LOP3 and PLOP3.
const (
	logicA     = 2
	logicTable = 5
)

// logicTree is a tree of logic operations over a few inputs.
type logicTree struct {
	inputs [7]ir.Value
	count  int
}

func (s *Selector) isLogic(v ir.Value) bool {
	in := s.Inst(v)
	return in.Op >= ir.And && in.Op <= ir.Not || in.Op == ir.Select && in.Type == ir.Pred
}

// open replaces the i-th input of the tree by its own operands.
func (s *Selector) open(tree logicTree, i int) logicTree {
	v := tree.inputs[i]
	tree.count--
	tree.inputs[i] = tree.inputs[tree.count]
	for _, a := range s.Args(v) {
		if !slices.Contains(tree.inputs[:tree.count], a.Value) {
			tree.inputs[tree.count] = a.Value
			tree.count++
		}
	}
	return tree
}

// isFalse marks an input that goes into the truth table, since neither ptxas nor NAK gives PLOP3 a !PT.
// An undefined predicate would be written as one too.
func (s *Selector) isFalse(v ir.Value) bool {
	return s.Type(v) == ir.Pred && (s.IsConst(v, 0) || s.Op(v) == ir.Undef)
}

func (s *Selector) truthTable(tree *logicTree, v ir.Value) uint8 {
	if s.isFalse(v) {
		return 0
	}
	if i := slices.Index(tree.inputs[:tree.count], v); i >= 0 {
		return inputTables[i]
	}
	x := s.truthTable(tree, s.Arg(v, 0))
	if s.Op(v) == ir.Not {
		return ^x
	}
	switch y := s.truthTable(tree, s.Arg(v, 1)); s.Op(v) {
	case ir.And:
		return x & y
	case ir.Or:
		return x | y
	case ir.Xor:
		return x ^ y
	default:
		return x&y | ^x&s.truthTable(tree, s.Arg(v, 2))
	}
}

// maxLogicSteps bounds how many operations fold into one, which keeps the truth table cheap to find.
const maxLogicSteps = 6

// grow folds operations into the tree of v while it has at most limit inputs. It returns the largest tree that fits an instruction.
func (s *Selector) grow(v ir.Value, tree logicTree, limit int) logicTree {
	best := tree
	for i, steps := 0, 0; i < tree.count && steps < maxLogicSteps; i++ {
		input := tree.inputs[i]
		if !s.isLogic(input) {
			continue
		}
		wider := s.open(tree, i)
		free := s.Op(input) == ir.Not || wider.count < tree.count
		if wider.count > limit || !free && (!s.fusible(input, v) || s.combinesCompare(input) || s.isFunnel(input)) {
			continue
		}
		if tree, i, steps = wider, -1, steps+1; tree.count <= len(inputTables) {
			best = tree
		}
	}
	return best
}

// selectLogic makes v compute the logic tree under root with one instruction.
func (s *Selector) selectLogic(v, root ir.Value) {
	tree := s.grow(v, s.open(logicTree{inputs: [7]ir.Value{root}, count: 1}, 0), len(inputTables))
	// Branches that share inputs, as in a majority, get wider before they get narrow again.
	tree = s.grow(v, tree, len(inputTables)+2)
	s.args = s.args[:0]
	for i, input := range tree.inputs[:tree.count] {
		if !s.isFalse(input) {
			s.args = append(s.args, ir.In(logicA+i, input))
		}
	}
	s.args = append(s.args, ir.In(logicTable, s.Const32(uint32(s.truthTable(&tree, root)))))
	op := sass.LOP3
	if s.Type(root) == ir.Pred {
		op = sass.PLOP3
	}
	s.become(v, op, 0, s.args...)
}

// combinesCompare reports whether the logic operation v costs nothing, as part of a comparison.
func (s *Selector) combinesCompare(v ir.Value) bool {
	return slices.ContainsFunc(s.Args(v), func(a ir.Arg) bool {
		return (s.Op(a.Value) == ir.Compare || s.Op(a.Value).Is(sass.FSETP)) && s.uses[a.Value] == 1
	})
}

// swapInputs returns the truth table that results when inputs i and j trade places.
func swapInputs(table uint8, i, j int) (swapped uint8) {
	inputs := inputTables
	inputs[i], inputs[j] = inputs[j], inputs[i]
	for row := range 8 {
		from := inputs[0]>>row&1<<2 | inputs[1]>>row&1<<1 | inputs[2]>>row&1
		swapped |= table >> from & 1 << row
	}
	return swapped
}
