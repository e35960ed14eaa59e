package emulator

import "fmt"

const (
	allocationAlignment = 256
	garbageByte         = 0xcd

	// Each allocation has a slot of the address space to itself, so a lookup is a shift, and an overrun hits nothing.
	slotShift     = 36
	firstSlot     = 16
	maxAllocation = 1 << (slotShift - 1)
)

// span is addressable memory together with its poison.
type span struct {
	data []byte
	// undefined has, for each byte of data, the bits that hold no defined value. Nil means that there are none.
	undefined []byte
}

func (s *span) poison(from, to uint64) {
	fillBytes(s.data[from:to], garbageByte)
	fillBytes(s.undefined[from:to], 0xff)
}

func (s *span) write(offset uint64, data []byte) {
	copy(s.data[offset:], data)
	if len(data) == len(s.data) {
		s.undefined = nil
	} else if s.undefined != nil {
		clear(s.undefined[offset:][:len(data)])
	}
}

func fillBytes(b []byte, value byte) {
	if len(b) == 0 {
		return
	}
	b[0] = value
	for done := 1; done < len(b); done *= 2 {
		copy(b[done:], b[:done])
	}
}

type allocation struct {
	span
	base     uint64
	readOnly bool // for kernels
}

type globalMemory struct {
	slots       []*allocation // nil once freed
	used, limit uint64
}

// allocate returns poisoned memory.
func (m *globalMemory) allocate(size uint64) (*allocation, error) {
	a, err := m.allocateZeros(size, allocationAlignment)
	if err != nil {
		return nil, err
	}
	a.undefined = make([]byte, size)
	a.poison(0, size)
	return a, nil
}

func (m *globalMemory) checkRoom(size uint64) error {
	if size > m.limit-m.used || size > maxAllocation {
		return fmt.Errorf("cannot allocate %d bytes: the emulator's memory limit is %d bytes, of which %d are in use",
			size, min(m.limit, maxAllocation), m.used)
	}
	return nil
}

func (m *globalMemory) allocateZeros(size, alignment uint64) (*allocation, error) {
	if err := m.checkRoom(size); err != nil {
		return nil, err
	}
	// The middle of every allocation lies on a 4 GiB boundary, to expose address arithmetic that drops a carry.
	middle := uint64(firstSlot+len(m.slots))<<slotShift + maxAllocation
	a := &allocation{span: span{data: make([]byte, size)}, base: middle - size/2/alignment*alignment}
	m.slots = append(m.slots, a)
	m.used += size
	return a, nil
}

func (m *globalMemory) free(address uint64) error {
	a := m.slotOf(address)
	if a == nil || a.base != address || a.readOnly {
		return fmt.Errorf("cannot free %#x: no allocation starts there", address)
	}
	m.used -= uint64(len(a.data))
	m.slots[address>>slotShift-firstSlot] = nil
	return nil
}

// slotOf returns the allocation nearest to address, which need not contain it, or nil.
func (m *globalMemory) slotOf(address uint64) *allocation {
	if slot := address>>slotShift - firstSlot; slot < uint64(len(m.slots)) {
		return m.slots[slot]
	}
	return nil
}

func (m *globalMemory) locate(address, size uint64) (*allocation, uint64, error) {
	a := m.slotOf(address)
	if a == nil {
		return nil, 0, fmt.Errorf("%d bytes at %#x lie in no allocation", size, address)
	}
	offset, length := address-a.base, uint64(len(a.data))
	if offset > length || size > length-offset {
		return nil, 0, fmt.Errorf("%d bytes at offset %d lie outside the %d-byte allocation at %#x",
			size, int64(offset), length, a.base)
	}
	return a, offset, nil
}
