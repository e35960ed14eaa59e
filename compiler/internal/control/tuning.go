package control

// These steer the choice of scoreboards, which bears on speed alone: the waits are placed afterwards,
// and are right for any choice. The table of kernels in compiler/testdata shows what a change does.
const (
	// caution multiplies typical latencies, so that scoreboards are shared only with room to spare.
	caution = 2
	// slowLatency is the typical latency, in cycles, from which a result is slow. It parts global
	// memory from shared memory and arithmetic.
	slowLatency = 100
	// toleratedShare divides a claim's latency, to give the delay that is worth a scoreboard kept free.
	toleratedShare = 32
	// rankedDepths is how many depths of loop are told apart. Deeper loops rank with the last.
	rankedDepths = 4
	// maxLoopsLeft is out of how many loops a wait may move.
	maxLoopsLeft = 4
)

// These bound the searches, so that the time for each claim is constant.
const (
	// maxNeeds is how many places are looked for at which a claim is first needed, on different paths.
	maxNeeds = 3
	// maxTouches is how many later touches of one register are looked at, for one that needs a claim.
	maxTouches = 8
	// maxSetters is how many earlier claims on a scoreboard are looked at, for the one that is done last.
	maxSetters = 4
	// reach is how many instructions are searched for a neighbour on a scoreboard.
	reach = 1024
)

// longestHeldStall is the most cycles for which an instruction keeps the scheduler while it waits for
// an arithmetic result. With a longer stall it yields, since another warp may as well take over.
const longestHeldStall = 2
