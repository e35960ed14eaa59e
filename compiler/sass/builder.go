package sass

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// builder expands a table entry into forms. An entry declares slots and fields in order, and then
// emits one form or more; restart begins another variant with the same slots.
type builder struct {
	info     *Info
	op       Op
	encoding target.Encoding
	code     uint16
	uniform  bool

	cur   form
	slots int
	ports [PortC + 1]int // the slot at each port, plus one
	// style and negFlag apply to the sources declared after they are set.
	style   style
	negFlag OperandFlags
}

// Positions that nearly all instructions share.
const (
	posGuard   = 12
	posD       = 16
	posA       = 24
	posB       = 32
	posC       = 64
	posP       = 81
	posQ       = 84
	posPredIn  = 87
	bitUniform = 91
)

func (b *builder) restart() {
	b.cur = form{}
	b.slots = 0
	b.ports = [PortC + 1]int{}
}

// from and until report whether the encoding being built is e or a later one, and e or an earlier one.
func (b *builder) from(e target.Encoding) bool  { return b.encoding >= e }
func (b *builder) until(e target.Encoding) bool { return b.encoding <= e }

// files returns the kinds of the operation's own registers and predicates.
func (b *builder) files() (reg, pred Kind) {
	if b.uniform {
		return KindUR, KindUP
	}
	return KindR, KindP
}

func regAt(kind Kind, pos uint8) place {
	bits := [...]uint8{KindR: 8, KindP: 3, KindUR: 6, KindUP: 3, KindB: 4}[kind]
	neutral := Operand{Kind: kind, Value: fileSize[kind] % (1 << bits)}
	return place{kind: kind, pos: pos, bits: bits, neutral: neutral}
}

// predAt is a predicate source, whose complement bit follows its number.
func predAt(kind Kind, pos uint8) place {
	p := regAt(kind, pos)
	p.neg = pos + 3
	p.negFlag = Not
	return p
}

func immAt(pos, bits uint8) place {
	return place{kind: KindImm, pos: pos, bits: bits, neutral: Imm(0)}
}

// constAt is a constant whose offset is a multiple of 1<<shift.
func constAt(shift uint8) place {
	return place{kind: KindConst, pos: 38 + shift, bits: 16 - shift, shift: shift, neutral: Const(0, 0)}
}

// absent is a slot that a form has no bits for.
func absent(kind Kind) place {
	p := place{kind: kind, traits: unused, neutral: Operand{Kind: kind}}
	if kind.IsReg() {
		p.neutral.Value = fileSize[kind]
	}
	return p
}

func (p place) with(t traits) place {
	p.traits |= t
	return p
}

func (p place) styled(s style) place {
	p.style = s
	return p
}

func (p place) selecting(s selector, pos uint8) place {
	p.selector = s
	p.selPos = pos
	return p
}

// negated makes !PT the neutral value.
func (p place) negated() place {
	p.neutral.Flags = Not
	return p
}

// unusedIf fixes the place at its neutral value.
func (p place) unusedIf(condition bool) place {
	if condition {
		p.traits |= unused
	}
	return p
}

// slot declares the next slot and returns its description, which is only valid until the next.
func (b *builder) slot(name string, p place) *Slot {
	i := b.slots
	b.slots++
	b.cur.places[i] = p
	if i == len(b.info.Slots) {
		b.info.Slots = append(b.info.Slots, Slot{Name: name, Default: p.neutral})
	}
	return &b.info.Slots[i]
}

// last returns the place of the slot declared last.
func (b *builder) last() *place { return &b.cur.places[b.slots-1] }

func (b *builder) result(name string, p place) *Slot {
	b.info.Dsts = b.slots + 1
	return b.slot(name, p)
}

// dst declares the main result.
func (b *builder) dst(w width) {
	reg, _ := b.files()
	b.result("d", regAt(reg, posD)).width = w
}

// predOut declares a predicate result.
func (b *builder) predOut(name string, pos uint8, t traits) {
	_, pred := b.files()
	b.result(name, regAt(pred, pos).with(t))
}

// predIn declares a predicate source at the usual position.
func (b *builder) predIn(name string, t traits) {
	_, pred := b.files()
	b.slot(name, predAt(pred, posPredIn).with(t))
}

// source declares a source at a port. Those at B and C get their position from alu.
func (b *builder) source(port Port, flags OperandFlags, w width) {
	reg, _ := b.files()
	p := regAt(reg, posA)
	p.style = b.style
	p.flags = flags
	p.negFlag = Neg
	if b.negFlag != 0 {
		p.negFlag = b.negFlag
	}
	if port == PortA {
		p = p.moved(regAt(reg, posA), 72, 73, 74)
	}
	s := b.slot("abc"[port-PortA:port], p)
	s.Port = port
	s.width = w
	b.ports[port] = b.slots
}

// sources declares n sources, from port A on.
func (b *builder) sources(n int, flags OperandFlags, w width) {
	for port := range Port(n) {
		b.source(PortA+port, flags, w)
	}
}

// moved returns the source as an operand at another place, with the given bits for its flags.
func (p place) moved(to place, neg, abs, sel uint8) place {
	to.style = p.style
	to.traits = p.traits
	if to.kind == KindImm {
		if p.style == styleSigned {
			to.traits |= signed
		}
		return to
	}
	if p.flags&Neg != 0 {
		to.neg = neg
		to.negFlag = p.negFlag
	}
	if p.flags&Abs != 0 {
		to.abs = abs
	}
	to.selector = p.selector
	to.selPos = p.selPos
	if to.selPos == 0 {
		to.selPos = sel
	}
	return to
}

// aluForms is a set of values of the form bits, which say what the B and C operands are.
type aluForms uint8

const (
	regs aluForms = 2 << iota
	immC
	constC
	immB
	constB
	uniformB
	uniformC

	anyB = regs | immB | constB | uniformB
	anyC = regs | immC | constC | uniformC
)

// alu emits the given forms of an arithmetic instruction. The operand that is no register takes
// the bits of B, and moves a register there to the bits of C.
func (b *builder) alu(code uint16, forms aluForms) {
	reg, _ := b.files()
	if b.uniform {
		forms &= regs | immB | immC
	}
	declared := b.cur.places
	for n := uint16(1); n <= 7; n++ {
		f := aluForms(1) << n
		if forms&f == 0 {
			continue
		}
		first := regAt(reg, posB)
		switch f {
		case immB, immC:
			first = immAt(posB, 32)
		case constB, constC:
			first = constAt(2)
		case uniformB, uniformC:
			first = regAt(KindUR, posB)
		}
		atB, atC := b.ports[PortB], b.ports[PortC]
		// With nothing at port B, all but DADD keep even a register at port C in B's bits.
		if f&anyB == 0 || atB == 0 && b.op != DADD {
			atB, atC = atC, atB
		}
		if atB != 0 {
			b.cur.places[atB-1] = declared[atB-1].moved(first, 63, 62, 60)
		}
		if atC != 0 && declared[atC-1].style == styleHalves {
			b.cur.places[atC-1] = declared[atC-1].moved(regAt(reg, posC), 84, 83, 81)
		} else if atC != 0 {
			b.cur.places[atC-1] = declared[atC-1].moved(regAt(reg, posC), 75, 74, 0)
		}
		b.emitUniform(code|n<<9, b.uniform || first.kind == KindUR)
	}
	b.cur.places = declared
}

// fix sets bits that carry no modifier.
func (b *builder) fix(pos uint8, value uint64) { b.cur.fixed.put(pos, value) }

// choice declares a field of Mods.
func (b *builder) choice(mask Mods, pos uint8, options []option) {
	f := field{mask: mask, pos: pos, options: options}
	switch mask {
	case FromMask:
		f.up = fromShift - typeShift
	case FromBMask:
		f.up = fromBShift - typeShift
	}
	for _, o := range options {
		f.bits |= o.code
	}
	if b.cur.fields == nil {
		b.cur.fields = make([]field, 0, 6)
	}
	b.cur.fields = append(b.cur.fields, f)
}

// flag declares a modifier of one bit.
func (b *builder) flag(m Mods, pos uint8, text string) {
	b.choice(m, pos, []option{{}, {m, 1, text}})
}

// implied declares a modifier that the variant has if m is not zero, and otherwise lacks.
func (b *builder) implied(m Mods, pos uint8, text string) {
	if m != 0 {
		b.choice(m, pos, []option{{m, 1, text}})
	}
}

// suffix declares text that the variant always has.
func (b *builder) suffix(text string) { b.choice(0, 0, []option{{text: text}}) }

func (b *builder) emit(opcode uint16) { b.emitUniform(opcode, false) }

// emitUniform adds the current form, with the bit that announces a uniform register if asked.
func (b *builder) emitUniform(opcode uint16, uniform bool) {
	f := b.cur
	f.fields = slices.Clip(f.fields)
	f.fixed.put(0, uint64(opcode))
	if uniform {
		f.fixed.put(bitUniform, 1)
	}
	f.free = commonBits
	if f.order == "" {
		f.order = "01234567"[:b.slots]
	}
	for i := range f.fields {
		fl := &f.fields[i]
		f.free.put(fl.pos, fl.bits)
		f.allowed |= fl.mask
		needed := ^Mods(0)
		for _, o := range fl.options {
			needed &= o.mods << fl.up
		}
		f.needed |= needed
	}
	for i := range b.slots {
		p := &f.places[i]
		f.kinds |= uint64(p.kind) << (8 * i)
		if p.traits&(unused|constant) != 0 {
			p.flags = 0
			p.write(&f.fixed, uint64(p.neutral.Value), p.neutral.Flags)
		} else {
			p.cover(&f.free)
		}
		if p.traits&unused == 0 {
			b.info.Slots[i].admit(p)
		}
	}
	b.info.Mods |= f.allowed
	b.info.forms = append(b.info.forms, &f)
}

// cover works out the flags that the place can hold, and adds its bits to free.
func (p *place) cover(free *Word) {
	p.flags = 0
	p.write(free, ^uint64(0), 0)
	if p.kind == KindConst {
		free.put(posBank, 1<<bankBits-1)
	}
	if p.neg != 0 {
		p.flags |= p.negFlag
		free.put(p.neg, 1)
	}
	if p.abs != 0 {
		p.flags |= Abs
		free.put(p.abs, 1)
	}
	for code, flag := range selections[p.selector] {
		if flag != 0 {
			p.flags |= flag
			free.put(p.selPos, uint64(code))
		}
	}
}

// admit widens the slot's description by one form's place.
func (s *Slot) admit(p *place) {
	if p.kind == KindImm && !s.Kinds.Has(KindImm) {
		s.Min, s.Max = p.bounds()
	}
	if p.kind.IsReg() && s.File == KindNone {
		s.File = p.kind
	}
	s.Kinds |= 1 << p.kind
	s.Flags |= p.flags
}

// bounds returns the range of the place's value.
func (p *place) bounds() (lo, hi int64) {
	if p.traits&constant != 0 {
		return int64(p.neutral.Value), int64(p.neutral.Value)
	}
	span := int64(1) << (p.bits + p.lowBits + p.shift)
	if p.traits&signed != 0 {
		return -span / 2, span/2 - 1
	}
	return 0, span - 1
}
