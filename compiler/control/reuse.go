package control

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// portRead is the last read through a port from one of the two register banks.
type portRead struct {
	end   int32 // one past the instruction, or 0 for none
	first sass.Reg
	slot  int8
}

// setReuse keeps a source in its port's cache if the port's next read from that register bank is of
// the same register. That spares a read of the register file, and any conflict in the bank.
func (c *Controller) setReuse() {
	var last [sass.PortC + 1][2]portRead
	var written [sass.NumRegs]int32 // one past the last instruction that wrote each
	var unbroken int32              // the cache holds from this instruction on
	for i := range int32(len(c.insts)) {
		in, n := &c.insts[i], &c.nodes[i]
		if n.flags&labelled != 0 || n.flushes > 0 {
			unbroken = i
		}
		slots := in.Op.Info().Slots
		for _, t := range c.touchesOf(i) {
			if t.Write {
				written[t.Reg] = i + 1
			} else if t.Reg < sass.ZeroReg && uint32(t.Reg) == in.Args[t.Slot].Value {
				port := slots[t.Slot].Port
				read, now := &last[port][t.Reg%2], portRead{i + 1, t.Reg, t.Slot}
				if read.first == t.Reg && read.end > unbroken && port != sass.NoPort && c.canReuse(*read, now, port, &written) {
					c.insts[read.end-1].Reuse |= port.Reuse()
				}
				*read = now
			}
		}
		// The cache does not outlast a switch to another warp.
		if in.Yields() || n.gap > 0 || n.flags&kept != 0 || n.timing.Pipe == sass.PipeBranch || n.timing.Pipe == sass.PipeNone {
			unbroken = i + 1
		}
	}
}

func (c *Controller) canReuse(earlier, later portRead, port sass.Port, written *[sass.NumRegs]int32) bool {
	a, b := &c.insts[earlier.end-1], &c.insts[later.end-1]
	from, to := &c.nodes[earlier.end-1].timing, &c.nodes[later.end-1].timing
	// The tensor and FP64 pipes are not known to share operands with the others.
	apart := func(t *sass.Timing) bool { return t.Pipe == sass.PipeTensor || t.Pipe == sass.PipeFP64 }
	if !from.Reuses() || !to.Reuses() || from.Pipe != to.Pipe && (apart(from) || apart(to)) {
		return false
	}
	width := a.Op.Info().Width(a.Mods, int(earlier.slot))
	for _, end := range written[earlier.first:][:width] {
		if end >= earlier.end {
			return false
		}
	}
	return width == b.Op.Info().Width(b.Mods, int(later.slot)) && a.Reusable()&b.Reusable()&port.Reuse() != 0
}
