package cubin

import (
	"errors"
	"fmt"

	"github.com/rules-cubin/rules_cubin/compiler/internal/align"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

const (
	fatbinMagic      = 0xba55ed50
	fatbinHeaderSize = 16
	entryHeaderSize  = 64
	entryCubin       = 2
	entryVersion     = 0x0101
	entryLinux64     = 0x11
	entrySpecific    = 0x100000
)

// IsFatbin reports whether data starts as a fatbin does.
func IsFatbin(data []byte) bool {
	return len(data) >= fatbinHeaderSize && le.Uint32(data) == fatbinMagic
}

// WriteFatbin packs cubins for different targets, uncompressed and in the given order.
func WriteFatbin(cubins [][]byte) ([]byte, error) {
	size := 0
	for _, data := range cubins {
		size += entryHeaderSize + align.Up(len(data), 8)
	}
	out := make([]byte, 0, fatbinHeaderSize+size)
	out = put64(put16(put32(out, fatbinMagic), 1, fatbinHeaderSize), size)
	seen := map[*target.Target]bool{}
	for i, data := range cubins {
		f, err := parseELF(data)
		if err != nil {
			return nil, fmt.Errorf("cubin %d: %w", i+1, err)
		}
		t, err := f.target()
		if err != nil {
			return nil, fmt.Errorf("cubin %d: %w", i+1, err)
		}
		if seen[t] {
			return nil, fmt.Errorf("two cubins are for %s, and the driver would load only one", t.Name)
		}
		seen[t] = true
		flags, padded := entryLinux64, align.Up(len(data), 8)
		if t.Specific {
			flags |= entrySpecific
		}
		out = put64(put32(put16(out, entryCubin, entryVersion), entryHeaderSize), padded, 0)
		out = put64(put32(put16(out, int(f.abi), 1), uint32(t.SM)), 0, flags, 0, 0)
		out = append(out, data...)[:len(out)+padded]
	}
	return out, nil
}

// ReadFatbin returns the cubins in a fatbin, each with up to seven bytes of padding.
// It passes over other entries such as PTX.
func ReadFatbin(data []byte) ([][]byte, error) {
	if !IsFatbin(data) {
		return nil, errors.New("not a fatbin")
	}
	entries, ok := slice(data, uint64(le.Uint16(data[6:])), le.Uint64(data[8:]))
	if !ok {
		return nil, errTruncated
	}
	var cubins [][]byte
	for len(entries) > 0 {
		if len(entries) < entryHeaderSize {
			return nil, errTruncated
		}
		header := uint64(le.Uint32(entries[4:]))
		payload, ok := slice(entries, header, le.Uint64(entries[8:]))
		if !ok || header < entryHeaderSize {
			return nil, errTruncated
		}
		if le.Uint16(entries) == entryCubin {
			if le.Uint32(entries[16:]) != 0 {
				return nil, errors.New("compressed cubins are not supported")
			}
			cubins = append(cubins, payload)
		}
		entries = entries[int(header)+len(payload):]
	}
	return cubins, nil
}
