package differential

import (
	"iter"
	"math/bits"
	"slices"
)

// The evaluator is the fuzzer's oracle: an interpreter of the program's tree that gives the memory which any right
// compiler must produce. PTX leaves the order of threads open, so it has two jobs. It runs one order that PTX allows,
// and it refuses, through undefinedIf, a program whose result could depend on the order or is undefined in another way.
//
// The order is that of the earliest statement, known as min-PC reconvergence. Each statement has a set of threads that
// are ready for it, and the first statement whose set is not empty runs, for all of them at once. So threads that part
// meet again where the generator's constructs end, which is where aligned operations expect them:
//
//	                     step 1   step 2   step 3   step 4
//	0  @odd bra SKIP     all
//	1  x = x + 1                  even
//	2  SKIP:             (odd)    (odd)    all
//	3  bar.sync 0                                   all
//
// A callee's statements count as lying just after the call.
//
// A thread at a collective or a barrier is not ready, and the others run on, into later statements, later iterations or
// other functions, until rendezvous.go finds its partners. That is why calls do not use Go's stack. There is one frame
// for each path of calls, which threads enter and leave at their own pace.
//
// The invariant is that between steps each living thread is in exactly one place: a ready set of one frame, or the
// waitState. If no thread is ready while some are alive, the program deadlocks, and is refused.

// Bounds on an evaluation, past which a program counts as one that does not end.
const (
	maxSteps     = 20_000  // statements run, each for a set of threads
	maxWork      = 300_000 // steps of single threads, which is what it costs if they all part
	maxCallDepth = 12
)

// undefinedError says why PTX leaves a program's result open. It unwinds the evaluator as a panic.
type undefinedError string

func (e undefinedError) Error() string { return "the program has no defined result: " + string(e) }

func undefinedIf(condition bool, why undefinedError) {
	if condition {
		panic(why)
	}
}

// machine evaluates one block.
type machine struct {
	program *Program
	block   int
	alive   uint64
	regions []*region
	frame   *frame // of the statement that runs
	steps   int
	work    int

	waitState
	gateCleared bool // the locks in shared memory are ready for use

	temporaries []*lanes
	inUse       int
}

// frame holds a function's state for all threads that reach it by one path of calls.
type frame struct {
	*function
	caller  *frame
	site    int // the caller's statement
	depth   int
	callees []*frame

	ready []uint64 // the threads that are about to run each statement, or to pass the last one
	next  int      // no thread is ready before this statement, nor in a call before it

	values  []lanes
	defined []uint64
	args    []lanes
	results []lanes
	stored  []uint64 // the threads that have set each result
	locals  int      // its first region
}

// evaluate returns global memory as the kernel leaves it.
func (p *Program) evaluate() (memory []byte, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case undefinedError:
			err = cause
		default:
			panic(cause)
		}
	}()
	memory = p.initialMemory()
	for block := range p.blocks {
		m := &machine{program: p, block: block, alive: ones(p.threads()), regions: p.regions(memory, block)}
		m.run()
	}
	return memory, nil
}

func members(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; set != 0 && yield(bits.TrailingZeros64(set)); set &= set - 1 {
		}
	}
}

func merge(into, from *lanes, active uint64) {
	for t := range members(active) {
		into[t] = from[t]
	}
}

func (m *machine) run() {
	kernel := m.newFrame(&m.program.functions[0])
	kernel.resume(0, m.alive)
	for m.frame = kernel.earliest(); m.frame != nil; m.frame = kernel.earliest() {
		m.steps++
		m.work += bits.OnesCount64(m.frame.ready[m.frame.next])
		undefinedIf(m.steps > maxSteps || m.work > maxWork, "it runs too long")
		m.inUse = 0
		m.step(m.frame, m.frame.next)
	}
	undefinedIf(m.alive != 0, "threads wait for ever")
}

func (m *machine) newFrame(code *function) *frame {
	f := &frame{
		function: code, ready: make([]uint64, len(code.statements)+1),
		values: make([]lanes, code.variables), defined: make([]uint64, code.variables), locals: len(m.regions),
	}
	m.regions = append(m.regions, make([]*region, localArrays)...)
	return f
}

// resume makes threads ready to run a statement.
func (f *frame) resume(at int, threads uint64) {
	f.ready[at] |= threads
	for ; f != nil && threads != 0; at, f = f.site, f.caller {
		f.next = min(f.next, at)
	}
}

// earliest returns the frame, this one or below it, whose next statement is to run. It is nil if no thread is ready.
func (f *frame) earliest() *frame {
	for ; f.next < len(f.ready); f.next++ {
		if f.ready[f.next] != 0 {
			return f
		}
		for _, callee := range f.callees {
			if callee.site != f.next {
				continue
			}
			if found := callee.earliest(); found != nil {
				return found
			}
		}
	}
	return nil
}

// step runs one statement for the threads that are ready for it.
func (m *machine) step(f *frame, at int) {
	active := f.ready[at]
	f.ready[at] = 0
	if at == len(f.statements) {
		m.leave(active)
		return
	}
	s := &f.statements[at]
	args := m.values(s.args, active)
	taken := m.passing(s, active)
	f.resume(at+1, active&^taken)
	switch {
	case taken == 0:
	case s.kind == label:
		f.resume(at+1, taken)
	case s.kind == branch:
		undefinedIf(s.isUniform && taken != active, "a uniform branch diverges")
		for choice, threads := range choices(args, taken, len(s.targets)) {
			f.resume(f.find(s.targets[choice]), threads)
		}
	case s.kind == leave:
		m.leave(taken)
	case s.kind == exit:
		m.exit(taken)
	case s.op.isCall:
		m.call(at, taken, args)
	case s.op.meets != nil:
		m.wait(at, taken, args)
	default:
		results := m.newTemporaries(len(s.results))
		m.operate(s.op, taken, args, results)
		f.complete(at, taken, results)
	}
}

// find returns the place of a label.
func (f *function) find(number int) int {
	for at := range f.statements {
		if s := &f.statements[at]; s.kind == label && s.targets[0] == number {
			return at
		}
	}
	panic("differential: a branch has no target")
}

// complete gives threads the results of a statement, and lets them go on.
func (f *frame) complete(at int, threads uint64, results []*lanes) {
	for i, v := range f.statements[at].results {
		merge(&f.values[v.index], results[i], threads)
		f.defined[v.index] |= threads
	}
	f.resume(at+1, threads)
}

func (m *machine) call(at int, active uint64, args []*lanes) {
	callees := m.frame.statements[at].op.callees
	choice := args[:bit(len(callees) > 1)]
	args = args[len(choice):]
	for i, threads := range choices(choice, active, len(callees)) {
		callee := m.calleeFrame(at, &m.program.functions[callees[i]], len(args))
		for i, arg := range args {
			merge(&callee.args[i], arg, threads)
		}
		m.forget(callee, threads)
		callee.resume(0, threads)
	}
}

// calleeFrame returns the frame for calls of a function from a statement of the current frame.
func (m *machine) calleeFrame(at int, code *function, args int) *frame {
	caller := m.frame
	i := slices.IndexFunc(caller.callees, func(f *frame) bool { return f.site == at && f.function == code })
	if i >= 0 {
		return caller.callees[i]
	}
	undefinedIf(caller.depth == maxCallDepth, "the recursion is too deep")
	results := len(caller.statements[at].results)
	f := m.newFrame(code)
	f.caller = caller
	f.site = at
	f.depth = caller.depth + 1
	f.args = make([]lanes, args)
	f.results = make([]lanes, results)
	f.stored = make([]uint64, results)
	caller.callees = append(caller.callees, f)
	return f
}

// forget makes what threads left in a frame on an earlier call undefined.
func (m *machine) forget(f *frame, threads uint64) {
	for _, sets := range [][]uint64{f.defined, f.stored} {
		for i := range sets {
			sets[i] &^= threads
		}
	}
	for _, r := range m.regions[f.locals:][:localArrays] {
		if r == nil {
			continue
		}
		for t := range members(threads) {
			clear(r.defined[t*sliceSize:][:sliceSize])
		}
	}
}

func (m *machine) leave(threads uint64) {
	f := m.frame
	if f.caller == nil {
		m.exit(threads)
		return
	}
	results := make([]*lanes, len(f.results))
	for i := range results {
		undefinedIf(threads&^f.stored[i] != 0, "a function returns no value")
		results[i] = &f.results[i]
	}
	f.caller.complete(f.site, threads, results)
}

func (m *machine) exit(threads uint64) {
	m.alive &^= threads
	m.release()
}

// choices splits the threads by the value of the first argument, or gives them all choice 0 without one.
func choices(args []*lanes, active uint64, count int) iter.Seq2[int, uint64] {
	groups := make([]uint64, count)
	for t := range members(active) {
		var choice uint64
		if len(args) > 0 {
			choice = args[0][t]
		}
		undefinedIf(choice >= uint64(count), "an index is past the last target")
		groups[choice] |= 1 << t
	}
	return func(yield func(int, uint64) bool) {
		for choice, group := range groups {
			if group != 0 && !yield(choice, group) {
				return
			}
		}
	}
}

// passing returns the threads that pass a statement's guard.
func (m *machine) passing(s *statement, active uint64) uint64 {
	if s.guard == nil {
		return active
	}
	guard, passed := m.value(s.guard, active), uint64(0)
	for t := range members(active) {
		passed |= (guard[t] ^ bit(s.negated)) << t
	}
	return passed
}

func (m *machine) newTemporaries(count int) []*lanes {
	list := make([]*lanes, count)
	for i := range list {
		list[i] = m.temporary()
	}
	return list
}

func (m *machine) temporary() *lanes {
	if m.inUse == len(m.temporaries) {
		m.temporaries = append(m.temporaries, new(lanes))
	}
	m.inUse++
	return m.temporaries[m.inUse-1]
}

func (m *machine) values(exprs []*expr, active uint64) []*lanes {
	values := make([]*lanes, len(exprs))
	for i, e := range exprs {
		values[i] = m.value(e, active)
	}
	return values
}

func (m *machine) value(e *expr, active uint64) *lanes {
	if v := e.variable; v != nil {
		undefinedIf(active&^m.frame.defined[v.index] != 0, "it reads a register that it has not written")
		return &m.frame.values[v.index]
	}
	result := m.temporary()
	if e.op != nil {
		m.operate(e.op, active, m.values(e.args, active), []*lanes{result})
		return result
	}
	for t := range result {
		result[t] = e.bits
	}
	return result
}

func (m *machine) operate(o *op, active uint64, args, results []*lanes) {
	if o.exec != nil {
		o.exec(m, active, args, results)
		return
	}
	result, mask := results[0], o.results[0].mask()
	padded := [4]*lanes{result, result, result, result}
	copy(padded[:], args)
	for t := range members(active) {
		result[t] = o.pure(padded[0][t], padded[1][t], padded[2][t], padded[3][t]) & mask
	}
}
