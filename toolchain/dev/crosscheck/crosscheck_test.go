package crosscheck_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/crosscheck"
)

// gather computes out[i] = scale * in[table[i] * stride] + bias[i], for i < count. The bias is optional. It runs
// without a fault only if each of its parameters is taken for what it is.
const gather = `.version 8.0
.target sm_86
.address_size 64
.global .u32 last;
.entry k(.param .u64 a, .param .align 8 .b8 b[24], .param .u64 c, .param .u32 d, .param .f32 e, .param .u64 f) {
	.reg .b64 in, out, table, bias, stride, p, q;
	.reg .b32 i, count;
	.reg .f32 scale, x, y;
	.reg .pred done, plain;
	ld.param.u64 out, [a];
	mov.b64 p, b;
	ld.param.u64 stride, [p];
	ld.param.u64 in, [p+8];
	ld.param.u64 table, [c];
	ld.param.u32 count, [d];
	ld.param.f32 scale, [e];
	ld.param.u64 bias, [f];
	mov.u32 i, %tid.x;
	setp.ge.u32 done, i, count;
	@done ret;
	{
		.reg .b64 offset, entry, index, scaled, from, to;
		mul.wide.u32 offset, i, 4;
		add.u64 entry, table, offset;
		ld.global.u32 index, [entry];
		mul.lo.u64 scaled, index, stride;
		add.u64 from, in, scaled;
		ld.global.f32 x, [from];
		mov.f32 y, 0f3F8CCCCD;
		setp.eq.u64 plain, bias, 0;
		@plain bra store;
		add.u64 q, bias, offset;
		ld.global.f32 y, [q];
	store:
		mul.f32 x, x, scale;
		add.f32 x, x, y;
		add.u64 to, out, offset;
		st.global.f32 [to], x;
	}
	st.global.u32 [last], 5;
}`

// editing returns a compiler with a planted fault: it replaces some of the source.
func editing(options compiler.Options, old, replacement string) conformance.Compiler {
	options.Target = target.SM86
	return func(ctx context.Context, source compiler.Source) ([]byte, error) {
		if !bytes.Contains(source.Data, []byte(old)) {
			return nil, fmt.Errorf("the source has no %q", old)
		}
		source.Data = bytes.Replace(source.Data, []byte(old), []byte(replacement), 1)
		return conformance.Builtin(options)(ctx, source)
	}
}

// check compares fused code that has an edit with unfused code that has none.
func check(t *testing.T, ptx, old, replacement string) crosscheck.Result {
	t.Helper()
	unfused := compiler.Options{NoFMA: true}
	reference := editing(unfused, "", "")
	results, err := crosscheck.Check(t.Context(), compiler.Source{Name: "k.ptx", Data: []byte(ptx)},
		crosscheck.Compilers{Reference: reference, Tested: editing(compiler.Options{}, old, replacement)},
		crosscheck.Compilers{Reference: reference, Tested: editing(unfused, old, replacement)})
	if err != nil || len(results) != 1 {
		t.Fatalf("there are %d results: %v", len(results), err)
	}
	return results[0]
}

func TestContractionIsNoDisagreement(t *testing.T) {
	r := check(t, gather, "", "")
	if r.Err != nil || r.Storing == 0 || r.Rounded == 0 || r.Racing != 0 {
		t.Errorf("the result is %+v", r)
	}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, fault := range []struct{ what, old, replacement, want string }{
		{"a wrong operation", "add.f32 x", "sub.f32 x", "buffer of parameter 0+0 differ"},
		{"a wrong last bit", "0f3F8CCCCD", "0f3F8CCCCE", "without contraction"},
		{"a fault behind an optional pointer", "y, [q]", "y, [q+4]", "buffer of parameter 0+0 differ"},
		{"a stray store", "[to], x;", "[to], x; st.global.f32 [from+4], x;", "buffer of parameter 1+8 differ"},
		{"a wrong variable", "[last], 5", "[last], 6", "last differ"},
		{"a kernel's fault", "x, [from]", "x, [from+1]", "misaligned"},
	} {
		r := check(t, gather, fault.old, fault.replacement)
		if r.Err == nil || !strings.Contains(r.Err.Error(), fault.want) {
			t.Errorf("%s gives %v, want %q", fault.what, r.Err, fault.want)
		}
	}
}

func TestARaceExcusesADifference(t *testing.T) {
	const everyThreadStores = `.version 8.0
.target sm_86
.address_size 64
.entry k(.param .u64 a) {
	.reg .b64 p;
	.reg .b32 x;
	ld.param.u64 p, [a];
	mov.u32 x, %s;
	add.u32 x, x, 1;
	st.global.u32 [p], x;
}`
	r := check(t, fmt.Sprintf(everyThreadStores, "%tid.x"), "x, 1", "x, 2")
	if r.Err != nil || r.Racing == 0 || r.Launches != 0 {
		t.Errorf("with a value for each thread, the result is %+v", r)
	}
	r = check(t, fmt.Sprintf(everyThreadStores, "7"), "x, 1", "x, 2")
	if r.Err == nil {
		t.Errorf("with one value for all threads, the result is %+v", r)
	}
}

func TestAKernelThatOnlyTraps(t *testing.T) {
	const stub = ".version 8.0\n.target sm_86\n.address_size 64\n.entry k { trap; }"
	r := check(t, stub, "", "")
	if r.Err != nil || !r.Traps || r.Launches != 0 {
		t.Errorf("the result is %+v", r)
	}
	r = check(t, stub, "trap", "ret")
	if r.Err == nil {
		t.Error("a lost trap passes")
	}
}
