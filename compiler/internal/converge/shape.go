package converge

import (
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
)

// UnifyReturns gives a device function one Return, so that its lanes go back together,
// and makes the return address the last word of its Params and its Return.
func (p *Pass) UnifyReturns() {
	if p.Kernel {
		return
	}
	returnAddress := p.addReturnAddress()
	p.Block = p.NewBlock()
	for _, b := range p.Order {
		v := p.Blocks[b].Terminator()
		if p.Op(v) != ir.Return {
			continue
		}
		for i := range p.Args(v) {
			if i == len(p.Blocks[p.Block].Code) {
				p.Emit(ir.Phi, ir.B32, 0)
			}
			p.AddArg(p.Blocks[p.Block].Code[i], p.Args(v)[i])
		}
		p.SetArgs(v)
		p.Inst(v).Op = ir.Jump
		p.AddEdge(b, p.Block)
	}
	p.words = append(p.words[:0], p.Blocks[p.Block].Code...)
	p.words = append(p.words, returnAddress)
	p.Emit(ir.Return, ir.Void, 0, p.words...)
	p.Analyze()
	p.ResolveAll()
}

// addReturnAddress gives the function one more parameter, and returns it.
func (p *Pass) addReturnAddress() ir.Value {
	old := p.Blocks[0].Code[0]
	var words ir.Value
	if p.Op(old) == ir.Params {
		words = ir.Value(p.Inst(old).Results)
		p.Blocks[0].Code = slices.Delete(p.Blocks[0].Code, 0, 1)
	}
	params := p.NewValue(ir.Inst{Op: ir.Params})
	for range words + 1 {
		p.AddResult(params, ir.B32, 0)
	}
	for word := range words {
		p.Replace(old+word, params+word)
	}
	p.Insert(0, 0, params)
	return params + words
}
