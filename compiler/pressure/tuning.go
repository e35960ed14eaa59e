package pressure

// fitSlack is the room that the least pressure must leave below a goal, for that to count as within reach.
const fitSlack = 1

// scheduledFor returns the pressure that scheduling may reach. The rest of the goal is lost to alignment.
func scheduledFor(goal int32) int32 { return goal - 2 - goal/24 }

// hoistedFor returns the pressure that hoisting may reach, which leaves some for scheduling.
func hoistedFor(goal int32) int32 { return goal - 4 - goal/8 }

// The goal of a device function, in registers above its least pressure.
const (
	calleeSlack            = 3
	calleeInstsPerRegister = 150
	calleeExtra            = 12
)

// What one more step of occupancy is worth.
const (
	stepReach = 12   // registers that may have to go
	stepShare = 0.02 // of the executed instructions
)

// worthMoreRegisters is the share of the estimated time that has to remain for occupancy to be given up.
const worthMoreRegisters = 0.9

// Bounds on the planner's tries.
const (
	maxRaises      = 2 // of the goal
	maxReschedules = 2 // after an assignment misses the goal
	maxExcess      = 4 // registers that one miss counts for
)
