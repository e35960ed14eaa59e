package differential

import "fmt"

var trap = &op{text: "trap", exec: func(*machine, uint64, []*lanes, []*lanes) { panic(undefinedError("it traps")) }}

// asyncCopy copies from global memory at $b to shared memory at $a, and waits.
func asyncCopy(to, from transfer) *op {
	const text = "cp.async.ca.shared.global [$a+%d], [$b+%d], %d\ncp.async.wait_all"
	return &op{
		text: fmt.Sprintf(text, to.offset, from.offset, to.size()),
		args: of(to.address, addr), unguarded: true,
		exec: func(m *machine, active uint64, args, _ []*lanes) {
			for t := range members(active) {
				copy(to.bytes(m, storing, t, args[0]), from.bytes(m, loading, t, args[1]))
			}
		},
	}
}

// wholeWarps calls f for each thread, with the first thread of its warp.
func wholeWarps(active uint64, f func(thread, first int)) {
	for t := range members(active) {
		first := t / warpSize * warpSize
		undefinedIf(active>>first&fullWarp != fullWarp, "a matrix operation lacks lanes")
		f(t, first)
	}
}

// loadMatrices is ldmatrix for t.count matrices, whose rows have 16 bytes.
func (t transfer) loadMatrices() *op {
	text, results := t.registers('A')
	row := t
	row.count = 4
	return &op{
		text:    fmt.Sprintf("ldmatrix.sync.aligned.m8n8.x%d.shared.b16 %s, %s", t.count, text, t.place()),
		results: results, args: of(t.address),
		exec: func(m *machine, active uint64, args, results []*lanes) {
			wholeWarps(active, func(thread, first int) {
				for i, result := range results {
					var address lanes
					address[thread] = args[0][first+8*i+(thread-first)/4]
					result[thread] = getBytes(row.bytes(m, loading, thread, &address)[thread%4*4:][:4])
				}
			})
		},
	}
}

// multiplyMatrices has large tuples of registers, and an exact result.
var multiplyMatrices = &op{
	text: "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 " +
		"{$A, $B, $C, $D}, {$a, $b, $c, $d}, {$e, $f}, {$g, $h, $i, $j}",
	results: of(b32, b32, b32, b32), args: of(b32, b32, b32, b32, b32, b32, b32, b32, b32, b32), registersOnly: true,
	exec: func(_ *machine, active uint64, args, results []*lanes) {
		dot := named("dp4a.s32.u32").pure
		wholeWarps(active, func(thread, first int) {
			for i, result := range results {
				sum, column := args[6+i][thread], thread%4*2+i%2
				for k := range 8 {
					sum = dot(args[k/4*2+i/2][thread&^3+k%4], args[4+k/4][first+4*column+k%4], sum, 0)
				}
				result[thread] = sum & b32.mask()
			}
		})
	},
}
