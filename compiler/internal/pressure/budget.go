package pressure

import (
	"cmp"

	"github.com/rules-cubin/rules_cubin/compiler/internal/abi"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// A Budget says how many registers a kernel may use, and which counts cost it occupancy.
// Its counts leave out the registers that the hardware reserves.
type Budget struct {
	Limit int32

	target  *target.Target
	threads int // in a block, if the kernel says
	shared  int
}

// registerUnit is the granularity with which the hardware hands out registers.
const registerUnit = 8

// NewBudget reads the limits of a kernel. maxRegisters, unless it is 0, is for a kernel that sets none.
func NewBudget(t *target.Target, kernel *ptx.Function, shared, maxRegisters int) Budget {
	b := Budget{target: t, shared: shared}
	bounds := cmp.Or(kernel.RequiredThreads, kernel.MaxThreads)
	b.threads = int(min(int64(bounds[0])*int64(bounds[1])*int64(bounds[2]), target.MaxBlockThreads))
	limit := target.MaxRegisters
	if b.threads == 0 && maxRegisters > 0 {
		limit = maxRegisters
	}
	limit = min(cmp.Or(int(kernel.MaxRegisters), limit), target.MaxRegisters)
	if b.threads > 0 {
		warps := (b.threads + target.WarpSize - 1) / target.WarpSize
		// A demand that no number of registers meets is ignored.
		blocks := int(kernel.MinBlocksPerSM)
		if blocks > 1 && blocks <= t.MaxBlocksPerSM && blocks*warps <= t.MaxWarpsPerSM {
			warps *= blocks
		}
		limit = min(limit, b.target.RegistersForWarps(warps))
	}
	b.Limit = int32(max(limit, abi.MinRegisters) - target.ReservedRegisters)
	return b
}

// warps returns how many warps an SM holds of a kernel with the given number of registers.
func (b *Budget) warps(registers int32) int {
	declared := int(registers) + target.ReservedRegisters
	if b.threads == 0 {
		return b.target.WarpsForRegisters(declared)
	}
	return b.target.Occupancy(declared, b.threads, b.shared).Warps
}

// granted returns how many registers a kernel gets when it asks for the given number.
func granted(registers int32) int32 {
	units := (registers + target.ReservedRegisters + registerUnit - 1) / registerUnit
	return units*registerUnit - target.ReservedRegisters
}

// stepBelow returns the most registers that give a higher occupancy than the given number, or 0.
func (b *Budget) stepBelow(registers int32) int32 {
	for top := granted(registers) - registerUnit; top > 0; top -= registerUnit {
		if b.warps(top) > b.warps(registers) {
			return top
		}
	}
	return 0
}

// stepAbove returns the most registers that give the same occupancy as the given number.
func (b *Budget) stepAbove(registers int32) int32 {
	top := granted(registers)
	for top < b.Limit && b.warps(min(top+registerUnit, b.Limit)) == b.warps(min(registers, b.Limit)) {
		top += registerUnit
	}
	return min(top, b.Limit)
}
