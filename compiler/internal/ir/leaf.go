package ir

import "github.com/rules-cubin/rules_cubin/compiler/internal/scratch"

// leafTable interns leaves by open addressing, so that equal constants are one value.
type leafTable struct {
	slots []Value
	count int
}

func (t *leafTable) reset() {
	t.slots = scratch.Zeroed(t.slots, 256)
	t.count = 0
}

func (t *leafTable) find(insts []Inst, op Op, typ Type, aux uint64) *Value {
	hash := (aux + uint64(op)<<40 + uint64(typ)<<48) * 0x9e3779b97f4a7c15 >> 36
	for ; ; hash++ {
		slot := &t.slots[hash&uint64(len(t.slots)-1)]
		if in := &insts[*slot]; *slot == None || in.Aux == aux && in.Op == op && in.Type == typ {
			return slot
		}
	}
}

func (f *Func) leaf(op Op, typ Type, aux uint64) Value {
	t := &f.leaves
	slot := t.find(f.Insts, op, typ, aux)
	if *slot != None {
		return *slot
	}
	v := f.NewValue(Inst{Op: op, Type: typ, Aux: aux, Block: NoBlock})
	*slot = v
	t.count++
	if t.count*2 > len(t.slots) {
		t.slots = scratch.Zeroed(t.slots, 4*len(t.slots))
		for id := range f.Insts {
			if in := &f.Insts[id]; in.Op.IsLeaf() {
				*t.find(f.Insts, in.Op, in.Type, in.Aux) = Value(id)
			}
		}
	}
	return v
}

// Const returns the constant of type t with the given low bits.
func (f *Func) Const(t Type, bits uint64) Value { return f.leaf(Const, t, bits&t.Mask()) }

// Const32 returns a B32 constant. It also fills the immediate and special-register slots of machine instructions.
func (f *Func) Const32(bits uint32) Value { return f.leaf(Const, B32, uint64(bits)) }

// Bool returns a constant predicate.
func (f *Func) Bool(b bool) Value {
	if b {
		return f.leaf(Const, Pred, 1)
	}
	return f.leaf(Const, Pred, 0)
}

// ConstBank returns the word at an aligned byte offset in a constant bank.
func (f *Func) ConstBank(bank uint8, offset uint32) Value {
	return f.leaf(ConstBank, B32, uint64(bank)<<32|uint64(offset))
}

// Undef returns a value that may be anything.
func (f *Func) Undef(t Type) Value { return f.leaf(Undef, t, 0) }

// StackPointer returns the local address of the function's frame.
func (f *Func) StackPointer() Value { return f.leaf(StackPointer, B32, 0) }

// ConstOf returns the bits of v, if it is a constant.
func (f *Func) ConstOf(v Value) (bits uint64, ok bool) {
	in := &f.Insts[v]
	return in.Aux, in.Op == Const
}

// IsConst reports whether v is the constant with the given bits.
func (f *Func) IsConst(v Value, bits uint64) bool {
	in := &f.Insts[v]
	return in.Op == Const && in.Aux == bits
}
