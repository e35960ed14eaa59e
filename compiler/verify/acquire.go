package verify

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// checkAcquires checks that an access marked as acquiring is complete before the next one of its block starts.
// One PTX instruction may be several such accesses, so they need not wait for each other.
// Only the compiler's own code has the marks.
func (v *Verifier) checkAcquires() *Hazard {
	for _, block := range v.graph.Blocks[:v.graph.Code] {
		pending := int32(-1)
		var boards uint8 // its scoreboard, and those of the loads since, which may stand in for it
		for i := block.Start; i < block.End; i++ {
			in := &v.program.Insts[i]
			if in.Wait&boards != 0 {
				pending = -1
				boards = 0
			}
			switch {
			case in.Acquires:
				pending = i
			case pending < 0:
				continue
			case staysBehind(in, &v.program.Insts[pending]):
				return v.hazard(MissingWait, pending, i, "this access may overtake the acquiring one")
			}
			if in.Op.Has(sass.MayLoad) {
				boards |= in.WriteSB.Mask()
			}
		}
	}
	return nil
}

// staysBehind reports whether an instruction that lies after an acquiring one must have come after it in the
// program too, and reaches memory that another thread may write.
func staysBehind(in, acquire *sass.Inst) bool {
	if !in.Op.Has(sass.MayLoad|sass.MayStore) || in.NeverRuns() || in.Mods.Order() == sass.Constant {
		return false
	}
	switch in.Op.Info().Space {
	case sass.LocalSpace, sass.ConstSpace:
		return false
	case sass.GlobalSpace:
		return acquire.Op != sass.ATOMS // the scheduler may sink an earlier global access below a shared atomic
	}
	return true
}
