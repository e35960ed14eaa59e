package compiler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

// A signature lists the parameters of a generated kernel, apart from the last, which points to its results.
type signature []declaredParam

type declaredParam struct {
	size, align int
	pointer     string // a .ptr attribute
}

// packedSize includes the last parameter.
func (s signature) packedSize() int {
	end := 0
	for _, p := range append(slices.Clone(s), declaredParam{size: 8, align: 8}) {
		end = (end+p.align-1)/p.align*p.align + p.size
	}
	return end
}

// signatures returns lists on either side of each limit, and random ones.
func signatures() []signature {
	all := []signature{
		{},
		{{size: 4344, align: 4}},
		{{size: 4345, align: 1}},
		{{size: 4344, align: 64}}, // small, although its padding takes it over the limit
		{{size: 1, align: 1}, {size: 4290, align: 64}}, // large, although it would fit once placed
		{{size: 4, align: 8192}},
		{{size: 32752, align: 4}},
		{{size: 32752, align: 256}},
		{{size: 1, align: 1}, {size: 20000, align: 1024}},
	}
	pointers := []string{
		".ptr", ".ptr .global", ".ptr .global .align 16", ".ptr .shared .align 4", ".ptr .local", ".align 8",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for len(all) < 40 {
		var s signature
		for range 1 + random.IntN(6) {
			p := declaredParam{size: 1 + random.IntN(1<<random.IntN(16)), align: 1 << random.IntN(10)}
			if random.IntN(4) == 0 {
				p = declaredParam{size: 8, align: 8, pointer: pointers[random.IntN(len(pointers))]}
			}
			s = append(s, p)
		}
		if s.packedSize() <= cubin.MaxParamSize {
			all = append(all, s)
		}
	}
	return all
}

// resultsPerParam counts the words that a kernel writes for each parameter: its last byte by name,
// by an index and by its generic address, and then the low word of that address.
const resultsPerParam = 4

func (s signature) kernel(name string) string {
	var header, body strings.Builder
	for i, p := range s {
		if p.pointer != "" {
			fmt.Fprintf(&header, ".param .u64 %s p%d, ", p.pointer, i)
		} else {
			fmt.Fprintf(&header, ".param .align %d .b8 p%d[%d], ", p.align, i, p.size)
		}
		fmt.Fprintf(&body, `ld.param.u8 a, [p%[1]d+%[2]d];
			mov.u64 P, p%[1]d; max.u64 I, zero, %[4]d; add.u64 I, P, I; ld.param.u8 b, [I+%[5]d];
			cvta.param.u64 P, P; ld.u8 c, [P+%[2]d]; cvt.u32.u64 d, P;
			st.global.v4.u32 [O+%[3]d], {a, b, c, d};
			`, i, p.size-1, 4*resultsPerParam*i, p.size/2, (p.size-1)/2)
	}
	return fmt.Sprintf(`.visible .entry %s(%s.param .u64 out) {
		.reg .b32 a, b, c, d; .reg .b64 O, P, I, zero;
		ld.param.u64 O, [out]; mov.u32 a, %%tid.x; cvt.u64.u32 zero, a;
		%sret; }
		`, name, &header, &body)
}

func signatureSource(all []signature) compiler.Source {
	text := ".version 8.1\n.target sm_80\n.address_size 64\n"
	for i, s := range all {
		text += s.kernel(fmt.Sprint("k", i))
	}
	return compiler.Source{Name: "signatures.ptx", Data: []byte(text)}
}

// run checks what the kernel sees of random arguments.
func (s signature) run(t *testing.T, session *launch.Session, name string, arch *target.Target) {
	random := rand.NewChaCha8([32]byte{})
	var args []any
	for _, p := range s {
		value := make([]byte, p.size)
		check(random.Read(value))(t)
		args = append(args, value)
	}
	out := check(launch.Upload(session, make([]uint32, 1+resultsPerParam*len(s))))(t)
	config := launch.Config{Kernel: name, Grid: launch.Dim{1}, Block: launch.Dim{1}}
	check(session.Launch(t.Context(), config, append(args, out)...))(t)
	results := check(launch.Download[uint32](session, out))(t)
	for i, p := range s {
		got := results[resultsPerParam*i:][:resultsPerParam]
		last := uint32(args[i].([]byte)[p.size-1])
		if !slices.Equal(got[:3], []uint32{last, last, last}) {
			t.Errorf("%v: parameter %d ends in %#x, and reads as %#x", s, i, last, got[:3])
		}
		align := p.align
		if arch.LargeParamOffset != arch.ParamOffset && s.packedSize() > cubin.MaxSmallParamSize {
			align = min(align, 128) // all that 0x1a80 has
		}
		if got[3]%uint32(align) != 0 {
			t.Errorf("%v: parameter %d has the address %#x", s, i, got[3])
		}
	}
}

func TestKernelsReadTheirParameters(t *testing.T) {
	all := signatures()
	for _, arch := range target.All {
		for _, unoptimized := range []bool{false, true} {
			t.Run(fmt.Sprint(arch.Name, "/O0=", unoptimized), func(t *testing.T) {
				options := compiler.Options{Target: arch, Unoptimized: unoptimized, CheckIR: true}
				image := check(conformance.Builtin(options)(t.Context(), signatureSource(all)))(t)
				session := check(launch.Open(launch.Options{}, image))(t)
				for i, s := range all {
					s.run(t, session, fmt.Sprint("k", i), arch)
				}
				expectSameFromListing(t, image, options)
			})
		}
	}
}

func TestParametersThatCannotBePlaced(t *testing.T) {
	for text, want := range map[string]string{
		".entry k(.param .u8 a, .param .align 256 .b8 b[32600]) {}":                 "take 32856 bytes, over the limit",
		".entry k(.param .align 65536 .b8 a[4]) {}":                                 "end past the 65536 bytes",
		".entry k(.param .u32 .ptr .const a) {}":                                    "must have 64 bits",
		".entry k(.param .u64 .ptr .param a) {}":                                    "cannot point into the .param",
		".entry k(.param .u64 .ptr .const a) { .reg .b64 r; cvta.const.u64 r, r; }": "cannot use cvta.const",
	} {
		source := ptxSource(".version 8.1\n.target sm_80\n.address_size 64\n" + text)
		_, err := compiler.Compile(t.Context(), source, compiler.Options{Target: target.SM86})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "trial.ptx:4:") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
