package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	telemetrypb "github.com/rules-cubin/rules_cubin/proto/telemetry"
)

// operandRecipe uses one operand as a launch argument, a stored word and a telemetry source, three times over.
const operandRecipe = `
argument { name: "given" type: I16 default: "1" }
argument { name: "left" type: F32 default: "0.25" }
state { type: U32 values: [11, 12, 13] }
payload { name: "file" file: "words.bin" type: U32 }
step { name: "buffer" allocate { type: U32 values: [31, 32, 33] } }
step { name: "launched" allocate { type: U8 count: SIZE } }
step { name: "stored" allocate { type: U8 count: SIZE } }
step { name: "word" store { at { state: 8 } value { u32: 14 } } }
step { repeat { times { u32: 3 }
	step { launch { kernel: "echoSIZE" arg { result: "launched" } arg { OPERAND } } }
	step { store { at { result: "stored" } value { OPERAND } } report { name: "operand" value { OPERAND } } }
} }
step { expect { got { result: "launched" } same_as { result: "stored" } } }
`

func runOperand(
	t *testing.T, w workspace, operand string, size int, lastStep string,
) (operands, last []*telemetrypb.Value) {
	t.Helper()
	recipe := strings.NewReplacer("SIZE", strconv.Itoa(size), "OPERAND", operand).Replace(operandRecipe)
	w.run(t, recipe+lastStep, []string{"given=-3"}, 0)
	for _, record := range w.records(t) {
		last = record.Values
		if len(record.Iteration) > 0 {
			operands = append(operands, last...)
		}
	}
	if len(operands) != 3 {
		t.Fatalf("%s is reported %d times", operand, len(operands))
	}
	return operands, last
}

var payloadFile = map[string]string{"words.bin": "\x15\x00\x00\x00\x16\x00\x00\x00"}

func TestValueOperands(t *testing.T) {
	w := newWorkspace(t, payloadFile)
	for _, c := range []struct{ operand, bytes, reported string }{
		{`u8: 200`, "\xc8", "u8 200"},
		{`i8: -2`, "\xfe", "i8 -2"},
		{`u16: 0xbeef`, "\xef\xbe", "u16 48879"},
		{`i16: -2`, "\xfe\xff", "i16 -2"},
		{`u32: 0xfffffffe`, "\xfe\xff\xff\xff", "u32 4294967294"},
		{`i32: -2`, "\xfe\xff\xff\xff", "i32 -2"},
		{`u64: 0xfffffffffffffffe`, "\xfe\xff\xff\xff\xff\xff\xff\xff", "u64 18446744073709551614"},
		{`i64: -2`, "\xfe\xff\xff\xff\xff\xff\xff\xff", "i64 -2"},
		{`f16: 1.5`, "\x00\x3e", "f16 1.5"},
		{`bf16: 1.5`, "\xc0\x3f", "bf16 1.5"},
		{`f32: 0.1`, "\xcd\xcc\xcc\x3d", "f32 0.1"},
		{`f64: -inf`, "\x00\x00\x00\x00\x00\x00\xf0\xff", "f64 -Inf"},
		{`hex: "30313233343536373839616263646566"`, "0123456789abcdef", "bytes 30313233343536373839616263646566"},
		{`result: "word"`, "\x0e\x00\x00\x00", "u32 14"},
		{`word { at { state: 4 } }`, "\x0c\x00\x00\x00", "u32 12"},
		{`word { at { payload: "file" offset: 4 } type: U16 }`, "\x16\x00", "u16 22"},
		{`word { at { loop { base { result: "buffer" } stride: 4 } } }`, "\x21\x00\x00\x00", "u32 33"},
		{`argument: "given"`, "\xfd\xff", "i16 -3"},
		{`argument: "left"`, "\x00\x00\x80\x3e", "f32 0.25"},
		{`loop {}`, "\x02\x00\x00\x00", "u32 2"},
		{`loop { base { argument: "given" } stride: -10 }`, "\xe9\xff", "i16 -23"},
		{`loop { base { f32: 1 } stride: 0.25 }`, "\x00\x00\xc0\x3f", "f32 1.5"},
	} {
		want := strings.ReplaceAll(fmt.Sprintf("%d", []byte(c.bytes)), " ", ", ")
		reports, _ := runOperand(t, w, c.operand, len(c.bytes),
			`step { expect { got { result: "stored" } want { values: `+want+` } } }`)
		if got := reports[2].Type + " " + reports[2].Value; got != c.reported {
			t.Errorf("%s is reported as %q, want %q", c.operand, got, c.reported)
		}
	}
}

// An address is known by the word that it points to.
func TestAddressOperands(t *testing.T) {
	w := newWorkspace(t, payloadFile)
	for operand, word := range map[string]int{
		`result: "buffer"`: 31, `result: "buffer" offset: 4`: 32, `state: 4`: 12, `payload: "file"`: 21,
		`payload: "file" offset: 4`: 22, `symbol: "table" offset: 8`: 43, `loop { base { result: "buffer" } stride: 4 }`: 33,
	} {
		const pointer = `word { at { result: "stored" } type: U64 }`
		reports, stored := runOperand(t, w, operand, 8,
			fmt.Sprintf(`step { expect { got { %s } want { type: U32 values: %d } } report { value { %[1]s } } }`,
				pointer, word))
		address, err := strconv.ParseUint(reports[2].Value, 0, 64)
		if err != nil || reports[2].Type != "address" || fmt.Sprint(address) != stored[0].Value {
			t.Errorf("%s is reported as %v, and stored as %v", operand, reports[2], stored)
		}
	}
}
