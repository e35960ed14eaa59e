package opt

import (
	"math/bits"

	"github.com/rules-cubin/rules_cubin/compiler/ir"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// maxOf returns the bits that may be set in v, which is also a bound on its unsigned value.
func (o *Optimizer) maxOf(v ir.Value) uint64 {
	switch in := o.Inst(v); {
	case in.Op == ir.Const:
		return in.Aux
	case in.Op == ir.ConstBank && in.Aux < target.GridDimOffset:
		return covering(uint64(o.maxBlockDim(int(in.Aux / 4))))
	case in.Op == ir.ConstBank && in.Aux < target.GridDimOffset+12:
		return maxGridDim(int(in.Aux-target.GridDimOffset) / 4)
	case in.Op == ir.StackPointer:
		return 0xfffffff0
	case int(v) < len(o.zeros):
		return ^o.zeros[v] & in.Type.Mask()
	default:
		return in.Type.Mask()
	}
}

func (o *Optimizer) nonNegative(v ir.Value) bool { return o.maxOf(v) <= o.Type(v).Mask()>>1 }

// covering returns the least all-ones number that is n or more.
func covering(n uint64) uint64 { return 1<<bits.Len64(n) - 1 }

func (o *Optimizer) maxBlockDim(axis int) uint32 {
	switch {
	case o.BlockDim[axis] != 0:
		return o.BlockDim[axis]
	case o.MaxThreads != 0:
		return o.MaxThreads
	}
	return target.MaxBlockThreads
}

func maxGridDim(axis int) uint64 {
	if axis == 0 {
		return 1<<31 - 1
	}
	return 1<<16 - 1
}

// recordZeros works out which bits of v's first result are zero, and returns them.
func (o *Optimizer) recordZeros(v ir.Value) uint64 {
	if int(v) >= len(o.zeros) {
		o.zeros = ir.Extend(o.zeros, len(o.Insts)+len(o.Insts)/8)
	}
	if t := o.Type(v); t == ir.B32 || t == ir.B64 || t == ir.Pred {
		o.zeros[v] = ^o.possibleBits(v) & t.Mask()
	}
	return o.zeros[v]
}

const anyBits = ^uint64(0)

func (o *Optimizer) possibleBits(v ir.Value) uint64 {
	in, args := o.Inst(v), o.Args(v)
	switch {
	case in.Op.IsMachine():
		return o.possibleMachineBits(v)
	case in.Op == ir.Phi || in.Op == ir.Select:
		if in.Op == ir.Select {
			args = args[1:]
		}
		var union uint64
		counts := false
		for _, a := range args {
			if step := o.stepOf(a.Value, v); step != ir.None {
				union = union | o.maxOf(step)
				counts = true
			} else {
				union |= o.maxOf(a.Value)
			}
		}
		if counts { // a counter keeps the alignment that its start and its step share
			return anyBits << bits.TrailingZeros64(union)
		}
		return union
	case in.Op < ir.Add || in.Op > ir.SignExtend || in.Op == ir.Compare:
		return anyBits
	}
	last := args[len(args)-1].Value
	x, y := o.maxOf(args[0].Value), o.maxOf(last)
	lowZeros := bits.TrailingZeros64(x | y)
	positive := o.nonNegative(args[0].Value) && o.nonNegative(last)
	switch in.Op {
	case ir.Add:
		if x&y == 0 {
			return x | y
		}
		if x+y >= x {
			return covering(x+y) >> lowZeros << lowZeros
		}
		return anyBits << lowZeros
	case ir.Sub:
		return anyBits << lowZeros
	case ir.Mul, ir.MulWideU, ir.MulWideS:
		aligned := anyBits << (bits.TrailingZeros64(x) + bits.TrailingZeros64(y))
		if hi, lo := bits.Mul64(x, y); hi == 0 && (positive || in.Op != ir.MulWideS) {
			return covering(lo) & aligned
		}
		return aligned
	case ir.MulHiU:
		return covering(x * y >> 32)
	case ir.MinU:
		return covering(min(x, y)) & (x | y)
	case ir.And:
		return x & y
	case ir.Or, ir.Xor, ir.MaxU, ir.MinS:
		return x | y
	case ir.MaxS:
		if o.nonNegative(args[0].Value) || o.nonNegative(last) {
			return (x | y) & (in.Type.Mask() >> 1)
		}
		return x | y
	case ir.Shl:
		if o.Op(last) == ir.Const {
			return x << y
		}
		return anyBits << bits.TrailingZeros64(x)
	case ir.ShrU:
		if o.Op(last) == ir.Const {
			return x >> y
		}
		return covering(x)
	case ir.Pack:
		return x | y<<32
	case ir.Lo, ir.ZeroExtend:
		return x
	case ir.Hi:
		return x >> 32
	case ir.SignExtend:
		return uint64(int32(x))
	}
	return anyBits
}

// stepOf returns what is added to the phi to give v, or None.
func (o *Optimizer) stepOf(v, phi ir.Value) ir.Value {
	if x, y, ok := o.operandsOf(v, ir.Add); ok && o.Op(phi) == ir.Phi && (x == phi || y == phi) {
		return x + y - phi
	}
	return ir.None
}

func (o *Optimizer) possibleMachineBits(v ir.Value) uint64 {
	in := o.Inst(v)
	if in.Type != ir.B32 {
		return anyBits
	}
	switch op := in.Op.Sass(); op {
	case sass.LD, sass.LDG, sass.LDS, sass.LDL, sass.LDC:
		if t := in.Mods().Type(); t == sass.U8 || t == sass.U16 {
			return 1<<(8*t.Bytes()) - 1
		}
	case sass.POPC:
		return 63
	case sass.S2R:
		switch r := sass.SpecialReg(o.Inst(o.Arg(v, 0)).Aux); {
		case r == sass.SRLaneID:
			return target.WarpSize - 1
		case r >= sass.SRTidX && r <= sass.SRTidZ:
			return covering(uint64(o.maxBlockDim(int(r-sass.SRTidX)) - 1))
		case r >= sass.SRCtaIDX && r <= sass.SRCtaIDZ:
			return maxGridDim(int(r - sass.SRCtaIDX))
		}
	case sass.PRMT:
		if layout, ok := o.layoutOf(v); ok {
			var possible uint64
			for i, b := range layout {
				if b.value != ir.None && b.sign {
					possible |= 0xff << (8 * i)
				} else if b.value != ir.None {
					possible |= o.maxOf(b.value) >> (8 * b.index) & 0xff << (8 * i)
				}
			}
			return possible
		}
	}
	return anyBits
}
