package precedent

// The driver, the debugger and system functions such as malloc expect some registers to have fixed jobs.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var (
	stackRule      = &rule{wording: "convention: R1 is set up", enough: enoughForSequences}
	uniformRule    = &rule{wording: "convention: lowest uniform register", enough: enoughForSequences}
	spareRule      = &rule{wording: "convention: spare registers", enough: enoughForSequences}
	descriptorRule = &rule{wording: "convention: descriptor's register, where a system function is called", enough: 1}
)

const (
	stackPointer = firstR + 1
	stackTop     = "c[0x0][0x28]"
)

func observeConventions(k *kernel, note noter) {
	figure := func(r *rule, value, index int) {
		note(observation{topic: topic{rule: r}, figure: value, place: place{k, index}})
	}
	// A function with a section of its own has no parameter bank, and gets R1 from its caller.
	if k.attributes[parameterBank] != nil {
		figure(stackRule, figureOf(slices.ContainsFunc(k.code, setsUpStack)), 0)
	}
	observeDescriptor(k, figure)
	parameters := parameterBase(k)
	lowestUniform, lowestAt := firstP, 0
	highest, highestAt := noRegister, 0
	for i, in := range k.code {
		for _, uses := range [...][]use{in.reads, in.writes} {
			for _, u := range uses {
				if u.misaligned {
					note(feature("convention: misaligned operand of "+in.opcode, place{k, i}))
				}
				if u.register >= firstUR && u.register < lowestUniform {
					lowestUniform, lowestAt = u.register, i
				}
				if u.register < firstUR && u.register > highest {
					highest, highestAt = u.register, i
				}
			}
		}
		for _, offset := range driverConstants(in, parameters) {
			note(feature(fmt.Sprintf("convention: reads c[0x0][%#x]", offset), place{k, i}))
		}
	}
	if lowestUniform < firstP {
		figure(uniformRule, int(lowestUniform-firstUR), lowestAt)
	}
	for _, count := range k.attributes[registerCount] {
		figure(spareRule, int(binary.LittleEndian.Uint32(count))-int(highest+1), highestAt)
	}
}

func setsUpStack(in *inst) bool {
	return len(in.writes) == 1 && in.writes[0].register == stackPointer && strings.HasSuffix(in.text, stackTop)
}

// observeDescriptor looks at code that calls a system function, which may overwrite the low uniform registers while
// other lanes run. Unoptimized code may keep the descriptor in general registers, and fetch it for each access.
func observeDescriptor(k *kernel, figure func(r *rule, value, index int)) {
	callsSystem := slices.ContainsFunc(k.code, func(in *inst) bool { return in.opcode == "CALL" && in.has("ABS") })
	if !callsSystem {
		return
	}
	var fetched [registers]bool
	for i, in := range k.code {
		_, descriptor, hasDescriptor := strings.Cut(in.text, "desc[")
		if hasDescriptor {
			r, _ := parseRegister(descriptor[:tokenSize(descriptor)])
			if r != noRegister && !fetched[r] {
				figure(descriptorRule, int(r-firstUR), i)
			}
		}
		for _, u := range in.writes {
			fetched[u.register] = in.opcode == "R2UR"
		}
	}
}

// parameterBase is where the parameters start in bank 0. The driver's own values lie below it.
func parameterBase(k *kernel) int {
	const lowestBase = 0x160
	for _, bank := range k.attributes[parameterBank] {
		return int(binary.LittleEndian.Uint16(bank[4:]))
	}
	return lowestBase
}

// driverConstants returns the offsets of the words that an instruction reads below the parameters.
func driverConstants(in *inst, parameterBase int) []int64 {
	_, rest, found := strings.Cut(in.text, "c[0x0]")
	if !found {
		return nil
	}
	digits, _, _ := strings.Cut(strings.TrimLeft(rest, " ["), "]")
	offset, err := strconv.ParseInt(digits, 0, 32)
	if err != nil || int(offset) >= parameterBase {
		return nil
	}
	isPair := slices.ContainsFunc(in.operands, func(o operand) bool {
		return strings.Contains(o.text, "c[") && o.width == 2
	})
	if isPair {
		return []int64{offset, offset + 4}
	}
	return []int64{offset}
}
