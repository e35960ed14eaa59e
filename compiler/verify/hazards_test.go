package verify_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

var controlCode = regexp.MustCompile(`; +stall=.*`)

// The listings in testdata are what cubinc once made, and took for sound.
func TestKnownHazardsAreRejectedAndAvoided(t *testing.T) {
	for _, c := range []struct {
		file string
		arch *target.Target
		want string
	}{
		{"imad_hi", target.SM86, "R3 needs 5 cycles between these instructions, and has 1"},
		{"imad_hi_serialized", target.SM86, "R1 needs 5 cycles between these instructions, and has 4"},
		{"fp64_sm80", target.SM80, "R6 may not be written yet"},
		{"load_after_load", target.SM86, "R2 may not be read yet"},
		{"mbarrier_init_sm90", target.SM90, "FENCE.VIEW.ASYNC may not be done yet"},
		{"arrives_sm86", target.SM86, "the arrival may overtake this copy"},
		{"r2ur_sm90", target.SM90, "R0 needs 5 cycles between these instructions, and has 4"},
	} {
		t.Run(c.file, func(t *testing.T) {
			listing, err := os.ReadFile(filepath.Join("testdata", c.file+".sass"))
			if err != nil {
				t.Fatal(err)
			}
			_, err = asm.Assemble("k.sass", listing, asm.Options{Target: c.arch})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			bare := controlCode.ReplaceAll(listing, []byte(";"))
			for _, serialize := range []bool{false, true} {
				_, err = asm.Assemble("k.sass", bare, asm.Options{Target: c.arch, Serialize: serialize})
				if err != nil {
					t.Errorf("with the scheduler's control codes: %v", err)
				}
			}
		})
	}
}
