// Package align rounds sizes and offsets up.
package align

// Up returns the least multiple of alignment, a power of two, that is n or more.
func Up[T ~int | ~int64 | ~uint32](n, alignment T) T { return (n + alignment - 1) &^ (alignment - 1) }
