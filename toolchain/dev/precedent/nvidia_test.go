//go:build nvidia

package precedent

import (
	"slices"
	"testing"
)

// The faults are planted in ptxas's own words, and read back through nvdisasm.
func TestFaultsInRealWords(t *testing.T) {
	sources := must(Load("testdata/witnesses/accesses.ptx"))(t)
	texts := must(openCache(t.Context(), t.TempDir(), "nvdisasm"))(t)
	compile := func(arch string) []*kernel {
		kernels, refused, err := compiler{program: "ptxas"}.compileAll(t.Context(), arch, sources)
		if err != nil || len(refused) > 0 {
			t.Fatal(err, refused)
		}
		return kernels
	}
	for _, c := range []struct {
		arch, opcode string
		flip         word
		want         string
	}{
		{"sm_86", "STG", word{}, ""},
		{"sm_90", "STG", word{}, ""},
		{"sm_86", "S2R", bit(40), "unprinted: S2R with bit 40 as 1 = 0"},
		{"sm_86", "STG", bit(66), "convention: lowest uniform register = 0"}, // the descriptor, which sm_86 hides
		{"sm_90", "EXIT", word{lo: 0x94d}, "modifiers: UNDECODABLE = 0"},
	} {
		d := must(openDisassembler(c.arch, texts))(t)
		ours := compile(c.arch)
		err := decode(t.Context(), d, ours)
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range ours {
			for i, in := range k.code {
				if in.opcode == c.opcode {
					k.words[i] = k.words[i].xor(c.flip)
				}
			}
		}
		found := topicsOf(must(compare(t.Context(), d, ours, slices.Repeat(compile(c.arch), 3)))(t).Findings)
		if c.want == "" && len(found) > 0 || c.want != "" && !slices.Contains(found, c.want) {
			t.Errorf("%s, %s: found %q, want %q", c.arch, c.opcode, found, c.want)
		}
	}
}

func TestTextsOutlastARun(t *testing.T) {
	texts := must(openCache(t.Context(), t.TempDir(), "nvdisasm"))(t)
	nop := []word{{lo: 0x7918}}
	for range 2 {
		d := must(openDisassembler("sm_86", texts))(t)
		err := d.learn(t.Context(), nop)
		if err != nil || d.text(nop[0]) != "NOP" {
			t.Fatalf("got %q and %v", d.text(nop[0]), err)
		}
		t.Setenv("PATH", "")
	}
}
