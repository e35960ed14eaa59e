package ir

// A Phase says how far a function has come. Each adds a rule to those before it, which Check enforces.
type Phase uint8

// The phases, in order.
const (
	Built       Phase = iota // well-formed SSA, of generic operations and SASS opcodes
	Expanded                 // no value is wider than a word
	OneReturn                // a device function has one Return, and its return address is a parameter
	NormalLoops              // each loop has a preheader and one latch
	Converged                // no instruction has a member mask
	Selected                 // no generic arithmetic is left
	Legal                    // each operand is one that its slot can take
	SplitEdges               // no edge that carries phi arguments is critical
	Allocated                // each value has a register or a stack slot

	numPhases
)

var phaseNames = [numPhases]string{
	"built", "expanded", "one-return", "normal-loops", "converged", "selected", "legal", "split-edges", "allocated",
}

func (p Phase) String() string { return phaseNames[p] }
