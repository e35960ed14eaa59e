package compiler_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// sharedAddresses writes a shared address in each way that PTX can come by one, then what it reads there.
const sharedAddresses = ptxHeader + `
.shared .align 8 .u32 words[4];
.func (.reg .b32 r) second() { ld.shared.u32 r, [words+4]; ret; }
.visible .entry k(.param .u64 out) {
	.reg .b32 r; .reg .b64 O, G; .reg .pred p;
	ld.param.u64 O, [out];
	mov.u32 r, words; st.global.u32 [O], r;
	cvta.shared.u64 G, words; st.volatile.global.u64 [O+8], G; ld.volatile.global.u64 G, [O+8];
	st.u32 [G+4], 7;
	isspacep.shared p, G; selp.u32 r, 1, 0, p; st.global.u32 [O+16], r;
	cvta.to.shared.u64 G, G; st.global.u32 [O+4], G;
	atom.shared.add.u32 r, [G+4], 1; st.global.u32 [O+20], r;
	call (r), second; st.global.u32 [O+24], r;
	ret;
}`

// runAtRank returns the first words of the buffer that kernel k is given.
func runAtRank(t *testing.T, image []byte, rank uint) ([]uint32, error) {
	session := check(launch.Open(launch.Options{Emulator: emulator.Options{ClusterRank: rank}}, image))(t)
	out := check(launch.Upload(session, make([]uint32, 7)))(t)
	_, err := session.Launch(t.Context(), launch.Config{Kernel: "k", Grid: launch.Dim{1}, Block: launch.Dim{1}}, out)
	return check(launch.Download[uint32](session, out))(t), err
}

func checkClusterRank(t *testing.T, name string, compile conformance.Compiler) {
	const address, windowHigh = 5<<24 + 0x400, 0x7f
	want := []uint32{address, address, address, windowHigh, 1, 7, 8}
	image := check(compile(t.Context(), ptxSource(sharedAddresses)[0]))(t)
	got, err := runAtRank(t, image, 5)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %#x and %v, want %#x", name, got, err, want)
	}
}

func TestSharedAddressesCarryTheClusterRank(t *testing.T) {
	checkClusterRank(t, "default", conformance.Builtin(compiler.Options{Target: target.SM90}))
	checkClusterRank(t, "-O0", conformance.Builtin(compiler.Options{Target: target.SM90, Unoptimized: true}))
}

func TestAnAddressWithoutTheClusterRankFaults(t *testing.T) {
	for _, access := range []string{
		"STS [0x400], RZ ;",
		"ULDC.64 UR4, c[0x0][0x208] ;\nS2R R3, SR_SWINHI ;\nMOV R2, 0x400 ;\nST.E desc[UR4][R2.64], RZ ;",
	} {
		text := ".target sm_90\n.kernel k\n.param 8\n.shared 4\n" + access + "\nEXIT ;\n"
		source := []compiler.Source{{Name: "k.sass", Data: []byte(text)}}
		image := check(compiler.Compile(t.Context(), source, compiler.Options{Target: target.SM90}))(t).Cubin
		check(runAtRank(t, image, 0))(t)
		_, err := runAtRank(t, image, 1)
		var fault *emulator.Fault
		if !errors.As(err, &fault) || !strings.Contains(err.Error(), "out-of-bounds") {
			t.Errorf("%s: got %v, want an access out of bounds", access, err)
		}
	}
}
