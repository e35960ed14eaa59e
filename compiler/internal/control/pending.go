package control

import "github.com/rules-cubin/rules_cubin/compiler/sass"

// pending holds a field for each register: the scoreboards that cover a write to it, and above them
// those that cover a read of it. Four fields share a word, so that a wait or a join goes through them quickly.
type pending [sass.NumRegs / fieldsPerWord]uint64

const (
	fieldBits     = 16
	fieldsPerWord = 64 / fieldBits
	fieldMask     = 1<<fieldBits - 1
	everyField    = 0x0001_0001_0001_0001 // multiplying by it repeats a field through a word

	readersShift = sass.NumScoreboards
	writers      = allScoreboards
	readers      = allScoreboards << readersShift
)

func (p *pending) get(r sass.Reg) uint64 {
	return p[r/fieldsPerWord] >> (r % fieldsPerWord * fieldBits) & fieldMask
}

func (p *pending) set(r sass.Reg, field uint64) {
	word, shift := &p[r/fieldsPerWord], r%fieldsPerWord*fieldBits
	*word = *word&^(fieldMask<<shift) | field<<shift
}

// wait removes what the scoreboards cover.
func (p *pending) wait(boards uint8) {
	field := uint64(boards) | uint64(boards)<<readersShift
	keep := ^(field * everyField)
	for i := range p {
		p[i] &= keep
	}
}

// onUniformRegisters returns the scoreboards that cover a touch of any uniform register.
func (p *pending) onUniformRegisters() uint8 {
	first, end := sass.RegOf(sass.UR(0)), sass.RegOf(sass.P(0))
	var fields uint64
	for _, word := range p[first/fieldsPerWord : end/fieldsPerWord] {
		fields |= word
	}
	fields |= fields >> (2 * fieldBits)
	fields |= fields >> fieldBits
	return uint8((fields | fields>>readersShift) & allScoreboards)
}

// join adds what is pending in other, and reports whether any of it was new.
func (p *pending) join(other *pending) bool {
	var added uint64
	for i, word := range other {
		added |= word &^ p[i]
		p[i] |= word
	}
	return added != 0
}
