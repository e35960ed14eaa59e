package lower

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// videoSigns says which of a video instruction's result and sources are signed.
func (l *Lowerer) videoSigns() (d, a, b bool) {
	t := l.in.Types
	if l.in.Cmp != ptx.ModNone {
		return false, t[0].IsSigned(), t[1].IsSigned()
	}
	return t[0].IsSigned(), t[1].IsSigned(), t[2].IsSigned()
}

// videoSource returns the part of operand i that its selector names, extended to 64 bits.
func (l *Lowerer) videoSource(i int, signed bool) ir.Value {
	v := l.word(i)
	if s := l.args[i].Select; s.Bits != 0 {
		v = l.field(v, int(s.Digits)*int(s.Bits/8), int(s.Bits/8), signed)
	}
	return l.widen(v, signed)
}

// videoOperation applies the scalar instruction op to signed numbers that are too small to overflow.
func (l *Lowerer) videoOperation(op ptx.Op, a, b ir.Value) ir.Value {
	switch op {
	case ptx.OpVadd:
		return l.add(a, b)
	case ptx.OpVsub:
		return l.sub(a, b)
	case ptx.OpVabsdiff:
		return l.magnitude(l.sub(a, b))
	case ptx.OpVmin:
		return l.b.Binary(ir.MinS, a, b)
	case ptx.OpVmax:
		return l.b.Binary(ir.MaxS, a, b)
	case ptx.OpVset:
		return l.b.Select(l.compareIntegers(a, b, true), l.like(a, 1), l.like(a, 0))
	case ptx.OpVavrg2:
		sum := l.add(a, b)
		return l.shift(ir.ShrS, l.add(l.offset(sum, 1), l.signFill(sum)), 1)
	}
	count := l.b.Binary(ir.MinU, l.low(b), l.imm(32))
	if l.has(ptx.ModWrap) {
		count = l.mask(l.low(b), 31)
	}
	if op == ptx.OpVshr {
		return l.b.Binary(ir.ShrS, a, count)
	}
	// The intermediate result has 34 bits.
	return l.lowBits(l.b.Binary(ir.Shl, a, count), l.imm(34), true)
}

func (l *Lowerer) videoScalar() {
	signed, aSigned, bSigned := l.videoSigns()
	v := l.videoOperation(l.in.Op, l.videoSource(1, aSigned), l.videoSource(2, bSigned))
	merge := l.args[0].Select
	if l.has(ptx.ModSat) {
		v = l.clamp(v, true, int(pick(merge.Bits == 0, 32, merge.Bits)), signed)
	}
	switch {
	case merge.Bits != 0:
		v = l.insert(l.word(3), l.low(v), int(merge.Digits)*int(merge.Bits/8), int(merge.Bits/8))
	case l.has(ptx.ModAdd):
		v = l.add(l.low(v), l.word(3))
	case l.has(ptx.ModMin) || l.has(ptx.ModMax):
		v = l.b.Binary(pick(l.has(ptx.ModMin), ir.MinS, ir.MaxS), v, l.widen(l.word(3), signed))
	}
	l.define(l.resize(v, ir.B32))
}

func (l *Lowerer) vmad() {
	_, aSigned, bSigned := l.videoSigns()
	subtractProduct := l.args[1].Negated != l.args[2].Negated
	subtractAddend := l.args[3].Negated
	signed := aSigned || bSigned || subtractProduct || subtractAddend
	v := l.mul(l.videoSource(1, aSigned), l.videoSource(2, bSigned))
	addend := l.widen(l.word(3), signed)
	if l.has(ptx.ModSat) && !aSigned && !bSigned {
		// It saturates all the same, and leaves room for a sign.
		v = l.b.Binary(ir.MinU, v, l.like(v, 1<<62))
	}
	switch {
	case subtractProduct:
		v = l.sub(addend, v)
	case subtractAddend:
		v = l.sub(v, addend)
	default:
		v = l.offset(l.add(v, addend), pick[int64](l.has(ptx.ModPo), 1, 0))
	}
	v = l.shift(ir.ShrS, v, pick(l.has(ptx.ModShr7), 7, pick(l.has(ptx.ModShr15), 15, 0)))
	if l.has(ptx.ModSat) {
		v = l.clamp(v, true, 32, signed)
	}
	l.define(l.low(v))
}

// packedOperations has the scalar instruction behind each packed one, and the bytes of an element.
// There is no scalar average, so OpVavrg2 stands for one.
var packedOperations = [ptx.NumOps]struct {
	scalar ptx.Op
	size   uint8
}{
	ptx.OpVadd2: {ptx.OpVadd, 2}, ptx.OpVadd4: {ptx.OpVadd, 1},
	ptx.OpVsub2: {ptx.OpVsub, 2}, ptx.OpVsub4: {ptx.OpVsub, 1},
	ptx.OpVavrg2: {ptx.OpVavrg2, 2}, ptx.OpVavrg4: {ptx.OpVavrg2, 1},
	ptx.OpVabsdiff2: {ptx.OpVabsdiff, 2}, ptx.OpVabsdiff4: {ptx.OpVabsdiff, 1},
	ptx.OpVmin2: {ptx.OpVmin, 2}, ptx.OpVmin4: {ptx.OpVmin, 1},
	ptx.OpVmax2: {ptx.OpVmax, 2}, ptx.OpVmax4: {ptx.OpVmax, 1},
	ptx.OpVset2: {ptx.OpVset, 2}, ptx.OpVset4: {ptx.OpVset, 1},
}

// videoPacked lowers the instructions on two halves or four bytes.
func (l *Lowerer) videoPacked() {
	op, size := packedOperations[l.in.Op].scalar, int(packedOperations[l.in.Op].size)
	elements := 4 / size
	signed, aSigned, bSigned := l.videoSigns()
	a := l.selectElements(1, size)
	b := l.selectElements(2, size)
	result := l.word(3)
	written := 1<<elements - 1
	if s := l.args[0].Select; s.Count != 0 {
		written = 0
		for i := range s.Count {
			written |= 1 << (s.Digits >> (4 * i) & 3)
		}
	}
	if l.in.Op == ptx.OpVabsdiff4 && written == 0xf && aSigned == bSigned && (!signed || !l.has(ptx.ModSat)) {
		addend := pick(l.has(ptx.ModAdd), result, l.imm(0))
		mods := pick(aSigned, sass.S8, sass.U8) | l.modIf(ptx.ModAdd, sass.Accumulate)
		l.define(l.b.Simple(sass.VABSDIFF4, mods, a, b, addend))
		return
	}
	for element := range elements {
		if written>>element&1 == 0 {
			continue
		}
		v := l.videoOperation(op, l.field(a, element*size, size, aSigned), l.field(b, element*size, size, bSigned))
		if l.has(ptx.ModSat) {
			v = l.clamp(v, true, 8*size, signed)
		}
		if l.has(ptx.ModAdd) {
			result = l.add(result, v)
		} else {
			result = l.insert(result, v, element*size, size)
		}
	}
	l.define(result)
}

// selectElements returns source i, whose selector may take elements of size bytes from both sources.
func (l *Lowerer) selectElements(i, size int) ir.Value {
	s := l.args[i].Select
	if s.Count == 0 {
		return l.word(i)
	}
	selector := uint32(s.Digits)
	if size == 2 {
		selector = (selector&0xf|selector>>4<<8)*0x22 + 0x1010
	}
	return l.permute(l.word(1), l.word(2), selector)
}
