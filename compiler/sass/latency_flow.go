package sass

// FallsThrough reports whether the next instruction may run straight after this one. After a CALL
// that takes a guard; what runs on its return is not counted.
func (in *Inst) FallsThrough() bool {
	switch in.Op {
	case BRA:
		return in.Guarded() || in.Mods.Mode() != 0 || mayBeFalse(in.Args[BRAIf])
	case EXIT:
		return in.Guarded() || mayBeFalse(in.Args[EXITIf])
	case BRX, BRXU, CALL, RET:
		return in.Guarded()
	}
	return true
}

func mayBeFalse(p Operand) bool { return p.IsLiveReg() || p.Flags&Not != 0 }

// JumpTarget returns the instruction that a direct branch may go to. Calls are not branches.
func (in *Inst) JumpTarget() (int, bool) {
	if in.Op == BRA || in.Op == WARPSYNC && in.Mods.Mode() == SyncCollective {
		return in.Target()
	}
	return 0, false
}

// Excludes reports whether no lane passes both instructions' guards, if the predicate keeps its value.
func (in *Inst) Excludes(other *Inst) bool {
	a, b := in.Guard, other.Guard
	return a.IsLiveReg() && a.Kind == b.Kind && a.Value == b.Value && a.Flags != b.Flags
}
