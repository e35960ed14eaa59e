package differential

import (
	"fmt"
	"math/bits"
)

// integer is one of PTX's integer types.
type integer struct {
	width  int
	signed bool
}

func (t integer) String() string {
	if t.signed {
		return fmt.Sprint("s", t.width)
	}
	return fmt.Sprint("u", t.width)
}

// class returns the narrowest class that holds the type.
func (t integer) class() class { return class(t.width / 32) }

// extend widens the low bits to 64.
func (t integer) extend(a uint64) uint64 {
	if t.signed {
		return uint64(signExtend(a, t.width))
	}
	return a & ones(t.width)
}

func (t integer) negative(a uint64) bool { return t.signed && signExtend(a, t.width) < 0 }

func (t integer) less(a, b uint64) bool {
	if t.signed {
		return signExtend(a, t.width) < signExtend(b, t.width)
	}
	return a < b
}

func (t integer) least() uint64 { return t.extend(bit(t.signed) << (t.width - 1)) }
func (t integer) most() uint64  { return ones(t.width) >> bit(t.signed) }

// saturate clamps a value of type from.
func (t integer) saturate(a uint64, from integer) uint64 {
	a = from.extend(a)
	if from.negative(a) {
		return uint64(max(int64(a), int64(t.least())))
	}
	return min(a, t.most())
}

func (t integer) high(a, b uint64) uint64 {
	if t.width < 64 {
		return t.extend(a) * t.extend(b) >> t.width
	}
	high, _ := bits.Mul64(a, b)
	return high - choose(t.negative(a), b, 0) - choose(t.negative(b), a, 0)
}

func (t integer) divide(a, b uint64) (quotient, remainder uint64) {
	undefinedIf(b == 0 || t.signed && b == ones(t.width) && t.extend(a) == t.least(), "a division overflows")
	if t.signed {
		x, y := signExtend(a, t.width), signExtend(b, t.width)
		return uint64(x / y), uint64(x % y)
	}
	return a / b, a % b
}

func integers(widths ...int) (list []integer) {
	for _, width := range widths {
		list = append(list, integer{width, false}, integer{width, true})
	}
	return list
}

type relation struct {
	name  string
	holds func(less, equal bool) bool
}

var relations = []relation{
	{"eq", func(_, equal bool) bool { return equal }},
	{"ne", func(_, equal bool) bool { return !equal }},
	{"lt", func(less, _ bool) bool { return less }},
	{"le", func(less, equal bool) bool { return less || equal }},
	{"gt", func(less, equal bool) bool { return !less && !equal }},
	{"ge", func(less, _ bool) bool { return !less }},
}

var connectives = []struct {
	name    string
	combine meaning
}{
	{"and", func(a, b, _, _ uint64) uint64 { return a & b }},
	{"or", func(a, b, _, _ uint64) uint64 { return a | b }},
	{"xor", func(a, b, _, _ uint64) uint64 { return a ^ b }},
}

func (t *opTable) addIntegers() {
	for _, typ := range integers(16, 32, 64) {
		t.addArithmetic(typ)
		t.addConversions(typ)
		for i, r := range relations {
			t.addComparison(selecting, r.name, typ.String(), typ.class(), i, func(a, b uint64) bool {
				return r.holds(typ.less(a, b), a == b)
			})
		}
	}
	for _, c := range []class{b16, b32, b64, pred} {
		typ := classes[c].register
		for _, connective := range connectives {
			t.add(logical, connective.name+"."+typ, c, of(c, c), connective.combine)
		}
		t.add(logical, "not."+typ, c, of(c), func(a, _, _, _ uint64) uint64 { return ^a })
		if c != pred {
			t.add(shifting, "shl."+typ, c, of(c, shiftAmount), func(a, b, _, _ uint64) uint64 { return a << b })
			t.add(selecting, "selp."+typ, c, of(c, c, pred), selection)
		}
	}
	for _, typ := range integers(32, 64) {
		t.addBitFields(typ)
	}
	t.addWordOperations()
	t.addPacking(converting, b16, b32)
	t.addPacking(converting, b32, b64)
	t.addCarries(b32)
	t.addCarries(b64)
}

func (t *opTable) addArithmetic(typ integer) {
	c, suffix := typ.class(), "."+typ.String()
	two, three := of(c, c), of(c, c, c)
	t.add(additive, "add"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return a + b })
	t.add(additive, "sub"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return a - b })
	t.add(selecting, "min"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return choose(typ.less(a, b), a, b) })
	t.add(selecting, "max"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return choose(typ.less(a, b), b, a) })
	t.add(multiplicative, "mul.lo"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return a * b })
	t.add(multiplicative, "mad.lo"+suffix, c, three, func(a, b, c, _ uint64) uint64 { return a*b + c })
	t.add(multiplicative, "mul.hi"+suffix, c, two, func(a, b, _, _ uint64) uint64 { return typ.high(a, b) })
	t.add(dividing, "mad.hi"+suffix, c, three, func(a, b, c, _ uint64) uint64 { return typ.high(a, b) + c })
	t.add(dividing, "sad"+suffix, c, three, func(a, b, c, _ uint64) uint64 { return c + choose(typ.less(a, b), b-a, a-b) })
	t.add(dividing, "div"+suffix, c, of(c, divisor16+c), func(a, b, _, _ uint64) uint64 {
		quotient, _ := typ.divide(a, b)
		return quotient
	})
	t.add(dividing, "rem"+suffix, c, of(c, divisor16+c), func(a, b, _, _ uint64) uint64 {
		_, remainder := typ.divide(a, b)
		return remainder
	})
	t.add(shifting, "shr"+suffix, c, of(c, shiftAmount), func(a, b, _, _ uint64) uint64 {
		return choose(typ.signed, uint64(signExtend(a, typ.width)>>b), a>>b)
	})
	if typ.signed {
		t.add(additive, "neg"+suffix, c, of(c), func(a, _, _, _ uint64) uint64 { return -a })
		t.add(selecting, "abs"+suffix, c, of(c), func(a, _, _, _ uint64) uint64 { return choose(typ.negative(a), -a, a) })
	}
	if c != b64 {
		t.add(multiplicative, "mul.wide"+suffix, c+1, two, func(a, b, _, _ uint64) uint64 {
			return typ.extend(a) * typ.extend(b)
		})
		t.add(multiplicative, "mad.wide"+suffix, c+1, of(c, c, c+1), func(a, b, c, _ uint64) uint64 {
			return typ.extend(a)*typ.extend(b) + c
		})
	}
}

// addConversions enters cvt from and to every type, some with registers wider than the type.
func (t *opTable) addConversions(typ integer) {
	c := typ.class()
	for _, other := range integers(8, 16, 32, 64) {
		if other.width == typ.width {
			continue
		}
		name := fmt.Sprintf("cvt.%v.%v", typ, other)
		widen := func(a, _, _, _ uint64) uint64 { return other.extend(a) }
		t.add(converting, name, c, of(other.class()), widen).registersOnly = true
		if other.width > typ.width {
			continue
		}
		t.add(converting, name, c, of(c), widen).registersOnly = true
		if other.signed == typ.signed {
			t.add(bitField, fmt.Sprintf("cvt.%v.%v $A, $a", other, typ), c, of(c), widen).registersOnly = true
		}
		t.add(dividing, fmt.Sprintf("cvt.sat.%v.%v", other, typ), other.class(), of(c), func(a, _, _, _ uint64) uint64 {
			return other.saturate(a, typ)
		}).registersOnly = true
	}
}

// addComparison enters setp, and a form of it with a further predicate that variant picks.
func (t *opTable) addComparison(f family, relation, typ string, c class, variant int, holds func(a, b uint64) bool) {
	compare := func(a, b, _, _ uint64) uint64 { return bit(holds(a, b)) }
	t.add(f, "setp."+relation+"."+typ, pred, of(c, c), compare)
	connective := connectives[variant%len(connectives)]
	opcode := fmt.Sprintf("setp.%s.%s.%s", relation, connective.name, typ)
	if variant%2 == 0 || c == f16 {
		t.add(f, opcode+" $A, $a, $b, !$c", pred, of(c, c, pred), func(a, b, p, _ uint64) uint64 {
			return connective.combine(bit(holds(a, b)), p^1, 0, 0)
		})
	} else {
		t.add(f, opcode+" %tp|$A, $a, $b, $c", pred, of(c, c, pred), func(a, b, p, _ uint64) uint64 {
			return connective.combine(bit(!holds(a, b)), p, 0, 0)
		})
	}
	if c == b32 && variant%3 == 2 || c == f32 && variant%7 == 2 {
		t.add(f, "set."+relation+".u32."+typ, b32, of(c, c), func(a, b, _, _ uint64) uint64 { return -bit(holds(a, b)) })
	}
}

func (t *opTable) addBitFields(typ integer) {
	c, width := typ.class(), uint64(typ.width)
	field := func(position, length uint64) uint64 {
		undefinedIf(position > 255 || length > 255, "a bit field's bounds are over 255")
		return 1<<length - 1
	}
	t.add(bitField, "bfe."+typ.String(), c, of(c, fieldBound, fieldBound), func(a, position, length, _ uint64) uint64 {
		mask := field(position, length) & (c.mask() >> position)
		sign := typ.signed && length > 0 && a>>min(position+length-1, width-1)&1 != 0
		return a>>position&mask | choose(sign, ^mask, 0)
	})
	t.add(dividing, "bfind."+typ.String(), b32, of(c), func(a, _, _, _ uint64) uint64 {
		return uint64(bits.Len64(choose(typ.negative(a), ^a&c.mask(), a)) - 1)
	})
	if typ.signed {
		return
	}
	suffix := "." + classes[c].register
	t.add(bitField, "bfi"+suffix, c, of(c, c, fieldBound, fieldBound), func(a, b, position, length uint64) uint64 {
		mask := field(position, length) << position
		return b&^mask | a<<position&mask
	})
	t.add(dividing, "popc"+suffix, b32, of(c), func(a, _, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) })
	t.add(dividing, "clz"+suffix, b32, of(c), func(a, _, _, _ uint64) uint64 { return width - uint64(bits.Len64(a)) })
	t.add(dividing, "brev"+suffix, c, of(c), func(a, _, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - width) })
}

func (t *opTable) addWordOperations() {
	s32, s64 := integer{32, true}, integer{64, true}
	t.add(bitField, "prmt.b32", b32, of(b32, b32, selector), func(a, b, selectors, _ uint64) (result uint64) {
		for i := range 4 {
			nibble := selectors >> (4 * i)
			picked := (b<<32 | a) >> (8 * (nibble & 7)) & 0xff
			result |= choose(nibble&8 != 0, picked>>7*0xff, picked) << (8 * i)
		}
		return result
	})
	t.add(logical, "lop3.b32", b32, of(b32, b32, b32, truthTable), func(a, b, c, rows uint64) (result uint64) {
		for row := range members(rows) {
			result |= choose(row&4 != 0, a, ^a) & choose(row&2 != 0, b, ^b) & choose(row&1 != 0, c, ^c)
		}
		return result
	})
	for _, mode := range []string{"wrap", "clamp"} {
		amount := func(n uint64) uint64 { return choose(mode == "wrap", n&31, min(n, 32)) }
		args := of(b32, b32, shiftAmount)
		t.add(shifting, "shf.l."+mode+".b32", b32, args, func(a, b, n, _ uint64) uint64 {
			return (b<<32 | a) << amount(n) >> 32
		})
		t.add(shifting, "shf.r."+mode+".b32", b32, args, func(a, b, n, _ uint64) uint64 { return (b<<32 | a) >> amount(n) })
	}
	t.add(dividing, "add.sat.s32", b32, of(b32, b32), func(a, b, _, _ uint64) uint64 {
		return s32.saturate(s32.extend(a)+s32.extend(b), s64)
	})
	t.add(dividing, "cnot.b32", b32, of(b32), func(a, _, _, _ uint64) uint64 { return bit(a == 0) })
	t.add(dividing, "slct.b32.s32", b32, of(b32, b32, b32), func(a, b, c, _ uint64) uint64 {
		return choose(s32.negative(c), b, a)
	})
	for _, typ := range integers(24) {
		t.add(dividing, "mul24.lo."+integer{32, typ.signed}.String(), b32, of(b32, b32), func(a, b, _, _ uint64) uint64 {
			return typ.extend(a) * typ.extend(b)
		})
		element := integer{8, typ.signed}
		dot := fmt.Sprintf("dp4a.%v.u32", integer{32, typ.signed})
		t.add(dividing, dot, b32, of(b32, b32, b32), func(a, b, sum, _ uint64) uint64 {
			for shift := 0; shift < 32; shift += 8 {
				sum += element.extend(a>>shift) * (b >> shift & 0xff)
			}
			return sum
		})
	}
}

// addPacking enters the moves between a value and its halves.
func (t *opTable) addPacking(f family, part, whole class) {
	opcode, width := "mov."+classes[whole].register, part.width()
	other := map[int]string{16: "%th", 32: "%tw"}[width]
	t.add(f, opcode+" $A, {$a, $b}", whole, of(part, part), func(a, b, _, _ uint64) uint64 {
		return b<<width | a
	}).registersOnly = true
	t.add(f, opcode+" {$A, "+other+"}, $a", part, of(whole), identity).registersOnly = true
	t.add(f, opcode+" {"+other+", $A}, $a", part, of(whole), func(a, _, _, _ uint64) uint64 {
		return a >> width
	}).registersOnly = true
}

func (t *opTable) addCarries(c class) {
	typ, scratch := integer{c.width(), false}, map[class]string{b32: "%tw", b64: "%td"}[c]
	four := of(c, c, c, c)
	carryOut := func(a, b, in uint64) uint64 {
		sum, out := bits.Add64(a, b, in)
		return out | sum>>1>>(c.width()-1)
	}
	borrowOut := func(a, b, in uint64) uint64 { return bit(a < b || a == b && in != 0) }
	chain := func(format string, pure meaning) { t.add(carrying, fmt.Sprintf(format, typ, scratch), c, four, pure) }
	chain("add.cc.%[1]v %[2]s, $a, $b\naddc.%[1]v $A, $c, $d", func(a, b, c, d uint64) uint64 {
		return c + d + carryOut(a, b, 0)
	})
	chain("sub.cc.%[1]v %[2]s, $a, $b\nsubc.%[1]v $A, $c, $d", func(a, b, c, d uint64) uint64 {
		return c - d - borrowOut(a, b, 0)
	})
	const threeAdditions = "add.cc.%[1]v %[2]s, $a, $b\naddc.cc.%[1]v %[2]s, $c, $d\naddc.%[1]v $A, %[2]s, 0"
	chain(threeAdditions, func(a, b, c, d uint64) uint64 {
		return c + d + carryOut(a, b, 0) + carryOut(c, d, carryOut(a, b, 0))
	})
	const threeSubtractions = "sub.cc.%[1]v %[2]s, $a, $b\nsubc.cc.%[1]v %[2]s, $c, $d\nsubc.%[1]v $A, 0, 0"
	chain(threeSubtractions, func(a, b, c, d uint64) uint64 {
		return -borrowOut(c, d, borrowOut(a, b, 0))
	})
	chain("mad.lo.cc.%[1]v %[2]s, $a, $b, $c\nmadc.hi.%[1]v $A, $a, $b, $d", func(a, b, c, d uint64) uint64 {
		return typ.high(a, b) + d + carryOut(typ.extend(a*b), c, 0)
	})
	chain("mad.hi.cc.%[1]v %[2]s, $a, $b, $c\naddc.%[1]v $A, %[2]s, $d", func(a, b, c, d uint64) uint64 {
		return typ.high(a, b) + c + d + carryOut(typ.high(a, b), c, 0)
	})
}
