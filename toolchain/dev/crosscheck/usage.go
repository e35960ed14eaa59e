package crosscheck

// A kernel's signature does not say which of its words are pointers, sizes or strides, but its code does. This file
// finds out by a backward, flow-insensitive dataflow analysis. Each register has a set of uses. An instruction gives
// its sources some uses outright, and passes on those of its result, changed by what it computes:
//
//	ld.param.u64 p, [a];  ld.param.u32 n, [b];  ld.param.u32 s, [c];
//	setp.lt.u32 q, i, n;        n is compared: a size
//	mul.wide.u32 o, i, s;       s is scaled into an offset: a stride
//	add.u64 x, p, o;            p is the base, since only it comes unscaled from a 64-bit parameter
//	ld.global.f32 v, [x];
//
// The sets only grow, so the iteration ends. The result is a guess, and a wrong one costs only a launch that faults.

import (
	"cmp"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

// use is a set of things that a kernel does with a value.
type use uint16

const (
	asBase       use = 1 << iota // an address is the value plus offsets
	asOffset                     // it goes into an address in any other way
	asIndexTable                 // it is a base, and what is loaded there goes into addresses
	asBound                      // it is compared, at most with something added
	asFactor                     // a product of it is compared or divided
	asLength                     // it is divided by a constant, as into tiles
	asDivisor
	asReciprocal // the high half of its product is taken, as in a division by multiplication
	asShift
	asFloat
	asOption // it is compared with zero for equality

	ofBase     = asBase | asIndexTable
	throughSum = asOffset | asBound | asFactor | asLength | asDivisor
)

// word is a scalar that a kernel loads from its parameters.
type word struct {
	param, offset, size int
	uses                use
}

// usage is what a kernel's code says of how to launch it.
type usage struct {
	words         []word // by parameter and offset
	usesY         bool   // it reads %tid.y
	dynamicShared bool
}

// How surely a register holds a pointer.
const (
	fromWideParameter = 1 + iota
	fromConversion
)

// place is an address among the kernel's parameters.
type place struct {
	known         bool
	param, offset int
}

// analysis has an entry for each register.
type analysis struct {
	*ptx.Body
	uses     []use
	pointers []uint8
	places   []place
	changed  bool
}

func findUsage(body *ptx.Body) usage {
	count := len(body.Regs)
	a := &analysis{Body: body, uses: make([]use, count), pointers: make([]uint8, count), places: make([]place, count)}
	for a.changed = true; a.changed; {
		a.changed = false
		for i := range body.Instrs {
			a.followPointers(&body.Instrs[i])
		}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		for i := range slices.Backward(body.Instrs) {
			a.passUses(&body.Instrs[i])
		}
	}
	return usage{
		words: a.words(),
		usesY: slices.ContainsFunc(body.Operands, func(o ptx.Operand) bool {
			return o.Kind == ptx.Special && ptx.Sreg(o.Index) == ptx.SregTid && o.Value == 1
		}),
		dynamicShared: slices.ContainsFunc(body.Symbols, func(s ptx.SymbolUse) bool {
			variable := body.Module.Symbols[s.Symbol].Var
			return variable != nil && variable.Dynamic
		}),
	}
}

// registers returns the items of a vector, or else the operand alone.
func (a *analysis) registers(o ptx.Operand) []ptx.Operand {
	if o.Kind == ptx.Vector {
		return a.Items(&o)
	}
	return []ptx.Operand{o}
}

func (a *analysis) usesOf(o ptx.Operand) use {
	if o.Kind != ptx.Reg {
		return 0
	}
	return a.uses[o.Index]
}

func (a *analysis) pointerRank(o ptx.Operand) uint8 {
	if o.Kind != ptx.Reg {
		return 0
	}
	return a.pointers[o.Index]
}

func (a *analysis) placeOf(o ptx.Operand) place {
	switch {
	case o.Kind == ptx.Var && int(o.Index) < len(a.Params):
		return place{true, int(o.Index), int(o.Value)}
	case o.Kind == ptx.Reg:
		p := a.places[o.Index]
		p.offset += int(o.Value)
		return p
	}
	return place{}
}

// followPointers goes forward, to find the registers that may hold pointers, and the addresses of parameters.
func (a *analysis) followPointers(in *ptx.Instr) {
	args := a.Args(in)
	if len(args) < 2 || in.Type().Bits() != 64 || args[0].Memory {
		return
	}
	var rank uint8
	var at place
	switch in.Op {
	case ptx.OpLd:
		if in.Space == ptx.ModParam {
			rank = fromWideParameter
		}
	case ptx.OpCvta:
		rank = fromConversion
	case ptx.OpMov:
		rank = a.pointerRank(args[1])
		at = a.placeOf(args[1])
	case ptx.OpAdd, ptx.OpSelp:
		rank = max(a.pointerRank(args[1]), a.pointerRank(args[2]))
		if in.Op == ptx.OpAdd && args[2].IsConstant() {
			at = a.placeOf(args[1])
			at.offset += int(args[2].Value)
		}
	case ptx.OpSub:
		rank = a.pointerRank(args[1])
	}
	for _, result := range a.registers(args[0]) {
		if result.Kind != ptx.Reg {
			continue
		}
		if at.known {
			a.places[result.Index] = at
		}
		if rank > a.pointers[result.Index] {
			a.pointers[result.Index] = rank
			a.changed = true
		}
	}
}

func (a *analysis) add(uses use, operands ...ptx.Operand) {
	for _, o := range operands {
		if o.Kind == ptx.Reg && a.uses[o.Index]&uses != uses {
			a.uses[o.Index] |= uses
			a.changed = true
		}
	}
}

func when(condition bool, uses use) use {
	if condition {
		return uses
	}
	return 0
}

// passUses goes backward, from an instruction's result to its sources.
func (a *analysis) passUses(in *ptx.Instr) {
	args := a.Args(in)
	if len(args) < 2 {
		return
	}
	result, sources := a.usesOf(args[0]), args[1:]
	if in.Space == ptx.ModGlobal || in.Space == ptx.ModNone || in.Op == ptx.OpCpAsync {
		for _, o := range args {
			if o.Memory {
				a.add(asBase|when(!args[0].Memory && result&asOffset != 0, asIndexTable), o)
			}
		}
	}
	switch {
	case in.Op == ptx.OpLd || in.Op == ptx.OpAtom || args[0].Memory:
	case in.Op == ptx.OpCvt && in.Types[1].IsFloat(), in.Op != ptx.OpCvt && in.Type().IsFloat():
		a.add(asFloat, sources...)
	case !in.Type().IsFloat():
		a.passThroughInteger(in, result, sources)
	}
}

// passThroughInteger gives the sources of an integer instruction the uses that follow from those of its result.
func (a *analysis) passThroughInteger(in *ptx.Instr, result use, sources []ptx.Operand) {
	addressed := when(result&(asBase|asOffset) != 0, asOffset)
	scaled := addressed | result&asDivisor | when(result&(asBound|asFactor|asLength) != 0, asFactor)
	switch in.Op {
	case ptx.OpMov, ptx.OpCvt, ptx.OpSelp:
		a.add(result, sources...)
	case ptx.OpCvta:
		a.add(result|asBase, sources...)
	case ptx.OpAdd, ptx.OpSub, ptx.OpMin, ptx.OpMax, ptx.OpNeg, ptx.OpNot:
		a.passThroughSum(result, sources)
	case ptx.OpAnd:
		// A negative mask rounds down. Any other keeps the result in range, whatever the source is.
		a.add(when(sources[1].IsConstant() && sources[1].Value < 0, result&throughSum), sources[0])
	case ptx.OpMul, ptx.OpMad:
		a.passThroughProduct(in, scaled, sources)
		a.add(result&(throughSum|ofBase), sources[2:]...)
	case ptx.OpShl:
		a.add(scaled, sources[0])
		a.add(asShift, sources[1])
	case ptx.OpShr:
		a.add(addressed|when(sources[1].IsConstant() && result&throughSum != 0, asLength), sources[0])
		a.add(asShift, sources[1])
	case ptx.OpDiv, ptx.OpRem:
		a.add(when(in.Op == ptx.OpDiv, addressed)|asBound, sources[0])
		a.add(asDivisor, sources[1])
	case ptx.OpSetp:
		equality := in.Cmp == ptx.ModEq || in.Cmp == ptx.ModNe
		if equality && sources[1].IsConstant() {
			a.add(when(sources[1].Value == 0, asOption), sources[0])
		} else {
			a.add(asBound, sources[:2]...)
		}
	}
}

// passThroughSum takes the likeliest pointer for the base. Of two alike it takes the first, where compilers put it.
func (a *analysis) passThroughSum(result use, terms []ptx.Operand) {
	base := 0
	if len(terms) > 1 && a.pointerRank(terms[1]) > a.pointerRank(terms[0]) {
		base = 1
	}
	for i, term := range terms {
		a.add(result&throughSum|when(i == base, result&ofBase)|when(i != base && result&asBase != 0, asOffset), term)
	}
}

func (a *analysis) passThroughProduct(in *ptx.Instr, scaled use, factors []ptx.Operand) {
	switch {
	case !in.Has(ptx.ModHi):
		a.add(scaled, factors[:2]...)
	case factors[1].IsConstant():
		a.add(asLength, factors[0])
	default:
		a.add(asReciprocal, factors[1])
	}
}

// words gathers the uses of all that is loaded from parameters.
func (a *analysis) words() []word {
	var words []word
	for i := range a.Instrs {
		in := &a.Instrs[i]
		if in.Op != ptx.OpLd || in.Space != ptx.ModParam {
			continue
		}
		args := a.Args(in)
		at, size := a.placeOf(args[1]), in.Type().Size()
		if !at.known {
			continue
		}
		for j, result := range a.registers(args[0]) {
			uses := a.usesOf(result) | when(in.Type().IsFloat(), asFloat)
			words = append(words, word{at.param, at.offset + j*size, size, uses})
		}
	}
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Or(a.param-b.param, a.offset-b.offset) })
	var merged []word
	for _, w := range words {
		last := len(merged) - 1
		if last >= 0 && merged[last].param == w.param && merged[last].offset == w.offset {
			merged[last].uses |= w.uses
		} else {
			merged = append(merged, w)
		}
	}
	return merged
}
