package lower

import (
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

var comparisons = [ptx.NumMods]struct {
	integer ir.Cond
	float   sass.Mods
}{
	ptx.ModEq: {ir.Equal, sass.CmpEQ}, ptx.ModNe: {ir.NotEqual, sass.CmpNE},
	ptx.ModLt: {ir.Less, sass.CmpLT}, ptx.ModLe: {ir.LessEqual, sass.CmpLE},
	ptx.ModGt: {ir.Greater, sass.CmpGT}, ptx.ModGe: {ir.GreaterEqual, sass.CmpGE},
	ptx.ModLo: {integer: ir.Less}, ptx.ModLs: {integer: ir.LessEqual},
	ptx.ModHi: {integer: ir.Greater}, ptx.ModHs: {integer: ir.GreaterEqual},
	ptx.ModEqu: {float: sass.CmpEQU}, ptx.ModNeu: {float: sass.CmpNEU},
	ptx.ModLtu: {float: sass.CmpLTU}, ptx.ModLeu: {float: sass.CmpLEU},
	ptx.ModGtu: {float: sass.CmpGTU}, ptx.ModGeu: {float: sass.CmpGEU},
	ptx.ModNum: {float: sass.CmpNum}, ptx.ModUnordered: {float: sass.CmpNaN},
}

var booleans = []choice{{ptx.ModOr, sass.BoolOr}, {ptx.ModXor, sass.BoolXor}}

func isPackedHalf(t ptx.Type) bool { return t == ptx.F16x2 || t == ptx.BF16x2 }

func (l *Lowerer) compareFloats(t ptx.Type, mods sass.Mods, a, b ir.Arg) ir.Value {
	return l.compute(byFormat(t, sass.HSETP2, sass.FSETP, sass.DSETP), mods|formatMods(t), a, b)
}

// compareIntegers applies the instruction's comparison.
func (l *Lowerer) compareIntegers(a, b ir.Value, signed bool) ir.Value {
	cond := comparisons[l.in.Cmp].integer
	if signed && cond != ir.Equal && cond != ir.NotEqual && !unsignedOrders.Has(l.in.Cmp) {
		cond |= ir.Signed
	}
	return l.b.Compare(cond, a, b)
}

// comparison compares operands 1 and 2 as scalars of type t.
func (l *Lowerer) comparison(t ptx.Type) ir.Value {
	a, b := l.sourceAs(1, t), l.sourceAs(2, t)
	if t.IsFloat() {
		mods := comparisons[l.in.Cmp].float | pick(t == ptx.F64, 0, l.ftz())
		return l.compareFloats(t, mods, floatArg(a, t), floatArg(b, t))
	}
	if t.Bits() == 16 && (l.in.Cmp == ptx.ModEq || l.in.Cmp == ptx.ModNe) {
		t = ptx.U16 // a mask is the cheaper extension, and often known to be needless
	}
	return l.compareIntegers(l.extend(a, t), l.extend(b, t), t.IsSigned())
}

// combine applies the instruction's boolean operation, if it has one, with operand i.
func (l *Lowerer) combine(p ir.Value, i int) ir.Value {
	if i >= len(l.args) {
		return p
	}
	return l.b.Binary(pick(l.has(ptx.ModOr), ir.Or, pick(l.has(ptx.ModXor), ir.Xor, ir.And)), p, l.sourceAs(i, ptx.Pred))
}

// compareInMachine emits a float comparison that applies the boolean operation itself.
func (l *Lowerer) compareInMachine(op sass.Op, t ptx.Type, mods sass.Mods, results uint8) ir.Value {
	var p ir.Value
	if len(l.args) > 3 {
		p = l.sourceAs(3, ptx.Pred)
	}
	mods |= comparisons[l.in.Cmp].float | l.choose(booleans) | l.ftz() | formatMods(t)
	return l.machine(op, mods, results, plain(l.sourceAs(1, t)), plain(l.sourceAs(2, t)), plain(p))
}

func (l *Lowerer) setp() {
	if isPackedHalf(l.typ) {
		low := l.compareInMachine(sass.HSETP2, l.typ, 0, sass.BothResults)
		l.definePair(low, low+1)
		return
	}
	p := l.comparison(l.typ)
	if l.definesPair() {
		l.definePair(l.combine(p, 3), l.combine(l.not(p), 3))
	} else {
		l.define(l.combine(p, 3))
	}
}

// truth returns what set writes for true.
func truth(t ptx.Type) uint32 {
	switch t {
	case ptx.F16:
		return 0x3c00
	case ptx.BF16:
		return 0x3f80
	case ptx.F32:
		return math.Float32bits(1)
	}
	return allOnes
}

func (l *Lowerer) set() {
	switch from := l.in.Types[1]; {
	case isPackedHalf(from):
		l.define(l.compareInMachine(sass.HSET2, from, pick(l.typ.IsFloat(), sass.BoolF, 0), sass.FirstResult))
	case from == ptx.F32 && l.typ == ptx.F32:
		l.define(l.compareInMachine(sass.FSET, from, sass.BoolF, sass.FirstResult))
	default:
		l.define(l.b.Select(l.combine(l.comparison(from), 3), l.imm(truth(l.typ)), l.imm(0)))
	}
}

func (l *Lowerer) selp() { l.define(l.b.Select(l.sourceAs(3, ptx.Pred), l.source(1), l.source(2))) }

func (l *Lowerer) slct() {
	selector := l.sourceAs(3, l.in.Types[1])
	var first ir.Value
	if l.in.Types[1] == ptx.F32 {
		first = l.compareFloats(ptx.F32, sass.CmpGE|l.ftz(), plain(selector), plain(l.imm(0)))
	} else {
		first = l.b.Compare(ir.GreaterEqual|ir.Signed, selector, l.imm(0))
	}
	l.define(l.b.Select(first, l.source(1), l.source(2)))
}
