package ptx

// checkCall checks the operands of a call: results, callee, arguments and, if it is indirect, its possible targets.
func (p *Parser) checkCall(args []Operand) {
	callee := &args[1]
	if f := p.callable(callee); f != nil && len(args) == 3 {
		p.checkArguments(args, &f.Signature)
		return
	}
	if len(args) == 3 || !callee.isPlainRegister() || !p.isRegisterFor(callee, U64) && !p.isRegisterFor(callee, U32) {
		p.reportf(callee.Pos,
			"call needs a function, or else an address in a register and, last, a prototype or a list of targets")
		return
	}
	switch targets := &args[3]; {
	case targets.Kind == Prototype:
		p.checkArguments(args, &p.body.Prototypes[targets.Index])
	case targets.Kind == List && targets.Value > 0:
		p.expand(targets.Pos, int(targets.Value))
		for _, candidate := range p.body.Items(targets) {
			f := p.callable(&candidate)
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
			p.conflictf(actuals[i].Pos, formals[i].Pos,
				"this does not match the function's parameter in state space, type, size or alignment")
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
		return scalar && o.isPlainRegister() && p.isRegisterFor(o, formal.Type)
	case Vector:
		return !formal.Array && o.Value == int64(formal.Vec) && p.isRegisterFor(&p.body.Items(o)[0], formal.Type)
	case Var:
		v := &p.body.Vars[o.Index]
		sameShape := v.Array == formal.Array && v.Size == formal.Size && (!v.Array || v.Align == formal.Align)
		return v.Space == ModParam && o.Value == 0 && !p.isFormal(v) && sameShape && holds(v.Type, formal.Type, false)
	}
	return false
}

// isRegisterFor reports whether o is a register that holds the type t, and no more.
func (p *Parser) isRegisterFor(o *Operand, t Type) bool {
	return o.Kind == Reg && holds(p.body.Regs[o.Index], t, false)
}
