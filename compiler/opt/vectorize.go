package opt

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// wordAccess is a load or a store of whole words, at a constant distance from a base.
type wordAccess struct {
	op            ir.Op
	base          ir.Value
	guard         ir.Arg
	offset, words int32
	index         int32 // in the block's code
}

// maxVectorBytes is the widest access.
const maxVectorBytes = 16

// Vectorize merges neighbouring accesses to shared or local memory, where their alignment is known.
func (o *Optimizer) Vectorize() {
	for _, b := range o.Order {
		o.Block = b
		merged := o.vectorizeSpace(sass.LDS, sass.STS)
		merged = o.vectorizeSpace(sass.LDL, sass.STL) || merged
		if merged {
			o.Blocks[b].Code = slices.DeleteFunc(o.Blocks[b].Code, func(v ir.Value) bool { return v == ir.None })
		}
	}
	o.ResolveAll()
}

// vectorizeSpace cuts the block into runs of loads that no store disturbs, and of stores to one base
// that nothing else sees or overwrites, and merges within each run.
func (o *Optimizer) vectorizeSpace(load, store sass.Op) (merged bool) {
	space, run := load.Info().Space, o.run[:0]
	for i, v := range o.Blocks[o.Block].Code {
		op := o.Op(v)
		if v == ir.None || o.IsPure(v) || op == ir.Phi {
			continue
		}
		a, plain := wordAccess{}, false
		if op.Is(load) || op.Is(store) {
			a, plain = o.wordAccessOf(v, int32(i))
		}
		if !plain && op.IsMachine() && o.Inst(v).Flags&ir.Volatile == 0 && o.Inst(v).Mods().Order() < sass.Strong {
			other := op.Sass().Info().Space
			unrelated := other > sass.GenericSpace && other != space && op.Sass() >= sass.LD && op.Sass() <= sass.STSM
			if unrelated || o.IsRemovable(v) && (other == sass.NoSpace || len(run) > 0 && run[0].op.Is(load)) {
				continue
			}
		}
		if len(run) > 0 && (!plain || a.op != run[0].op || op.Is(store) && !disjoint(run, a)) {
			merged = o.mergeRun(run) || merged
			run = run[:0]
		}
		if plain {
			run = append(run, a)
		}
	}
	o.run = run
	return merged
}

// maxStoreRun bounds the pairs of stores that are compared.
const maxStoreRun = 64

func disjoint(run []wordAccess, a wordAccess) bool {
	return len(run) < maxStoreRun && !slices.ContainsFunc(run, func(b wordAccess) bool {
		return a.base != b.base || a.offset < b.offset+4*b.words && b.offset < a.offset+4*a.words
	})
}

func (o *Optimizer) wordAccessOf(v ir.Value, index int32) (wordAccess, bool) {
	in := o.Inst(v)
	slot, base := ir.FirstSource(in.Op.Sass()), o.Args(v)[0]
	a := wordAccess{op: in.Op, base: base.Value, guard: o.Guard(v), words: int32(in.Mods().Bytes() / 4), index: index}
	if offset := o.SlotArg(v, slot+ir.OffsetAfterBase); offset != nil {
		a.offset = int32(o.Inst(offset.Value).Aux)
	}
	return a, a.words > 0 && in.Flags&ir.Volatile == 0 && in.Mods()&^sass.TypeMask == 0 &&
		base == ir.In(slot, base.Value) && o.SlotArg(v, slot+1) == nil
}

func (o *Optimizer) mergeRun(run []wordAccess) (merged bool) {
	slices.SortFunc(run, func(a, b wordAccess) int {
		return cmp.Or(int(a.base-b.base), int(a.guard.Value-b.guard.Value), int(a.guard.Flags)-int(b.guard.Flags),
			cmp.Compare(a.offset, b.offset), int(a.index-b.index))
	})
	for len(run) > 1 {
		first, n := run[0], 1
		alignment := int32(1) << bits.TrailingZeros64(o.maxOf(first.base)|uint64(first.offset)|maxVectorBytes)
		for i, size := 1, 4*first.words; i < len(run) && size < alignment; i++ {
			if next := run[i]; next.base != first.base || next.guard != first.guard || next.offset != first.offset+size {
				break
			}
			size += 4 * run[i].words
			if size <= alignment && size&(size-1) == 0 {
				n = i + 1
			}
		}
		if n > 1 {
			o.mergeAccesses(run[:n])
		}
		run = run[n:]
		merged = merged || n > 1
	}
	return merged
}

// storeData is the slot of what a store writes.
const storeData = ir.OffsetAfterBase + 1

func (o *Optimizer) storedWord(store ir.Value, word int) ir.Value {
	data := o.Args(store)
	data = data[slices.IndexFunc(data, func(a ir.Arg) bool { return a.Slot == storeData }):]
	return data[min(word, ir.TupleLength(data)-1)].Value // one zero may stand for all
}

// mergeAccesses puts one load where the first of them was, or one store where the last was.
func (o *Optimizer) mergeAccesses(parts []wordAccess) {
	code, first := o.Blocks[o.Block].Code, parts[0]
	op := first.op.Sass()
	slot := ir.FirstSource(op)
	at := first.index
	words := int32(0)
	args := append(o.operands[:0], ir.In(slot, first.base), ir.In(slot+ir.OffsetAfterBase, o.Const32(uint32(first.offset))))
	for _, part := range parts {
		words += part.words
		if op.Has(sass.MayLoad) {
			at = min(at, part.index)
			continue
		}
		at = max(at, part.index)
		for word := range int(part.words) {
			args = append(args, ir.In(storeData, o.storedWord(code[part.index], word)))
		}
	}
	if first.guard.Value != ir.None {
		args = append(args, first.guard)
	}
	mods := sass.B128
	if words == 2 {
		mods = sass.B64
	}
	wide := o.NewMachine(op, mods, 1, args...)
	o.operands, o.Inst(wide).Line = args, o.Inst(code[at]).Line
	o.SetBlock(wide, o.Block)
	for _, part := range parts {
		old := code[part.index]
		for r := range ir.Value(o.Inst(old).Results) {
			o.Replace(old+r, wide+ir.Value(part.offset-first.offset)/4+r)
		}
		code[part.index] = ir.None
	}
	code[at] = wide
}
