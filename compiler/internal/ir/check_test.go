package ir_test

import (
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// diamond is an if and an else in blocks 1 and 2, which block 3 joins.
type diamond struct {
	ir.Builder
	sum, test, left, right, phi, product ir.Value
}

func newDiamond() *diamond {
	d := new(diamond)
	d.Start(new(ir.Unit).Add("f", target.SM86))
	left := d.NewBlock()
	right := d.NewBlock()
	join := d.NewBlock()
	x := d.NewVar(ir.B32)
	d.sum = d.Binary(ir.Add, d.ConstBank(0, 0), d.Const32(1))
	d.test = d.Compare(ir.Less, d.sum, d.Const32(9))
	d.Branch(d.test, left, right, 0)
	for block, v := range []*ir.Value{&d.left, &d.right} {
		d.Block = left + ir.BlockID(block)
		*v = d.Unary(ir.Not, d.sum)
		d.Set(x, *v)
		d.Jump(join)
	}
	d.Block = join
	d.product = d.Simple(sass.FMUL, 0, d.Get(x), d.sum)
	d.End(ir.Exit)
	d.Finish()
	d.phi = d.Phis(join)[0]
	return d
}

func TestCheckFindsPlantedFaults(t *testing.T) {
	if err := newDiamond().Check(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		message string
		plant   func(d *diamond)
	}{
		{"no terminator", func(d *diamond) { d.Blocks[1].Code = d.Blocks[1].Code[:1] }},
		{"do not fit the terminator", func(d *diamond) { d.Inst(d.Blocks[0].Terminator()).Op = ir.Jump }},
		{"not a predecessor", func(d *diamond) { d.Blocks[1].Preds = nil }},
		{"not a successor", func(d *diamond) { d.Blocks[1].Preds = append(d.Blocks[1].Preds, 2) }},
		{"out of place", func(d *diamond) { d.Blocks[3].Code[0], d.Blocks[3].Code[1] = d.product, d.phi }},
		{"placed twice", func(d *diamond) { d.InsertAtEnd(1, d.left) }},
		{"in the wrong block", func(d *diamond) { d.SetBlock(d.left, 2) }},
		{"one argument for each predecessor", func(d *diamond) { d.SetArgs(d.phi, d.Args(d.phi)[0]) }},
		{"is not defined", func(d *diamond) { d.Blocks[1].Code = d.Blocks[1].Code[1:] }},
		{"does not dominate", func(d *diamond) { d.Args(d.product)[0].Value = d.left }},
		{"does not dominate", func(d *diamond) { d.Args(d.phi)[0], d.Args(d.phi)[1] = d.Args(d.phi)[1], d.Args(d.phi)[0] }},
		{"does not dominate", func(d *diamond) { d.Blocks[0].Code[0], d.Blocks[0].Code[1] = d.test, d.sum }},
		{"wrong argument types", func(d *diamond) { d.Args(d.left)[0].Value = d.test }},
		{"slots out of order", func(d *diamond) { d.Args(d.product)[0].Slot += 2 }},
		{"no source slot", func(d *diamond) { d.Args(d.product)[0].Slot = 0 }},
		{"2 words in slot", func(d *diamond) { d.Args(d.product)[1].Slot-- }},
	} {
		d := newDiamond()
		c.plant(d)
		if err := d.Check(); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("want %q, got %v for\n%s", c.message, err, d.Func)
		}
	}
}
