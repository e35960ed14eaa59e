package crosscheck

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"
)

// A match says whether a word may stand for the reference's.
type match func(got, want uint32) bool

func identical(got, want uint32) bool { return got == want }

// roundedAlike allows what another contraction of multiplies and adds can do to a float. Memory has no types, so a word
// may be one f32, or two f16 or bf16 values.
func roundedAlike(got, want uint32) bool {
	near := func(format arith.Format, shift int, tolerance float64) bool {
		x, y := format.Value(got>>shift), format.Value(want>>shift)
		return math.Abs(x-y) <= tolerance*max(math.Abs(y), 1) || math.IsNaN(x) && math.IsNaN(y) || x == y
	}
	nearHalves := func(format arith.Format, tolerance float64) bool {
		return near(format, 0, tolerance) && near(format, 16, tolerance)
	}
	return near(arith.F32, 0, 1e-2) || nearHalves(arith.F16, 1e-2) || nearHalves(arith.BF16, 1e-2)
}

func wordAt(data []byte, offset int) uint32 {
	var padded [4]byte
	copy(padded[:], data[offset:])
	return binary.LittleEndian.Uint32(padded[:])
}

// compare describes how an outcome differs from that of the reference.
func compare(got, want *outcome, matches match) error {
	switch {
	case got.printed != want.printed:
		return fmt.Errorf("it prints %q, and the reference %q", got.printed, want.printed)
	case got.fault != nil && (want.fault == nil || got.fault.Kind != want.fault.Kind):
		return got.fault
	case want.fault != nil && got.fault == nil:
		return fmt.Errorf("it ends well, and the reference with: %w", want.fault)
	}
	for i := range want.changed {
		ours, theirs := got.contents(i), want.contents(i)
		if bytes.Equal(ours, theirs) {
			continue
		}
		var wrong []int
		for offset := 0; offset < len(theirs); offset += 4 {
			if !matches(wordAt(ours, offset), wordAt(theirs, offset)) {
				wrong = append(wrong, offset)
			}
		}
		if len(wrong) > 0 {
			return fmt.Errorf("%d words of %s differ: at offset %d is %#08x, and the reference has %#08x",
				len(wrong), want.regions[i].name, wrong[0], wordAt(ours, wrong[0]), wordAt(theirs, wrong[0]))
		}
	}
	return nil
}
