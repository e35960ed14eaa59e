package compiler_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/asm"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

// The tests read cubins by themselves, so that they share no mistake with package cubin.

// The ids of attributes.
const (
	blockZUsed        = 0x04
	paramBank         = 0x0a
	paramInfo         = 0x17
	paramBankSize     = 0x19
	callStackSize     = 0x1e
	collectiveOffsets = 0x28
	collectiveMasks   = 0x29
	wmmaUsed          = 0x2b
	warpWideOffsets   = 0x31
	mbarrierCount     = 0x38
	mbarrierOffsets   = 0x39
	largeParamInfo    = 0x45
)

func sectionsOf(image []byte) map[string][]byte {
	const noBits = 8
	le := binary.LittleEndian
	header := func(index uint16) []byte { return image[le.Uint64(image[0x28:])+64*uint64(index):] }
	contents := func(header []byte) []byte { return image[le.Uint64(header[24:]):][:le.Uint64(header[32:])] }
	names := string(contents(header(le.Uint16(image[0x3e:]))))
	sections := map[string][]byte{}
	for index := range le.Uint16(image[0x3c:]) {
		if le.Uint32(header(index)[4:]) != noBits {
			name, _, _ := strings.Cut(names[le.Uint32(header(index)):], "\x00")
			sections[name] = contents(header(index))
		}
	}
	return sections
}

// attributesOf returns the words of each of a kernel's attributes. One without a payload has its 16-bit value.
func attributesOf(sections map[string][]byte, kernel string) map[byte][]uint32 {
	const sized = 4
	attributes := map[byte][]uint32{}
	for rest := sections[".nv.info."+kernel]; len(rest) > 0; {
		format := rest[0]
		id := rest[1]
		value := binary.LittleEndian.Uint16(rest[2:])
		rest = rest[4:]
		if format != sized {
			attributes[id] = append(attributes[id], uint32(value))
			continue
		}
		for word := range slices.Chunk(rest[:value], 4) {
			attributes[id] = append(attributes[id], binary.LittleEndian.Uint32(word))
		}
		rest = rest[value:]
	}
	return attributes
}

// attributeKernels each draw some attributes from ptxas. O points to memory, and a and b differ by lane.
var attributeKernels = []string{
	"",
	"mov.u32 a, %ctaid.z;",
	"shfl.sync.bfly.b32 a, a, 1, 31, -1;",
	"setp.lt.u32 p, a, b; vote.sync.ballot.b32 a, p, -1;",
	"bar.warp.sync b; redux.sync.add.u32 a, a, b;",
	"atom.global.add.u32 a, [O+8], 1;",
	"atom.global.exch.b32 a, [A], b; shfl.sync.bfly.b32 a, a, 1, 31, -1;",
	"barrier.sync 0;",
	"setp.lt.u32 p, a, b; barrier.red.popc.u32 a, 0, p;",
	"bar.sync 0;",
	"bar.warp.sync -1;",
	"div.rn.f32 a, a, b;",
	"wmma.load.a.sync.aligned.row.m8n8k32.global.s4 {a}, [O];",
	`mbarrier.init.shared.b64 [bars], 32; mbarrier.init.shared.b64 [bars+16], 32; bar.sync 0;
	 mbarrier.arrive.shared.b64 S, [bars]; mbarrier.arrive_drop.shared.b64 _, [bars+16];
	 mbarrier.test_wait.shared.b64 p, [bars], S; selp.b32 a, a, b, p;
	 mbarrier.test_wait.parity.shared.b64 p, [bars+16], b; selp.b32 a, a, 3, p;
	 cp.async.mbarrier.arrive.noinc.shared.b64 [bars];`,
	`mbarrier.arrive.noComplete.shared.b64 S, [a], b; st.global.b64 [O+8], S;
	 mbarrier.arrive_drop.noComplete.shared.b64 S, [a+8], b; st.global.b64 [O+16], S;`,
}

func attributeSource() compiler.Source {
	text := ptxHeader + ".shared .align 8 .b64 bars[4];\n"
	for i, body := range attributeKernels {
		text += fmt.Sprintf(`.visible .entry k%d(.param .u64 out) {
			.reg .b32 a, b; .reg .b64 O, A, S; .reg .pred p;
			ld.param.u64 O, [out]; mov.u32 a, %%tid.x; mad.wide.u32 A, a, 8, O; ld.global.v2.u32 {a, b}, [A];
			%s
			st.global.u32 [A], a; ret; }
			`, i, body)
	}
	return ptxSource(text)[0]
}

func expectSameFromListing(t *testing.T, image []byte, options compiler.Options) {
	t.Helper()
	listing := compiler.Source{Name: "listing.sass", Data: asm.Disassemble(check(cubin.Read(image))(t))}
	again := check(compiler.Compile(t.Context(), []compiler.Source{listing}, options))(t)
	if !slices.Equal(again.Cubin, image) {
		t.Errorf("the listing compiles to another cubin:\n%s", listing.Data)
	}
}

func TestTheShuffleOfAnAtomicIsNotTheProgramsCollective(t *testing.T) {
	image := check(conformance.Builtin(compiler.Options{Target: target.SM86})(t.Context(), attributeSource()))(t)
	kernel := check(cubin.Read(image))(t).Kernel("k5")
	insts := check(sass.DecodeAll(target.SM86, kernel.Code))(t)
	var ops []sass.Op
	for _, offset := range attributesOf(sectionsOf(image), kernel.Name)[warpWideOffsets] {
		ops = append(ops, insts[offset/sass.InstBytes].Op.Vector())
	}
	if !slices.Equal(ops, []sass.Op{sass.VOTE, sass.SHFL}) {
		t.Errorf("the warp-wide instructions are %v", ops)
	}
}

func TestSASSSourcesGetAttributes(t *testing.T) {
	// The stalls are given, so that no instruction moves.
	const code = `
		S2R R0, SR_CTAID.Z ; stall=15 write=0
		BSSY B0, done ; stall=15 wait=0
		VOTE.ANY R4, PT, PT ; stall=15
		WARPSYNC R4 ; stall=15
		SHFL.BFLY PT, R5, R0, 0x1, 0x1f ; stall=15 write=0
		MATCH.ANY R6, R0 ; stall=15 write=1
		STS.64 [R0.X8+0x10], R4 ; stall=15 wait=0,1 mbarrier=init
		ATOMS.ARRIVE.64 RZ, [R0+URZ+0x10] ; stall=15
		BSYNC B0 ; stall=15
		done: EXIT ; stall=15
		`
	initRecord := []uint32{0x60, 0, 0x10, 0x3f0120}
	for directive, want := range map[string]map[byte][]uint32{
		"": {
			blockZUsed: {0}, callStackSize: {0}, wmmaUsed: nil, warpWideOffsets: {0x20},
			collectiveOffsets: {0x40, 0x50}, collectiveMasks: {0x5000004, 0xffffffff},
			mbarrierCount: {1}, mbarrierOffsets: append(initRecord, 0x70, 0, 0x10, 0x3f0101),
		},
		".attributes as_noted wmma": {
			blockZUsed: {0}, callStackSize: nil, wmmaUsed: {0}, warpWideOffsets: nil,
			collectiveOffsets: nil, mbarrierOffsets: initRecord,
		},
	} {
		options := compiler.Options{Target: target.SM86}
		source := compiler.Source{Name: "k.sass", Data: []byte(".target sm_86\n.kernel k\n" + directive + code)}
		image := check(compiler.Compile(t.Context(), []compiler.Source{source}, options))(t).Cubin
		got := attributesOf(sectionsOf(image), "k")
		for id, words := range want {
			if !slices.Equal(got[id], words) {
				t.Errorf("%q: attribute %#x is %#x, want %#x", directive, id, got[id], words)
			}
		}
		expectSameFromListing(t, image, options)
	}
}
