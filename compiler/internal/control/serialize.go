package control

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// serialize lets each instruction finish before the next begins. One scoreboard serves
// them all, and each stalls for the longest distance that could follow it.
func (c *Controller) serialize() {
	board := c.boards.firstChoice()
	distances := &c.model.Cautious
	for i := range c.insts {
		in, n := &c.insts[i], &c.nodes[i]
		in.Wait |= board.Mask()
		gap := max(n.timing.LeastStall, n.timing.Spacing)
		for _, t := range c.touchesOf(int32(i)) {
			gap = max(gap, horizon(distances, t))
			if t.Late && !t.Write && !n.is(kept) {
				in.ReadSB = board
			}
		}
		n.gap = int16(gap)
		if n.is(kept) {
			continue
		}
		in.Wait |= c.boards.written &^ c.boards.reserved
		if c.hasLateResult(int32(i)) {
			in.WriteSB = board
			in.ReadSB = sass.NoScoreboard
		}
	}
}
