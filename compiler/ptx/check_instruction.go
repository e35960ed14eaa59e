package ptx

import (
	"math"
	"math/bits"
)

// checkInstruction applies the rules that tie an instruction's operands together, and checks those of role x.
func (p *Parser) checkInstruction(m *mnemonic, in *Instr, args []Operand) {
	switch m.Op {
	case OpMov:
		p.checkMov(m, &args[0], &args[1])
	case OpCvta:
		p.checkCvta(m, &args[1])
	case OpCall:
		p.checkCall(args)
	case OpBrxIdx:
		if args[1].Kind != List || p.body.Items(&args[1])[0].Kind != Label {
			p.reportf(args[1].Pos, "brx.idx needs the label of a .branchtargets list here")
		} else {
			p.expand(args[1].Pos, int(args[1].Value))
		}
	case OpSet, OpSetp:
		if combined := m.Has(ModAnd) || m.Has(ModOr) || m.Has(ModXor); combined != (len(args) == 4) {
			p.reportf(in.Pos, "%s takes a fourth operand if and only if it has .and, .or or .xor", m.Op)
		}
	case OpLd, OpLdu:
		if args[0].Kind == Sink {
			p.reportf(args[0].Pos, "%s needs a register here", m.text)
		}
	case OpBar, OpBarrier:
		p.checkBarrier(m, args)
	case OpCpAsync:
		if len(args) > m.required {
			p.checkSourceSize(m, &args[3], args[2].Value)
		}
	case OpShfl, OpVote:
		if !m.Has(ModSync) && p.module.SM >= 70 && p.module.Version >= 64 {
			p.reportf(in.Pos, "%s needs .sync from .target sm_70 on", m.Op)
		}
	case OpWmmaLoad, OpWmmaStore, OpWmmaMma:
		if !m.Has(ModAligned) && p.module.Version >= 63 {
			p.reportf(in.Pos, "%s needs .aligned from .version 6.3 on", m.Op)
		}
	case OpMbarrierArrive, OpMbarrierArriveDrop:
		if len(args) > m.required {
			p.require(hopper, args[2].Pos, "a count without .noComplete")
		}
		p.checkRange(args[2:], 1, 1<<20-1)
	case OpMbarrierTestWait:
		if m.Has(ModParity) {
			p.checkRange(args[2:], 0, 1)
		}
	case OpCreatepolicy:
		if last := &args[len(args)-1]; m.Has(ModFractional) && last.IsConstant() {
			if fraction := math.Float64frombits(last.Bits(F64)); !(fraction > 0 && fraction <= 1) {
				p.reportf(last.Pos, "the fraction must be above 0 and at most 1")
			}
		}
	case OpBfe, OpBfi:
		p.checkRange(args[len(args)-2:], 0, 255)
	case OpCvt:
		if m.needs.sm == 89 && p.module.SM == 89 { // 8-bit floats came to sm_90 first
			p.require(level{81, 89}, in.Pos, m.text)
		}
	case OpAlloca:
		if len(args) > m.required && (bits.OnesCount64(uint64(args[2].Value)) != 1 || args[2].Value > 1<<23) {
			p.reportf(args[2].Pos, "the alignment must be a power of two, up to 2^23")
		}
	case OpVadd, OpVsub, OpVabsdiff, OpVmin, OpVmax, OpVshl, OpVshr, OpVset:
		second := m.Has(ModAdd) || m.Has(ModMin) || m.Has(ModMax)
		merge := args[0].Select.Count != 0
		if second && merge || (second || merge) && len(args) < 4 {
			p.reportf(in.Pos, "%s can have a second operation or a selector on its destination, not both, and either needs a fourth operand", m.Op)
		}
	case OpVmad:
		product, addend := args[1].Negated != args[2].Negated, args[3].Negated
		if product && addend || m.Has(ModPo) && (args[1].Negated || args[2].Negated || addend) {
			p.reportf(in.Pos, "vmad can negate the product or the addend, and neither with .po")
		}
	}
}

// checkRange checks those of the operands that are constants.
func (p *Parser) checkRange(args []Operand, least, most int64) {
	for _, o := range args {
		if o.Kind == Int && (o.Value < least || o.Value > most) {
			p.reportf(o.Pos, "this constant must be %d to %d", least, most)
		}
	}
}

func (p *Parser) checkMov(m *mnemonic, to, from *Operand) {
	t := m.Type()
	destination, source := operandRule{role: 'd', typ: t}, operandRule{role: 's', typ: t}
	switch {
	case m.Vec > 1:
		destination.length, destination.sink, source.length = m.Vec, true, m.Vec
	case to.Kind == Vector && from.Kind != Vector:
		destination.sink = true
		p.pack(m, &destination, to)
	case from.Kind == Vector:
		p.pack(m, &source, from)
	case (from.Kind == Var || from.Kind == Sym || from.indexed) && !from.Memory:
		from.indexed = false
		source.role = 'x'
		v := p.variableOf(from)
		if t.IsFloat() || t == Pred || t == B128 || t.Bits() < 64 && v != nil && v.Space == ModGlobal {
			p.reportf(from.Pos, "%s cannot hold this address", m.text)
		}
		if from.Kind == Var && v.Space == ModParam && !p.isFormal(v) {
			p.reportf(from.Pos, "the address of a call's .param variable cannot be taken")
		}
	}
	p.checkOperand(m, &destination, to)
	p.checkOperand(m, &source, from)
}

// pack sets the rule for the parts that a mov joins or splits.
func (p *Parser) pack(m *mnemonic, rule *operandRule, parts *Operand) {
	if t := m.Type(); parts.Value == 1 && t.IsBits() {
		p.unwrap(parts)
	} else if t.IsBits() && (parts.Value == 2 || parts.Value == 4 && t != B16) {
		rule.length, rule.typ = uint8(parts.Value), t-Type(parts.Value/2) // each type before is half as wide
	}
}

func (p *Parser) checkCvta(m *mnemonic, from *Operand) {
	switch v := p.variableOf(from); {
	case from.indexed && from.Kind == Reg:
		from.indexed = false
	case v == nil || from.Memory || m.Has(ModTo):
		p.checkScalar(m, &operandRule{role: 's', typ: m.Type()}, from)
	case v.Space != m.Space:
		p.reportf(from.Pos, "this variable is in %s, not %s", v.Space, m.Space)
	default:
		from.indexed = false
	}
}

func (p *Parser) checkBarrier(m *mnemonic, args []Operand) {
	if m.Has(ModRed) {
		args = args[1 : len(args)-1]
	}
	p.checkRange(args[:1], 0, 15)
	if count := &args[len(args)-1]; len(args) == 2 && count.Kind == Int && (count.Value%32 != 0 || count.Value == 0 && m.Has(ModArrive)) {
		p.reportf(count.Pos, "a barrier's thread count must be a multiple of 32, and not 0 with .arrive")
	}
}

// checkSourceSize checks the operand of cp.async that says how much to read, or whether to read at all.
func (p *Parser) checkSourceSize(m *mnemonic, o *Operand, copySize int64) {
	rule := operandRule{role: 's', typ: U32, named: true}
	if o.Kind == Reg && p.body.Regs[o.Index] == Pred {
		rule.typ = Pred
		p.require(level{75, 80}, o.Pos, "a predicate operand of cp.async")
	}
	p.checkScalar(m, &rule, o)
	if o.Kind == Int && uint64(o.Value) > uint64(copySize) {
		p.reportf(o.Pos, "cp.async cannot read more than the %d bytes that it copies", copySize)
	}
}

func (p *Parser) checkCall(args []Operand) {
	callee := &args[1]
	if f := p.callable(callee); f != nil && len(args) == 3 {
		p.checkArguments(args, &f.Signature)
		return
	}
	if len(args) == 3 || !callee.isPlainRegister() || !holds(p.body.Regs[callee.Index], U64, false) && !holds(p.body.Regs[callee.Index], U32, false) {
		p.reportf(callee.Pos, "call needs a function, or else an address in a register and, last, a prototype or a list of targets")
		return
	}
	switch targets := &args[3]; {
	case targets.Kind == Prototype:
		p.checkArguments(args, &p.body.Prototypes[targets.Index])
	case targets.Kind == List && targets.Value > 0:
		p.expand(targets.Pos, int(targets.Value))
		for _, target := range p.body.Items(targets) {
			f := p.callable(&target)
			if f == nil {
				p.failf(targets.Pos, "a list of call targets must hold device functions")
			}
			p.checkArguments(args, &f.Signature)
		}
	default:
		p.reportf(targets.Pos, "expected a .callprototype, a .calltargets list or a table of functions")
	}
}

func (p *Parser) checkArguments(args []Operand, s *Signature) {
	p.checkActuals(&args[0], s.Results, "results")
	p.checkActuals(&args[2], s.Params, "arguments")
}

func (p *Parser) checkActuals(list *Operand, formals []Variable, what string) {
	actuals := p.body.Items(list)
	if len(actuals) != len(formals) {
		p.reportf(list.Pos, "the call has %d %s, but the function has %d", len(actuals), what, len(formals))
		return
	}
	for i := range actuals {
		if !p.passes(&actuals[i], &formals[i], what == "results") {
			p.conflictf(actuals[i].Pos, formals[i].Pos, "this does not match the function's parameter in state space, type, size or alignment")
		}
	}
}

// passes reports whether an operand can be passed as, or receive, a formal parameter.
func (p *Parser) passes(o *Operand, formal *Variable, result bool) bool {
	scalar := !formal.Array && formal.Vec == 1
	switch o.Kind {
	case Sink:
		return result
	case Int, Float32, Float64:
		return !result && scalar && constantFits(o.Kind, formal.Type)
	case Reg:
		return scalar && o.isPlainRegister() && holds(p.body.Regs[o.Index], formal.Type, false)
	case Vector:
		first := &p.body.Items(o)[0]
		return !formal.Array && o.Value == int64(formal.Vec) && first.Kind == Reg && holds(p.body.Regs[first.Index], formal.Type, false)
	case Var:
		v := &p.body.Vars[o.Index]
		return v.Space == ModParam && o.Value == 0 && !p.isFormal(v) &&
			v.Array == formal.Array && v.Size == formal.Size && holds(v.Type, formal.Type, false) && (!v.Array || v.Align == formal.Align)
	}
	return false
}
