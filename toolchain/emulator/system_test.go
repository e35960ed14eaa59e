package emulator_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
)

// withSystem gives a kernel two variables and the system functions, at these offsets in bank 4.
func withSystem(text string, data []byte) func(*cubin.Module) {
	return func(m *cubin.Module) {
		m.Variables = []cubin.Variable{
			{Name: "text", Size: len(text) + 1, Init: []byte(text)},
			{
				Name: "data", Size: len(data) + 16, Init: data,
				Relocations: []cubin.Relocation{{Offset: (len(data) + 7) &^ 7, Address: cubin.Address{Symbol: "text"}}},
			},
		}
		m.Kernels[0].SystemFunctions = []string{"vprintf", "__assertfail", "malloc", "free"}
		for _, name := range append([]string{"text", "data"}, m.Kernels[0].SystemFunctions...) {
			m.Addresses = append(m.Addresses, cubin.Address{Symbol: name})
		}
	}
}

func call(slot string) string {
	return "; LDC.64 R14, c[0x4][" + slot + "]; LEPC R20; IADD3 R20, R20, 0x30, RZ; CALL.ABS.NOINC R14;" +
		"ULDC.64 UR4, c[0x0][0x118];"
}

var vprintf, assertFail, malloc, free = call("0x10"), call("0x18"), call("0x20"), call("0x28")

func TestPrintf(t *testing.T) {
	for _, c := range []struct {
		format string
		args   []any
		want   string
	}{
		{"plain 100%%\n", nil, "plain 100%\n"},
		{"%d %u %hhd %c", []any{int32(-1), int32(-1), int32(0x180), int32('x')}, "-1 4294967295 -128 x"},
		{"%d %lld %zx", []any{int32(1), int64(-1 << 40), int64(255)}, "1 -1099511627776 ff"},
		{"[%5d|%-5d|%05d|%+d|%.3d]", []any{int32(1), int32(2), int32(-3), int32(4), int32(5)}, "[    1|2    |-0003|+4|005]"},
		{"%#010x %#x %#o %X", []any{int32(255), int32(0), int32(8), int32(171)}, "0x000000ff 0 010 AB"},
		{"%f %.2e %g %g %G", []any{1.5, 1234.5678, 0.1, 1e20, 1e-10}, "1.500000 1.23e+03 0.1 1e+20 1E-10"},
		{"%g %g %a", []any{1234567.0, 100000.0, 3.0}, "1.23457e+06 100000 0x1.8p+1"},
		{"%f %5F %+f", []any{math.Inf(-1), math.NaN(), math.Inf(1)}, "-inf   NAN +inf"},
		{"%*.*f|%p", []any{int32(-6), int32(1), 2.25, int64(4096)}, "2.2   |0x1000"},
		{"é%s %7.2s", []any{int64(0)}, "é(null)      é"},
	} {
		var data []byte
		for _, arg := range c.args {
			var err error
			data = append(data, make([]byte, len(data)%binary.Size(arg))...)
			data, err = binary.Append(data, binary.LittleEndian, arg)
			must(t, err)
		}
		var output strings.Builder
		_, _, err := kernel{threads: 1, blocks: 2, code: "LDC.64 R4, c[0x4][0x0]; LDC.64 R6, c[0x4][0x8]" + vprintf,
			options: emulator.Options{Output: &output}, edit: withSystem(c.format, data)}.run(t)
		if err != nil || output.String() != c.want+c.want {
			t.Errorf("%q printed %q with error %v, want %q twice", c.format, output.String(), err, c.want)
		}
	}
}

func TestFailedAssertionTellsItsText(t *testing.T) {
	f := kernel{
		edit: withSystem("x > 0", []byte("add.cu\x00")),
		code: "LDC.64 R4, c[0x4][0x0]; LDC.64 R6, c[0x4][0x8]; MOV R8, 0xc; LDC.64 R10, c[0x4][0x8]" + assertFail,
	}.
		expectFault(t, emulator.AssertionFailed)
	if want := "add.cu:12: add.cu: x > 0"; f.Detail != want {
		t.Errorf("got %q, want %q", f.Detail, want)
	}
}

func TestHeap(t *testing.T) {
	allocate := "MOV R16, R3; MOV R17, R0; MOV R4, 0x20; MOV R5, RZ" + malloc + "MOV R18, R4; MOV R19, R5; MOV R3, R16;"
	release := "; MOV R4, R18; MOV R5, R19" + free
	heap := func(code string) kernel { return kernel{code: allocate + code, edit: withSystem("", nil)} }
	heap("ST.E [R18.64+0x1c], R17; LD.E R6, [R18.64+0x1c]; SHF.L.U32 R6, R6, 0x1, RZ; STG.E [R2.64], R6"+release).
		expect(t, func(thread uint32) uint32 { return 2 * thread })
	heap("ST.E [R18.64+0x20], R17").expectFault(t, emulator.OutOfBounds)
	heap("LD.E R6, [R18.64]; STG.E [R2.64], R6").expectFault(t, emulator.Uninitialized)
	heap(release+"ST.E [R18.64], R17").expectFault(t, emulator.OutOfBounds)
	heap(release+release).expectFault(t, emulator.OutOfBounds)
	heap("STG.E [R2.64], R0").expectFault(t, emulator.Uninitialized) // the call need not keep R0

	small := heap("LOP3.LUT P0, RZ, R18, R19, RZ, 0xfc, !PT; SEL R4, RZ, 0x1, P0; STG.E [R2.64], R4")
	small.options.HeapSize = 16 * 0x20
	small.expect(t, func(thread uint32) uint32 { return thread / 16 })
}
