package cubin

import (
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/internal/align"
)

// container collects the sections and symbols of an ELF file, then lays them out in one buffer.
type container struct {
	sections []outSection
	symbols  []outSymbol
	names    []byte // serves as both string tables
	locals   int    // the index of the first global symbol
}

type outSection struct {
	name        uint32
	kind        uint32
	flags       uint64
	link, info  uint32
	align       int
	entrySize   int
	size        int // at least len(data); the rest is zero
	data        []byte
	offset      int
	permissions uint32 // of the segment that loads it; 0 if none does
}

type outSymbol struct {
	name        uint32
	info, other byte
	section     int
	value, size int
}

// The fixed sections.
const (
	sectionNamesIndex = 1
	symbolNamesIndex  = 2
	symbolsIndex      = 3
)

func (c *container) start(sections, symbols, nameBytes int) {
	c.sections = make([]outSection, 1, sections)
	c.symbols = make([]outSymbol, 1, symbols)
	c.names = make([]byte, 1, nameBytes)
	c.addSection(".shstrtab", "", outSection{kind: sectionStrtab, align: 1})
	c.addSection(".strtab", "", outSection{kind: sectionStrtab, align: 1})
	c.addSection(".symtab", "", outSection{kind: sectionSymtab, align: 8, entrySize: symbolSize, link: symbolNamesIndex})
}

func (c *container) addName(prefix, name string) uint32 {
	offset := len(c.names)
	c.names = append(append(append(c.names, prefix...), name...), 0)
	return uint32(offset)
}

func (c *container) addSection(prefix, name string, s outSection) int {
	s.name = c.addName(prefix, name)
	c.sections = append(c.sections, s)
	return len(c.sections) - 1
}

func (c *container) addSymbol(s outSymbol) uint32 {
	c.symbols = append(c.symbols, s)
	return uint32(len(c.symbols) - 1)
}

func (c *container) addSectionSymbol(index int) uint32 {
	return c.addSymbol(outSymbol{name: c.sections[index].name, info: symbolSection, section: index})
}

type segment struct {
	kind, permissions        uint32
	offset, fileSize, memory int
}

// layOut gives each section its offset, and makes a segment of each run of sections with equal permissions.
func (c *container) layOut() (end int, segments []segment) {
	end = elfHeaderSize
	for i := 1; i < len(c.sections); i++ {
		s := &c.sections[i]
		s.size = max(s.size, len(s.data))
		if s.kind != sectionNobits {
			end = align.Up(end, s.align)
		}
		s.offset = end
		if s.kind != sectionNobits {
			end += s.size
		}
		if s.permissions == 0 {
			continue
		}
		if s.permissions != c.sections[i-1].permissions {
			segments = append(segments, segment{kind: segmentLoad, permissions: s.permissions, offset: s.offset})
		}
		g := &segments[len(segments)-1]
		g.fileSize = end - g.offset
		g.memory = max(g.memory, g.fileSize)
		if s.kind == sectionNobits {
			g.memory = align.Up(g.memory, s.align) + s.size
		}
	}
	return align.Up(end, 8), segments
}

// finish returns the file. headersFirst says where the segment that loads the program headers goes.
func (c *container) finish(flags uint32, headersFirst bool) ([]byte, error) {
	if len(c.sections) >= maxSections {
		return nil, fmt.Errorf("the module needs %d sections, and a cubin holds fewer than %d: split its kernels",
			len(c.sections), maxSections)
	}
	c.sections[sectionNamesIndex].data = c.names
	c.sections[symbolNamesIndex].data = c.names
	c.sections[symbolsIndex].size = len(c.symbols) * symbolSize
	c.sections[symbolsIndex].info = uint32(c.locals)

	sectionHeaders, segments := c.layOut()
	programHeaders := sectionHeaders + len(c.sections)*sectionHeaderSize
	size := (len(segments) + 2) * programHeaderSize
	if programHeaders+size > maxFileSize {
		return nil, fmt.Errorf("the cubin would take %d bytes: the limit is %d", programHeaders+size, maxFileSize)
	}
	headers := segment{kind: segmentLoad, permissions: segmentRead, offset: programHeaders, fileSize: size, memory: size}
	if headersFirst {
		segments = slices.Insert(segments, 0, headers)
	} else {
		headers.permissions |= segmentExecute
		segments = append(segments, headers)
	}
	headers.kind = segmentHeaders
	segments = slices.Insert(segments, 0, headers)

	out := make([]byte, programHeaders+size)
	copy(out, elfMagic)
	out[headerOSABIAt] = osABI7
	out[headerABIVersionAt] = 7
	b := put16(out[:headerTypeAt], typeExecutable, machineCUDA)
	b = put64(put32(b, toolkitVersion), 0, programHeaders, sectionHeaders)
	put16(put32(b, flags),
		elfHeaderSize, programHeaderSize, len(segments), sectionHeaderSize, len(c.sections), sectionNamesIndex)

	b = out[:c.sections[symbolsIndex].offset]
	for _, s := range c.symbols {
		b = put64(put16(append(put32(b, s.name), s.info, s.other), s.section), s.value, s.size)
	}
	b = out[:sectionHeaders]
	for i := range c.sections {
		s := &c.sections[i]
		copy(out[s.offset:], s.data)
		b = put64(put32(b, s.name, s.kind), int(s.flags), 0, s.offset, s.size)
		b = put64(put32(b, s.link, s.info), s.align, s.entrySize)
	}
	for _, g := range segments {
		b = put64(put32(b, g.kind, g.permissions), g.offset, 0, 0, g.fileSize, g.memory, 8)
	}
	return out, nil
}

func put16(b []byte, values ...int) []byte {
	for _, v := range values {
		b = le.AppendUint16(b, uint16(v))
	}
	return b
}

func put32(b []byte, values ...uint32) []byte {
	for _, v := range values {
		b = le.AppendUint32(b, v)
	}
	return b
}

func put64(b []byte, values ...int) []byte {
	for _, v := range values {
		b = le.AppendUint64(b, uint64(v))
	}
	return b
}
