package lower_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// floatFormats gives the bits of each format's exponent and fraction.
var floatFormats = map[string][2]int{"f16": {5, 10}, "bf16": {8, 7}, "f32": {8, 23}, "tf32": {8, 23}, "f64": {11, 52}}

var tameFormats = map[string]string{"tame16x2": "tamef16x2", "tame32": "tamef32", "tame64": "tamef64"}

func typeBytes(t string) int {
	if element, ok := strings.CutSuffix(t, "x2"); ok {
		return 2 * typeBytes(element)
	}
	if t == "e4m3" || t == "e5m2" {
		return 1
	}
	if bits, err := strconv.Atoi(strings.TrimLeft(t, "abcdefghijklmnopqrstuvwxyz")); err == nil {
		return bits / 8
	}
	return 4
}

// randomValue returns the bits of a value, often an extreme one. Bits beyond its type are noise.
func randomValue(random *rand.Rand, t string) uint64 {
	if name, ok := tameFormats[t]; ok {
		t = name
	}
	bits := 8 * typeBytes(t)
	if element, ok := strings.CutSuffix(t, "x2"); ok {
		return randomValue(random, element)&(1<<(bits/2)-1) | randomValue(random, element)<<(bits/2)
	}
	name, tame := strings.CutPrefix(t, "tame")
	var value uint64
	switch format, isFloat := floatFormats[name]; {
	case t == "pred":
		return random.Uint64N(2)
	case t == "lane":
		return random.Uint64N(32)
	case t == "count":
		return random.Uint64N(71)
	case isFloat:
		value = randomFloat(random, format[0], format[1], tame)
	default:
		value = randomInteger(random, bits)
	}
	return value&(1<<bits-1) | random.Uint64()<<bits
}

func randomInteger(random *rand.Rand, bits int) uint64 {
	value := random.Uint64() >> (64 - bits)
	switch random.IntN(4) {
	case 0:
		value >>= random.IntN(bits)
	case 1:
		value = 1<<[]int{0, 7, 8, 15, 16, 31, 32, 63, bits - 1}[random.IntN(9)] + random.Uint64N(3) - 1
	}
	if random.IntN(3) == 0 {
		return -value
	}
	return value
}

func randomFloat(random *rand.Rand, exponentBits, fractionBits int, tame bool) uint64 {
	bias := 1<<(exponentBits-1) - 1
	exponent := bias - 2 + random.IntN(5)
	fraction := random.Uint64()
	if !tame {
		// Beside the format's own limits, those of the types that it converts to.
		near := []int{-bias, bias + 1, -126, -149, 127, -14, -24, 15, 0, 7, 31, 63, random.IntN(2*bias) - bias}
		exponent = min(max(bias+near[random.IntN(len(near))]+random.IntN(3)-1, 0), 2*bias+1)
		oneBit, highBits := uint64(1)<<random.IntN(fractionBits), ^uint64(0)<<random.IntN(fractionBits)
		fraction = []uint64{0, fraction, fraction, oneBit, highBits}[random.IntN(5)]
	}
	return (random.Uint64N(2)<<exponentBits|uint64(exponent))<<fractionBits | fraction&(1<<fractionBits-1)
}

// sameValue compares the bits of a type. Any NaN equals any other.
func sameValue(a, b uint64, t string) bool {
	bits := 8 * typeBytes(t)
	if element, ok := strings.CutSuffix(t, "x2"); ok {
		return sameValue(a, b, element) && sameValue(a>>(bits/2), b>>(bits/2), element)
	}
	if format, ok := floatFormats[t]; ok {
		magnitude, infinity := uint64(1)<<(bits-1)-1, uint64(1<<format[0]-1)<<format[1]
		if a&magnitude > infinity && b&magnitude > infinity {
			return true
		}
	}
	return (a^b)<<(64-bits) == 0
}
