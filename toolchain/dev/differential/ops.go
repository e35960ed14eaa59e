package differential

import (
	"fmt"
	"strings"
	"sync"
)

// family groups operations, so that a program can dwell on a few groups and their interplay.
type family uint8

const (
	additive family = iota
	multiplicative
	dividing
	logical
	shifting
	bitField
	converting
	selecting
	carrying
	single
	double
	half
	rounding // long or unusual float operations
	familyCount
)

// opTable holds the pure operations.
type opTable struct {
	byResult [classCount][familyCount][]*op
	byName   map[string]*op
}

var table = sync.OnceValue(func() *opTable {
	t := &opTable{byName: map[string]*op{}}
	t.addIntegers()
	t.addFloats()
	t.addAddresses()
	return t
})

// named returns the first operation of one instruction that has the given opcode.
func named(format string, args ...any) *op {
	name := fmt.Sprintf(format, args...)
	o := table().byName[name]
	if o == nil {
		panic("differential: no operation " + name)
	}
	return o
}

type meaning = func(a, b, c, d uint64) uint64

// add enters an operation. Text that is only an opcode gets the result and the arguments in order.
func (t *opTable) add(f family, text string, result class, args []class, pure meaning) *op {
	o := &op{text: text, results: []class{result}, args: args, pure: pure}
	if !strings.Contains(text, " ") {
		o.text += " $A" + ", $a, $b, $c, $d"[:4*len(args)]
		if t.byName[text] == nil {
			t.byName[text] = o
		}
	}
	t.byResult[result][f] = append(t.byResult[result][f], o)
	return o
}

func of(classes ...class) []class { return classes }

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

func identity(a, _, _, _ uint64) uint64 { return a }

func selection(a, b, c, _ uint64) uint64 { return choose(c != 0, a, b) }

func move(c class) *op {
	return &op{text: "mov." + classes[c].register + " $A, $a", results: of(c), args: of(c), pure: identity}
}

var detours = []string{
	"sub.s64 %td, $b, $a\nadd.s64 $A, $a, %td",
	"sub.s64 %td, $a, $b\nsub.s64 $A, $a, %td",
	"sub.s64 %td, $a, $b\nshr.s64 %td, %td, 2\nshl.b64 %td, %td, 2\nsub.s64 $A, $a, %td",
	"sub.s64 %td, $b, $a\nshr.s64 %td, %td, 2\nmad.lo.s64 $A, %td, 4, $a",
	"xor.b64 %td, $a, $b\nbrev.b64 %td, %td\nbrev.b64 %td, %td\nxor.b64 $A, $a, %td",
}

// addAddresses enters operations that the generator asks for by name, and never at random.
func (t *opTable) addAddresses() {
	add := func(name, text string, result class, args []class, pure meaning) {
		t.byName[name] = &op{text: text, results: of(result), args: args, pure: pure}
	}
	sum := func(a, b, _, _ uint64) uint64 { return a + b }
	for c, index := range map[class]class{addr: b64, addr32: b32} {
		w := c.width()
		add(fmt.Sprint("advance", w), fmt.Sprintf("add.s%d $A, $a, $b", w), c, of(c, index), sum)
		add(fmt.Sprint("advance.swapped", w), fmt.Sprintf("add.s%d $A, $b, $a", w), c, of(c, index), sum)
		add(fmt.Sprint("retreat", w), fmt.Sprintf("sub.s%d $A, $a, $b", w), c, of(c, index), func(a, b, _, _ uint64) uint64 {
			return a - b
		})
		add(fmt.Sprint("either", w), fmt.Sprintf("selp.b%d $A, $a, $b, $c", w), c, of(c, c, pred), selection)
	}
	add("advance.wide", "mad.wide.s32 $A, $b, $c, $a", addr, of(addr, b32, b32), func(a, b, c, _ uint64) uint64 {
		return a + uint64(signExtend(b, 32)*signExtend(c, 32))
	})
	add("narrow", "cvt.u32.u64 $A, $a", addr32, of(addr), identity)
	// These reach $b by way of its distance from $a, which may lie in another space. Both are multiples of 4.
	second := func(_, b, _, _ uint64) uint64 { return b }
	for i, text := range detours {
		add(fmt.Sprint("detour", i), text, addr, of(addr, addr), second)
	}
	add("distance", "sub.s64 $A, $a, $b", b64, of(addr, addr), func(a, b, _, _ uint64) uint64 {
		undefinedIf(a/genericBit != b/genericBit, "the distance between two regions is not known")
		return a - b
	})
	for _, s := range []space{global, shared, local, constBank, param} {
		add("cvta"+string(s), "cvta"+string(s)+".u64 $A, $a", addr, of(addr), func(a, _, _, _ uint64) uint64 {
			undefinedIf(a&genericBit != 0, "cvta is given a generic address")
			return a | genericBit
		})
		add("cvta.to"+string(s), "cvta.to"+string(s)+".u64 $A, $a", addr, of(addr), func(a, _, _, _ uint64) uint64 {
			undefinedIf(a&genericBit == 0, "cvta.to is not given a generic address")
			return a &^ genericBit
		})
	}
}
