// Package emulator runs the encoded machine code of a cubin on the CPU.
//
// Where hardware may do several things with faulty code, it does the one most likely to expose the fault, and reports
// it. docs/emulator.md is the user's guide. To read the code, start with these files:
//
//	translate.go  turns each instruction, once, into a closure
//	warp.go       is the interpreter's loop
//	compute.go    runs pure instructions, and poison.go tracks their undefined bits
//	converge.go   splits and joins the lanes of a warp
//	memory.go     loads and stores, and race.go finds races in shared memory
//	grid.go       schedules blocks, and block.go their warps
//
// The arithmetic, here and in package arith, shares no code with the compiler's constant folding, which it checks.
package emulator

import (
	"cmp"
	"io"
	"runtime"
)

// Defaults of Options.
const (
	DefaultMemoryLimit = 4 << 30
	DefaultStepLimit   = 200_000_000
	DefaultHeapSize    = 8 << 20
	DefaultStackSize   = 1 << 10 // the CUDA driver's
)

// Options configures a Device. The zero value is ready to use.
type Options struct {
	MemoryLimit uint64    // bytes of global memory, module variables included
	StepLimit   uint64    // warp instructions that may run before a block must finish
	HeapSize    uint64    // bytes that a kernel's malloc can hand out
	StackSize   uint64    // bytes of stack for each thread, unless the kernel declares more
	Workers     int       // blocks run at once; 0 means one for each core
	MUFUSeed    uint64    // if not 0, MUFU results stray, by this seed, within the error of hardware
	Output      io.Writer // receives what kernels print; nil discards it

	// ClusterRank is the rank, below 16, that each sm_90 block has in its cluster. Its shared addresses must carry it.
	ClusterRank uint

	// Profile, if not nil, is told after each successful launch how often each instruction was issued.
	Profile func(launch Launch, executed []uint64)
	// Watch, if not nil, is told of each load and store of global memory, by as many goroutines as there are Workers.
	Watch func(Access)

	// These let a kernel run on that races on purpose, or copies uninitialized padding.
	IgnoreRaces, IgnoreUninitialized bool
}

// Device is one emulated GPU. It runs cubins of every target.
// It is not safe for concurrent use; separate devices are independent.
type Device struct {
	options  Options
	memory   globalMemory
	params   *allocation // bank 0 of the latest launch
	heap     heap
	launches uint64
}

// NewDevice returns a device with no memory allocated.
func NewDevice(options Options) *Device {
	options.MemoryLimit = cmp.Or(options.MemoryLimit, DefaultMemoryLimit)
	options.StepLimit = cmp.Or(options.StepLimit, DefaultStepLimit)
	options.HeapSize = cmp.Or(options.HeapSize, DefaultHeapSize)
	options.StackSize = cmp.Or(options.StackSize, DefaultStackSize)
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if options.Output == nil {
		options.Output = io.Discard
	}
	params := &allocation{base: firstSlot << slotShift, readOnly: true}
	memory := globalMemory{slots: []*allocation{params}, limit: options.MemoryLimit}
	return &Device{options: options, memory: memory, params: params}
}

// Allocate returns the address of size uninitialized bytes of global memory, aligned to 256.
func (d *Device) Allocate(size uint64) (uint64, error) {
	a, err := d.memory.allocate(size)
	if err != nil {
		return 0, err
	}
	return a.base, nil
}

// Free releases what Allocate returned. The address is never used again.
func (d *Device) Free(address uint64) error {
	return d.memory.free(address)
}

// Write copies data to global memory, or to a module's variable.
func (d *Device) Write(address uint64, data []byte) error {
	a, offset, err := d.memory.locate(address, uint64(len(data)))
	if err != nil {
		return err
	}
	a.write(offset, data)
	return nil
}

// Read fills data from global memory, or from a module's variable. A byte that nothing has written reads as 0xCD.
func (d *Device) Read(address uint64, data []byte) error {
	a, offset, err := d.memory.locate(address, uint64(len(data)))
	if err != nil {
		return err
	}
	copy(data, a.data[offset:])
	return nil
}
