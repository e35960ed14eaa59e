package lower_test

import (
	"fmt"
	"strings"
)

// wmmaPatterns returns whole products, from memory to memory, since fragments are opaque.
func wmmaPatterns() (patterns []string) {
	for _, c := range []struct {
		shape, factor, types string
		a, b                 int
	}{
		{"<m16n16k16|m8n32k16|m32n8k16>", "f16", "", 8, 8},
		{"<m16n16k16>", "bf16", ".f32.bf16.bf16.f32", 4, 4}, {"<m8n32k16>", "bf16", ".f32.bf16.bf16.f32", 2, 8},
		{"<m32n8k16>", "bf16", ".f32.bf16.bf16.f32", 8, 2}, {"<m16n16k8>", "tf32", ".f32.tf32.tf32.f32", 4, 4},
		{"<m16n16k16>", "s8", ".s32.s8.s8.s32", 2, 2}, {"<m8n32k16>", "u8", ".s32.u8.u8.s32.satfinite", 1, 4},
		{"<m32n8k16>", "s8", ".s32.s8.s8.s32", 4, 1}, {"<m8n8k4>", "f64", ".f64.f64.f64.f64", 1, 1},
		{"<m8n8k32>", "s4", ".s32.s4.s4.s32", 1, 1}, {"<m8n8k128>", "b1", ".xor.popc.s32.b1.b1.s32", 1, 1},
	} {
		sums := [][2]string{{"f16", "f16"}, {"f16", "f32"}, {"f32", "f16"}, {"f32", "f32"}}
		if parts := strings.Split(strings.TrimPrefix(c.types, ".xor.popc"), "."); c.types != "" {
			sums = [][2]string{{parts[1], parts[1]}}
		}
		for _, sum := range sums {
			types := c.types
			register := "b32"
			stride := "48"
			count := func(t string) int {
				if strings.HasPrefix(c.shape, "<m8n8") {
					return 2
				}
				return 2 * typeBytes(t)
			}
			switch c.factor {
			case "f16":
				types = "." + sum[0] + "." + sum[1]
			case "f64":
				register = "b64"
			case "s4", "b1":
				stride = "256"
			}
			list := func(name string, n int) string {
				return "{" + strings.Join(numbered(name, n), ", ") + "}"
			}
			a := list("u", c.a)
			b := list("v", c.b)
			in := list("w", count(sum[1]))
			out := list("x", count(sum[0]))
			patterns = append(patterns, fmt.Sprintf("{ .reg .%s %s; "+
				"wmma.load.a.sync.aligned.%s.<row|col>.%s %s, [<global|shared|generic>]<|, %s>; "+
				"wmma.load.b.sync.aligned.$1.<row|col>.%[4]s %[7]s, [$3+1024]$4; "+
				"wmma.load.c.sync.aligned.$1.<row|col>.%s %s, [$3+2048]; "+
				"wmma.mma.sync.aligned.$2.$5.$1%s %s, %[5]s, %[7]s, %[9]s; "+
				"wmma.store.d.sync.aligned.$1.$6.%[12]s [$3+4096], %[11]s, 32; }",
				register, strings.NewReplacer("{", "", "}", "").Replace(a+", "+b+", "+in+", "+out),
				c.shape, c.factor, a, stride, b, sum[1], in, types, out, sum[0]))
		}
	}
	return patterns
}
