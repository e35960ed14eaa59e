package sass_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the table walk")
	samples = flag.Int("samples", 6, "random instructions per form in the table walk, beyond one per modifier")
)

var generations = target.Distinct()

// walk returns the table's sample instructions for a target, and their code.
func walk(t testing.TB, arch *target.Target) ([]sass.Inst, []byte) {
	rng := rand.New(rand.NewPCG(*seed, uint64(arch.SM)))
	var insts []sass.Inst
	for op := sass.Invalid + 1; op < sass.NumOps; op++ {
		insts = append(insts, sass.Walk(arch, op, rng, *samples)...)
	}
	code, err := sass.EncodeAll(arch, nil, insts)
	if err != nil {
		t.Fatal(err)
	}
	return insts, code
}

// reporter keeps a fault in one operation from drowning out the others.
type reporter struct {
	*testing.T
	seen [sass.NumOps]int
}

func (r *reporter) errorf(op sass.Op, format string, args ...any) {
	r.Helper()
	r.seen[op]++
	if r.seen[op] <= 3 {
		r.Errorf(format, args...)
	}
}

func TestEveryFormSurvivesDecodingAndParsing(t *testing.T) {
	for _, arch := range generations {
		insts, code := walk(t, arch)
		r := reporter{T: t}
		for i := range insts {
			word, text := sass.WordAt(code, i), sass.Format(arch, &insts[i], i)
			decoded, err := sass.Decode(arch, word, i)
			if again, _ := sass.Encode(arch, &decoded, i); err != nil || again != word || decoded.Op != insts[i].Op {
				r.errorf(insts[i].Op, "%s: %s: %v decodes and encodes as %v: %v", arch.Name, text, word, again, err)
				continue
			}
			syntax := sass.Syntax{Target: arch}
			hidden := syntax.Hidden(&decoded)
			syntax.Descriptor = hidden.Descriptor
			parsed, err := syntax.Parse(text, i)
			reuse := parsed.Reuse
			parsed.Control = decoded.Control
			switch {
			case err != nil:
				r.errorf(decoded.Op, "%s: %s: %v", arch.Name, text, err)
			case reuse|hidden.Reuse != decoded.Reuse || sass.Format(arch, &parsed, i) != text:
				r.errorf(decoded.Op, "%s: %s parses as %s", arch.Name, text, sass.Format(arch, &parsed, i))
			case parsed != decoded && !hidden.NaN:
				r.errorf(decoded.Op, "%s: %s parses as\n%v, not\n%v", arch.Name, text, parsed, decoded)
			}
		}
	}
}
