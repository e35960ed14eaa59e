package differential

import "github.com/rules-cubin/rules_cubin/compiler/target"

const (
	warpSize = target.WarpSize
	fullWarp = 1<<warpSize - 1
)

// source returns an expression for an instruction that reads only a thread's surroundings.
func source(text string, c class, s spread, value func(m *machine, thread int) uint64) *expr {
	e := apply(&op{text: text, results: of(c), exec: func(m *machine, active uint64, _, results []*lanes) {
		for t := range members(active) {
			results[0][t] = value(m, t)
		}
	}})
	e.spread = s
	return e
}

func special(name string, s spread, value func(m *machine, thread int) int) *expr {
	return source("mov.u32 $A, %"+name, b32, s, func(m *machine, thread int) uint64 { return uint64(value(m, thread)) })
}

var (
	threadX    = special("tid.x", varying, func(m *machine, t int) int { return t % m.program.block[0] })
	threadY    = special("tid.y", mostlyUniform, func(m *machine, t int) int { return t / m.program.block[0] })
	widthX     = special("ntid.x", uniform, func(m *machine, _ int) int { return m.program.block[0] })
	blockX     = special("ctaid.x", uniform, func(m *machine, _ int) int { return m.block })
	laneNumber = special("laneid", varying, func(_ *machine, t int) int { return t % warpSize })
	laneBit    = special("lanemask_eq", varying, func(_ *machine, t int) int { return 1 << (t % warpSize) })

	specials = []*expr{
		threadX, threadY, widthX, blockX, laneNumber,
		special("nctaid.x", uniform, func(m *machine, _ int) int { return m.program.blocks }),
		special("lanemask_lt", varying, func(_ *machine, t int) int { return 1<<(t%warpSize) - 1 }),
	}
)
