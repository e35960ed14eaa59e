package ptx

import (
	"math"
	"strconv"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// constant is the value of a constant expression: an Int, a Float32 or a Float64.
type constant struct {
	bits     uint64
	kind     Kind
	unsigned bool
}

func boolConstant(b bool) constant {
	if b {
		return constant{bits: 1, kind: Int}
	}
	return constant{kind: Int}
}

func floatConstant(f float64) constant { return constant{bits: math.Float64bits(f), kind: Float64} }

func (c constant) operand(pos Pos) Operand {
	return Operand{Kind: c.kind, Value: int64(c.bits), Pos: pos}
}

// count reads an integer literal of at most limit.
func (r *reader) count(what string, limit uint64) int64 {
	pos := r.here()
	if !r.atDigit() && r.word() != "WARP_SZ" {
		r.unexpected("a number")
	}
	c := r.unary()
	if c.kind != Int {
		r.failf(pos, "%s must be an integer", what)
	}
	if c.bits > limit {
		r.failf(pos, "%s is over the limit of %d", what, limit)
	}
	return int64(c.bits)
}

// integer reads a constant expression that must be an integer.
func (r *reader) integer() int64 {
	pos := r.here()
	c := r.expression()
	if c.kind != Int {
		r.failf(pos, "expected an integer, found a floating-point constant")
	}
	return int64(c.bits)
}

func (r *reader) expression() constant {
	c := r.binary(r.unary(), 1)
	if r.peek() != '?' {
		return c
	}
	pos := r.here()
	r.enter()
	r.expect('?')
	yes := r.expression()
	r.expect(':')
	no := r.expression()
	r.leave()
	if c.kind != Int || yes.kind != no.kind {
		r.failf(pos, "?: needs an integer condition and two values of one type")
	}
	yes.unsigned = yes.unsigned || no.unsigned
	if c.bits == 0 {
		yes.bits = no.bits
	}
	return yes
}

// operator returns the binary operator at the cursor and its precedence, which is 0 if there is none.
func (r *reader) operator() (string, int) {
	switch r.peek() {
	case ',', ';', ']':
		return "", 0
	}
	for n := min(2, len(r.src)-r.pos); n > 0; n-- {
		switch op := r.src[r.pos : r.pos+n]; op {
		case "||":
			return op, 1
		case "&&":
			return op, 2
		case "|":
			return op, 3
		case "^":
			return op, 4
		case "&":
			return op, 5
		case "==", "!=":
			return op, 6
		case "<", ">", "<=", ">=":
			return op, 7
		case "<<", ">>":
			return op, 8
		case "+", "-":
			return op, 9
		case "*", "/", "%":
			return op, 10
		}
	}
	return "", 0
}

// binary reads what follows left, as far as the operators have at least the given precedence: precedence climbing.
func (r *reader) binary(left constant, lowest int) constant {
	for {
		op, precedence := r.operator()
		if precedence < lowest {
			return left
		}
		pos := r.here()
		r.skip(op)
		right := r.binary(r.unary(), precedence+1)
		switch {
		case (op == "/" || op == "%") && right.bits == 0:
			r.failf(pos, "division by zero in a constant expression")
		case left.kind == Int && right.kind == Int:
			left = foldIntegers(op, left, right)
		case left.kind == Float64 && right.kind == Float64:
			left = foldFloats(op, math.Float64frombits(left.bits), math.Float64frombits(right.bits))
			if left.kind == KindNone {
				r.failf(pos, "%s needs integer operands", op)
			}
		default:
			r.failf(pos, "%s needs two integers or two decimal or 0d floating-point constants", op)
		}
	}
}

func compare[T int64 | uint64 | float64](op string, a, b T) constant {
	switch op {
	case "==":
		return boolConstant(a == b)
	case "!=":
		return boolConstant(a != b)
	case "<":
		return boolConstant(a < b)
	case ">":
		return boolConstant(a > b)
	case "<=":
		return boolConstant(a <= b)
	case ">=":
		return boolConstant(a >= b)
	}
	return constant{}
}

func foldFloats(op string, a, b float64) constant {
	switch op {
	case "+":
		return floatConstant(a + b)
	case "-":
		return floatConstant(a - b)
	case "*":
		return floatConstant(a * b)
	case "/":
		return floatConstant(a / b)
	}
	return compare(op, a, b)
}

func foldIntegers(op string, left, right constant) constant {
	a, b := left.bits, right.bits
	c := constant{kind: Int, unsigned: left.unsigned || right.unsigned}
	switch op {
	case "||":
		return boolConstant(a != 0 || b != 0)
	case "&&":
		return boolConstant(a != 0 && b != 0)
	case "|":
		c.bits = a | b
	case "^":
		c.bits = a ^ b
	case "&":
		c.bits = a & b
	case "+":
		c.bits = a + b
	case "-":
		c.bits = a - b
	case "*":
		c.bits = a * b
	case "%": // PTX takes the remainder of unsigned values, whatever their types
		c.bits = a % b
		c.unsigned = true
	case "/":
		c.bits = a / b
		if !c.unsigned {
			c.bits = uint64(int64(a) / int64(b))
		}
	case "<<":
		c.bits = a << (b & 63)
		c.unsigned = left.unsigned
	case ">>":
		c.bits = a >> (b & 63)
		c.unsigned = left.unsigned
		if !c.unsigned {
			c.bits = uint64(int64(a) >> (b & 63))
		}
	default:
		if c.unsigned {
			return compare(op, a, b)
		}
		return compare(op, int64(a), int64(b))
	}
	return c
}

func (r *reader) unary() constant {
	if r.atDigit() || r.peek() == '.' && classes[r.at(r.pos+1)]&classDigit != 0 {
		return r.number()
	}
	if r.acceptWord("WARP_SZ") {
		return constant{bits: target.WarpSize, kind: Int}
	}
	pos, op := r.here(), r.peek()
	if !strings.Contains("+-!~(", string(op)) {
		r.unexpected("an operand")
	}
	r.enter()
	defer r.leave()
	r.expect(op)
	cast := r.word()
	if op == '(' {
		if cast != ".s64" && cast != ".u64" {
			c := r.expression()
			r.expect(')')
			return c
		}
		r.skip(cast)
		r.expect(')')
	}
	c := r.unary()
	switch {
	case op == '+':
	case op == '-' && c.kind == Float64:
		c.bits ^= 1 << 63
	case c.kind != Int:
		r.failf(pos, "this operator cannot be applied to this floating-point constant")
	case op == '-':
		c.bits = -c.bits
	case op == '!':
		c = boolConstant(c.bits == 0)
	case op == '~':
		c.bits = ^c.bits
		c.unsigned = true
	default:
		c.unsigned = cast == ".u64"
	}
	return c
}

// decimal returns the value and the end of the plain decimal integer at i, which is what
// most constants are. For anything else the end is i.
func (r *reader) decimal(i int) (value uint64, end int) {
	const safeDigits = 18
	for end = i; r.at(end)-'0' <= 9; end++ {
		value = value*10 + uint64(r.src[end]-'0')
	}
	if classes[r.at(end)]&classDotted != 0 || end-i > safeDigits || end-i > 1 && r.src[i] == '0' {
		return 0, i
	}
	return value, end
}

func (r *reader) number() constant {
	if value, end := r.decimal(r.pos); end > r.pos {
		r.advance(end)
		return constant{bits: value, kind: Int}
	}
	start, end := r.pos, r.run(r.pos, classDotted)
	text := r.src[start:end]
	prefix := byte(0)
	if len(text) > 2 && text[0] == '0' {
		prefix = text[1] | ('a' - 'A')
	}
	var c constant
	var err error
	switch {
	case prefix == 'f' && len(text) == len("0f")+8:
		c.kind = Float32
		c.bits, err = strconv.ParseUint(text[2:], 16, 64)
	case prefix == 'd' && len(text) == len("0d")+16:
		c.kind = Float64
		c.bits, err = strconv.ParseUint(text[2:], 16, 64)
	case prefix != 'x' && isDecimalFloat(text):
		if sign := r.at(end); (sign == '+' || sign == '-') && r.src[end-1]|('a'-'A') == 'e' {
			end = r.run(end+1, classDigit)
		}
		var f float64
		f, err = strconv.ParseFloat(r.src[start:end], 64)
		c = floatConstant(f)
	default:
		digits, unsigned := strings.CutSuffix(text, "U")
		c.bits, err = strconv.ParseUint(digits, 0, 64)
		c.kind = Int
		c.unsigned = unsigned || c.bits > math.MaxInt64
	}
	// Go's syntax has 0o and underscores, which PTX's lacks.
	if err != nil || prefix == 'o' || strings.IndexByte(text, '_') >= 0 {
		r.failf(Pos(start), "%.40q is not a valid 64-bit number", r.src[start:end])
	}
	r.advance(end)
	return c
}

func isDecimalFloat(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == '.' || c == 'e' || c == 'E' {
			return true
		}
	}
	return false
}
