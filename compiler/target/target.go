// Package target holds what differs between the supported GPUs, as data.
package target

import (
	"fmt"
	"strings"
)

// Limits that every supported GPU shares.
const (
	WarpSize          = 32
	MaxBlockThreads   = 1024
	RegistersPerSM    = 65536
	MaxRegisters      = 255 // per thread, as a kernel declares them
	ReservedRegisters = 2   // of the declared count, the hardware keeps the top two
	MaxStaticShared   = 48 << 10
)

// ClusterRankShift places a block's rank in its cluster within an sm_90 shared address.
const ClusterRankShift = 24

// Offsets in constant bank 0 that every supported GPU shares.
const (
	BlockDimOffset      = 0x0  // three words
	GridDimOffset       = 0xc  // three words
	SharedWindowOffset  = 0x18 // generic address of shared address 0
	LocalWindowOffset   = 0x20 // generic address of local address 0
	StackTopOffset      = 0x28 // a kernel's initial R1
	DynamicSharedOffset = 0x2c // bytes of dynamic shared memory
)

// Constant banks.
const (
	ParamBank   = 0 // launch values and kernel parameters
	LiteralBank = 2 // constants of one kernel that no immediate can hold
	DataBank    = 3 // .const variables
	AddressBank = 4 // 64-bit addresses of .global variables and system functions
)

// Target describes one GPU architecture.
type Target struct {
	Name string
	SM   int // 86 for sm_86
	// Specific marks sm_90a, whose cubins load on that architecture alone.
	Specific bool

	ConstWindowOffset uint32 // in bank 0: generic address of bank 3
	DescriptorOffset  uint32 // in bank 0: the global memory descriptor
	ParamOffset       uint32 // in bank 0: the first kernel parameter

	// SharedBase is the shared address of a kernel's first variable. The system owns what lies below.
	SharedBase uint32

	MaxWarpsPerSM  int
	MaxBlocksPerSM int
	SharedPerSM    int
	MaxBlockShared int // static plus dynamic
}

// The supported targets.
var (
	SM80 = &Target{
		Name: "sm_80", SM: 80, ConstWindowOffset: 0x50, DescriptorOffset: 0x118, ParamOffset: 0x160,
		MaxWarpsPerSM: 64, MaxBlocksPerSM: 32, SharedPerSM: 164 << 10, MaxBlockShared: 163 << 10,
	}
	SM86 = &Target{
		Name: "sm_86", SM: 86, ConstWindowOffset: 0x50, DescriptorOffset: 0x118, ParamOffset: 0x160,
		MaxWarpsPerSM: 48, MaxBlocksPerSM: 16, SharedPerSM: 100 << 10, MaxBlockShared: 99 << 10,
	}
	SM89 = &Target{
		Name: "sm_89", SM: 89, ConstWindowOffset: 0x50, DescriptorOffset: 0x118, ParamOffset: 0x160,
		MaxWarpsPerSM: 48, MaxBlocksPerSM: 24, SharedPerSM: 100 << 10, MaxBlockShared: 99 << 10,
	}
	SM90  = hopper("sm_90", false)
	SM90a = hopper("sm_90a", true)

	// All lists the targets, oldest first.
	All = []*Target{SM80, SM86, SM89, SM90, SM90a}
)

func hopper(name string, specific bool) *Target {
	return &Target{
		Name: name, SM: 90, Specific: specific,
		ConstWindowOffset: 0xd0, DescriptorOffset: 0x208, ParamOffset: 0x210, SharedBase: 0x400,
		MaxWarpsPerSM: 64, MaxBlocksPerSM: 32, SharedPerSM: 228 << 10, MaxBlockShared: 227 << 10,
	}
}

// Lookup returns the target with the given name, such as "sm_86".
func Lookup(name string) (*Target, error) {
	names := make([]string, len(All))
	for i, t := range All {
		if t.Name == name {
			return t, nil
		}
		names[i] = t.Name
	}
	return nil, fmt.Errorf("unknown architecture %q: use one of %s", name, strings.Join(names, ", "))
}
