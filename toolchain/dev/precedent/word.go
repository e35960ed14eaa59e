package precedent

import "encoding/binary"

// A word is one instruction: 105 bits of body, which nvdisasm prints, then the control code, which it does not.
type word struct{ lo, hi uint64 }

const (
	wordBytes    = 16
	bodyBits     = 105
	controlShift = bodyBits - 64
)

func readWord(data []byte) word {
	return word{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])}
}

func (w word) appendTo(data []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, w.lo), w.hi)
}

func bit(n int) word {
	if n < 64 {
		return word{lo: 1 << n}
	}
	return word{hi: 1 << (n - 64)}
}

func (w word) or(v word) word      { return word{w.lo | v.lo, w.hi | v.hi} }
func (w word) and(v word) word     { return word{w.lo & v.lo, w.hi & v.hi} }
func (w word) xor(v word) word     { return word{w.lo ^ v.lo, w.hi ^ v.hi} }
func (w word) has(n int) bool      { return w.and(bit(n)) != word{} }
func (w word) body() word          { return word{w.lo, w.hi & (1<<controlShift - 1)} }
func (w word) control() control    { return control(w.hi >> controlShift) }
func (w word) with(c control) word { return w.body().or(word{hi: uint64(c) << controlShift}) }

// A control code tells the hardware when an instruction and the next one may issue.
type control uint32

const (
	scoreboards  = 6
	noScoreboard = 7
	// plainControl is a stall of 1, with no yield, scoreboard or reuse flag. nvdisasm takes it on any body.
	plainControl control = 0x7f1
)

func (c control) stall() int           { return int(c & 15) }
func (c control) yields() bool         { return c>>4&1 == 0 }
func (c control) writeScoreboard() int { return int(c >> 5 & 7) }
func (c control) readScoreboard() int  { return int(c >> 8 & 7) }
func (c control) waits() uint8         { return uint8(c >> 11 & 63) }
func (c control) reuses(port int) bool { return c>>(17+port)&1 != 0 }

func (c control) setsScoreboard() bool {
	return c.writeScoreboard() != noScoreboard || c.readScoreboard() != noScoreboard
}
