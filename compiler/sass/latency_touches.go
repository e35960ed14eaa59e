package sass

// Reg numbers the registers of all five files together.
type Reg uint16

// NumRegs is one more than the last Reg.
const NumRegs = 352

var (
	firstReg = [8]Reg{KindR: 0, KindUR: 256, KindP: 320, KindUP: 328, KindB: 336}
	// endReg follows the last register of each file that can be touched.
	endReg = [8]Reg{KindR: ZeroReg, KindUR: 256 + ZeroUniformReg, KindP: 320 + TruePred, KindUP: 328 + TruePred}
)

// RegOf returns the Reg of a register operand.
func RegOf(o Operand) Reg { return firstReg[o.Kind] + Reg(o.Value) }

// Operand returns the register as an operand.
func (r Reg) Operand() Operand {
	file := KindR
	for _, k := range [...]Kind{KindUR, KindP, KindUP, KindB} {
		if r >= firstReg[k] {
			file = k
		}
	}
	return Operand{Kind: file, Value: uint32(r - firstReg[file])}
}

// Touch is the reading or writing of one register.
type Touch struct {
	Reg   Reg
	Stage Stage
	Slot  int8 // as in Access
	Write bool
	// Late says that it happens at a time that only a scoreboard tells.
	Late bool
}

// AppendTouches appends the registers in an instruction's summary, reads first. Registers past the
// end of their file are left out, as are convergence barriers, which the hardware interlocks.
func AppendTouches(touches []Touch, t *Timing, s *Summary) []Touch {
	stages := [8]Stage{KindR: t.r, KindP: t.p, KindUR: t.ur, KindUP: t.up}
	variable, write := t.Variable(), false
	for _, accesses := range [...][]Access{s.Reads(), s.Writes()} {
		for _, a := range accesses {
			stage, first := stages[a.File%8], firstReg[a.File%8]+Reg(a.First)
			end := min(first+Reg(a.Count), endReg[a.File%8])
			if a.Slot == GuardSlot {
				stage = guardStage(a.File)
			}
			late := variable && (write || a.File == KindR || a.File == KindUR && t.lateUniform)
			for r := first; r < end; r++ {
				// Filled in place, as copying a struct just built from bytes stalls the processor.
				touches = append(touches, Touch{})
				t := &touches[len(touches)-1]
				t.Reg = r
				t.Stage = stage
				t.Slot = a.Slot
				t.Write = write
				t.Late = late
			}
			if stage == stageWideHigh && first < end {
				touches[len(touches)-int(end-first)].Stage = firstWideStage(a.Count, write)
			}
		}
		write = true
	}
	return touches
}

// firstWideStage gives the stage of the first register of an operand of IMAD.WIDE or IMAD.HI.
func firstWideStage(width uint8, write bool) Stage {
	switch {
	case width > 1:
		return stageWideLow
	case write:
		return stageWideHigh
	}
	return stageWideFactor
}
