package differential

import (
	"fmt"
	"strings"
)

// Each thread may write only its own slice of a region, which rules out most races.
const (
	sliceSize   = 64
	tableSize   = 512
	counterSize = 128
	localArrays = 2 // in each function
)

// The regions of a block. Those of the functions' local arrays follow.
const (
	tableRegion = iota
	scratchRegion
	counterRegion // takes only additions, whose order does not matter
	outputRegion
	constRegion
	staticRegion
	dynamicRegion
	constPointerRegion // the table again, through a .ptr .const parameter
	aggregateRegion
)

// A space is a state space as PTX writes it.
type space string

const (
	generic   space = ""
	global    space = ".global"
	shared    space = ".shared"
	local     space = ".local"
	constBank space = ".const"
	param     space = ".param"
)

type region struct {
	space   space
	data    []byte
	defined []bool // nil if all bytes are
	slice   int    // bytes for each thread; 0 if there are no slices
	first   int    // the slice of the block's first thread

	written, seenByOthers uint64 // slices, since the last barrier
}

// An address in the evaluator names its region, and says whether it is generic. It fits 32 bits.
const (
	regionShift = 21
	genericBit  = 1 << 20
	regionStart = 1 << 19
)

func addressOf(region int) uint64 { return uint64(region)<<regionShift + regionStart }

// regionOffset returns where a global region starts in the launch's one buffer.
func (p *Program) regionOffset(region int) int {
	threads, offset := p.blocks*p.threads(), 0
	for _, size := range []int{tableSize, threads * sliceSize, counterSize, threads * 8 * p.outputs}[:region] {
		offset += size
	}
	return offset
}

func (p *Program) initialMemory() []byte {
	memory := make([]byte, p.regionOffset(outputRegion+1))
	copy(memory, p.input)
	return memory
}

func (p *Program) constTable() []byte { return p.input[:sliceSize] }

func (p *Program) regions(memory []byte, block int) []*region {
	var regions []*region
	for i, slice := range []int{tableRegion: 0, scratchRegion: sliceSize, counterRegion: 0, outputRegion: 8 * p.outputs} {
		data := memory[p.regionOffset(i):p.regionOffset(i+1)]
		regions = append(regions, &region{space: global, data: data, slice: slice, first: block * p.threads()})
	}
	return append(regions, &region{space: constBank, data: p.constTable()}, p.blankRegion(shared), p.blankRegion(shared),
		&region{space: constBank, data: p.input[:tableSize]}, &region{space: param, data: p.aggregate.data})
}

func (p *Program) blankRegion(s space) *region {
	size := p.threads() * sliceSize
	return &region{space: s, data: make([]byte, size), defined: make([]bool, size), slice: sliceSize}
}

type accessKind uint8

const (
	loading accessKind = iota
	storing
	updating // an atomic with a result
	adding   // a reduction that commutes
)

// access returns the bytes that a thread accesses.
func (m *machine) access(kind accessKind, s space, thread int, address uint64, size int) []byte {
	index := address >> regionShift
	undefinedIf(index >= uint64(len(m.regions)) || m.regions[index] == nil, "an address lies in no region")
	r, offset := m.regions[index], int(address%genericBit)-regionStart
	isGeneric := address&genericBit != 0
	undefinedIf(isGeneric != (s == generic) || !isGeneric && s != r.space, "an address is in the wrong space")
	if r.space == local {
		undefinedIf(offset < 0 || offset >= sliceSize || kind >= updating, "a local access is illegal")
		offset += thread * sliceSize
	}
	undefinedIf(offset < 0 || offset+size > len(r.data) || offset%size != 0, "an access is out of bounds or misaligned")
	switch {
	case index == counterRegion:
		undefinedIf(kind != adding, "an access races with reductions")
	case r.slice == 0:
		undefinedIf(kind != loading, "it writes to a table")
	default:
		r.checkRace(kind, thread, offset/r.slice-r.first, m.program.threads())
	}
	for i := offset; r.defined != nil && i < offset+size; i++ {
		undefinedIf(kind != storing && !r.defined[i], "it reads memory that it has not written")
		r.defined[i] = true
	}
	return r.data[offset:][:size]
}

func (r *region) checkRace(kind accessKind, thread, owner, threads int) {
	undefinedIf(owner < 0 || owner >= threads || kind != loading && owner != thread, "it touches another thread's memory")
	if kind != loading {
		r.written |= 1 << owner
	} else if owner != thread {
		r.seenByOthers |= 1 << owner
	}
	undefinedIf(r.written&r.seenByOthers != 0, "a load races with a store")
}

func getBytes(data []byte) (bits uint64) {
	for i, b := range data {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func putBytes(data []byte, bits uint64) {
	for i := range data {
		data[i] = byte(bits >> (8 * i))
	}
}

// transfer describes a load or a store.
type transfer struct {
	space     space
	qualifier string // such as ".volatile"
	address   class
	offset    int
	element   integer
	count     int // of elements
	register  class
}

func (t transfer) size() int { return t.count * t.element.width / 8 }

func (t transfer) opcode(name string) string {
	text := name + t.qualifier + string(t.space)
	if t.qualifier == ".nc" {
		text = name + string(t.space) + t.qualifier
	}
	if t.count > 1 {
		text += fmt.Sprintf(".v%d", t.count)
	}
	return text + "." + t.element.String()
}

func (t transfer) place() string { return fmt.Sprintf("[$a+%d]", t.offset) }

func (t transfer) bytes(m *machine, kind accessKind, thread int, address *lanes) []byte {
	return m.access(kind, t.space, thread, (address[thread]+uint64(t.offset))&t.address.mask(), t.size())
}

// registers returns the text and classes of the elements, whose placeholders start at the given letter.
func (t transfer) registers(first byte) (string, []class) {
	var names []string
	var list []class
	for i := range byte(t.count) {
		names = append(names, "$"+string(first+i))
		list = append(list, t.register)
	}
	if t.count > 1 {
		return "{" + strings.Join(names, ", ") + "}", list
	}
	return names[0], list
}

func (t transfer) load() *op {
	text, results := t.registers('A')
	size := t.element.width / 8
	return &op{
		text: t.opcode("ld") + " " + text + ", " + t.place(), results: results, args: []class{t.address},
		exec: func(m *machine, active uint64, args, results []*lanes) {
			for thread := range members(active) {
				data := t.bytes(m, loading, thread, args[0])
				for i, result := range results {
					result[thread] = t.element.extend(getBytes(data[i*size:][:size])) & t.register.mask()
				}
			}
		},
	}
}

func (t transfer) store() *op {
	text, values := t.registers('b')
	size := t.element.width / 8
	return &op{
		text: t.opcode("st") + " " + t.place() + ", " + text, args: append([]class{t.address}, values...),
		registersOnly: t.count > 1 || t.element.width != t.register.width(),
		exec: func(m *machine, active uint64, args, _ []*lanes) {
			for thread := range members(active) {
				data := t.bytes(m, storing, thread, args[0])
				for i, value := range args[1:] {
					putBytes(data[i*size:][:size], value[thread])
				}
			}
		},
	}
}

// atomic is a read-modify-write operation.
type atomic struct {
	name     string // with its type
	class    class
	operands int
	update   func(old, b, c uint64) uint64
}

func atomics() (list []atomic) {
	for _, c := range []class{b32, b64} {
		u, s := integer{c.width(), false}, integer{c.width(), true}
		add := func(name string, operands int, update func(old, b, c uint64) uint64) {
			list = append(list, atomic{fmt.Sprint(name, c.width()), c, operands, update})
		}
		add("add.u", 1, func(old, b, _ uint64) uint64 { return old + b })
		add("and.b", 1, func(old, b, _ uint64) uint64 { return old & b })
		add("or.b", 1, func(old, b, _ uint64) uint64 { return old | b })
		add("xor.b", 1, func(old, b, _ uint64) uint64 { return old ^ b })
		add("min.s", 1, func(old, b, _ uint64) uint64 { return choose(s.less(old, b), old, b) })
		add("max.u", 1, func(old, b, _ uint64) uint64 { return choose(u.less(old, b), b, old) })
		add("exch.b", 1, func(_, b, _ uint64) uint64 { return b })
		add("cas.b", 2, func(old, b, c uint64) uint64 { return choose(old == b, c, old) })
	}
	return list
}

// atomic returns an atom instruction, or a red instruction for the kind adding.
func (t transfer) atomic(a atomic, kind accessKind) *op {
	o := &op{args: []class{t.address, a.class, a.class}[:1+a.operands]}
	operands := t.place() + ", $b, $c"[:4*a.operands]
	o.text = fmt.Sprintf("red%s.%s %s", t.space, a.name, operands)
	if kind == updating {
		o.text = fmt.Sprintf("atom%s.%s $A, %s", t.space, a.name, operands)
		o.results = []class{a.class}
	}
	o.exec = func(m *machine, active uint64, args, results []*lanes) {
		for thread := range members(active) {
			data := t.bytes(m, kind, thread, args[0])
			old := getBytes(data)
			putBytes(data, a.update(old, args[1][thread], args[len(args)-1][thread]))
			if kind == updating {
				results[0][thread] = old
			}
		}
	}
	return o
}
