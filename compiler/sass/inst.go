// Package sass describes the instruction set once, as a table, and derives from it the encoder,
// the decoder, the printer, the parser and the operand summary.
//
// An instruction is an Op, its Mods and an Operand for each of its slots, whatever the target:
//
//	FADD.FTZ R0, R1, 2          Inst{Op: FADD, Mods: FTZ, Args: {R(0), R(1), Imm(0x40000000)}}
//
// Each Op has a row in table.go, with its mnemonic, timing class and properties, and a function in one of
// the other table files that defines its encodings. The first use of an operation on a target runs that
// function on a builder (builder.go), which records forms. A form is one opcode with one kind of operand in
// each slot: it has fixed bits, a field for each modifier, and a place for each operand. FADD has four,
// since its second source may be a register, an immediate, a constant or a uniform register.
//
// To encode is to take the first form that can hold the instruction, and to decode is to find the form whose
// fixed bits match. Both read the same fields and places, as do the printer and the parser. What the forms
// take between them is an operation's Info, which is all that the passes see.
//
// Passes name slots by the constants in slots.go, and ask for properties with Op.Has. The latency
// files hold the timing models.
package sass

// InstBytes is the size of an encoded instruction.
const InstBytes = 16

// MaxArgs is the most slots that an operation has.
const MaxArgs = 8

// Inst is one instruction. The comment on each Op names its slots.
type Inst struct {
	Op Op
	Control
	// Acquires is ir.Acquire, for the control codes and the verifier. No bit encodes it, so decoded code lacks it.
	Acquires bool
	Mods     Mods
	Guard    Operand // the zero value is unguarded; uniform operations take a UP
	Args     [MaxArgs]Operand
}

// Guarded reports whether a predicate may keep the instruction from running.
func (in *Inst) Guarded() bool {
	return in.Guard.Kind != KindNone && (in.Guard.Value != TruePred || in.Guard.Flags != 0)
}

// NeverRuns reports whether the guard is !PT or !UPT.
func (in *Inst) NeverRuns() bool {
	return in.Guard.Value == TruePred && in.Guard.Flags == Not
}

// Target returns the instruction index that the instruction names, if it names one.
func (in *Inst) Target() (int, bool) {
	for _, a := range in.Args[:TargetSlots] {
		if a.Kind == KindTarget {
			return int(int32(a.Value)), true
		}
	}
	return 0, false
}

// Control tells the hardware when an instruction, and the one after it, may issue.
type Control struct {
	Stall uint8 // cycles until the warp's next instruction, up to MaxStall
	// Yield lets the scheduler prefer another warp. Stalls of 0 and above 11 can only be encoded
	// with it, so they always yield.
	Yield   bool
	WriteSB Scoreboard // cleared once the results are written
	ReadSB  Scoreboard // cleared once the sources are read
	Wait    uint8      // bit n waits for scoreboard n before issue
	Reuse   uint8      // bits of Port.Reuse
}

// Limits of Control.
const (
	MaxStall       = 15
	NumScoreboards = 6
	// MaxStallWithoutYield is the longest stall that can be encoded without a yield.
	MaxStallWithoutYield = 11
)

// CopyScoreboard is the scoreboard on which LDGDEPBAR counts the groups of asynchronous copies, and DEPBAR awaits them.
const CopyScoreboard = 0

// Scoreboard names one of a warp's scoreboards. The zero value is none.
type Scoreboard uint8

// NoScoreboard is the zero Scoreboard.
const NoScoreboard Scoreboard = 0

// SB returns scoreboard n.
func SB(n int) Scoreboard { return Scoreboard(n + 1) }

// Index returns the scoreboard's number, or -1 for none.
func (s Scoreboard) Index() int { return int(s) - 1 }

// Mask returns the scoreboard's bit in Control.Wait, or 0 for none.
func (s Scoreboard) Mask() uint8 { return 1 << s >> 1 }

// Kind says what an operand is.
type Kind uint8

// The kinds of operand. KindR to KindB are the register files.
const (
	KindNone    Kind = iota // the slot's neutral value: RZ, PT, !PT, URZ or 0
	KindR                   // general register
	KindP                   // predicate
	KindUR                  // uniform register
	KindUP                  // uniform predicate
	KindB                   // convergence barrier
	KindImm                 // raw bits; the high word of an FP64 value, both halves of a pair
	KindConst               // c[Bank][Value]
	KindSpecial             // a SpecialReg
	KindTarget              // an instruction index in the kernel
)

// IsReg reports whether the kind is a register file.
func (k Kind) IsReg() bool { return k >= KindR && k <= KindB }

// KindSet is a set of kinds.
type KindSet uint16

// Has reports whether k is in the set.
func (s KindSet) Has(k Kind) bool { return s>>k&1 != 0 }

// Numbers of the registers that hold constants and discard writes, and so the size of each file.
const (
	ZeroReg        = 255
	ZeroUniformReg = 63
	TruePred       = 7
	NumBarriers    = 16
)

// OperandFlags modify an operand as it is read.
type OperandFlags uint16

// The operand flags. An operand has at most one of those from H0H0 on.
const (
	Neg   OperandFlags = 1 << iota
	Abs                // applied before Neg
	Not                // a predicate's or the bits' complement; takes the place of Neg under the modifier X
	H0H0               // the low half in both lanes of a pair
	H1H1               // the high half in both lanes
	H0NH1              // the low half in the high lane, and the high half negated in the low lane
	AsF32              // one FP32 value in both lanes
	H1                 // a 16-bit source in the high half
	B1                 // an 8-bit source in byte 1
	B2
	B3
	X4 // a shared address register times 4
	X8
	X16
)

// Operand is the content of one slot. A wide register operand names its first register.
type Operand struct {
	Kind  Kind
	Bank  uint8
	Flags OperandFlags
	Value uint32
}

// The constant registers.
var (
	RZ     = Operand{Kind: KindR, Value: ZeroReg}
	URZ    = Operand{Kind: KindUR, Value: ZeroUniformReg}
	PT     = Operand{Kind: KindP, Value: TruePred}
	UPT    = Operand{Kind: KindUP, Value: TruePred}
	NotPT  = Operand{Kind: KindP, Flags: Not, Value: TruePred}
	NotUPT = Operand{Kind: KindUP, Flags: Not, Value: TruePred}
)

// R returns general register n.
func R(n int) Operand { return Operand{Kind: KindR, Value: uint32(n)} }

// P returns predicate n.
func P(n int) Operand { return Operand{Kind: KindP, Value: uint32(n)} }

// UR returns uniform register n.
func UR(n int) Operand { return Operand{Kind: KindUR, Value: uint32(n)} }

// UP returns uniform predicate n.
func UP(n int) Operand { return Operand{Kind: KindUP, Value: uint32(n)} }

// B returns convergence barrier n.
func B(n int) Operand { return Operand{Kind: KindB, Value: uint32(n)} }

// Imm returns an immediate. A negative offset is its two's complement.
func Imm(bits uint32) Operand { return Operand{Kind: KindImm, Value: bits} }

// Const returns c[bank][offset].
func Const(bank uint8, offset uint32) Operand {
	return Operand{Kind: KindConst, Bank: bank, Value: offset}
}

// Special returns a special register.
func Special(r SpecialReg) Operand { return Operand{Kind: KindSpecial, Value: uint32(r)} }

// Target returns a reference to the kernel's instruction with the given index.
func Target(index int) Operand { return Operand{Kind: KindTarget, Value: uint32(index)} }

// With returns the operand with more flags.
func (o Operand) With(f OperandFlags) Operand {
	o.Flags |= f
	return o
}

// IsLiveReg reports whether the operand is a register other than RZ, URZ, PT and UPT.
func (o Operand) IsLiveReg() bool { return o.Kind.IsReg() && o.Value != fileSize[o.Kind] }

// fileSize counts each file's writable registers, which is also the number of its constant one.
var fileSize = [KindTarget + 1]uint32{
	KindR: ZeroReg, KindP: TruePred, KindUR: ZeroUniformReg, KindUP: TruePred, KindB: NumBarriers,
}

// SpecialReg numbers the registers that S2R, S2UR and CS2R read.
type SpecialReg uint8

// The special registers that PTX can reach.
const (
	SRLaneID        SpecialReg = 0x00
	SRVirtCfg       SpecialReg = 0x02
	SRVirtID        SpecialReg = 0x03
	SRTid           SpecialReg = 0x20 // x, y and z packed
	SRTidX          SpecialReg = 0x21
	SRTidY          SpecialReg = 0x22
	SRTidZ          SpecialReg = 0x23
	SRCtaIDX        SpecialReg = 0x25
	SRCtaIDY        SpecialReg = 0x26
	SRCtaIDZ        SpecialReg = 0x27
	SRNTid          SpecialReg = 0x28
	SRLocalHi       SpecialReg = 0x2e
	SRSharedHi      SpecialReg = 0x2f // sm_90: the high word of the shared window
	SRSharedSize    SpecialReg = 0x32
	SRLocalTop      SpecialReg = 0x37 // the offset of the stack's top in the local window
	SREqMask        SpecialReg = 0x38
	SRLtMask        SpecialReg = 0x39
	SRLeMask        SpecialReg = 0x3a
	SRGtMask        SpecialReg = 0x3b
	SRGeMask        SpecialReg = 0x3c
	SRVirtualSMID   SpecialReg = 0x43
	SRClockLo       SpecialReg = 0x50
	SRClockHi       SpecialReg = 0x51
	SRGlobalTimerLo SpecialReg = 0x52
	SRGlobalTimerHi SpecialReg = 0x53
	SRPM0           SpecialReg = 0x64 // counter n is at SRPM0 + 2n, its high word after it
	SRCgaCtaID      SpecialReg = 0x88 // sm_90
	SRZ             SpecialReg = 0xff
)

// Terminate appends what a kernel's code ends with, unless it has that already: a branch to itself,
// and then enough NOPs that the hardware's prefetch stays inside the code.
func Terminate(insts []Inst) []Inst {
	const leastPadding, alignment = 8, 128 / InstBytes
	end := len(insts)
	for end > 0 && insts[end-1].Op == NOP {
		end--
	}
	if end == 0 || !insts[end-1].spinsAt(end-1) {
		insts = append(insts, Inst{Op: BRA, Args: [MaxArgs]Operand{Target(len(insts))}})
		end = len(insts)
	}
	if len(insts) >= end+leastPadding {
		return insts
	}
	for len(insts) < end+leastPadding || len(insts)%alignment != 0 {
		insts = append(insts, Inst{Op: NOP})
	}
	return insts
}

// spinsAt reports whether the instruction, at the given index, always branches to itself.
func (in *Inst) spinsAt(index int) bool {
	return in.Op == BRA && !in.Guarded() && in.Args[BRATarget] == Target(index)
}
