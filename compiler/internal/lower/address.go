package lower

import (
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// generic is the state space of a generic address.
const generic = ptx.ModNone

var windows = [...]ir.Window{ptx.ModShared: ir.SharedWindow, ptx.ModLocal: ir.LocalWindow, ptx.ModConst: ir.ConstWindow}

func isWide(space ptx.Mod) bool { return space == generic || space == ptx.ModGlobal }

// address returns the address that a memory operand names in a space, and where that really is:
// a generic access to a variable goes to the variable's space, and a device function's parameter
// is local. Global and generic addresses are B64, and the others B32.
func (l *Lowerer) address(o *ptx.Operand, space ptx.Mod) (ir.Value, ptx.Mod) {
	if o.Kind == ptx.Var || o.Kind == ptx.Sym {
		return l.addressOf(o)
	}
	space = l.paramSpace(space)
	if space == ptx.ModConst && l.program.ConstPointers && o.Kind == ptx.Reg {
		pointer := l.resize(l.read(o.Index), ir.B64)
		return l.constToGeneric(l.offset(pointer, o.Value)), ptx.ModGlobal
	}
	t := pick(isWide(space), ir.B64, ir.B32)
	if o.Kind == ptx.Int {
		return l.b.Const(t, uint64(o.Value)), space
	}
	return l.offset(l.resize(l.read(o.Index), t), o.Value), space
}

// paramSpace says where a .param address held in a register points. It is a kernel parameter's,
// unless this is a device function that has taken the address of one of its own.
func (l *Lowerer) paramSpace(space ptx.Mod) ptx.Mod {
	if space == ptx.ModParam && l.paramsInFrame {
		return ptx.ModLocal
	}
	return space
}

// findSharedMemory computes, at the start of a function, where the block's shared memory starts. On
// sm_90 the blocks of a cluster share one space, in which an address has its block's rank in the top byte.
func (l *Lowerer) findSharedMemory() {
	l.sharedBase = l.imm(0)
	if l.target.HasClusters {
		l.sharedBase = l.shift(ir.Shl, l.readSpecial(sass.SRCgaCtaID), target.ClusterRankShift)
	}
}

// sharedVariable returns the shared address of what the linker placed at an offset in the block's memory.
func (l *Lowerer) sharedVariable(offset uint32) ir.Value {
	return l.offset(l.sharedBase, int64(int32(offset)))
}

// isFixedAddress reports whether a shared address is evidently the same in the whole block.
func (l *Lowerer) isFixedAddress(v ir.Value) bool {
	for {
		switch op := l.b.Op(v); {
		case op.IsLeaf() || v == l.sharedBase:
			return true
		case op == ir.Lo, op == ir.ZeroExtend, op == ir.Add && l.b.Op(l.b.Arg(v, 1)) == ir.Const:
			v = l.b.Arg(v, 0)
		default:
			return false
		}
	}
}

// sharedAddress returns the shared address of operand i, which may be given as a generic one.
func (l *Lowerer) sharedAddress(i int) ir.Value {
	address, space := l.address(&l.args[i], l.in.Space)
	if space == generic {
		return l.fromGeneric(address, ptx.ModShared)
	}
	if space != ptx.ModShared {
		l.failAt(l.args[i].Pos, "%s needs shared memory", l.in.Op)
	}
	return address
}

// paramWindow returns the generic address of .param address zero.
func (l *Lowerer) paramWindow() ir.Value {
	origin := int64(l.unit.ParamOrigin)
	if l.target.ParamWindowAtParams {
		origin -= int64(l.unit.ParamStart)
	}
	return l.offset(l.constPair(target.ParamBank, l.target.ParamWindowOffset), origin)
}

// paramInBank returns the offset in bank 0 of a .param address.
func (l *Lowerer) paramInBank(address ir.Value) ir.Value {
	return l.offset(address, int64(l.unit.ParamOrigin))
}

// constToGeneric converts a .const address in a program that has link.Program.ConstPointers. It is an
// offset in bank 3 or a global address, and no global address is as low as the size of a bank.
func (l *Lowerer) constToGeneric(address ir.Value) ir.Value {
	inBank := l.b.Compare(ir.Less, address, l.like(address, constBankSize))
	inWindow := l.b.Emit(ir.ToGeneric, ir.B64, uint64(ir.ConstWindow), l.low(address))
	return l.b.Select(inBank, inWindow, address)
}

func (l *Lowerer) toGeneric(address ir.Value, space ptx.Mod) ir.Value {
	switch {
	case isWide(space):
		return l.resize(address, ir.B64)
	case space == ptx.ModParam:
		return l.add(l.paramWindow(), l.resize(address, ir.B64))
	}
	return l.b.Emit(ir.ToGeneric, ir.B64, uint64(windows[space]), l.resize(address, ir.B32))
}

func (l *Lowerer) fromGeneric(address ir.Value, space ptx.Mod) ir.Value {
	switch {
	case isWide(space):
		return address
	case space == ptx.ModParam:
		return l.sub(address, l.paramWindow())
	}
	return l.b.Emit(ir.FromGeneric, ir.B32, uint64(windows[space]), address)
}

func (l *Lowerer) cvta() {
	switch space := l.paramSpace(l.in.Space); {
	case l.typ.Bits() != 64:
		l.fail("generic addresses have 64 bits: use cvta with .u64")
	case space == ptx.ModConst && l.program.ConstPointers:
		l.fail("as with ptxas, a program that has a .ptr .const parameter cannot use cvta.const")
	case l.has(ptx.ModTo):
		l.define(l.widen(l.fromGeneric(l.source(1), space), false))
	default:
		l.define(l.toGeneric(l.source(1), space))
	}
}

func (l *Lowerer) isspacep() {
	address := l.sourceAs(1, ptx.U64)
	switch l.in.Space {
	case ptx.ModShared:
		l.define(l.querySpace(address, sass.IsShared))
	case ptx.ModLocal:
		l.define(l.querySpace(address, sass.IsLocal))
	case ptx.ModConst:
		l.define(l.isConstant(address))
	case ptx.ModParam:
		l.define(l.isKernelParameter(address))
	default:
		l.define(l.and(l.querySpace(address, sass.IsGlobal), l.not(l.isConstant(address))))
	}
}

func (l *Lowerer) querySpace(address ir.Value, query sass.Mods) ir.Value {
	return l.access(sass.QSPC, query, sass.SecondResult, address)
}

func (l *Lowerer) isWithin(address, start ir.Value, size int) ir.Value {
	return l.b.Compare(ir.Less, l.sub(address, start), l.like(address, int64(size)))
}

func (l *Lowerer) isConstant(address ir.Value) ir.Value {
	data := cubin.Module{Variables: l.program.Variables}
	return l.isWithin(address, l.constPair(target.ParamBank, l.target.ConstWindowOffset), data.ConstSize())
}

func (l *Lowerer) isKernelParameter(address ir.Value) ir.Value {
	if len(l.unit.Params) == 0 {
		return l.b.Bool(false)
	}
	start := l.offset(l.paramWindow(), int64(l.unit.ParamStart-l.unit.ParamOrigin))
	return l.isWithin(address, start, l.unit.ParamEnd-l.unit.ParamStart)
}
