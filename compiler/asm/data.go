package asm

// The directives that define variables, their contents, and the addresses in bank 4.

import (
	"encoding/binary"
	"math"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/internal/align"
)

func (r *reader) readGlobal(args []word) {
	options := r.readVariable(args, "managed")
	_, r.variable.Managed = options["managed"]
}

func (r *reader) readConst(args []word) {
	options := r.readVariable(args, "offset")
	v := r.variable
	offset := align.Up(r.constEnd, v.Align)
	if w, ok := options["offset"]; ok {
		offset = r.number(w, 0, bankBytes)
		if offset < r.constEnd || offset%v.Align != 0 {
			r.errorf(w, "the offset must be aligned, and not before the end of the last variable, %#x", r.constEnd)
		}
	}
	v.Space = cubin.Const
	v.Offset = r.constBase + offset
	r.constEnd = offset + v.Size
	if r.constBase%v.Align != 0 {
		r.errorf(args[0], "after another source's constants, an alignment is at most %d: name this source first",
			constBaseAlign)
	}
	if v.Offset+v.Size > bankBytes {
		r.errorf(args[0], "this variable ends past the %d bytes of constant memory", bankBytes)
	}
}

// readVariable starts a variable, and returns its options. Besides the common ones it takes ownOption.
func (r *reader) readVariable(args []word, ownOption string) map[string]word {
	r.endKernel()
	options := r.options(args[1:], "size", "align", "visible", ownOption)
	v := cubin.Variable{Name: r.define(args[0]), Align: addressBytes}
	if size, ok := options["size"]; ok {
		v.Size = r.number(size, 0, 1<<40)
	} else {
		r.errorf(args[0], "a variable needs its size=")
	}
	if w, ok := options["align"]; ok {
		v.Align = r.alignment(w, math.MaxInt32)
	}
	_, v.Visible = options["visible"]
	r.Module.Variables = append(r.Module.Variables, v)
	r.variable = &r.Module.Variables[len(r.Module.Variables)-1]
	return options
}

// appendData adds to the variable or the constants that the last directive opened.
func (r *reader) appendData(at word, data []byte) {
	switch v, k := r.variable, r.kernel; {
	case k != nil && k.takesData && len(k.Constants)+len(data) <= bankBytes:
		k.Constants = append(k.Constants, data...)
	case k != nil && k.takesData:
		r.errorf(at, "a kernel's constants take at most %d bytes", bankBytes)
	case v == nil:
		r.errorf(at, "data belongs after a .global, .const or .constants line")
	case len(v.Init)+len(data) > v.Size:
		r.errorf(at, "this lies past the %d bytes of %.80s", v.Size, v.Name)
	default:
		v.Init = append(v.Init, data...)
	}
}

func (r *reader) readWords(args []word) {
	for _, arg := range args {
		var data [wordBytes]byte
		if k := r.kernel; k != nil && k.takesData && isName(arg.text) {
			k.tableEntries = append(k.tableEntries, tableEntry{len(k.Constants), arg})
		} else {
			binary.LittleEndian.PutUint32(data[:], uint32(r.number(arg, math.MinInt32, math.MaxUint32)))
		}
		r.appendData(arg, data[:])
	}
}

func (r *reader) readBytes(args []word) {
	for _, arg := range args {
		r.appendData(arg, []byte{byte(r.number(arg, math.MinInt8, math.MaxUint8))})
	}
}

func (r *reader) address(args []word) cubin.Address {
	var a cubin.Address
	if args[0].text != `""` { // no symbol: just the addend
		a.Symbol = r.name(args[0])
		r.references = append(r.references, Symbol{a.Symbol, r.file, args[0].offset})
	}
	if len(args) > 1 {
		a.Addend = int64(r.number(args[1], math.MinInt, math.MaxInt))
	}
	return a
}

func (r *reader) readPointer(args []word) {
	v := r.variable
	if v == nil || v.Size < addressBytes {
		r.errorf(args[0], ".pointer belongs after a variable of %d bytes or more", addressBytes)
		return
	}
	v.Relocations = append(v.Relocations,
		cubin.Relocation{Offset: r.number(args[0], 0, v.Size-addressBytes), Address: r.address(args[1:])})
}

func (r *reader) readAddress(args []word) {
	r.Module.Addresses = append(r.Module.Addresses, r.address(args))
	if len(r.Module.Addresses)*addressBytes > bankBytes {
		r.errorf(args[0], "a program has at most %d addresses", bankBytes/addressBytes)
	}
}
