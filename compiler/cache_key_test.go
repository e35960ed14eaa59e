package compiler_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// mapCache keeps everything.
type mapCache struct {
	values       sync.Map
	hits, misses atomic.Int64
}

func (c *mapCache) Get(key [sha256.Size]byte) (any, bool) {
	value, ok := c.values.Load(key)
	if ok {
		c.hits.Add(1)
	} else {
		c.misses.Add(1)
	}
	return value, ok
}

func (c *mapCache) Put(key [sha256.Size]byte, value any, _ int) { c.values.Store(key, value) }

// The sources below are templates: each <a|b|c> is a choice that an edit can change.

const editedLibrary = `.version 7.8
.target sm_80
.address_size 64
.file 1 "<lib|other>.cu"
<|.const .u32 padding[3];|.global .u32 spare;|.func unused() { ret; }>
.visible .const .u32 table[<4|8>] = {<1|2>, 3};
.visible .func (.param .u32 r) scale(.param .u32 x) {
	.reg .u32 %r<<3|9>>;
	.loc 1 <1|2> 0
	ld.param.u32 %r1, [x];
	<mul.lo|div|add>.u32 %r2, %r1, <3|5|%r1>;
	st.param.u32 [r], %r2;
	ret;
}
<.weak|.visible> .func (.param .u32 r) pick(.param .u32 x) { st.param.u32 [r], <7|8>; ret; }
.entry opencl(.param .u64 <|.ptr .const> in) { ret; }
.visible .shared .align <4|128> .u32 lent;
`

const editedKernels = `.version <7.8|8.0>
.target sm_80
.address_size 64
.file 1 "<main|renamed>.cu"
<|.pragma "nounroll";>
<|.global .u32 first;|.const .u64 first;|.func first() { ret; }>
.extern .const .u32 table[];
.extern .shared .align <4|32> .u32 lent;
.extern .func (.param .u32 r) scale(.param .u32 x);
.weak .func (.param .u32 r) pick(.param .u32 x) { st.param.u32 [r], 6; ret; }
.extern .func (.param .u64 r) malloc(.param .u64 n);
<.global|.global|.const|.shared> .<u32|u32|u64> counts[<4|16>];
.shared .align <4|64> .u32 tile[<8|32>];
.extern .shared .align <16|256> .b8 dynamic[];
.func (.param .u32 r) one(.param .u32 x) { st.param.u32 [r], <1|11>; ret; }
.func (.param .u32 r) two(.param .u32 x) { .reg .u32 v; ld.shared.u32 v, [tile+<0|4>]; st.param.u32 [r], v; ret; }
.global .u64 handlers[] = {<one|one, two|two>};
.entry <alpha|omega>(.param .u64 out<|, .param .u32 extra>) <|.maxntid 64|.reqntid 32, 2|.maxnreg 24> {
	.reg .u64 p, q; .reg .u32 v, w; .reg .f32 f; .reg .pred c;
	ld.param.u64 p, [out];
	ld.global.u32 v, [p];
	.loc 1 <10|11> 1
	mov.u64 q, counts[2];
	{ .param .u32 x, r; st.param.u32 [x], v; call (r), <scale|pick|two>, (x); ld.param.u32 w, [r]; }
	cvt.<rn|rz>.f32.u32 f, w;
	mul.f32 f, f, f;
	add.f32 f, f, <1.0|0f40000000>;
	setp.<lt|ne>.u32 c, v, w;
	@<!|>c bra DONE;
	<|UNUSED:> st.global.f32 [p+<4|8>], f;
	st.global.u64 [p+16], q;
DONE:	ret;
}
.entry indirect(.param .u64 out) {
	.reg .u64 p, f; .reg .u32 v; .param .u32 x, r;
	ld.param.u64 p, [out];
	ld.global.u64 f, [p];
	st.param.u32 [x], 1;
	any: .callprototype (.param .u32 _) _ (.param .u32 _);
	some: .calltargets <one|two>;
	call (r), f, (x), <any|some|handlers>;
	ld.param.u32 v, [r];
	st.global.u32 [p], v;
}
.entry spaces(.param .u64 out) {
	.reg .u64 p, q; .reg .u32 v, w; .reg .pred c; .param .u64 n, r;
	<|.const .u32 table[2] = {8, 9};>
	ld.param.u64 p, [out];
	ld.global.u64 q, [p];
	isspacep.<const|shared> c, q;
	ld.const.u32 v, [<table+4|q>];
	st.shared.u32 [lent], v;
	mov.u32 w, <dynamic|tile|one|scale>;
	@c st.shared.u32 [tile], w;
	st.param.u64 [n], 16;
	call (r), malloc, (n);
	st.global.v2.u32 [p], {v, <w|w|w|w|w|missing>};
}
`

// editable is a template with its current choices.
type editable struct {
	parts  [][]string // text and choices alternate
	chosen []int
}

func newEditable(template string) *editable {
	e := &editable{}
	for {
		bar := strings.IndexByte(template, '|')
		if bar < 0 {
			e.parts = append(e.parts, []string{template})
			e.chosen = make([]int, len(e.parts))
			return e
		}
		open := strings.LastIndexByte(template[:bar], '<')
		end := bar + strings.IndexByte(template[bar:], '>')
		e.parts = append(e.parts, []string{template[:open]}, strings.Split(template[open+1:end], "|"))
		template = template[end+1:]
	}
}

func (e *editable) edit(r *rand.Rand) {
	i := 1 + 2*r.IntN(len(e.parts)/2)
	e.chosen[i] = r.IntN(len(e.parts[i]))
}

func (e *editable) text() (text []byte) {
	for i, choices := range e.parts {
		text = append(text, choices[e.chosen[i]]...)
	}
	return text
}

func TestCachedEqualsColdAfterRandomEdits(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 1))
	kernels, library := newEditable(editedKernels), newEditable(editedLibrary)
	shared, options := new(mapCache), compiler.Options{Target: target.SM86}
	edits := []func(){
		func() { options.Target = [...]*target.Target{target.SM86, target.SM90}[r.IntN(2)] },
		func() { options.LineInfo = !options.LineInfo },
		func() { options.NoFMA = r.IntN(4) == 0 },
		func() { options.Unoptimized = r.IntN(4) == 0 },
		func() { options.MaxRegisters = r.IntN(2) * 32 },
	}
	const rounds = 2000
	built := 0
	for round := range rounds {
		switch n := r.IntN(10); {
		case n == 0:
			edits[r.IntN(len(edits))]()
		case n < 3:
			library.edit(r)
		default:
			kernels.edit(r)
		}
		sources := []compiler.Source{{Name: "kernels.ptx", Data: kernels.text()}, {Name: "library.ptx", Data: library.text()}}
		cold, warm := options, options
		cold.Cores = make(chan struct{}, 1)
		warm.Cache = shared
		want, wantErr := compiler.Compile(t.Context(), sources, cold)
		got, gotErr := compiler.Compile(t.Context(), sources, warm)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: cached (error %v) differs from cold (error %v) for\n%s\n%s", round, gotErr, wantErr,
				sources[0].Data, sources[1].Data)
		}
		if wantErr == nil {
			built++
		}
		clear(sources[1].Data) // the cache must not depend on the caller's memory
	}
	if hits, misses := shared.hits.Load(), shared.misses.Load(); built < rounds/2 || hits < misses {
		t.Errorf("too weak a test: %d of %d rounds built; %d hits and %d misses", built, rounds, hits, misses)
	}
}

// numberedModule writes kernels as nvcc does, with labels and registers numbered from base.
func numberedModule(kernels, base, edited int) []compiler.Source {
	var text strings.Builder
	text.WriteString(".version 7.8\n.target sm_80\n.address_size 64\n.file 1 \"a.cu\"\n")
	for i := range base {
		fmt.Fprintf(&text, ".func unused%d() { ret; }\n", i)
	}
	text.WriteString(".func helper(.reg .u64 p) { red.global.add.u32 [p], 1; ret; }\n")
	for i := range kernels {
		step := i + 1
		if i == edited {
			step = -step
		}
		fmt.Fprintf(&text, `.entry k%[1]d(.param .u64 k%[1]d_param_%[2]d) {
	.reg .u64 %%rd<99>; .reg .u32 %%r<99>; .reg .pred %%p<99>;
	.loc 1 %[2]d 0
	ld.param.u64 %%rd%[2]d, [k%[1]d_param_%[2]d];
$L__BB%[2]d_1: // callseq %[2]d
	atom.global.add.u32 %%r%[2]d, [%%rd%[2]d], %[3]d;
	setp.lt.u32 %%p%[2]d, %%r%[2]d, 100;
	@%%p%[2]d bra $L__BB%[2]d_1;
	call helper, (%%rd%[2]d);
}
`, i, base+i, step)
	}
	return []compiler.Source{{Name: "a.ptx", Data: []byte(text.String())}}
}

func TestOnlyTheEditedKernelIsCompiledAgain(t *testing.T) {
	var compiled atomic.Int32
	options := compiler.Options{Target: target.SM86, Cache: new(mapCache), TracePass: func(pass string,
		_ time.Duration) {
		if pass == "lower" {
			compiled.Add(1)
		}
	}}
	const kernels = 50
	for _, step := range []struct {
		what               string
		base, edited, want int
	}{
		{"cold", 0, -1, kernels},
		{"unchanged", 0, -1, 0},
		{"one kernel edited", 0, 7, 1},
		{"another edited, and all renumbered", 3, 20, 1},
	} {
		compiled.Store(0)
		if _, err := compiler.Compile(t.Context(), numberedModule(kernels, step.base, step.edited), options); err != nil {
			t.Fatal(err)
		}
		if got := int(compiled.Load()); got != step.want {
			t.Errorf("%s: %d kernels compiled, want %d", step.what, got, step.want)
		}
	}
}
