package analyze

// Costs that the scheduler has no use for, in cycles. They are estimates. The rest are in package sass.
const (
	takenBranchCycles = 6   // to fetch from the target
	barrierCycles     = 20  // once the last warp has arrived
	fenceCycles       = 200 // for earlier writes to become visible, most of a trip to L2
	bankCycles        = 1   // to read a third register from one bank
)

// collisionPower is the power of the norm in demand.cycles. With 1 all demands would add up, and
// with a very high one only the largest would count. docs/analyze.md has the formula.
const collisionPower = 4

// Choosing what to report.
const (
	// defaultBlockThreads is the block size if neither the user nor the kernel gives one.
	defaultBlockThreads = 256
	// callPenalty is the instructions that a call takes off a path's length, since most calls are slow paths.
	callPenalty = 64
	// steadyTurn is the turn of a loop that is reported, by when what it prefetches is in flight.
	steadyTurn = 4
	// maxDepth is the depth of the deepest loop that is reported, since each level repeats the code inside it.
	maxDepth = 16
)

// Bounds on the work.
const (
	// tracked is how many of a scoreboard's newest instructions the model tells apart, for a DEPBAR.
	tracked = 8
	// latencyRounds is how many passes over the blocks carry what is pending around the loops.
	latencyRounds = 6
	// fittingRounds is how many times the edges are scaled to the counts of their blocks.
	fittingRounds = 16
)
