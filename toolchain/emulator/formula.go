package emulator

// These functions make formulas of functions of words. Frequent instructions have loops of their own.
// Go inlines nothing into a closure whose maker was itself inlined, hence the directives.

//go:noinline
func unaryFormula(fn func(a uint32) uint32) formula {
	return func(f *frame) {
		a, d := f.in[0], f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane])
		}
	}
}

//go:noinline
func binaryFormula(fn func(a, b uint32) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane])
		}
	}
}

//go:noinline
func ternaryFormula(fn func(a, b, c uint32) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane], c[lane])
		}
	}
}

// selectFormula makes a formula of a function of two words and a predicate.
//
//go:noinline
func selectFormula(fn func(a, b uint32, p bool) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			d[lane] = fn(a[lane], b[lane], f.predIn[0]>>lane&1 != 0)
		}
	}
}

// select3Formula makes a formula that combines a with b, and the result with c.
//
//go:noinline
func select3Formula(first, second func(a, b uint32, p bool) uint32) formula {
	return func(f *frame) {
		a := f.in[0]
		b := f.in[1]
		c := f.in[2]
		d := f.out[0]
		for lane := range lanes(f.mask) {
			p := f.predIn[0]>>lane&1 != 0
			d[lane] = second(first(a[lane], b[lane], p), c[lane], p)
		}
	}
}

// pair returns the 64-bit source that starts at place i.
func (f *frame) pair(i, lane int) uint64 { return uint64(f.in[i+1][lane])<<32 | uint64(f.in[i][lane]) }

func (f *frame) setPair(i, lane int, x uint64) {
	f.out[i][lane], f.out[i+1][lane] = uint32(x), uint32(x>>32)
}
