package precedent

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// written makes a kernel of instructions that end in ";". After a "#" come the parts of the control code, as in
// "LDS R0, [R1] # stall=2 write=0 wait=1;".
func written(p *parser, listing string) *kernel {
	k := &kernel{source: "planted.ptx", name: "k", attributes: map[attribute][][]byte{}}
	k.attributes[parameterBank] = [][]byte{{0, 0, 0, 0, 0x60, 1, 0, 0}}
	for line := range strings.SplitSeq(listing, ";") {
		text, settings, _ := strings.Cut(line, "#")
		c := plainControl
		for setting := range strings.FieldsSeq(settings) {
			field, digits, _ := strings.Cut(setting, "=")
			n, _ := strconv.Atoi(digits)
			value := control(n)
			switch field {
			case "stall":
				c = c&^15 | value
			case "yield":
				c &^= 1 << 4
			case "write":
				c = c&^(7<<5) | value<<5
			case "read":
				c = c&^(7<<8) | value<<8
			case "wait":
				c |= 1 << (11 + value)
			}
		}
		k.words = append(k.words, word{}.with(c))
		k.code = append(k.code, p.parse(strings.TrimSpace(text)))
	}
	return k
}

func topicsOf(findings []Finding) []string {
	var topics []string
	for _, f := range findings {
		topics = append(topics, fmt.Sprintf("%s = %d", f.Topic, f.Figure))
	}
	return topics
}

// judged returns what is found in one kernel of ours, if ptxas wrote the other listing so many times.
func judged(ours, theirs string, times int) []string {
	p := newParser()
	evidence := slices.Repeat([]*kernel{written(p, theirs)}, times)
	return topicsOf(judgeCode([]*kernel{written(p, ours)}, evidence).findings())
}

// Each case is code as ptxas writes it, and one edit that plants a fault.
func TestPlantedFaultsAreFound(t *testing.T) {
	const (
		flush     = "@!PT LDS RZ, [RZ]; @!PT LDS RZ, [RZ]; "
		fullStall = "DMUL R0, R2, R4 # stall=8; MOV R6, R1"
		copies    = "LDGSTS.E [R0], desc[UR4][R2.64]; "
	)
	for _, c := range []struct{ name, code, right, wrong, finding string }{
		{"a short stall", "IMAD.HI R0, R1, R2, RZ # stall=5; IADD3 R3, R0, R0, RZ", "stall=5", "stall=1",
			"cycles: read after write, R from IMAD.HI to IADD3 = 1"},
		{"a short stall before a new reader", "IMAD R0, R1, R2, RZ # stall=4; MOV R3, R0", "4; MOV", "3; POPC",
			"cycles: read after write, R from IMAD to anything = 3"},
		{"an early guard", "ISETP.EQ.AND P0, PT, R0, R1, PT # stall=13; @P0 MOV R3, R4", "=13", "=6",
			"cycles: read after write, P from ISETP to MOV as guard = 6"},
		{"a factor's last register", "MOV R11, R0 # stall=8; HMMA.16816.F32 R4, R8, R12, RZ", "=8", "=7",
			"cycles: read after write, R from MOV to HMMA.16816.F32 as later register = 7"},
		{"a product's last register", "HMMA.16816.F32 R4, R8, R12, RZ # stall=15; NOP # stall=9; MOV R0, R7",
			"=9", "=2", "cycles: read after write, R from HMMA.16816.F32 to MOV = 17"},
		{"a second write", "@P0 DMUL R0, R2, R4 # stall=6; MOV R1, R8", "=6", "=2",
			"cycles: write after write, R from DMUL under a guard to MOV = 2"},
		{"an overwritten factor", "HMMA.16816.F32 R4, R8, R12, RZ # stall=7; MOV R13, R0", "=7", "=2",
			"cycles: write after read, R from HMMA.16816.F32 as later register to MOV = 2"},
		{"a taken branch", "DMUL R0, R2, R4 # stall=3; BRA 0x20 # stall=5; EXIT; MOV R6, R1; " + fullStall,
			"=3", "=1", "cycles: read after write, R from DMUL to MOV = 6"},
		{"a back edge", "MOV R6, R1; DMUL R0, R2, R4 # stall=3; @P0 BRA -0x20 # stall=5; EXIT; " + fullStall,
			"=3", "=2", "cycles: read after write, R from DMUL to MOV = 7"},
		{"a load not waited for", "LDS R0, [R1] # stall=2 write=0; MOV R2, R0 # wait=0", "wait=0", "wait=1",
			"wait: read after write, R from LDS to MOV = 0"},
		{"a load's result overwritten", "LDS R0, [R1] # stall=2 write=0 read=1; MOV R0, R2 # wait=0",
			"wait=0", "wait=1", "wait: write after write, R from LDS to MOV = 0"},
		{"a store's source overwritten", "STL [R1], R0 # stall=2 read=0; LDL R0, [R1] # wait=0", "wait=0", "",
			"wait: write after read, R from STL to LDL = 0"},
		{"trust in another queue", "STS [R1], R0; STS [R1], R2 # stall=2 read=0; MOV R0, RZ # wait=0", "STS [R1], R2",
			"STL [R1], R2", "wait: write after read, R from STS to MOV = 1"},
		{"a wait too soon", "S2R R0, SR_TID.X # stall=2 write=0; MOV R2, R0 # wait=0", "stall=2", "stall=1",
			"cycles: from setting a scoreboard to waiting for it = 1"},
		{"no scoreboard", "DADD R0, R2, R4 # write=0", "write=0", "", "control: DADD sets a write scoreboard = 0"},
		{"a yield flag", "BAR.SYNC 0x0 # stall=6", "=6", "=6 yield", "control: BAR with the yield flag = 0"},
		{"a short stall of a branch", "EXIT # stall=5", "=5", "=4", "control: stall of EXIT = 4"},
		{"a modifier", "LDG.E.LTC128B R0, desc[UR4][R2.64]", "128", "256", "modifiers: LDG.E.LTC256B = 0"},
		{"an operand's kind", "DADD R0, R2, R4", "R4", "c[0x2][0x0]", "operands: DADD R, R, c[imm] = 0"},
		{"a sign", "FMUL R0, R1, -R2", "R1, -R2", "-R1, R2", "operand 1: FMUL -R = 0"},
		{"two signs", "IADD3 R0, -R1, R2, RZ; IADD3 R3, R1, -R2, RZ", "-R1, R2", "-R1, -R2",
			"negated sources: IADD3 [0 1] = 0"},
		{"a guard", "NANOSLEEP R0", "NANO", "@P0 NANO", "guard: @P NANOSLEEP = 0"},
		{"a misaligned pair", "DADD R0, R2, R4", "R4", "R5", "convention: misaligned operand of DADD = 0"},
		{"no flush", flush + "ARRIVES.LDGSTSBAR.64 [UR4]", flush, "",
			"sequence: number of @!PT LDS before ARRIVES.LDGSTSBAR.64 = 0"},
		{"no flush where it is needed", "MEMBAR.SC.CTA; " + copies + "STS [R0], R1; " + flush + "MEMBAR.SC.CTA",
			flush, "",
			"sequence: number of @!PT LDS before MEMBAR.SC.CTA after a shared access in code with LDGSTS = 0"},
		{"half a fence", "MEMBAR.SC.GPU; ERRBAR; CCTL.IVALL", "ERRBAR; ", "",
			"sequence: number of ERRBAR after MEMBAR.SC.GPU = 0"},
		{"a fence not waited for", "FENCE.VIEW.ASYNC.S # stall=2 write=0; SYNCS.EXCH.64 URZ, [UR4], UR6 # wait=0",
			"wait=0", "", "sequence: wait for FENCE.VIEW.ASYNC.S before SYNCS.EXCH.64 = 0"},
		{"barriers too close", "BAR.ARV 0x1, 0x20 # stall=8; BAR.SYNC 0x0", "=8", "=6",
			"sequence: cycles from BAR.ARV to BAR.SYNC = 6"},
		{"no stack pointer", "MOV R1, c[0x0][0x28]; EXIT", "R1", "R2", "convention: R1 is set up = 0"},
		{"a low uniform register", "UMOV UR4, 0x1", "UR4", "UR3", "convention: lowest uniform register = 3"},
		{"a descriptor that a callee overwrites", "CALL.ABS.NOINC R2; STG.E desc[UR36][R2.64], R0", "UR36", "UR4",
			"convention: descriptor's register, where a system function is called = 4"},
		{"an unknown word of the driver's", "MOV R0, c[0x0][0x2c]", "2c", "30", "convention: reads c[0x0][0x30] = 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := judged(c.code, c.code, 30)
			if len(found) > 0 {
				t.Errorf("ptxas's own code has findings: %q", found)
			}
			found = judged(strings.Replace(c.code, c.right, c.wrong, 1), c.code, 30)
			if !slices.Contains(found, c.finding) {
				t.Errorf("found %q, want %q among them", found, c.finding)
			}
		})
	}
}

func TestChanceIsNoLimit(t *testing.T) {
	for _, c := range []struct {
		name, ours, theirs string
		times              int
	}{
		{"a distance seldom seen", "MOV R0, R1 # stall=4; POPC R2, R0", "MOV R0, R1 # stall=9; POPC R2, R0", 2},
		{"a stall for a later source", "MOV R0, R1 # stall=4; IADD3 R2, R0, R3, RZ",
			"MOV R0, R1; IMAD R3, R1, R1, RZ # stall=5; IADD3 R2, R0, R3, RZ", 30},
		{"guards that exclude each other", "@P0 MOV R0, R1; @!P0 MOV R2, R0",
			"@P0 MOV R0, R1 # stall=4; @P0 MOV R2, R0", 30},
		{"a shared pipe", "IMAD R0, R1, R1, RZ; HADD2 R1, R2, R2",
			"IMAD R0, R1, R1, RZ # stall=2; HADD2 R1, R2, R2; EXIT; " +
				"IMAD R0, R1, R1, RZ # stall=2; HADD2 R3, R2, R2", 30},
		{"code after an exit", "MOV R0, R1; EXIT; MOV R2, R0", "MOV R0, R1 # stall=4; MOV R2, R0; EXIT", 30},
	} {
		found := slices.DeleteFunc(judged(c.ours, c.theirs, c.times), func(topic string) bool {
			return !strings.HasPrefix(topic, "cycles")
		})
		if len(found) > 0 {
			t.Errorf("%s: found %q", c.name, found)
		}
	}
}

func TestADistanceAcrossABranchIsNoPrecedentForStraightCode(t *testing.T) {
	const (
		straight = "DMUL R0, R2, R4 # stall=8; MOV R6, R1; EXIT"
		across   = "DMUL R0, R2, R4; BRA 0x10 # stall=5; MOV R6, R1; EXIT"
		finding  = "cycles: read after write, R from DMUL to MOV = 6"
	)
	if slices.Contains(judged(across, straight+";"+across, 30), finding) {
		t.Error("a distance that ptxas has across a branch is refused across a branch")
	}
	if !slices.Contains(judged(strings.Replace(straight, "=8", "=6", 1), straight+";"+across, 30), finding) {
		t.Error("it is allowed in straight code")
	}
}

func TestAttributesAreComparedKernelByKernel(t *testing.T) {
	p := newParser()
	count := func(n uint32) [][]byte { return [][]byte{binary.LittleEndian.AppendUint32(nil, n)} }
	ours, theirs := written(p, "MOV R5, RZ"), written(p, "MOV R5, RZ; BRX R4 -0x10")
	ours.attributes = map[attribute][][]byte{0x05: count(64), 0x0f: count(1), 0x1c: count(16), registerCount: count(7)}
	theirs.attributes = map[attribute][][]byte{0x05: count(32), 0x04: count(0), 0x1c: count(32)}
	theirs.attributes[registerCount] = count(8)
	theirs.attributes[0x34] = count(0) // the targets of its BRX, which is not missed where there is none
	found := topicsOf(judgeCode([]*kernel{ours}, []*kernel{theirs, theirs, theirs}).findings())
	want := []string{
		"attribute: CTAIDZ_USED is missing = 0",
		"attribute: EXTERNS is extra = 0",
		"attribute: MAX_THREADS has another value = 0",
		"convention: spare registers = 1",
	}
	if !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
}
