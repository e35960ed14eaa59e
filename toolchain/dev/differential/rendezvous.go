package differential

import "math/bits"

// Collectives and barriers pair by what they are, and not by where they stand. PTX's rule is that a lane
// waits until every lane of its mask has either exited or reached an instruction with the same qualifiers
// and the same mask. So with two lanes, of which only lane 0 runs the loop twice,
//
//	for (i = lane; i < 2; i++) a = ballot(3, p);
//	b = ballot(3, q);
//
// lane 0's second a meets lane 1's b, and lane 0's b then waits for lane 1 to exit.
//
// A block barrier has two stages: the living lanes of a warp gather as for a collective, and the warp
// then counts as arrived. Who meets whom never depends on the order in which threads run. Where it
// could, the evaluator refuses the program.

// rendezvous is the meaning of an operation that waits for other threads.
type rendezvous struct {
	kind    string // operations meet only if this is the same
	aligned bool   // all living threads of the block must run it together
	negated bool   // the first argument is a predicate, to be inverted
	outputs []outcome

	// The last argument of a barrier is its number. That of a collective is its mask.
	isBarrier   bool
	onlyArrives bool // barrier.arrive
	threads     int  // the barrier's count, or 0 for the whole block
}

// outcome gives one result of a thread, by its place in the party.
type outcome func(p party, self int) uint64

// party is the threads that meet: lanes of one warp, or threads of the block.
type party struct {
	present uint64
	waiters []waiter
}

func (p party) arg(i, member int) uint64 { return p.waiters[member].args[i] }

// where returns those present whose first argument has the given value.
func (p party) where(value uint64) (set uint64) {
	for member := range members(p.present) {
		set |= bit(p.arg(0, member) == value) << member
	}
	return set
}

// waiter is a thread at a collective or a barrier.
type waiter struct {
	*rendezvous
	frame *frame
	at    int
	args  [4]uint64
	key   uint64 // the mask, or the barrier's number
}

const barrierCount = 16

// waitState holds the threads that are not ready.
type waitState struct {
	waiters   [maxThreads]waiter
	gathering uint64 // the threads that wait for others of their warp
	barriers  [barrierCount]blockBarrier
}

type blockBarrier struct {
	last    *rendezvous // the latest operation on it
	warps   int         // that have arrived
	blocked uint64
	arrived uint64 // threads that arrived without waiting, and cannot yet know that the barrier has opened
}

func (m *machine) wait(at int, threads uint64, args []*lanes) {
	r := m.frame.statements[at].op.meets
	undefinedIf(r.aligned && threads != m.alive, "not every thread reaches an aligned operation")
	for t := range members(threads) {
		w := &m.waiters[t]
		*w = waiter{rendezvous: r, frame: m.frame, at: at, key: args[len(args)-1][t]}
		for i, arg := range args {
			w.args[i] = arg[t]
		}
		w.args[0] ^= bit(r.negated)
		undefinedIf(!r.isBarrier && w.key>>(t%warpSize)&1 == 0, "a lane is not in its own mask")
		undefinedIf(r.isBarrier && w.key >= barrierCount, "there is no such barrier")
	}
	m.gathering |= threads
	m.release()
}

// release lets go the threads that wait for nobody else.
func (m *machine) release() {
	for rest := m.gathering; rest != 0; {
		t := bits.TrailingZeros64(rest)
		w, first := &m.waiters[t], t/warpSize*warpSize
		wanted := w.key << first
		if w.isBarrier {
			wanted = fullWarp << first
		}
		wanted &= m.alive
		present := m.partners(w, wanted)
		rest &^= present
		if present != wanted {
			continue
		}
		m.gathering &^= present
		if w.isBarrier {
			m.arrive(w, present)
		} else {
			m.part(party{present >> first, m.waiters[first:]}, first)
		}
	}
	for i := range m.barriers {
		m.open(&m.barriers[i])
	}
}

// partners returns those of the candidates that wait for the same thing as w.
func (m *machine) partners(w *waiter, candidates uint64) (set uint64) {
	for t := range members(candidates & m.gathering) {
		other := &m.waiters[t]
		set |= bit(other.key == w.key && other.kind == w.kind && other.onlyArrives == w.onlyArrives) << t
	}
	return set
}

// part gives each member of a party its results, and sends it on from its own site.
func (m *machine) part(p party, firstThread int) {
	results := m.newTemporaries(maxOutputs)
	for member := range members(p.present) {
		w, thread := &p.waiters[member], firstThread+member
		for i, output := range w.outputs {
			results[i][thread] = output(p, member)
		}
		w.frame.complete(w.at, 1<<thread, results)
	}
}

// arrive counts a warp in at a block barrier.
func (m *machine) arrive(w *waiter, threads uint64) {
	b := &m.barriers[w.key]
	undefinedIf(b.last != nil && b.last.threads != w.threads, "a barrier is given two counts")
	undefinedIf(b.warps > 0 && b.last.kind != w.kind, "a barrier is put to two uses at once")
	undefinedIf(b.arrived&threads != 0, "a warp may arrive twice before a barrier opens")
	b.last = w.rendezvous
	b.warps++
	if w.onlyArrives {
		b.arrived |= threads
		m.part(party{threads, m.waiters[:]}, 0)
	} else {
		b.blocked |= threads
	}
	m.open(b)
}

// open lets a barrier's threads go if all have come.
func (m *machine) open(b *blockBarrier) {
	if b.warps == 0 {
		return
	}
	wanted := b.last.threads / warpSize
	if wanted == 0 {
		wanted = int(bit(m.alive&fullWarp != 0) + bit(m.alive>>warpSize != 0))
	}
	if b.warps < wanted {
		return
	}
	incomplete := m.alive != ones(m.program.threads())
	undefinedIf(incomplete && len(b.last.outputs) > 0, "a barrier's reduction lacks threads")
	if b.blocked == m.alive {
		m.synchronize()
	}
	m.part(party{b.blocked, m.waiters[:]}, 0)
	b.warps = 0
	b.blocked = 0
}

// synchronize notes that all that any thread has done comes before all that any will do.
func (m *machine) synchronize() {
	for _, r := range m.regions {
		if r != nil {
			r.written = 0
			r.seenByOthers = 0
		}
	}
	for i := range m.barriers {
		if b := &m.barriers[i]; b.warps == 0 {
			b.arrived = 0
		}
	}
}
