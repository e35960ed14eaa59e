package ir

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// instruction parses "@GUARD RESULTS = OPCODE ARGS -> SUCCESSORS {ATTRIBUTES}", of which only the opcode is needed.
func (p *parser) instruction(text string) error {
	text, attributes, _ := strings.Cut(strings.TrimSuffix(text, "}"), " {")
	text, successors, _ := strings.Cut(text, " -> ")
	var guard, results string
	if strings.HasPrefix(text, "@") {
		guard, text, _ = strings.Cut(text[1:], " ")
	}
	if before, after, found := strings.Cut(text, " = "); found {
		results = before
		text = after
	}
	opcode, operands, _ := strings.Cut(text, " ")

	in := Inst{Block: p.block}
	if err := errors.Join(in.parseOpcode(opcode), in.parseAttributes(attributes)); err != nil {
		return err
	}
	args, err := p.arguments(in.Op, " "+operands)
	if err != nil {
		return err
	}
	if args, err = p.appendTuple(args, guard, SlotGuard); err != nil {
		return err
	}
	v, err := p.define(in, results)
	if err != nil {
		return err
	}
	p.SetArgs(v, args...)
	p.Blocks[p.block].Code = append(p.Blocks[p.block].Code, v)
	return p.successors(successors)
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func (p *parser) successors(text string) error {
	for _, name := range splitList(text) {
		to, err := p.blockNamed(name)
		if err != nil {
			return err
		}
		if len(p.Blocks[p.block].Succs()) == 2 {
			return errors.New("a block has at most two successors")
		}
		p.AddEdge(p.block, to)
	}
	return nil
}

// parseOpcode takes the longest name that fits, since some have dots of their own.
func (in *Inst) parseOpcode(text string) error {
	var suffixes string
	for op := Phi; op < MachineOp(sass.NumOps); op++ {
		rest, found := strings.CutPrefix(text, op.String())
		if found && (rest == "" || rest[0] == '.') && (in.Op == Invalid || len(rest) < len(suffixes)) {
			in.Op = op
			suffixes = rest
		}
	}
	if in.Op == Invalid || in.Op == MachineOp(sass.Invalid) {
		return fmt.Errorf("unknown operation %q", text)
	}
	for _, suffix := range strings.Split(suffixes, ".")[1:] {
		aux, ok := auxNamed(in.Op, suffix)
		if !ok {
			return fmt.Errorf("unknown modifier %q", suffix)
		}
		in.Aux |= aux
	}
	return nil
}

func auxNamed(op Op, name string) (aux uint64, ok bool) {
	if op.IsMachine() {
		mods, ok := op.Sass().ModifierNamed(name)
		return uint64(mods), ok
	}
	if names := auxNames(op); names != nil {
		i := slices.Index(names, name)
		return uint64(i), i >= 0
	}
	aux, err := strconv.ParseUint(name, 10, 64)
	return aux, err == nil
}

func (in *Inst) parseAttributes(text string) error {
	for _, word := range strings.Fields(text) {
		if bit := slices.Index(flagNames[:], word); bit >= 0 {
			in.Flags |= 1 << bit
		} else if _, err := fmt.Sscanf(word, "line=%d", &in.Line); err != nil {
			return fmt.Errorf("unknown attribute %q", word)
		}
	}
	return nil
}

// define puts the instruction at the id of its first result, or at a new one if it has none.
func (p *parser) define(in Inst, results string) (Value, error) {
	v := None
	for slot, destination := range splitList(results) {
		if destination == "_" {
			continue
		}
		for name := range strings.SplitSeq(destination, ":") {
			r, t, err := p.named(name)
			if err != nil {
				return None, err
			}
			if p.Op(r) != Invalid || v != None && r != v+Value(p.Insts[v].Results) {
				return None, fmt.Errorf("%s is defined twice, or does not follow the result before it", name)
			}
			result := Inst{Op: Result, Block: p.block}
			if v == None {
				v = r
				result = in
			}
			result.Type = t
			if in.Op.IsMachine() {
				result.Slot = uint8(slot)
			}
			p.Insts[r] = result
			p.Insts[v].Results++
		}
	}
	if v == None {
		v = p.NewValue(in)
	}
	return v, nil
}

// named returns the id and the type that a value's name gives.
func (p *parser) named(name string) (Value, Type, error) {
	if name == "" || p.valueName.FindString(name) != name {
		return None, Void, fmt.Errorf("%q is no value", name)
	}
	id, err := parseID(name[1:])
	if err == nil && id == 0 {
		err = errors.New("values are numbered from 1")
	}
	return Value(id), Type(strings.IndexByte(typeLetters, name[0])), err
}

// arguments parses the sources, and then the arguments after each keyword.
func (p *parser) arguments(op Op, text string) (args []Arg, err error) {
	text, tied, _ := strings.Cut(text, " "+slotKeywords[SlotTied]+" ")
	text, alloca, _ := strings.Cut(text, " "+slotKeywords[SlotAlloca]+" ")
	text, mask, _ := strings.Cut(text, " "+slotKeywords[SlotMask]+" ")
	slot := 0
	if op.IsMachine() {
		slot = FirstSource(op.Sass())
	}
	for _, operand := range splitList(text) {
		for _, tuple := range splitAddress(operand) {
			if slot >= int(SlotMask) {
				return nil, errors.New("too many operands")
			}
			if args, err = p.appendTuple(args, tuple, uint8(slot)); err != nil {
				return nil, err
			}
			if op.IsMachine() {
				slot++
			}
		}
	}
	if args, err = p.appendTuple(args, mask, SlotMask); err != nil {
		return nil, err
	}
	args, err = p.appendTuple(args, alloca, SlotAlloca)
	if err != nil {
		return nil, err
	}
	return p.appendTuple(args, strings.Join(splitList(tied), ":"), SlotTied)
}

// splitAddress returns the base, uniform register and offset of an address, and any other operand as it is.
func splitAddress(operand string) []string {
	if !strings.HasPrefix(operand, "[") {
		return []string{operand}
	}
	switch terms := strings.Split(strings.TrimSuffix(operand[1:], "]"), "+"); len(terms) {
	case 1:
		return []string{terms[0], "_", "_"}
	case 2:
		return []string{terms[0], "_", terms[1]}
	default:
		return terms
	}
}

func (p *parser) appendTuple(args []Arg, text string, slot uint8) ([]Arg, error) {
	if text == "" || text == "_" {
		return args, nil
	}
	for word := range strings.SplitSeq(text, ":") {
		a, err := p.argument(word)
		if err != nil {
			return nil, err
		}
		a.Slot = slot
		args = append(args, a)
	}
	return args, nil
}

func (p *parser) argument(text string) (a Arg, err error) {
	if special, ok := sass.SpecialNamed(text); ok {
		return Arg{Value: p.Const32(uint32(special))}, nil
	}
	text, a.Flags = sass.CutSelection(text)
	name := strings.Trim(text, "-!~|")
	for _, sign := range strings.TrimSuffix(text, name) {
		switch sign {
		case '-':
			a.Flags |= sass.Neg
		case '!', '~':
			a.Flags |= sass.Not
		case '|':
			a.Flags |= sass.Abs
		}
	}
	if leaf := p.leafNamed(name); leaf != None {
		a.Value = leaf
		return a, nil
	}
	a.Value, _, err = p.named(name)
	return a, err
}

// leafNamed returns None if the text is no leaf.
func (p *parser) leafNamed(text string) Value {
	switch text {
	case "true", "false":
		return p.Bool(text == "true")
	case "sp":
		return p.StackPointer()
	case "undef":
		return p.Undef(B32)
	}
	if letter, ok := strings.CutPrefix(text, "undef_"); ok && len(letter) == 1 && strings.Contains(typeLetters, letter) {
		return p.Undef(Type(strings.Index(typeLetters, letter)))
	}
	var bank uint8
	var offset uint32
	if _, err := fmt.Sscanf(text, "c[%v][%v]", &bank, &offset); err == nil {
		return p.ConstBank(bank, offset)
	}
	t := B32
	if strings.HasSuffix(text, "L") {
		t = B64
	}
	if bits, err := strconv.ParseUint(strings.TrimSuffix(text, "L"), 0, int(t.Bits())); err == nil {
		return p.Const(t, bits)
	}
	return None
}
