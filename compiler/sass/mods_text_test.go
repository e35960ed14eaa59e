package sass

import (
	"math/bits"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestNamesAndValuesOfModifiersAreDistinct(t *testing.T) {
	for op := Invalid + 1; op < NumOps; op++ {
		names, values := map[string]bool{}, map[Mods]bool{}
		for _, known := range op.modNames() {
			if names[known.name] || values[known.mods] {
				t.Errorf("%v.%s has the name or the bits of another modifier", op, known.name)
			}
			names[known.name] = true
			values[known.mods] = true
		}
	}
}

func TestEveryModifierOfEveryFormHasAName(t *testing.T) {
	for op := Invalid + 1; op < NumOps; op++ {
		used := map[Mods]string{}
		for _, gpu := range target.Distinct() {
			for _, f := range op.InfoFor(gpu).forms {
				for _, field := range f.fields {
					for _, option := range field.options {
						used[option.mods<<field.up] = option.text
					}
				}
			}
		}
		for mods, listed := range used {
			var again Mods
			for _, name := range strings.Split(op.ModsText(mods), ".")[1:] {
				named, _ := op.ModifierNamed(name)
				again |= named
			}
			if again != mods {
				t.Errorf("%v.%s is written %s", op, listed, op.ModsText(mods))
			}
		}
	}
}

func TestModsHaveRoom(t *testing.T) {
	if free := bits.LeadingZeros64(uint64(firstFreeFlag)) + 1; free < 8 {
		t.Errorf("%d flag bits are free", free)
	}
	if free := (ModeMask - CountArrivals) >> modeShift; free < 100 {
		t.Errorf("%d modes are free", free)
	}
}
