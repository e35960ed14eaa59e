package ptx

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"unsafe"
)

// Digest is a SHA-256 hash.
type Digest = [sha256.Size]byte

// Record gathers values for a Digest. Different sequences of calls give different bytes
// as long as each list is preceded by its length.
type Record []byte

// Ints adds numbers.
func (r *Record) Ints(values ...int64) {
	for _, v := range values {
		*r = binary.AppendUvarint(*r, uint64(v))
	}
}

// Flags adds up to 63 truth values.
func (r *Record) Flags(values ...bool) {
	var bits int64
	for _, v := range values {
		bits <<= 1
		if v {
			bits |= 1
		}
	}
	r.Ints(bits)
}

// Text adds a string.
func (r *Record) Text(s string) {
	r.Ints(int64(len(s)))
	*r = append(*r, s...)
}

// Digest adds another record's digest.
func (r *Record) Digest(d Digest) { *r = append(*r, d[:]...) }

// Finish returns the digest of what was added, and empties the record.
func (r *Record) Finish() Digest {
	d := sha256.Sum256(*r)
	*r = (*r)[:0]
	return d
}

// Declaration adds what a symbol is, but not its name, place or initial value.
func (r *Record) Declaration(s *Symbol) {
	f := s.Func
	r.Flags(f != nil)
	if f == nil {
		r.variables([]Variable{*s.Var})
		return
	}
	r.signature(&f.Signature)
	r.Flags(f.Kernel, f.NoReturn, f.NoInline, f.NoUnroll)
	r.Ints(int64(f.MinBlocksPerSM), int64(f.MaxRegisters))
	for axis := range f.MaxThreads {
		r.Ints(int64(f.MaxThreads[axis]), int64(f.RequiredThreads[axis]))
	}
}

func (r *Record) signature(s *Signature) {
	r.variables(s.Results)
	r.variables(s.Params)
}

func (r *Record) variables(list []Variable) {
	r.Ints(int64(len(list)))
	for _, v := range list {
		r.Ints(v.Size, int64(v.Align), int64(v.Space), int64(v.Type), int64(v.Vec), int64(v.PointeeSpace), int64(v.PointeeAlign))
		r.Flags(v.Array, v.Dynamic, v.Managed, v.Pointer)
	}
}

func (r *Record) operands(list []Operand) {
	r.Ints(int64(len(list)))
	for i := range list {
		o := &list[i]
		r.Ints(int64(o.Kind), int64(o.Index), o.Value, int64(o.Select.Bits)|int64(o.Select.Count)<<8|int64(o.Select.Digits)<<16)
		r.Flags(o.Memory, o.Not, o.Negated)
	}
}

func (r *Record) form(f *Form) {
	for _, word := range f.Mods {
		r.Ints(int64(word))
	}
	*r = append(*r, byte(f.Op), byte(f.Types[0]), byte(f.Types[1]), byte(f.Types[2]), byte(f.Types[3]), f.Vec,
		byte(f.Space), byte(f.Round), byte(f.Cmp), byte(f.Shape), byte(f.Layout[0]), byte(f.Layout[1]), byte(f.Evict[0]), byte(f.Evict[1]))
}

// Summary is what a cache keeps of a parsed body: enough to tell which kernels are unchanged
// without parsing it again. It is immutable and does not refer to the module.
type Summary struct {
	// Code covers the body apart from names, places and .loc directives. Lines covers the latter.
	Code, Lines     Digest
	Files           []int32 // the file numbers that the .loc directives use
	Uses            []NamedUse
	Prototypes      []Signature
	CallsIndirectly bool
	QueriesSpace    bool // has an isspacep

	context Digest // of the declarations that the body was checked against
}

// NamedUse is a SymbolUse that does not depend on where the module declares the symbol.
type NamedUse struct {
	Name                 string
	Called, AddressTaken bool
}

// TextDigest identifies a function's text, with all that its meaning depends on apart from other symbols.
func (m *Module) TextDigest(symbol int32, r *Record) Digest {
	f := m.Symbols[symbol].Func
	r.Text("function text")
	r.Ints(int64(m.Version), int64(m.SM))
	r.Declaration(&m.Symbols[symbol])
	r.Digest(sha256.Sum256(m.Data[f.Start:f.End]))
	return r.Finish()
}

// Summarize returns the body's summary. It uses r as scratch memory.
func (b *Body) Summarize(r *Record) *Summary {
	s := &Summary{Prototypes: slices.Clone(b.Prototypes), CallsIndirectly: b.CallsIndirectly}
	r.Ints(int64(b.Module.Version), int64(b.Module.SM), int64(len(b.Instrs)))
	for i := range b.Instrs {
		in := &b.Instrs[i]
		r.form(&in.Form)
		r.Ints(int64(in.Guard) + 1)
		r.Flags(in.GuardNot)
		r.operands(b.Args(in))
		s.QueriesSpace = s.QueriesSpace || in.Op == OpIsspacep
	}
	r.operands(b.Elements)
	r.operands(b.Results)
	r.operands(b.Params)
	r.variables(b.Vars)
	r.Ints(int64(len(b.Regs)))
	for _, t := range b.Regs {
		r.Ints(int64(t))
	}
	for i := range b.Prototypes {
		r.signature(&b.Prototypes[i])
	}
	r.Declaration(b.Symbol)
	s.Code = r.Finish()

	for i := range b.Instrs {
		r.Ints(int64(b.Instrs[i].Loc))
	}
	for _, loc := range b.Locs {
		r.Ints(int64(loc.File), int64(loc.Line), int64(loc.Column))
		s.Files = append(s.Files, loc.File)
	}
	slices.Sort(s.Files)
	s.Lines, s.Files = r.Finish(), slices.Clone(slices.Compact(s.Files))

	for _, use := range b.Symbols {
		symbol := &b.Module.Symbols[use.Symbol]
		s.Uses = append(s.Uses, NamedUse{symbol.Name, use.Calls > 0, use.AddressTaken})
		r.Declaration(symbol)
		// A name finds neither a variable declared in the body nor the contents of a table of functions.
		if symbol.declared == 0 || b.CallsIndirectly && symbol.Init != nil {
			r.Text("never matches")
		}
	}
	s.context = r.Finish()
	return s
}

// Resolve appends the index in m.Symbols of each of Uses, for a function of m that has the summarized text.
// It reports false if that function might not parse to the summarized body.
func (s *Summary) Resolve(symbols []int32, m *Module, function int32, r *Record) ([]int32, bool) {
	ok := true
	for _, use := range s.Uses {
		index, found := m.Lookup(use.Name)
		ok = found && m.Symbols[index].declared < m.Symbols[function].Func.Open && (!s.CallsIndirectly || m.Symbols[index].Init == nil)
		if !ok {
			break
		}
		symbols = append(symbols, index)
		r.Declaration(&m.Symbols[index])
	}
	return symbols, r.Finish() == s.context && ok
}

// Size estimates the bytes that the summary holds.
func (s *Summary) Size() int {
	size := int(unsafe.Sizeof(*s)) + 4*len(s.Files)
	for _, use := range s.Uses {
		size += int(unsafe.Sizeof(use)) + len(use.Name)
	}
	for _, p := range s.Prototypes {
		size += int(unsafe.Sizeof(p)) + (len(p.Results)+len(p.Params))*int(unsafe.Sizeof(Variable{}))
	}
	return size
}
