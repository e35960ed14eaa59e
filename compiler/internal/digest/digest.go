// Package digest names values by all that they depend on, so that a cache can keep them.
//
// A key is built by hand: whatever changes the value has to be added to its Record, or the cache will serve
// a stale one. Each package that builds keys therefore has a test that changes every field of their inputs.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
)

// Sum is a SHA-256 hash.
type Sum = [sha256.Size]byte

// Of returns the digest of some bytes.
func Of(data []byte) Sum { return sha256.Sum256(data) }

// Cache stores immutable values by a digest of all that they depend on. It must be safe for concurrent use.
type Cache interface {
	Get(key Sum) (value any, ok bool)
	// Put offers a value that holds about size bytes. The cache may drop it at any time.
	Put(key Sum, value any, size int)
}

// Record gathers values for a Sum. Different values give different bytes, as long as
// the calls come in a fixed order and each list is preceded by its length.
type Record []byte

// Ints adds numbers.
func (r *Record) Ints(values ...int64) {
	for _, v := range values {
		*r = binary.AppendUvarint(*r, uint64(v))
	}
}

// Bytes adds a fixed number of small values.
func (r *Record) Bytes(values ...byte) { *r = append(*r, values...) }

// Flags adds up to 63 truth values.
func (r *Record) Flags(values ...bool) {
	var bits int64
	for _, v := range values {
		bits <<= 1
		if v {
			bits |= 1
		}
	}
	r.Ints(bits)
}

// Text adds a string.
func (r *Record) Text(s string) {
	r.Ints(int64(len(s)))
	*r = append(*r, s...)
}

// Digest adds another digest.
func (r *Record) Digest(d Sum) { *r = append(*r, d[:]...) }

// Reset empties the record and keeps its memory.
func (r *Record) Reset() { *r = (*r)[:0] }

// Finish returns the digest of what was added, and resets the record.
func (r *Record) Finish() Sum {
	d := Of(*r)
	r.Reset()
	return d
}
