package sass

import (
	"strings"
	"testing"
)

func TestEveryModifierOfEveryFormHasOneName(t *testing.T) {
	names := map[string]bool{}
	for _, known := range modNames() {
		if names[known.name] {
			t.Errorf("%s names two modifiers", known.name)
		}
		names[known.name] = true
	}
	for op := Invalid + 1; op < NumOps; op++ {
		for _, f := range op.Info().forms {
			for _, field := range f.fields {
				for _, option := range field.options {
					mods := option.mods << field.up
					var again Mods
					for _, name := range strings.Split(mods.Text(), ".")[1:] {
						named, _ := ModifierNamed(name)
						again |= named
					}
					if again != mods {
						t.Fatalf("%v.%s is written %s", op, option.text, mods.Text())
					}
				}
			}
		}
	}
}
