package ptx

// Sreg is a special register.
type Sreg uint8

// The special registers.
const (
	SregNone Sreg = iota

	// With a component in Operand.Value: 0 to 2 for .x to .z. The constant .w arrives as the integer 0.
	SregTid
	SregNtid
	SregCtaid
	SregNctaid

	// With a number in Operand.Value. SregPm64 is %pm0_64 to %pm7_64.
	SregEnvreg
	SregPm
	SregPm64

	// Scalars.
	SregLaneid
	SregWarpid
	SregNwarpid
	SregSmid
	SregNsmid
	SregGridid
	SregLanemaskEq
	SregLanemaskLe
	SregLanemaskLt
	SregLanemaskGe
	SregLanemaskGt
	SregClock
	SregClockHi
	SregClock64
	SregGlobaltimer
	SregGlobaltimerLo
	SregGlobaltimerHi
	SregTotalSmemSize
	SregDynamicSmemSize
	SregReservedSmemOffsetBegin
	SregReservedSmemOffsetEnd
	SregReservedSmemOffsetCap
	SregReservedSmemOffset0
	SregReservedSmemOffset1
	SregCurrentGraphExec

	NumSregs
)

var sregNames = [NumSregs]string{
	SregTid: "tid", SregNtid: "ntid", SregCtaid: "ctaid", SregNctaid: "nctaid",
	SregEnvreg: "envreg", SregPm: "pm", SregPm64: "pm_64",
	SregLaneid: "laneid", SregWarpid: "warpid", SregNwarpid: "nwarpid", SregSmid: "smid", SregNsmid: "nsmid",
	SregGridid: "gridid", SregLanemaskEq: "lanemask_eq", SregLanemaskLe: "lanemask_le",
	SregLanemaskLt: "lanemask_lt", SregLanemaskGe: "lanemask_ge", SregLanemaskGt: "lanemask_gt",
	SregClock: "clock", SregClockHi: "clock_hi", SregClock64: "clock64", SregGlobaltimer: "globaltimer",
	SregGlobaltimerLo: "globaltimer_lo", SregGlobaltimerHi: "globaltimer_hi", SregTotalSmemSize: "total_smem_size",
	SregDynamicSmemSize: "dynamic_smem_size", SregReservedSmemOffsetBegin: "reserved_smem_offset_begin",
	SregReservedSmemOffsetEnd: "reserved_smem_offset_end", SregReservedSmemOffsetCap: "reserved_smem_offset_cap",
	SregReservedSmemOffset0: "reserved_smem_offset_0", SregReservedSmemOffset1: "reserved_smem_offset_1",
	SregCurrentGraphExec: "current_graph_exec",
}

func (s Sreg) String() string { return "%" + sregNames[s] }

// Type returns the type of the register, or of one component.
func (s Sreg) Type() Type {
	switch s {
	case SregPm64, SregGridid, SregClock64, SregGlobaltimer, SregCurrentGraphExec:
		return U64
	}
	return U32
}

// hasComponents reports whether the register is a vector, read as .x, .y and .z.
func (s Sreg) hasComponents() bool {
	return s == SregTid || s == SregNtid || s == SregCtaid || s == SregNctaid
}

// isNumbered reports whether s stands for a family of registers, such as %pm0 to %pm7.
func (s Sreg) isNumbered() bool { return s == SregEnvreg || s == SregPm || s == SregPm64 }
