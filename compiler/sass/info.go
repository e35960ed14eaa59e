package sass

import (
	"sync/atomic"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Info describes an operation. It must not be modified.
type Info struct {
	Dsts  int    // the first Dsts slots are written
	Slots []Slot // indexed as Inst.Args
	Mods  Mods   // the fields and flags that the operation has
	Flags OpFlags
	Space Space

	name  string
	forms []*form
}

// Info describes the operation on sm_86, or in the nearest encoding that has it. Slot order and widths
// are the same on every target.
func (op Op) Info() *Info {
	if info := anyInfos[op].Load(); info != nil {
		return info
	}
	return op.findInfo()
}

// anyInfos caches what Info returns.
var anyInfos [NumOps]atomic.Pointer[Info]

func (op Op) findInfo() *Info {
	info := op.infoAt(lifetimes[op].nearest(sm86))
	anyInfos[op].Store(info)
	return info
}

// InfoFor describes the operation on one target.
func (op Op) InfoFor(t *target.Target) *Info { return op.infoAt(t.Encoding) }

// Supported reports whether the target has the operation.
func (op Op) Supported(t *target.Target) bool { return len(op.InfoFor(t).forms) > 0 }

// Flags returns the operation's flags.
func (op Op) Flags() OpFlags { return table[op].flags }

// Has reports whether the operation has any of the flags.
func (op Op) Has(f OpFlags) bool { return table[op].flags&f != 0 }

// Width returns how many consecutive registers a register in the slot covers. The first is a
// multiple of the width, or of 4 if the width is greater.
func (i *Info) Width(m Mods, slot int) int { return i.Slots[slot].width.of(m) }

// Slot describes one operand position.
type Slot struct {
	Name  string
	File  Kind         // the register file; KindNone if the slot takes no register
	Kinds KindSet      // what some form of the operation takes here
	Flags OperandFlags // allowed on registers and constants; immediates take none
	Role  Role
	Port  Port
	// Min and Max bound an immediate. Min is negative if the field is signed, and a 32-bit
	// immediate takes any bits.
	Min, Max int64
	Default  Operand // what the zero Operand means

	width width
}

// Fits reports whether the slot takes an immediate with these bits.
func (s *Slot) Fits(bits uint32) bool {
	v := int64(bits)
	if s.Min < 0 {
		v = int64(int32(bits))
	}
	return s.Kinds.Has(KindImm) && v >= s.Min && v <= s.Max
}

// Role says what a slot is for.
type Role uint8

// The roles.
const (
	RoleData       Role = iota
	RoleBase            // an address's register
	RoleUniform         // a uniform register added to an address
	RoleDescriptor      // the global memory descriptor, or an addend under UniformBase
	RoleOffset          // an address's immediate
)

// Port is the position of a source in an arithmetic instruction. A is always a register, and at
// most one of B and C is anything else.
type Port uint8

// The ports.
const (
	NoPort Port = iota
	PortA
	PortB
	PortC
)

// Reuse returns the port's bit in Control.Reuse.
func (p Port) Reuse() uint8 { return 1 << p >> 1 }

// OpFlags are an operation's properties. Passes ask for these, and the order of the Op constants means nothing.
type OpFlags uint32

// The properties.
const (
	MayLoad OpFlags = 1 << iota
	MayStore
	SideEffects // must run even if nothing reads its results
	Convergent  // depends on which lanes run it together
	Branch      // may continue elsewhere than at the next instruction, and so ends a block
	Steers      // decides when or where lanes run: a branch, a barrier of any kind, a wait, a trap or a trigger
	Regroups    // other lanes may run with this one afterwards
	Pinned      // its place among its neighbours matters, so no instruction moves across it
	UniformPath // runs once per warp, and its guard is a UP

	PlainAccess // a load or a store of Mods.Bytes() consecutive bytes for each lane
	descriptor  // its address may come with the global memory descriptor; see Op.TakesDescriptor

	// The format of the sources, unless they are integers or the modifiers decide.

	ReadsF32
	ReadsF64
	ReadsHalves
	Converts // from the type Mods.From() to Mods.Type()

	// How the sources may change places.

	Commutative      // the first two may be swapped
	CommutesMirrored // the same, if the comparison is mirrored
	CommutesNegated  // the same, if the predicate after them is negated
	CommutesAll      // any of three may be swapped, in LOP3 if the truth table follows
)

// TakesDescriptor reports whether the operation's address needs the global memory descriptor.
func (op Op) TakesDescriptor(m Mods) bool {
	return op.Has(descriptor) && !m.Has(UniformBase) && !m.ComparesFirst()
}

// Space is the memory that an operation reaches.
type Space uint8

// The spaces. LDGSTS counts as generic, as it reads global memory and writes shared.
const (
	NoSpace Space = iota
	GenericSpace
	GlobalSpace
	SharedSpace
	LocalSpace
	ConstSpace
)

// Class groups the instructions that are timed alike.
type Class uint8

// The classes.
const (
	ClassNone      Class = iota // no results: NOP, YIELD, PMTRIG
	ClassALU                    // integer, logic, comparisons, selection, F2FP, I2FP
	ClassFMA                    // FADD, FMUL, FFMA
	ClassIMAD                   // IMAD, IDP, VIADD: the FMA pipe's integer half
	ClassIMADWide               // IMADWide and IMADHi, whose halves are timed apart
	ClassFP16                   // half pairs
	ClassFP16F32                // half operations with an FP32 result
	ClassFP16MMA                // HFMA2.MMA
	ClassFP64                   // variable latency on sm_86 and sm_89
	ClassPredicate              // P2R, R2P
	ClassVote                   // VOTE
	ClassCS2R                   // CS2R, LEPC, RPCMOV

	ClassMMASmall  // HMMA 1688 of halves and 1684 of TF32; IMMA 8816, 8832; BMMA 88128
	ClassMMAMedium // IMMA 16816, and 16832 of 4 bits; BMMA 168128
	ClassMMALarge  // the rest of HMMA, IMMA and BMMA
	ClassDMMA

	ClassUniform     // uniform arithmetic
	ClassUniformMove // UMOV
	ClassULDC
	ClassVoteU
	ClassR2UR
	ClassToUniform // variable latency into a UR: S2UR, REDUX

	ClassXU       // MUFU, conversions, FCHK, POPC, FLO, BREV
	ClassS2R      // S2R, B2R
	ClassConstant // LDC
	ClassShared   // shared memory, mbarriers
	ClassGlobal   // global, local and generic memory
	ClassShuffle  // SHFL, MATCH, MOVM
	ClassBMOV

	ClassBranch  // branches, calls, EXIT, convergence barriers, WARPSYNC, NANOSLEEP, BPT
	ClassBarrier // BAR
	ClassFence   // MEMBAR, ERRBAR, CGAERRBAR, FENCE
	ClassDepBar  // DEPBAR

	// NumClasses is one more than the last class.
	NumClasses
)

// Class returns the instruction's timing class.
func (in *Inst) Class() Class { return in.Op.Class(in.Mods) }

// Class returns the timing class of the operation under the given modifiers.
func (op Op) Class(m Mods) Class {
	class := table[op].class
	switch {
	case class == ClassFP16 && m.Type() == F32:
		return ClassFP16F32
	case op == HFMA2 && m.Has(OnMMAPipe):
		return ClassFP16MMA
	case class == ClassMMALarge:
		return mmaClass(op, m)
	}
	return class
}

// mmaClass sizes a multiplication by the registers of its factor A.
func mmaClass(op Op, m Mods) Class {
	switch a := factorRegs(op, m, 'a'); {
	case a == 1 || a == 2 && op == HMMA:
		return ClassMMASmall
	case a == 2:
		return ClassMMAMedium
	}
	return ClassMMALarge
}

// width is the rule that gives a slot's register count.
type width uint8

const (
	single width = iota
	pair
	byType       // the type field's size
	bySource     // the source type's size
	pairUnless32 // a pair unless the type is U32
	addressBase  // a pair unless Base32
	byMatrices
	halfA
	halfB
	intA
	intB
	bitA
	bitB
	doubleA
	doubleB
	accumulator
	doubleAccumulator
)

func (w width) of(m Mods) int {
	if w <= pair {
		return int(w) + 1
	}
	return w.computed(m)
}

func (w width) computed(m Mods) int {
	switch w {
	case byType:
		return (m.Bytes() + 3) / 4
	case bySource:
		return (m.From().Bytes() + 3) / 4
	case pairUnless32:
		if m.Type() == U32 {
			return 1
		}
	case addressBase:
		if m.Has(Base32) {
			return 1
		}
	case byMatrices:
		return 1 << ((m.Mode() - Matrix1) >> modeShift & 3)
	case accumulator, doubleAccumulator:
		rows, _ := shapeOf(m)
		if w == doubleAccumulator {
			m = F64
		}
		return rows * 8 * 8 * m.Bytes() / warpRegisterBits
	default:
		return factorRegs([...]Op{HMMA, IMMA, BMMA, DMMA}[(w-halfA)/2], m, "ab"[(w-halfA)%2])
	}
	return 2
}

const warpRegisterBits = 32 * target.WarpSize

// shapeOf returns m and k of a matrix multiplication; n is always 8.
func shapeOf(m Mods) (rows, depth int) {
	depths := [...]int{4, 16, 32, 128, 4, 8, 16, 32, 64, 128, 256}
	mode := min(max(m.Mode(), Shape884), Shape168256)
	rows = 16
	if mode <= Shape88128 {
		rows = 8
	}
	return rows, depths[(mode-Shape884)>>modeShift]
}

// factorRegs counts the registers of factor 'a' or 'b'.
func factorRegs(op Op, m Mods, factor byte) int {
	return max(1, factorBits(op, m, factor)/warpRegisterBits)
}

func factorBits(op Op, m Mods, factor byte) int {
	bits := 8 * m.From().Bytes()
	switch {
	case op == BMMA:
		bits = 1
	case op == DMMA:
		bits = 64
	case m.From() == U4 || m.From() == S4:
		bits = 4
	case m.From() == 0:
		bits = 16
	}
	rows, depth := shapeOf(m)
	if factor == 'b' {
		rows = 8
	} else if m.Has(Sparse) {
		depth /= 2
	}
	return rows * depth * bits
}
