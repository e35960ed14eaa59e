package crosscheck

import "github.com/rules-cubin/rules_cubin/toolchain/emulator"

// A raceFinder watches a launch for races in global memory. Made-up strides can make the outputs of two threads
// overlap, and then the order of their instructions decides the result, which each compiler is free to choose.
type raceFinder struct {
	stores, loads map[uint64]emulator.Access // the latest, by byte
	found         bool
}

func newRaceFinder() *raceFinder {
	return &raceFinder{stores: map[uint64]emulator.Access{}, loads: map[uint64]emulator.Access{}}
}

// unordered reports whether two threads make the accesses with no barrier between. The zero Access is none at all.
func unordered(earlier, later emulator.Access) bool {
	if earlier.Size == 0 {
		return false
	}
	return earlier.Block != later.Block || earlier.Thread != later.Thread && earlier.Phase == later.Phase
}

func (f *raceFinder) watch(a emulator.Access) {
	for address := a.Address; address < a.Address+uint64(a.Size) && !f.found; address++ {
		store := f.stores[address]
		if !a.Store {
			f.found = unordered(store, a)
			f.loads[address] = a
			continue
		}
		// Threads that store the same value do not race, as when all lanes store the result of a reduction.
		overwrites := unordered(store, a) && store.Stored[address-store.Address] != a.Stored[address-a.Address]
		f.found = overwrites || unordered(f.loads[address], a)
		f.stores[address] = a
	}
}
