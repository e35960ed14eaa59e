package lower_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// unguardable matches the forms whose results depend on more than one instruction of one thread.
var unguardable = regexp.MustCompile(`;|\[|sync|\bbar`)

// checkVariant makes some inputs constants, parameters, negated or absolute, and may add a guard.
// The results must be those of the plain form on the same values.
func (f *form) checkVariant(t *testing.T, arch *target.Target, random *rand.Rand) error {
	variant, table := *f, f.randomTable()
	plainTable := slices.Clone(table)
	for i, r := range f.registers {
		if r.isResult() {
			continue
		}
		column := table[i*formThreads:][:formThreads]
		plain := plainTable[i*formThreads:][:formThreads]
		variant.setUp += changeInput(random, r, 8*i, column, plain)
	}
	guarded := !unguardable.MatchString(f.text) && random.IntN(3) == 0
	if guarded {
		variant.setUp += "setp.lt.u32 %p, %lane, 16; @!%p "
	}
	want, err := f.compileAndRun(t, arch, plainTable)
	if err != nil {
		return err
	}
	for at := range table {
		if guarded && at%target.WarpSize < 16 {
			want.table[at] = table[at]
		}
	}
	got, err := variant.compileAndRun(t, arch, table)
	if err == nil {
		err = f.compare(got, want)
	}
	if err != nil {
		return fmt.Errorf("after %s: %w", variant.setUp, err)
	}
	return nil
}

// changeInput returns code that gives a register other values, and writes those to plain.
func changeInput(random *rand.Rand, r formRegister, offset int, column, plain []uint64) string {
	bits := 8 * max(typeBytes(r.typ), 2)
	element, packed := strings.CutSuffix(r.typ, "x2")
	_, isFloat := floatFormats[element]
	signs := uint64(1) << (bits - 1)
	if packed {
		signs |= signs >> (bits / 2)
	}
	each := func(change func(uint64) uint64) {
		for i := range plain {
			plain[i] = change(plain[i])
		}
	}
	switch choice := random.IntN(7); {
	case choice <= 2:
		constant := column[random.IntN(formThreads)] & (1<<bits - 1)
		if choice == 0 {
			constant = 0
		}
		each(func(uint64) uint64 { return constant })
		if r.typ == "pred" {
			return fmt.Sprintf("mov.pred %s, %d;", r.name, constant)
		}
		return fmt.Sprintf("mov.b%d %s, %#x;", bits, r.name, constant)
	case choice == 3 && r.typ != "pred":
		each(func(uint64) uint64 { return column[0] })
		return fmt.Sprintf("ld.param.b%d %s, [first+%d];", bits, r.name, offset)
	case choice == 4 && isFloat:
		each(func(v uint64) uint64 { return v ^ signs })
		return fmt.Sprintf("neg.%s %s, %[2]s;", r.typ, r.name)
	case choice == 5 && isFloat:
		each(func(v uint64) uint64 { return v &^ signs })
		return fmt.Sprintf("abs.%s %s, %[2]s;", r.typ, r.name)
	}
	return ""
}
