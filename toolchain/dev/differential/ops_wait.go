package differential

import (
	"fmt"
	"math/bits"
	"strings"
)

// How often a thread goes round a loop that polls depends on the order in which threads run. So such loops
// stay inside one operation's text, where the shrinker cannot break them, and the operation means only
// its net effect: a lock around an addition is that addition.

// The second half of the counters is for sequences that add to a word in ways of their own.
const (
	groupSum   = counterSize / 2
	swappedSum = groupSum + 4
	lockedSums = groupSum + 8 // a word for each lock, and for each block if the lock is in shared memory
)

// addition returns a sequence that adds each thread's $b to the counter at $a plus offset.
func addition(offset int, text string) *op {
	t := transfer{space: global, address: addr, offset: offset, element: integer{width: 32}, count: 1}
	o := t.atomic(atomics()[0], adding)
	o.text = strings.ReplaceAll(text, "SUM", fmt.Sprint("$a+", offset))
	o.unguarded = true
	o.registersOnly = true
	return o
}

// The sum is the same whichever lanes happen to be together.
var groupAddition = addition(groupSum, `activemask.b32 %tw
redux.sync.add.u32 %uw, $b, %tw
mov.u32 %vw, %lanemask_lt
and.b32 %vw, %vw, %tw
setp.eq.u32 %tp, %vw, 0
@%tp red.global.add.u32 [SUM], %uw`)

// Threads retry because others got in first, but none waits for another.
var swappingAddition = addition(swappedSum, `{
ld.relaxed.gpu.global.u32 %tw, [SUM]
AGAIN:
mov.b32 %uw, %tw
add.u32 %vw, %uw, $b
atom.global.cas.b32 %tw, [SUM], %uw, %vw
setp.ne.u32 %tp, %tw, %uw
@%tp bra AGAIN
}`)

// arrays are the module's variables that the sequences use, with a copy in shared and one in global memory.
type array struct {
	name  string
	words int
}

var (
	gates     = array{"gates", 4}              // a lock, the next ticket, the ticket being served, and a float
	mailboxes = array{"mailboxes", maxThreads} // for each thread's own use
	batons    = array{"batons", maxThreads}    // each written by one thread and polled by another
)

func (a array) in(s space) string { return string(s[1:]) + "_" + a.name }

func (a array) declaration(s space) string {
	return fmt.Sprintf("%s .align 16 .b32 %s[%d];\n", s, a.in(s), a.words)
}

// threadIndex sets %tw to the thread's number in its block, or in the grid for global memory.
// A grid of two blocks has a warp in each.
func threadIndex(s space) string {
	text := "mov.u32 %tw, %tid.y\nmov.u32 %uw, %ntid.x\nmov.u32 %vw, %tid.x\nmad.lo.u32 %tw, %tw, %uw, %vw"
	if s == global {
		text += "\nmov.u32 %uw, %ctaid.x\nmad.lo.u32 %tw, %uw, 32, %tw"
	}
	return text
}

// ownWord sets a register to the address of the thread's word of the array.
func (a array) ownWord(s space, register string) string {
	return fmt.Sprintf("%s\nmov.u64 %s, %s\nmad.wide.u32 %[2]s, %%tw, 4, %[2]s", threadIndex(s), register, a.in(s))
}

// clearGates must come before any use of the gates in shared memory.
var clearGates = &op{
	text: threadIndex(shared) + "\nsetp.eq.u32 %tp, %tw, 0\n" +
		"@%tp st.shared.v4.b32 [" + gates.in(shared) + "], {%tw, %tw, %tw, %tw}\nbar.sync 0",
	moduleNeeds: []string{gates.declaration(shared)}, unguarded: true,
	exec: func(m *machine, _ uint64, _, _ []*lanes) { m.gateCleared = true },
}

// withSharedGates makes an operation depend on clearGates.
func withSharedGates(o *op) *op {
	exec := o.exec
	o.moduleNeeds = append(o.moduleNeeds, gates.declaration(shared))
	o.exec = func(m *machine, active uint64, args, results []*lanes) {
		undefinedIf(!m.gateCleared, "it uses a lock that it has not cleared")
		exec(m, active, args, results)
	}
	return o
}

// floatAtomics become loops that retry. Each returns the sum of the low bytes of its arguments, which it forms
// in shared memory. Some also add to a word that all threads share, and that none reads.
var floatAtomics = func() (list []*op) {
	own := mailboxes.ownWord(shared, "%td") + `
and.b32 %tw, $a, 255
cvt.rn.f32.u32 %tf, %tw
st.shared.f32 [%td], %tf
and.b32 %tw, $b, 255
cvt.rn.f32.u32 %uf, %tw
atom.shared.add.f32 %tf, [%td], %uf
`
	pot := "[" + gates.in(shared) + "+12], %uf\n"
	for _, more := range []string{"", "red.shared.add.f32 " + pot, "atom.shared.add.f32 %tf, " + pot} {
		list = append(list, withSharedGates(&op{
			text:    own + more + "ld.shared.f32 %tf, [%td]\ncvt.rzi.u32.f32 $A, %tf",
			results: of(b32), args: of(b32, b32), unguarded: true, moduleNeeds: []string{mailboxes.declaration(shared)},
			exec: func(_ *machine, active uint64, args, results []*lanes) {
				for t := range members(active) {
					results[0][t] = args[0][t]&255 + args[1][t]&255
				}
			},
		}))
	}
	return list
}()

// contended charges an operation for the tries that threads may waste: one each for every other thread.
func contended(o *op) *op {
	const stepsPerTry = 8
	exec := o.exec
	o.exec = func(m *machine, active uint64, args, results []*lanes) {
		threads := bits.OnesCount64(active)
		m.work += threads * threads * stepsPerTry
		exec(m, active, args, results)
	}
	return o
}
