package emulator_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator/arith"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// A halfRead is a way to read one half of a pair. ptxas folds such reads into an operand's swizzle and signs, so
// its code for them shows what those mean.
type halfRead int

const (
	readHigh halfRead = 1 << iota
	readNegated
	readAbsolute
	halfReads
)

func (r halfRead) of(pair [2]float64) float64 {
	x := pair[r&readHigh]
	if r&readAbsolute != 0 {
		x = math.Abs(x)
	}
	if r&readNegated != 0 {
		x = -x
	}
	return x
}

// halfInputs are the pairs a, b and c. Every result is a small integer, which either format holds exactly.
var halfInputs = [3][2]float64{{2, -7}, {-5, 3}, {11, -1}}

type halfOperation struct {
	mnemonic string // without its type
	sources  int
	result   func(a, b, c float64) float64
}

var halfOperations = []halfOperation{
	{"fma.rn", 3, func(a, b, c float64) float64 { return a*b + c }},
	{"min", 2, func(a, b, _ float64) float64 { return min(a, b) }},
	{"add.rn", 2, func(a, b, _ float64) float64 { return a + b }},
	{"mul.rn", 2, func(a, b, _ float64) float64 { return a * b }},
	{"set.lt", 2, func(a, b, _ float64) float64 { return map[bool]float64{true: 1}[a < b] }},
}

// halfKernel grows by one operation at a time, each of which stores a pair.
type halfKernel struct {
	typ          string
	body         strings.Builder
	want         []float64
	descriptions []string
}

func (k *halfKernel) printf(format string, args ...any) { fmt.Fprintf(&k.body, format+"\n", args...) }

// read leaves source i in s{i}, and its halves in h{i}0 and h{i}1. A packed operation gets the signs that both
// halves share as one instruction.
func (k *halfKernel) read(i int, reads [2]halfRead, packed bool) {
	var shared halfRead
	if packed && reads[0]&^readHigh == reads[1]&^readHigh {
		shared = reads[0] &^ readHigh
	}
	applySigns := func(r halfRead, typ, register string) {
		if r&readAbsolute != 0 {
			k.printf("abs.%s %s, %[2]s;", typ, register)
		}
		if r&readNegated != 0 {
			k.printf("neg.%s %s, %[2]s;", typ, register)
		}
	}
	k.printf("ld.volatile.global.b32 s%d, [in+%d]; mov.b32 {x0, x1}, s%[1]d;", i, 4*i)
	for half, r := range reads {
		k.printf("mov.b16 h%d%d, x%d;", i, half, r&readHigh)
		applySigns(r&^shared, k.typ, fmt.Sprintf("h%d%d", i, half))
	}
	k.printf("mov.b32 s%d, {h%[1]d0, h%[1]d1};", i)
	applySigns(shared, k.typ+"x2", fmt.Sprint("s", i))
}

// add applies an operation to both halves, by one instruction if packed and else by two.
func (k *halfKernel) add(op halfOperation, reads [3][2]halfRead, packed bool) {
	instruction := func(typ, result, source string) {
		mnemonic := op.mnemonic + "." + typ
		if strings.HasPrefix(mnemonic, "set") {
			mnemonic += "." + typ
		}
		for i := range op.sources {
			result += ", " + fmt.Sprintf(source, i)
		}
		k.printf("%s %s;", mnemonic, result)
	}
	for i := range op.sources {
		k.read(i, reads[i], packed)
	}
	if packed {
		instruction(k.typ+"x2", "d", "s%d")
		k.printf("st.global.b32 [out+%d], d;", 2*len(k.want))
	} else {
		instruction(k.typ, "x0", "h%d0")
		instruction(k.typ, "x1", "h%d1")
		k.printf("st.global.v2.b16 [out+%d], {x0, x1};", 2*len(k.want))
	}
	for half := range 2 {
		a := reads[0][half].of(halfInputs[0])
		b := reads[1][half].of(halfInputs[1])
		c := reads[2][half].of(halfInputs[2])
		k.want = append(k.want, op.result(a, b, c))
	}
	k.descriptions = append(k.descriptions, fmt.Sprintf("%s.%s of %v, packed=%v", op.mnemonic, k.typ, reads, packed))
}

func (k *halfKernel) source(arch *target.Target) compiler.Source {
	const frame = `.version 8.0
.target %s
.address_size 64
.entry k(.param .u64 inputs, .param .u64 outputs) {
	.reg .b16 x0, x1, h00, h01, h10, h11, h20, h21;
	.reg .b32 s0, s1, s2, d;
	.reg .b64 in, out;
	ld.param.u64 in, [inputs];
	ld.param.u64 out, [outputs];
	%s
}`
	return compiler.Source{Name: "halves.ptx", Data: fmt.Appendf(nil, frame, arch.Name, k.body.String())}
}

// everyHalfRead reads each source of each operation in every way. It also varies both factors of an fma at once,
// as a complex product does.
func everyHalfRead(typ string, operations []halfOperation) *halfKernel {
	k := &halfKernel{typ: typ}
	plain := [3][2]halfRead{{0, readHigh}, {0, readHigh}, {0, readHigh}}
	for _, op := range operations {
		for source := range op.sources {
			for both := range halfReads * halfReads {
				reads := plain
				reads[source] = [2]halfRead{both % halfReads, both / halfReads}
				k.add(op, reads, true)
			}
		}
	}
	for all := range halfRead(256) {
		reads := plain
		reads[0] = [2]halfRead{all & 3, all >> 2 & 3}
		reads[1] = [2]halfRead{all >> 4 & 3, all >> 6}
		k.add(halfOperations[0], reads, false)
	}
	return k
}

func (k *halfKernel) check(t *testing.T, image []byte, format arith.Format) {
	session, err := launch.Open(launch.Options{}, image)
	must(t, err)
	var inputs []uint16
	for _, pair := range halfInputs {
		inputs = append(inputs, uint16(format.Round(pair[0], 0)), uint16(format.Round(pair[1], 0)))
	}
	in, err := launch.Upload(session, inputs)
	must(t, err)
	out, err := session.Alloc(uint64(2 * len(k.want)))
	must(t, err)
	_, err = session.Launch(t.Context(), launch.Config{Kernel: "k", Grid: launch.Dim{1}, Block: launch.Dim{1}}, in, out)
	must(t, err)
	got, err := launch.Download[uint16](session, out)
	must(t, err)
	for i, want := range k.want {
		if value := format.Value(uint32(got[i])); value != want {
			t.Errorf("%s: half %d is %v, want %v", k.descriptions[i/2], i%2, value, want)
		}
	}
}

// operandFlags returns all that the kernel's operands carry.
func operandFlags(t *testing.T, image []byte) (flags sass.OperandFlags) {
	module, err := cubin.Read(image)
	must(t, err)
	code := module.Kernels[0].Code
	for index := range len(code) / sass.InstBytes {
		in, err := sass.Decode(module.Target, sass.WordAt(code, index), index)
		must(t, err)
		for _, operand := range in.Args {
			flags |= operand.Flags
		}
	}
	return flags
}

// checkHalfReads returns the operand flags that a compiler's code has.
func checkHalfReads(t *testing.T, arch *target.Target, compile conformance.Compiler) (seen sass.OperandFlags) {
	bfloatOperations := halfOperations
	if arch != target.SM90 {
		bfloatOperations = halfOperations[:2]
	}
	for format, k := range map[arith.Format]*halfKernel{
		arith.F16:  everyHalfRead("f16", halfOperations),
		arith.BF16: everyHalfRead("bf16", bfloatOperations),
	} {
		image, err := compile(t.Context(), k.source(arch))
		must(t, err)
		k.check(t, image, format)
		seen |= operandFlags(t, image)
	}
	return seen
}

func TestHalfSwizzlesAndSigns(t *testing.T) {
	for _, arch := range target.Distinct() {
		t.Run(arch.Name, func(t *testing.T) {
			checkHalfReads(t, arch, conformance.Builtin(compiler.Options{Target: arch}))
		})
	}
}
