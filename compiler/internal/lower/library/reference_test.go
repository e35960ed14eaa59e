package library_test

import (
	"math"
	"math/big"
	"math/bits"
)

// format is an IEEE binary format. Values are held as their bits.
type format struct{ width, fraction, bias int }

var (
	single = format{32, 23, 127}
	double = format{64, 52, 1023}
)

func (f format) sign() uint64     { return 1 << (f.width - 1) }
func (f format) infinity() uint64 { return uint64(2*f.bias+1) << f.fraction }
func (f format) one() uint64      { return uint64(f.bias) << f.fraction }

func (f format) isNaN(x uint64) bool { return x&^f.sign() > f.infinity() }

func (f format) isOrdinary(x uint64) bool { return x&^f.sign()-1 < f.infinity()-1 }

func (f format) value(x uint64) float64 {
	if f == single {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

func (f format) nearest(v float64) uint64 {
	if f == single {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

func (f format) flush(x uint64) uint64 {
	if x&f.infinity() == 0 {
		return x & f.sign()
	}
	return x
}

// split returns m and e such that |x| = m * 2^e and m has 53 bits.
func (f format) split(x uint64) (m uint64, e int) {
	fraction, e := math.Frexp(math.Abs(f.value(x)))
	return uint64(fraction * (1 << 53)), e - 53
}

// round rounds (m + a fraction, if inexact) * 2^e. m has at least two bits more than the format.
// With ftz, a result that is subnormal after rounding to full precision becomes zero.
func (f format) round(sign, m uint64, e int, inexact bool, mode string, ftz bool) uint64 {
	field := e + bits.Len64(m) - 1 + f.bias
	dropped := bits.Len64(m) - 1 - f.fraction
	if field < 1 && !ftz {
		dropped = min(dropped+1-field, 63)
		field = 1
	}
	kept := m >> dropped
	rest := m & (1<<dropped - 1)
	half := uint64(1) << (dropped - 1)
	away := mode == ".rp" && sign == 0 || mode == ".rm" && sign != 0
	if away && (rest != 0 || inexact) || mode == ".rn" && (rest > half || rest == half && (inexact || kept&1 != 0)) {
		kept++
	}
	switch top := field - 1 + int(kept>>f.fraction); {
	case ftz && top < 1:
		return sign
	case top > 2*f.bias && (away || mode == ".rn"):
		return sign | f.infinity()
	case top > 2*f.bias:
		return sign | (f.infinity() - 1)
	}
	return sign | (uint64(field-1)<<f.fraction + kept)
}

func (f format) divide(a, b uint64, mode string, ftz bool) uint64 {
	if ftz {
		a, b = f.flush(a), f.flush(b)
	}
	if !f.isOrdinary(a) || !f.isOrdinary(b) {
		return f.nearest(f.value(a) / f.value(b))
	}
	ma, ea := f.split(a)
	mb, eb := f.split(b)
	q, r := bits.Div64(ma>>4, ma<<60, mb)
	return f.round((a^b)&f.sign(), q, ea-eb-60, r != 0, mode, ftz)
}

func (f format) root(a uint64, mode string, ftz bool) uint64 {
	if ftz {
		a = f.flush(a)
	}
	if !f.isOrdinary(a) || a&f.sign() != 0 {
		return f.nearest(math.Sqrt(f.value(a)))
	}
	m, e := f.split(a)
	shift := 60 + e&1
	high, low := m>>(64-shift), m<<shift
	// The estimate has 53 good bits of 57, so a few steps down find the integer root.
	for s := uint64(math.Sqrt(math.Ldexp(float64(m), shift))) + 16; ; s-- {
		if h, l := bits.Mul64(s, s); h < high || h == high && l <= low {
			return f.round(0, s, (e-shift)/2, h != high || l != low, mode, ftz)
		}
	}
}

// hardRoots returns the values in [1, 4) whose square root is nearest to a tie or to a
// representable value: those of the form (M*M + d) / 2^k for an odd M and a small d.
func (f format) hardRoots() (values []uint64) {
	precision := f.fraction + 1
	for d := int64(-201); d < 200; d += 8 { // an odd square is 1 modulo 8
		for _, size := range []int{precision, precision + 1} {
			for k := 2*size - precision - 1; k <= 2*size-precision; k++ {
				root, t := big.NewInt(1), new(big.Int)
				for i := 3; i < k; i++ { // lifts root until root*root + d is 0 modulo 2^k
					if t.Mul(root, root).Add(t, big.NewInt(d)).Bit(i) == 1 {
						root.SetBit(root, i-1, 1)
					}
				}
				for j := range int64(10) {
					m := big.NewInt(j/2<<(k-1) + (1-j%2*2)*root.Int64())
					square := new(big.Float).SetInt(t.Mul(m, m).Add(t, big.NewInt(d)))
					if v, _ := square.Float64(); m.Sign() > 0 && m.BitLen() == size && int(square.MinPrec()) <= precision {
						values = append(values, f.nearest(math.Ldexp(v, 2-2*size)))
					}
				}
			}
		}
	}
	return values
}

// hardQuotient returns a dividend in [1, 2) that, over the odd significand of b, comes within
// d units of the last place squared of a tie or of a representable value. It returns 1 if there is none.
func (f format) hardQuotient(b uint64, d int64, extraBits int) uint64 {
	mask := uint64(1)<<f.fraction - 1
	mb := b&mask | (mask + 1) | 1
	inverse := mb
	for range 5 {
		inverse *= 2 - mb*inverse
	}
	k := f.fraction + extraBits
	high, low := bits.Mul64(inverse*uint64(d)&(1<<k-1)|1<<k>>1, mb) // d modulo 2^k, if the top bit was set already
	low, carry := bits.Add64(low, 1<<k>>1, 0)
	return f.one() | f.nearest(float64((high+carry)<<(64-k)|low>>k))&mask
}
