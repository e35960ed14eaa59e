package differential

import (
	"encoding/hex"
	"fmt"
	"slices"
)

// The kernel's pointer parameters point to these regions. Two point to the same one.
var pointerParameters = []int{tableRegion, scratchRegion, scratchRegion, counterRegion, outputRegion}

const counterPointer, outputPointer = 3, 4

// aggregate is a struct that the kernel takes by value.
type aggregate struct {
	data     []byte // empty if there is none
	align    int
	position int // among the parameters
}

// object is a part of a case file.
type object = map[string]any

// parameter is a parameter of the kernel.
type parameter struct {
	declaration string
	size, align int
	argument    func() object
}

func (p *Program) parameters() (list []parameter) {
	addPointer := func(declaration string, region int) {
		argument := func() object { return object{"buffer": "memory", "offset": p.regionOffset(region)} }
		list = append(list, parameter{declaration, 8, 8, argument})
	}
	for i, region := range pointerParameters {
		addPointer(fmt.Sprintf(".param .u64 pointer%d", i), region)
	}
	if p.constPointer {
		addPointer(".param .u64 .ptr .const .align 16 const_pointer", tableRegion)
	}
	for i, scalar := range p.scalars {
		declaration := fmt.Sprintf(".param .%s scalar%d", classes[scalar.class].register, i)
		width := scalar.class.width()
		argument := func() object { return object{fmt.Sprint("u", width): scalar.bits} }
		list = append(list, parameter{declaration, width / 8, width / 8, argument})
	}
	if a := p.aggregate; len(a.data) > 0 {
		declaration := fmt.Sprintf(".param .align %d .b8 aggregate[%d]", a.align, len(a.data))
		argument := func() object { return object{"bytes": hex.EncodeToString(a.data)} }
		list = slices.Insert(list, a.position, parameter{declaration, len(a.data), a.align, argument})
	}
	return list
}

// parameterBytes returns the size of the kernel's parameters, as their limits count it: from address 0.
func (p *Program) parameterBytes() (size int) {
	for _, parameter := range p.parameters() {
		size = roundUp(size, parameter.align) + parameter.size
	}
	return size
}

func roundUp(value, multiple int) int { return (value + multiple - 1) / multiple * multiple }
