package lower

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

var laneRegisters = [ptx.NumSregs]sass.SpecialReg{
	ptx.SregLaneid: sass.SRLaneID, ptx.SregLanemaskEq: sass.SREqMask, ptx.SregLanemaskLe: sass.SRLeMask,
	ptx.SregLanemaskLt: sass.SRLtMask, ptx.SregLanemaskGe: sass.SRGeMask, ptx.SregLanemaskGt: sass.SRGtMask,
}

var counters = [ptx.NumSregs]sass.SpecialReg{
	ptx.SregClock: sass.SRClockLo, ptx.SregClockHi: sass.SRClockHi, ptx.SregClock64: sass.SRClockLo,
	ptx.SregGlobaltimer: sass.SRGlobalTimerLo, ptx.SregGlobaltimerLo: sass.SRGlobalTimerLo,
	ptx.SregGlobaltimerHi: sass.SRGlobalTimerHi, ptx.SregPm: sass.SRPM0, ptx.SregPm64: sass.SRPM0,
}

func (l *Lowerer) readSpecial(r sass.SpecialReg) ir.Value {
	return l.b.Simple(sass.S2R, 0, l.imm(uint32(r)))
}

func (l *Lowerer) launchValue(offset uint32) ir.Value { return l.b.ConstBank(target.ParamBank, offset) }

// special reads component or number n of a special register.
func (l *Lowerer) special(r ptx.Sreg, n uint32) ir.Value {
	if counter := counters[r]; counter != 0 {
		wide := r.Type() == ptx.U64
		v := l.b.Mark(l.b.Simple(sass.CS2R, unsignedIf(!wide), l.imm(uint32(counter)+2*n)), ir.Volatile)
		if wide {
			return l.pack(v, v+1)
		}
		return v
	}
	switch r {
	case ptx.SregTid:
		if l.b.BlockDim[n] == 1 {
			return l.imm(0)
		}
		return l.readSpecial(sass.SRTidX + sass.SpecialReg(n))
	case ptx.SregCtaid:
		return l.readSpecial(sass.SRCtaIDX + sass.SpecialReg(n))
	case ptx.SregNtid:
		if size := l.b.BlockDim[n]; size != 0 {
			return l.imm(size)
		}
		return l.launchValue(target.BlockDimOffset + 4*n)
	case ptx.SregNctaid:
		return l.launchValue(target.GridDimOffset + 4*n)
	case ptx.SregLaneid, ptx.SregLanemaskEq, ptx.SregLanemaskLe, ptx.SregLanemaskLt,
		ptx.SregLanemaskGe, ptx.SregLanemaskGt:
		return l.readSpecial(laneRegisters[r])
	case ptx.SregWarpid:
		return l.mask(l.shift(ir.ShrU, l.b.Mark(l.readSpecial(sass.SRVirtID), ir.Volatile), 8), 0x7f)
	case ptx.SregNwarpid:
		return l.imm(uint32(l.target.MaxWarpsPerSM))
	case ptx.SregSmid:
		return l.b.Mark(l.readSpecial(sass.SRVirtualSMID), ir.Volatile)
	case ptx.SregNsmid:
		return l.launchValue(target.SMCountOffset)
	case ptx.SregGridid:
		return l.constPair(target.ParamBank, target.GridIDOffset)
	case ptx.SregEnvreg:
		return l.launchValue(l.target.EnvRegOffset + 4*n)
	case ptx.SregCurrentGraphExec:
		return l.constPair(target.ParamBank, l.target.GraphExecOffset)
	case ptx.SregDynamicSmemSize:
		return l.launchValue(target.DynamicSharedOffset)
	}
	return l.sharedLayout(r)
}

// sharedLayout reads the registers that describe the system's part of shared memory, which lies
// after the kernel's on sm_8x and before it on sm_90.
func (l *Lowerer) sharedLayout(r ptx.Sreg) ir.Value {
	l.result.ReservedShared = l.result.ReservedShared || r != ptx.SregTotalSmemSize
	switch {
	case r == ptx.SregReservedSmemOffsetEnd:
		return l.launchValue(l.target.ReservedSharedOffset)
	case r == ptx.SregReservedSmemOffset1:
		return l.launchValue(l.target.ReservedSharedOffset + 4)
	case r != ptx.SregTotalSmemSize && l.target.SystemSharedFirst:
		return l.imm(pick(r == ptx.SregReservedSmemOffsetCap, l.target.SharedBase, 0))
	case r == ptx.SregReservedSmemOffsetCap:
		return l.readSpecial(sass.SRSharedSize)
	}
	return l.sub(l.readSpecial(sass.SRSharedSize), l.launchValue(target.SystemSharedOffset))
}
