package emit

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/abi"
	"github.com/rules-cubin/rules_cubin/compiler/internal/regalloc"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// The locations that the random copies use. The general registers start after those with a fixed job.
const (
	firstRegister = 2
	numRegisters  = 10
	numSlots      = 4
	numPredicates = 5
	numUniforms   = 4
)

// A machine holds the contents of locations, and runs the few instructions that copies are made of.
type machine map[location]uint32

func (m machine) read(l location) uint32 {
	o := l.operand
	switch {
	case o.Flags == sass.Not:
		o.Flags = 0
		return m.read(inOperand(o)) ^ 1
	case o == sass.PT:
		return 1
	case o.Kind == sass.KindImm, o.Kind == sass.KindConst:
		return o.Value
	}
	return m[l] // nothing writes RZ or URZ
}

func lookUp(table, a, b, c uint32) (result uint32) {
	for bit := range 32 {
		result |= table >> (a>>bit&1<<2 | b>>bit&1<<1 | c>>bit&1) & 1 << bit
	}
	return result
}

func (m machine) run(t *testing.T, in *sass.Inst) {
	// arg returns the value in a slot, or the slot's neutral one.
	arg := func(slot int, neutral uint32) uint32 {
		if in.Args[slot] == absent {
			return neutral
		}
		return m.read(inOperand(in.Args[slot]))
	}
	to := inOperand(in.Args[0])
	switch in.Op {
	case sass.MOV, sass.UMOV, sass.ULDC:
		m[to] = arg(1, 0)
	case sass.R2UR:
		m[to] = arg(2, 0)
	case sass.CS2R:
		m[to] = 0
		m[inOperand(sass.R(int(to.operand.Value)+1))] = 0
	case sass.STL:
		m[inSlot(arg(2, 0)/abi.WordBytes)] = arg(3, 0)
	case sass.LDL:
		m[to] = m[inSlot(arg(3, 0)/abi.WordBytes)]
	case sass.SEL:
		m[to] = arg(2-int(arg(3, 1)), 0)
	case sass.ISETP:
		m[to] = min(arg(2, 0)^arg(3, 0), 1)
	case sass.LOP3:
		m[to] = lookUp(arg(5, 0), arg(2, 0), arg(3, 0), arg(4, 0))
	case sass.PLOP3:
		first := lookUp(arg(5, 0), arg(2, 1), arg(3, 1), arg(4, 1)) & 1
		if in.Args[1] != absent {
			m[inOperand(in.Args[1])] = lookUp(arg(6, 0), arg(2, 1), arg(3, 1), arg(4, 1)) & 1
		}
		m[to] = first
	default:
		t.Fatalf("a copy has a %v", in.Op)
	}
}

// randomCopy returns a parallel copy, and contents for every location.
func randomCopy(r *rand.Rand) ([]move, machine) {
	contents := machine{}
	file := func(n int, limit uint32, at func(i int) location) (all []location) {
		for i := range n {
			all = append(all, at(i))
			contents[at(i)] = r.Uint32N(limit)
		}
		return all
	}
	const anyWord = 1 << 31
	registers := file(numRegisters, anyWord, func(i int) location { return inOperand(sass.R(firstRegister + i)) })
	slots := file(numSlots, anyWord, func(i int) location { return inSlot(uint32(i)) })
	predicates := file(numPredicates, 2, func(i int) location { return inOperand(sass.P(i)) })
	uniforms := file(numUniforms, anyWord, func(i int) location { return inOperand(sass.UR(8 + i)) })
	words := slices.Concat(registers, slots)
	constants := []location{inOperand(sass.RZ), inOperand(sass.RZ), inOperand(sass.Imm(7)), inOperand(sass.Const(0, 8))}
	truths := []location{inOperand(sass.PT), inOperand(sass.NotPT)}

	var moves []move
	// A permutation is all cycles. Leaving moves out and giving them other sources makes trees.
	permute := func(within []location, others ...[]location) {
		sources := slices.Concat(within, slices.Concat(others...))
		disorder := r.IntN(4)
		for to, from := range r.Perm(len(within)) {
			switch luck := r.IntN(8); {
			case luck >= 2*disorder:
				moves = append(moves, move{within[to], within[from]})
			case luck > 0:
				moves = append(moves, move{within[to], sources[r.IntN(len(sources))]})
			}
		}
	}
	// Between two files, values go one way only, so that no cycle mixes them.
	if r.IntN(2) == 0 {
		permute(words, constants, truths, uniforms)
		permute(predicates, truths, words)
	} else {
		permute(words, constants, truths, predicates)
		permute(predicates, truths)
		sources := slices.Concat(words, constants)
		for _, to := range uniforms {
			moves = append(moves, move{to, sources[r.IntN(len(sources))]})
		}
	}
	r.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
	return moves, contents
}

// carry returns what a move delivers.
func (m machine) carry(c move) uint32 {
	if c.to.is(sass.KindP) {
		return min(m.read(c.from), 1)
	}
	return m.read(c.from)
}

// after returns the contents once all the moves have happened at once.
func (m machine) after(moves []move) machine {
	result := maps.Clone(m)
	for _, c := range moves {
		result[c.to] = m.carry(c)
	}
	return result
}

func TestASequenceDoesWhatItsParallelCopyDoes(t *testing.T) {
	var reused sequencer
	for seed := range uint64(2000) {
		moves, m := randomCopy(rand.New(rand.NewPCG(seed, 0)))
		want := m.after(moves)
		given := slices.Clone(moves)
		steps := reused.sequence(moves)
		for _, s := range steps {
			if s.swap {
				m[s.to], m[s.from] = m[s.from], m[s.to]
			} else {
				m[s.to] = m.carry(s.move)
			}
		}
		if !maps.Equal(m, want) || len(steps) > len(moves) {
			t.Fatalf("seed %d: %v became %v", seed, moves, steps)
		}
		if !slices.Equal(moves, given) || !slices.Equal(steps, new(sequencer).sequence(moves)) {
			t.Fatalf("seed %d: the sequencer changes its input, or remembers an earlier one", seed)
		}
	}
}

func TestTheInstructionsOfAParallelCopy(t *testing.T) {
	const used = firstRegister + numRegisters
	seen := map[sass.Op]bool{}
	for seed := range uint64(2000) {
		moves, m := randomCopy(rand.New(rand.NewPCG(seed, 1)))
		want := m.after(moves)
		spares := int32(seed % 2)
		where := &regalloc.Assignment{Slots: numSlots, Registers: used, Limit: used + spares}
		e := Emitter{Function: new(Function), where: where, moves: slices.Clone(moves)}
		e.flushMoves()
		if _, err := sass.EncodeAll(target.SM86, nil, e.Insts); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i := range e.Insts {
			seen[e.Insts[i].Op] = true
			m.run(t, &e.Insts[i])
		}
		delete(m, inOperand(sass.R(abi.Scratch)))
		delete(m, e.spareSlot())
		if e.usesSpare && spares > 0 {
			delete(m, inOperand(sass.R(used)))
		}
		if !maps.Equal(m, want) {
			t.Fatalf("seed %d: %v became %v", seed, moves, e.Insts)
		}
	}
	for _, op := range []sass.Op{sass.LOP3, sass.PLOP3, sass.SEL, sass.ISETP, sass.CS2R, sass.R2UR, sass.ULDC, sass.STL} {
		if !seen[op] {
			t.Errorf("no copy needed a %v", op)
		}
	}
}
