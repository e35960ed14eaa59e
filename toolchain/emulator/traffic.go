package emulator

import "math/bits"

// These functions measure an access for Counters. No result depends on them.

// sectors counts the distinct 32-byte sectors that the mask's offsets touch.
func (at *addresses) sectors(mask uint32) uint64 {
	const sectorShift = 5
	var seen addresses
	var count, greatest uint64
next:
	for lane := range lanes(mask) {
		sector := at[lane]>>sectorShift + 1
		if sector == greatest {
			continue
		}
		if sector < greatest {
			for i := count; i > 0; i-- {
				if seen[(i-1)%warpSize] == sector {
					continue next
				}
			}
		}
		seen[count%warpSize] = sector
		greatest = max(greatest, sector)
		count++
	}
	return count
}

// bankConflicts counts the extra passes that a shared access takes.
// Each pass moves 128 bytes, so wide accesses go half or a quarter of the warp at a time.
func (at *addresses) bankConflicts(mask, size uint32) (conflicts uint64) {
	shift := max(bits.TrailingZeros32(size), 2)
	width := 128 >> shift
	for phase := uint32(allLanes) >> (warpSize - width); phase != 0; phase <<= width {
		// Lanes cannot clash if they all stay within 128 bytes, or all use different banks.
		var banks, shared uint32
		least, greatest := ^uint64(0), uint64(0)
		for lane := range lanes(mask & phase) {
			bank := uint32(1) << (at[lane] / 4 % warpSize)
			banks, shared = banks|bank, shared|banks&bank
			least = min(least, at[lane])
			greatest = max(greatest, at[lane])
		}
		if shared != 0 && greatest/4-least/4 >= warpSize {
			conflicts += at.deepestBank(mask&phase, shift, width) - 1
		}
	}
	return conflicts
}

// deepestBank returns the most distinct units that the mask's lanes want from one bank.
func (at *addresses) deepestBank(mask uint32, shift, banks int) (deepest uint64) {
	var users vec // the lanes that have brought a new unit to each bank
next:
	for lane := range lanes(mask) {
		unit := at[lane] >> shift
		bank := &users[unit&uint64(banks-1)]
		for other := range lanes(*bank) {
			if at[other]>>shift == unit {
				continue next
			}
		}
		*bank |= 1 << lane
		deepest = max(deepest, uint64(bits.OnesCount32(*bank)))
	}
	return deepest
}
