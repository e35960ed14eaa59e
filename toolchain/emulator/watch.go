package emulator

// Access is one thread's load or store of a few bytes of global memory. Atomics and asynchronous copies are left out.
type Access struct {
	Block   uint64 // counted along x first
	Thread  int    // within the block, likewise
	Phase   uint32 // grows with each block barrier or fence that the thread's warp passes
	Address uint64
	Size    uint32
	Store   bool
	Changes bool // a store of something other than what is there
}

// watch tells Options.Watch of an access to a region of global memory. For a store, it gets the data, and runs first.
func (w *warp) watch(a *access, stored []source, at *addresses, r region) {
	if w.block.options.Watch == nil {
		return
	}
	var changed uint32
	var old vec
	for i, s := range stored {
		a.gather(&old, r.memory.data, at, r.mask, i)
		changed |= a.differences(&old, w.read(s), r.mask)
	}
	for lane := range lanes(r.mask) {
		w.block.options.Watch(Access{
			Block: w.block.number, Thread: w.index*warpSize + lane, Phase: w.stamp / maxWarps,
			Address: r.memory.base + at[lane], Size: a.size, Store: stored != nil, Changes: changed>>lane&1 != 0,
		})
	}
}
