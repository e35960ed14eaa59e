package precedent

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A kernel is one text section of a cubin.
type kernel struct {
	source     string
	name       string
	flags      []string // of the compile that made it
	words      []word
	code       []*inst // what each word means, once it is disassembled
	attributes map[attribute][][]byte
}

func (k *kernel) uses(opcode string) bool {
	return slices.ContainsFunc(k.code, func(in *inst) bool { return in.opcode == opcode })
}

// A place is an instruction of a kernel.
type place struct {
	kernel *kernel
	index  int
}

func (p place) inst() *inst { return p.kernel.code[p.index] }

func (p place) String() string {
	k := p.kernel
	module := strings.Join(append([]string{k.source}, k.flags...), " ")
	return fmt.Sprintf("%s: %.60s at %#x: %s", module, k.name, p.index*wordBytes, p.inst().text)
}

func readKernels(cubin []byte, source string, flags []string) ([]*kernel, error) {
	// debug/elf refuses the toolkit's version, which ABI 7 has in the place of the ELF version.
	const versionOffset = 20
	if len(cubin) < versionOffset+4 {
		return nil, errors.New("the cubin is cut short")
	}
	binary.LittleEndian.PutUint32(cubin[versionOffset:], uint32(elf.EV_CURRENT))
	file, err := elf.NewFile(bytes.NewReader(cubin))
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	var kernels []*kernel
	for _, section := range file.Sections {
		name, isText := strings.CutPrefix(section.Name, ".text.")
		if !isText {
			continue
		}
		text, err := section.Data()
		if err != nil {
			return nil, err
		}
		k := &kernel{source: source, name: name, flags: flags}
		for ; len(text) >= wordBytes; text = text[wordBytes:] {
			k.words = append(k.words, readWord(text))
		}
		k.attributes, err = readAttributes(file, symbols, name)
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

// readAttributes returns the kernel's own attributes, and those of the module that start with its symbol.
func readAttributes(file *elf.File, symbols []elf.Symbol, name string) (map[attribute][][]byte, error) {
	attributes := map[attribute][][]byte{}
	ownErr := eachAttribute(file.Section(".nv.info."+name), func(id attribute, value []byte) {
		attributes[id] = append(attributes[id], value)
	})
	moduleErr := eachAttribute(file.Section(".nv.info"), func(id attribute, value []byte) {
		if len(value) != 8 {
			return
		}
		symbol := int(binary.LittleEndian.Uint32(value)) - 1 // debug/elf leaves out symbol 0
		if symbol >= 0 && symbol < len(symbols) && symbols[symbol].Name == name {
			attributes[id] = append(attributes[id], value[4:])
		}
	})
	return attributes, errors.Join(ownErr, moduleErr)
}

// eachAttribute reads records of a format byte, an id byte, and two bytes that are the value or its length.
func eachAttribute(section *elf.Section, visit func(id attribute, value []byte)) error {
	const sized = 4
	if section == nil {
		return nil
	}
	data, err := section.Data()
	for err == nil && len(data) >= 4 {
		start, end := 2, 4
		if data[0] == sized {
			start, end = 4, 4+int(binary.LittleEndian.Uint16(data[2:]))
		}
		if end > len(data) {
			return fmt.Errorf("an attribute overruns %s", section.Name)
		}
		visit(attribute(data[1]), data[start:end])
		data = data[end:]
	}
	return err
}
