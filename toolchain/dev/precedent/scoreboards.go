package precedent

// A walker's account of scoreboards. ptxas often gives a run of like instructions one scoreboard, on the last, and
// trusts them to finish in order. So "waited for" has degrees, and the evidence says which degree a pair needs.

import (
	"slices"
	"strings"
)

// How surely a queued instruction is known to be done. These are the figures of the rules about waits.
const (
	notWaited        = iota
	waitedLaterOther // a later instruction of another kind was waited for
	waitedLaterAlike // a later one of its own kind was, which is enough if they keep their order
	waitedItself
)

// A signal says that queued instructions up to some step are done reading, or done altogether.
type signal struct {
	kind       name
	step       int32
	wrote      bool
	scoreboard int // on which it will come
}

func (w *walker) setScoreboards(in *inst, c control) {
	for i, board := range [...]int{c.readScoreboard(), c.writeScoreboard()} {
		if board < scoreboards {
			w.setter[board] = w.now
			w.pending = withSignal(w.pending, signal{in.kind, w.now.step, i == 1, board})
		}
	}
}

// dependencyBarrierMask reads the scoreboards of "DEPBAR.LE SB0, 0x1, {3,2}". It takes a count for a full wait.
func dependencyBarrierMask(text string) uint8 {
	_, first, _ := strings.Cut(text, "SB")
	_, others, _ := strings.Cut(text, "{")
	var mask uint8
	for _, digit := range first[:min(len(first), 1)] + others {
		if '0' <= digit && digit < '0'+scoreboards {
			mask |= 1 << (digit - '0')
		}
	}
	return mask
}

func (w *walker) wait(mask uint8) {
	if mask == 0 {
		return
	}
	for board := range scoreboards {
		if mask>>board&1 == 0 {
			continue
		}
		w.waited[board] = w.now.step
		if w.counts(w.setter[board]) {
			w.noteCycles(topic{rule: setToWaitRule}, w.setter[board], false)
		}
	}
	w.pending = slices.DeleteFunc(w.pending, func(s signal) bool {
		if mask>>s.scoreboard&1 == 0 {
			return false
		}
		s.scoreboard = noScoreboard
		w.received = withSignal(w.received, s)
		return true
	})
}

// withSignal keeps only the latest of the signals that are otherwise the same.
func withSignal(signals []signal, s signal) []signal {
	for i, old := range signals {
		if old.kind == s.kind && old.wrote == s.wrote && old.scoreboard == s.scoreboard {
			signals[i].step = max(old.step, s.step)
			return signals
		}
	}
	return append(signals, s)
}

// certainty says how surely a queued instruction has read its sources or, if wrote is set, written its results.
func (w *walker) certainty(e event, wrote bool) int {
	c := w.kernel.words[e.index].control()
	if w.waited[c.writeScoreboard()] > e.step || !wrote && w.waited[c.readScoreboard()] > e.step {
		return waitedItself
	}
	certainty := notWaited
	for _, s := range w.received {
		if s.step <= e.step || wrote && !s.wrote {
			continue
		}
		if s.kind == w.kernel.code[e.index].kind {
			return waitedLaterAlike
		}
		certainty = waitedLaterOther
	}
	return certainty
}
