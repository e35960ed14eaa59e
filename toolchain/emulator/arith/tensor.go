package arith

import "math"

// A tensor core does not add its products one by one, so a loop of FMAs gives other bits than the GPU. It adds in fixed
// point, a block of products at a time:
//
//  1. The exponent of a product is the sum of its factors' exponents. It is not normalized.
//  2. The greatest exponent among the block's products and the accumulator sets the unit, FractionBits below it.
//  3. Each term is truncated toward zero to a multiple of that unit, and the integers are added exactly.
//  4. A float32 sum is truncated, and a float16 sum rounded. It is the accumulator of the next block.
//
// With 24 fraction bits and an accumulator of 1, eight products of 2^-25 add nothing, where exact arithmetic would add
// 2^-22, which float32 can hold. Eight products of 2^-24 do add 2^-21, where a chain of FMAs would lose each of them.
//
// A product of two factors is exact in float64, so step 3 is a multiplication by a power of two and a conversion to
// int64. Step 2 is done for four columns at once, in the 16-bit fields of a uint64. To keep that free of branches,
// the exponent of a zero is recorded as 0, and that of an infinity or a NaN as specialExponent. A block whose greatest
// exponent shows that it has only zeros, or a term that is not finite, is summed in floating point instead.

// The largest product that a tensor core takes at once.
const (
	Rows    = 16
	Columns = 8
	Depth   = 16
)

// Exponents are biased so that the sum of two fits 15 bits, and tells whether either value is zero or not finite.
const (
	exponentBias    = 1 << 10
	leastProduct    = exponentBias * 3 / 2 // a sum of two exponents is below this only if a factor is zero
	specialExponent = 1 << 13
)

// TensorCore accumulates as hardware does, Block products at a time.
type TensorCore struct {
	Block, FractionBits int
	Factor, Result      Format
}

// Factors holds the matrices A and B of a product.
type Factors struct {
	a          [Rows][Depth]float64
	b          [Columns][Depth]float64
	aExponents [Rows][Depth]uint16
	bExponents [Depth][Columns / 4]uint64 // four columns to a word
}

// exponent is the biased power of two that scales x's significand. A subnormal has that of the least normal value.
func exponent(x float64, least uint64) uint16 {
	field := math.Float64bits(x) << 1 >> 53
	if field-1 < 0x7fe { // neither zero nor special
		return uint16(max(field, least) + exponentBias - 1023)
	}
	return uint16(field & 1 * specialExponent)
}

// leastExponent is float64's exponent field for the format's least normal value.
func (f Format) leastExponent() uint64 { return uint64(1024 - f.bias()) }

// SetRow stores a row of A.
func (t *TensorCore) SetRow(f *Factors, row int, elements []uint32) {
	values := &f.a[row]
	exponents := &f.aExponents[row]
	format := t.Factor
	least := t.Factor.leastExponent()
	for k, x := range elements {
		value := format.Value(x)
		values[k&(Depth-1)], exponents[k&(Depth-1)] = value, exponent(value, least)
	}
}

// SetColumn stores a column of B.
func (t *TensorCore) SetColumn(f *Factors, column int, elements []uint32) {
	values := &f.b[column]
	word := column / 4
	shift := uint(column) % 4 * 16
	format := t.Factor
	least := format.leastExponent()
	for k, x := range elements {
		value := format.Value(x)
		values[k&(Depth-1)] = value
		exponents := &f.bExponents[k&(Depth-1)][word]
		*exponents = *exponents&^(0xffff<<shift) | uint64(exponent(value, least))<<shift
	}
}

// maxFields returns the greater of each of four 15-bit fields.
func maxFields(a, b uint64) uint64 {
	const tops = 0x8000_8000_8000_8000
	difference := (a | tops) - b
	wins := difference & tops
	return b + difference&(wins-wins>>15)
}

// Accumulate adds a row of A times B, over the given depth, to a row of results.
func (t *TensorCore) Accumulate(f *Factors, row, depth int, results *[Columns]uint32) {
	var sums [Columns]float64
	for column, c := range results {
		sums[column] = t.Result.Value(c)
	}
	least := t.Result.leastExponent()
	a := &f.a[row]
	aExponents := &f.aExponents[row]
	for from := 0; from < depth; from += t.Block {
		to := min(from+t.Block, depth)
		var left, right uint64 // the greatest exponents of columns 0 to 3, and of 4 to 7
		for k := from; k < to; k++ {
			e := uint64(aExponents[k&(Depth-1)]) * 0x0001_0001_0001_0001
			b := &f.bExponents[k&(Depth-1)]
			left, right = maxFields(left, e+b[0]), maxFields(right, e+b[1])
		}
		for column := range sums {
			b, sum := &f.b[column], sums[column]
			top := max(int(left&0xffff), int(exponent(sum, least))+exponentBias)
			left = left>>16 | right<<48
			right >>= 16
			if top < leastProduct || top >= specialExponent {
				sums[column] = unaligned(a[from:to], b[from:to], sum)
				continue
			}
			shift := t.FractionBits - (top - 2*exponentBias)
			scale := powerOfTwo(shift)
			total := int64(sum * scale)
			for k := from; k < to; k += 4 {
				i := k & (Depth - 4)
				total += int64(a[i]*b[i]*scale) + int64(a[i+1]*b[i+1]*scale) +
					int64(a[i+2]*b[i+2]*scale) + int64(a[i+3]*b[i+3]*scale)
			}
			raw := math.Float64bits(float64(total) * powerOfTwo(-shift))
			if t.Result == F32 && raw>>52&0x7ff-least <= 2*127-1 {
				sums[column] = math.Float64frombits(raw &^ (1<<29 - 1)) // a normal float32, truncated
			} else {
				sums[column] = t.narrow(math.Float64frombits(raw))
			}
		}
	}
	for column, sum := range sums {
		results[column] = math.Float32bits(float32(sum))
		if t.Result != F32 || sum != sum {
			results[column] = t.Result.Round(sum, Nearest)
		}
	}
}

// unaligned sums terms that are all zero, or of which one is not finite.
func unaligned(a, b []float64, c float64) float64 {
	sum := c
	for k := range a {
		sum += a[k] * b[k]
	}
	if sum == 0 {
		return 0
	}
	return sum
}

// narrow brings a sum to the result's format. Overflow gives infinity even where the sum is truncated.
func (t *TensorCore) narrow(sum float64) float64 {
	if t.Result == F32 && math.Abs(sum) < 1 {
		return F32.Value(F32.Round(sum, TowardZero))
	}
	return t.Result.Value(t.Result.Round(sum, Nearest))
}

func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(1023+n) << 52) }
