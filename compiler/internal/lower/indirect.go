package lower

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

// maxCandidatesInPlace is how many functions an indirect call may choose among itself. Beyond it,
// the calls of one signature share a dispatcher, so that code grows with their sum and not their product.
const maxCandidatesInPlace = 8

// callIndirect bisects over the functions that the address may be, and calls that one directly.
func (l *Lowerer) callIndirect(results, arguments []ptx.Operand) {
	targets := &l.args[3]
	base := len(l.words)
	first := len(l.candidates)
	var signature *ptx.Signature
	if targets.Kind == ptx.Prototype {
		signature = &l.Prototypes[targets.Index]
		l.pushCandidates(signature)
	} else {
		names := l.Items(targets)
		signature = &l.linked.Refs[names[0].Index].Def.Func.Signature
		for _, index := range l.unit.Indirect {
			isThis := func(name ptx.Operand) bool { return l.linked.Refs[name.Index].Def == l.unit.Funcs[index].Def }
			if slices.ContainsFunc(names, isThis) {
				l.candidates = append(l.candidates, index)
			}
		}
	}
	l.pushAll(arguments, signature.Params)
	l.words = append(l.words, l.word(1))
	if targets.Kind == ptx.Prototype && len(l.candidates)-first > maxCandidatesInPlace {
		l.callOutOfLine(callee{Body: l.Body, dispatches: signature}, base)
	} else {
		l.dispatch(l.candidates[first:], base, countWords(signature.Results))
	}
	l.candidates = l.candidates[:first]
	l.bindAll(results, signature.Results, base)
}

func (l *Lowerer) pushCandidates(signature *ptx.Signature) {
	for _, index := range l.unit.Indirect {
		if signature.Matches(&l.unit.Funcs[index].Symbol.Func.Signature) {
			l.candidates = append(l.candidates, index)
		}
	}
}

// dispatcher builds the function that the indirect calls of one signature share.
func (l *Lowerer) dispatcher() {
	l.receiveWords()
	l.findSharedMemory()
	l.pushCandidates(l.dispatches)
	l.dispatch(l.candidates, 0, countWords(l.dispatches.Results))
	l.returnWords()
}

// dispatch replaces the arguments above base on l.words, and the address after them, with the
// results of the candidate at that address. It traps if there is none.
func (l *Lowerer) dispatch(candidates []int32, base, results int) {
	top := len(l.words) - 1
	address := l.words[top]
	merged := l.newWords(results)
	done := l.newBlock()
	missing := l.newBlock()
	var bisect func(candidates []int32)
	bisect = func(candidates []int32) {
		half := len(candidates) / 2
		c := l.calleeAt(candidates[half])
		if half > 0 {
			upper := l.newBlock()
			l.branchIf(l.b.Compare(ir.GreaterEqual, address, l.imm(c.linked.Def.Address)), upper, 0)
			bisect(candidates[:half])
			l.enter(upper)
			bisect(candidates[half:])
			return
		}
		l.branchIf(l.b.Compare(ir.NotEqual, address, l.imm(c.linked.Def.Address)), missing, 0)
		l.words = append(l.words[:top], l.words[base:top]...)
		l.invoke(c, top, false)
		for i, word := range l.words[top:] {
			l.b.Set(merged+ir.Var(i), word)
		}
		l.jump(done)
	}
	if len(candidates) > 0 {
		bisect(candidates)
	}
	l.enter(missing)
	l.end(ir.Trap)
	l.enter(done)
	l.words = l.words[:base]
	for i := range results {
		l.words = append(l.words, l.b.Get(merged+ir.Var(i)))
	}
}
