// Package library holds, as PTX functions, the instructions that no GPU does in a few steps:
// integer division, and IEEE division, reciprocal and square root.
//
// The sources are templates. Each variant of an instruction fills in the ${words} of one and is
// parsed on first use. Functions marked .noinline are cold paths; all others are to be inlined.
package library

import (
	"embed"
	"os"
	"strconv"
	"sync"

	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

//go:embed *.ptx.in
var templates embed.FS

// Func is a parsed library function. It is immutable. Its parameters and results are registers.
type Func struct {
	ptx.Body
	Callees []*Func // by the body's symbol id
}

// variant is what tells the library's instructions apart.
type variant struct {
	op    ptx.Op
	typ   ptx.Type
	round ptx.Mod
	ftz   bool
}

var (
	lock   sync.Mutex
	parsed map[variant]*Func
)

// For returns the function that does what an instruction does, or nil if there is none.
// It takes the instruction's sources in order and returns its result.
func For(form *ptx.Form) *Func {
	v := variant{form.Op, form.Type(), form.Round, form.Has(ptx.ModFtz)}
	if v.typ == ptx.F64 && v.round != ptx.ModNone {
		v.ftz = false // ptxas accepts it on rcp.rn.f64, and ignores it
	}
	files := v.files()
	if files == nil {
		return nil
	}
	lock.Lock()
	defer lock.Unlock()
	if parsed[v] == nil {
		if parsed == nil {
			parsed = map[variant]*Func{}
		}
		parsed[v] = v.parse(files)
	}
	return parsed[v]
}

// files returns the templates of a variant, in order of declaration.
func (v variant) files() []string {
	ieee := v.round != ptx.ModNone
	switch {
	case (v.op == ptx.OpDiv || v.op == ptx.OpRem) && v.typ.IsInteger() && v.typ.Bits() >= 32:
		return []string{"divide_integer.ptx.in"}
	case (v.op == ptx.OpDiv || v.op == ptx.OpRcp) && ieee:
		return []string{"divide_float.ptx.in", "divide_float_slow.ptx.in", "divide_float_entry.ptx.in"}
	case v.op == ptx.OpSqrt && ieee, v.op == ptx.OpRsqrt && v.typ == ptx.F64 && !v.ftz:
		return []string{"root.ptx.in"}
	}
	return nil
}

// words returns the template words of a variant and their values.
func (v variant) words() map[string]string {
	round := ".rn"
	rounding := "nearest"
	ftz := ""
	if v.round != ptx.ModNone && v.round != ptx.ModRn {
		round = v.round.String()
		rounding = "directed"
	}
	underflow := rounding
	if v.ftz {
		ftz = ".ftz"
		underflow = "flushed"
	}
	fraction, bias := "23", "127"
	if v.typ == ptx.F64 {
		fraction = "52"
		bias = "1023"
	}
	sign := "u"
	if v.typ.IsSigned() {
		sign = "s"
	}
	return map[string]string{
		"op": v.op.String(), "n": strconv.Itoa(v.typ.Bits()), "sign": sign, "fraction": fraction, "bias": bias,
		"round": round, "rounding": rounding, "ftz": ftz, "underflow": underflow,
	}
}

// parse reads the function named like "div_f32" and those it calls. A fault here is one in the templates.
func (v variant) parse(files []string) *Func {
	text := []byte(".version 7.0\n.target sm_80\n")
	for _, name := range files {
		text = append(text, must(templates.ReadFile(name))...)
	}
	words := v.words()
	text = []byte(os.Expand(string(text), func(word string) string { return words[word] }))
	m := must(ptx.ScanLibrary("library", text))

	var parser ptx.Parser
	funcs := make([]*Func, len(m.Symbols))
	var load func(symbol int32) *Func
	load = func(symbol int32) *Func {
		if funcs[symbol] == nil {
			f := &Func{}
			funcs[symbol] = must(f, parser.Parse(m, symbol, &f.Body))
			for _, use := range f.Symbols {
				f.Callees = append(f.Callees, load(use.Symbol))
			}
		}
		return funcs[symbol]
	}
	entry, _ := m.Lookup(v.op.String() + "_" + v.typ.String()[1:])
	return load(entry)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
