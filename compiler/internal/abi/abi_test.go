package abi_test

import (
	"math/bits"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/internal/abi"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

func TestTheConstantsAgree(t *testing.T) {
	if free := abi.Uniforms - bits.OnesCount64(abi.ReservedUniforms); free != abi.FreeUniforms {
		t.Errorf("%d uniform registers are free, not %d", free, abi.FreeUniforms)
	}
	if needed := abi.SystemReturnAddress + 2 + target.ReservedRegisters; needed != abi.MinRegisters {
		t.Errorf("a system call needs %d registers, not %d", needed, abi.MinRegisters)
	}
}

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		want  abi.Layout
		bytes int
	}{
		{abi.Layout{}, 0},
		{abi.Layout{Params: 16, ParamsInRegisters: 16, Results: 16, ResultsInRegisters: 16}, 0},
		{abi.Layout{Params: 17, ParamsInRegisters: 15, Results: 1, ResultsInRegisters: 1}, 8},
		{abi.Layout{Params: 16, ParamsInRegisters: 15, Results: 20, ResultsInRegisters: 16}, 16},
	} {
		got := abi.LayoutOf(c.want.Params, c.want.Results)
		if got != c.want || got.OverflowBytes() != c.bytes || got.Overflows() != (c.bytes > 0) {
			t.Errorf("got %+v and %d bytes, want %+v and %d", got, got.OverflowBytes(), c.want, c.bytes)
		}
	}
}
