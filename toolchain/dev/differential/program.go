// Package differential tests the compiler on random PTX programs. It evaluates each program directly,
// compares the result with that of compiled code, and shrinks a program on which they differ.
//
// The evaluator refuses a program whose result PTX does not define. So the generator only has to make
// such programs rare, and the shrinker may try any edit.
//
//	program.go     the syntax tree, which print.go writes as PTX
//	ops*.go        each operation's text beside its meaning
//	generate*.go   makes a program from a seed
//	evaluate.go    runs it, with rendezvous.go and memory.go
//	check.go       compiles it, runs the cubin on the emulator, and compares
//	shrink.go      makes a failing program small
//
// The meanings follow the PTX manual, and share no code with the compiler or the emulator.
package differential

import "math"

// class is the type of a value. Floats and addresses have classes of their own because their bits
// are not all defined: they reach integers only through operations that hide NaN payloads, or never.
type class uint8

const (
	b16 class = iota
	b32
	b64
	pred
	f16
	bf16
	f16x2
	f32
	f64
	addr
	addr32 // in shared memory
	classCount

	dataClasses = addr // the classes below this one
)

// Roles are operand classes that tell the generator which values are legal or telling.
const (
	shiftAmount = classCount + iota
	fieldBound  // a position or length of up to 255
	selector    // for prmt
	truthTable  // an immediate
	divisor16   // neither 0 nor -1
	divisor32
	divisor64
)

var classes = [classCount]struct {
	register string // its type in PTX
	prefix   string
	width    int
}{
	b16: {"b16", "%rs", 16}, b32: {"b32", "%r", 32}, b64: {"b64", "%rd", 64}, pred: {"pred", "%p", 1},
	f16: {"b16", "%h", 16}, bf16: {"b16", "%bh", 16}, f16x2: {"b32", "%hh", 32}, f32: {"f32", "%f", 32},
	f64: {"f64", "%fd", 64}, addr: {"b64", "%ad", 64}, addr32: {"b32", "%a", 32},
}

// plain returns the class of the values in a role.
func (c class) plain() class {
	switch {
	case c < classCount:
		return c
	case c >= divisor16:
		return b16 + c - divisor16
	}
	return b32
}

func (c class) width() int   { return classes[c].width }
func (c class) mask() uint64 { return ones(c.width()) }

func ones(width int) uint64 { return math.MaxUint64 >> (64 - width) }

func signExtend(bits uint64, width int) int64 { return int64(bits<<(64-width)) >> (64 - width) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// A block has at most this many threads, so that a set of them is one word.
const maxThreads = 64

// lanes holds one value for each thread of a block.
type lanes [maxThreads]uint64

// op is one instruction or a short sequence. A guard goes on the last instruction.
type op struct {
	// text has an instruction a line. $A, $B... stand for the results, and $a, $b... for the arguments.
	text          string
	results, args []class

	// One of these gives the meaning.
	pure   func(a, b, c, d uint64) uint64
	exec   func(m *machine, active uint64, args, results []*lanes)
	meets  *rendezvous // it waits for other threads, so it is always a statement of its own
	isCall bool        // likewise; with several callees, the first argument chooses

	registersOnly bool                 // takes no immediates
	unguarded     bool                 // takes no guard
	callees       []int                // the functions that the text names
	direct        func(callee int) *op // for a call with a choice, the call of just that function
	moduleNeeds   []string             // declarations
	functionNeeds string
}

// spread says how much a value may vary within a block.
type spread uint8

const (
	uniform spread = iota
	// mostlyUniform values are computed from uniform ones, but under control flow that may diverge.
	mostlyUniform
	varying
)

type variable struct {
	index  int
	class  class
	spread spread
}

// expr is an operation on other expressions, a variable, or else a constant. It never changes once made.
type expr struct {
	class    class
	op       *op
	args     []*expr
	variable *variable
	bits     uint64
	viaMove  bool // the constant goes through a register

	spread spread
	size   int
	bound  bool // valid only where it was made
}

func (e *expr) isConstant() bool { return e.op == nil && e.variable == nil }

func constant(c class, bits uint64) *expr { return &expr{class: c, bits: bits & c.mask(), size: 1} }

func read(v *variable) *expr { return &expr{class: v.class, variable: v, spread: v.spread, size: 1} }

// readHere reads a variable that is not set on all paths, or that later code must not count on.
func readHere(v *variable) *expr {
	e := read(v)
	e.bound = true
	return e
}

func apply(o *op, args ...*expr) *expr {
	e := &expr{class: o.results[0], op: o, args: args, size: 1}
	for _, arg := range args {
		e.spread = max(e.spread, arg.spread)
		e.size += arg.size
		e.bound = e.bound || arg.bound
	}
	return e
}

type statementKind uint8

const (
	operation statementKind = iota
	label
	branch // to targets[0], or to targets[args[0]]
	leave  // the function
	exit   // the kernel
)

// statement is one step of a function. Its arguments are evaluated before its guard, and whatever that is.
type statement struct {
	kind    statementKind
	guard   *expr
	negated bool
	op      *op
	results []*variable
	args    []*expr
	targets []int // a label's own number comes first

	isUniform bool // bra.uni
	outOfLine bool // the code from this label to the next is printed after the rest
	viaEnd    bool // a kernel leaves by a branch to its last instruction
}

type function struct {
	header     string // empty for the kernel
	variables  int
	statements []statement
}

// Program is a kernel with its functions, its launch and its input.
type Program struct {
	seed         uint64
	functions    []function // the kernel comes first
	blocks       int
	block        [2]int
	scalars      []*expr // the constants that follow the pointers in the kernel's parameters
	aggregate    aggregate
	constPointer bool   // a parameter points to constant memory
	bounds       string // directives that follow the kernel's parameters
	legacy       bool   // it is for a target before sm_70, whose votes and shuffles have no mask
	input        []byte // the table that kernels read, then each thread's scratch memory
	outputs      int    // 64-bit words for each thread
}

func (p *Program) threads() int { return p.block[0] * p.block[1] }

// visit calls f for each operation in the statement.
func (s *statement) visit(f func(*op)) {
	var walk func(*expr)
	walk = func(e *expr) {
		if e != nil && e.op != nil {
			f(e.op)
			for _, arg := range e.args {
				walk(arg)
			}
		}
	}
	if s.op != nil {
		f(s.op)
	}
	walk(s.guard)
	for _, arg := range s.args {
		walk(arg)
	}
}

// reachable lists the kernel and the functions that it may call.
func (p *Program) reachable() []int {
	order, seen := []int{0}, make([]bool, len(p.functions))
	for next := 0; next < len(order); next++ {
		for _, s := range p.functions[order[next]].statements {
			s.visit(func(o *op) {
				for _, callee := range o.callees {
					if !seen[callee] {
						seen[callee] = true
						order = append(order, callee)
					}
				}
			})
		}
	}
	return order
}
