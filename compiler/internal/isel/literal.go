package isel

import (
	"encoding/binary"
	"slices"
)

// maxLiterals keeps a kernel's literals within the constant cache, and the search for one short.
const maxLiterals = 256

// LiteralPool holds the 64-bit constants that a kernel's functions read from target.LiteralBank.
// The zero value is empty.
type LiteralPool struct{ values []uint64 }

// Reset empties the pool for the next kernel.
func (p *LiteralPool) Reset() { p.values = p.values[:0] }

// offsetOf returns where a constant lies in the bank, and adds it if need be. It fails once the pool is full.
func (p *LiteralPool) offsetOf(bits uint64) (offset uint32, ok bool) {
	i := slices.Index(p.values, bits)
	if i < 0 {
		if len(p.values) == maxLiterals {
			return 0, false
		}
		i = len(p.values)
		p.values = append(p.values, bits)
	}
	return uint32(8 * i), true
}

// Bytes returns the contents of the bank.
func (p *LiteralPool) Bytes() (bank []byte) {
	for _, bits := range p.values {
		bank = binary.LittleEndian.AppendUint64(bank, bits)
	}
	return bank
}
