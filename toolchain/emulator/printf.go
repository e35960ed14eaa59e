package emulator

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// conversionPattern matches a C conversion: flags, width, precision, length and verb.
var conversionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,4})(\.\*|\.\d{0,4})?(hh|h|ll|l|z|j|t|L)?([%cdiouxXpeEfFgGaAs])`)
})

// conversion is one parsed conversion. Its precision is negative if it has none.
type conversion struct {
	flags, length, verb string
	width, precision    int
}

// format is C's vsprintf, whose arguments lie at an address, each aligned to its size.
// It also returns how many it took.
func (c caller) format(format string, arguments uint64) (text string, count int) {
	next := func(size int) uint64 {
		arguments = (arguments+uint64(size)-1)&^uint64(size-1) + uint64(size)
		count++
		return c.peek(arguments-uint64(size), size)
	}
	number := func(digits string) int {
		const widest = 9999
		if digits == "*" {
			return min(max(int(int32(next(4))), -widest), widest)
		}
		n, _ := strconv.Atoi(digits) // no digits mean 0
		return n
	}
	text = conversionPattern().ReplaceAllStringFunc(format, func(match string) string {
		parts := conversionPattern().FindStringSubmatch(match)
		v := conversion{flags: parts[1], width: number(parts[2]), precision: -1, length: parts[4], verb: parts[5]}
		if v.width < 0 {
			v.flags = v.flags + "-"
			v.width = -v.width
		}
		if parts[3] != "" {
			v.precision = number(parts[3][1:])
		}
		switch v.verb {
		case "%":
			return "%"
		case "c":
			return v.pad(string([]byte{byte(next(4))}))
		case "s":
			return v.pad(c.boundedText(next(8), v.precision))
		case "p":
			return v.pad(fmt.Sprintf("%#x", next(8)))
		case "d", "i", "o", "u", "x", "X":
			return v.integer(next)
		}
		return v.float(math.Float64frombits(next(8)))
	})
	return text, count
}

// pad counts bytes, as C does.
func (v conversion) pad(text string) string {
	spaces := strings.Repeat(" ", max(v.width-len(text), 0))
	if strings.Contains(v.flags, "-") {
		return text + spaces
	}
	return spaces + text
}

func (v conversion) sprintf(verb string, x any) string {
	format := "%" + v.flags
	if v.width > 0 {
		format += strconv.Itoa(v.width)
	}
	if v.precision >= 0 {
		format += "." + strconv.Itoa(v.precision)
	}
	return fmt.Sprintf(format+verb, x)
}

func (v conversion) integer(next func(size int) uint64) string {
	size := 8
	switch v.length {
	case "hh":
		size = 1
	case "h":
		size = 2
	case "":
		size = 4
	}
	unused := 64 - 8*size
	x := next(max(size, 4)) << unused
	if v.verb == "d" || v.verb == "i" {
		return v.sprintf("d", int64(x)>>unused)
	}
	// In C an unsigned number has no sign, zero has no prefix, and the prefix counts toward the width.
	v.flags = strings.NewReplacer("+", "", " ", "").Replace(v.flags)
	if x == 0 {
		v.flags = strings.ReplaceAll(v.flags, "#", "")
	}
	padsWithZeros := strings.Contains(v.flags, "0") && !strings.Contains(v.flags, "-") && v.precision < 0
	if padsWithZeros && strings.Contains(v.flags, "#") && strings.EqualFold(v.verb, "x") {
		v.width -= len("0x")
	}
	return v.sprintf(strings.Replace(v.verb, "u", "d", 1), x>>unused)
}

func (v conversion) float(x float64) string {
	upper := v.verb == strings.ToUpper(v.verb)
	var text string
	switch {
	case math.IsNaN(x):
		text = "nan"
	case math.IsInf(x, 0):
		text = "inf"
	case strings.EqualFold(v.verb, "a"):
		// Go pads the exponent to two digits, and C does not.
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(x), 'x', v.precision, 64), "p")
		text = digits + "p" + exponent[:1] + strings.TrimPrefix(exponent[1:], "0")
	default:
		if v.precision < 0 {
			v.precision = 6
		}
		return v.sprintf(v.verb, x)
	}
	if math.Signbit(x) {
		text = "-" + text
	} else if strings.Contains(v.flags, "+") {
		text = "+" + text
	}
	if upper {
		text = strings.ToUpper(text)
	}
	return v.pad(text)
}
