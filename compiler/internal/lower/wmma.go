package lower

import (
	"github.com/rules-cubin/rules_cubin/compiler/internal/ir"
	"github.com/rules-cubin/rules_cubin/compiler/ptx"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// A wmma fragment is the fragments of the mma instructions that do the work, one after another.
// Each is made of tiles of eight lines: lane 4g+t holds the t-th quarter of line g. The lines of a
// factor run along k. A shape wider than it is tall is computed transposed, with the factors exchanged.
const tileLines = 8

// tiling says how a matrix is cut into tiles, and where it lies in memory.
type tiling struct {
	lines, length int // of the matrix, in elements
	blockLines    int // lines of one mma instruction's operand
	quarter       int // elements that a lane holds of a tile
	bits          int // of an element
	contiguous    bool
	base, stride  ir.Value // the stride counts bytes
	space         ptx.Mod
}

// tiles returns how many tiles the matrix has.
func (t *tiling) tiles() int { return t.lines / tileLines * t.length / (4 * t.quarter) }

// origin returns where tile i starts: down an operand first, then along it, then to the next operand.
func (t *tiling) origin(i int) (line, element int) {
	down, along := t.blockLines/tileLines, t.length/(4*t.quarter)
	return i/(down*along)*t.blockLines + i%down*tileLines, i / down % along * 4 * t.quarter
}

// tilingOf describes the matrix that a wmma.load or a wmma.store names in operand i.
func (l *Lowerer) tilingOf(i int) tiling {
	s, rowMajor := shapes[l.in.Shape], l.in.Layout[0] == ptx.ModRow
	transposed := s.n > s.m
	t := tiling{bits: l.typ.Bits(), blockLines: min(max(s.m, s.n), 16)}
	switch {
	case l.has(ptx.ModA) || l.has(ptx.ModB):
		isA := l.has(ptx.ModA)
		t.lines = pick(isA, s.m, s.n)
		t.length = s.k
		t.quarter = max(32/t.bits, 1)
		t.contiguous = rowMajor == isA
		if isA == transposed {
			t.blockLines = tileLines
		}
	default:
		t.lines = max(s.m, s.n)
		t.length = min(s.m, s.n)
		t.quarter = 2
		t.contiguous = rowMajor != transposed
	}
	t.base, t.space = l.address(&l.args[i], l.in.Space)
	stride := l.imm(uint32(pick(t.contiguous, t.length, t.lines)))
	if len(l.args) > 2 {
		stride = l.word(2)
	}
	if t.bits >= 8 {
		t.stride = l.mul(stride, l.imm(uint32(t.bits/8)))
	} else {
		t.stride = l.shift(ir.ShrU, stride, pick(t.bits == 4, 1, 3))
	}
	if t.space == ptx.ModConst || t.space == ptx.ModParam {
		l.unsupported()
		t.space = ptx.ModShared
	}
	return t
}

// step returns address moved by some strides and some elements.
func (l *Lowerer) step(t *tiling, address, strides, bytes ir.Value) ir.Value {
	if isWide(t.space) {
		return l.add(l.mulWide(strides, t.stride, false), l.add(address, l.widen(bytes, false)))
	}
	return l.add(l.mul(strides, t.stride), l.add(address, bytes))
}

// at returns address moved by some lines, and by some elements along them.
func (l *Lowerer) at(t *tiling, address ir.Value, line, element int) ir.Value {
	if !t.contiguous {
		line, element = element, line
	}
	if line != 0 {
		address = l.step(t, address, l.imm(uint32(line)), l.imm(0))
	}
	return l.offset(address, int64(element*t.bits/8))
}

// laneAddress returns where the lane's quarter of the first tile starts, or with asStored, its
// quarter of that tile's transpose.
func (l *Lowerer) laneAddress(t *tiling, asStored bool) ir.Value {
	lane := l.readSpecial(sass.SRLaneID)
	line, quarter := l.shift(ir.ShrU, lane, 2), l.mask(lane, 3)
	if t.contiguous || asStored {
		return l.step(t, t.base, line, l.mul(quarter, l.imm(uint32(t.quarter*t.bits/8))))
	}
	return l.step(t, t.base, l.mul(quarter, l.imm(uint32(t.quarter))), l.mul(line, l.imm(uint32(t.bits/8))))
}

// movesWholeQuarters reports whether a lane's quarter is one access, perhaps of the transposed tile.
func (t *tiling) movesWholeQuarters() bool { return t.contiguous || t.bits == 16 }

func (l *Lowerer) wmmaLoad() {
	t := l.tilingOf(1)
	var f fragment
	if t.space == ptx.ModShared && t.quarter*t.bits == 32 && t.movesWholeQuarters() {
		f = l.loadTilesFromShared(&t)
	} else {
		f = l.loadTiles(&t)
	}
	// An f16 factor has eight registers whatever its shape.
	for i := f.size; i < maxFragmentWords; i++ {
		f.words[i] = f.words[i-f.size]
	}
	l.defineFragment(f, l.typ)
}

func (l *Lowerer) loadTiles(t *tiling) (f fragment) {
	start := l.laneAddress(t, t.bits == 16)
	for i := range t.tiles() {
		line, element := t.origin(i)
		if t.movesWholeQuarters() {
			size := t.quarter * t.bits / 8
			first := l.access(loads[t.space], sizeMods(size, false), sass.FirstResult, l.at(t, start, line, element))
			if !t.contiguous {
				first = l.transpose(first)
			}
			f.size = len(appendResults(f.words[:f.size], first, size/4))
			continue
		}
		var bytes [4]ir.Value
		for j := range t.quarter {
			bytes[j] = l.access(loads[t.space], sizeMods(t.bits/8, false), sass.FirstResult, l.at(t, start, line, element+j))
			f.size = len(appendResults(f.words[:f.size], bytes[j], t.bits/32))
		}
		if t.bits == 8 {
			f.append(l.packHalves(l.permute(bytes[0], bytes[1], selectLowBytes), l.permute(bytes[2], bytes[3], selectLowBytes)))
		}
	}
	return f
}

// loadTilesFromShared loads up to four tiles at a time. Lane 8i+j names line j of the i-th, as stored.
func (l *Lowerer) loadTilesFromShared(t *tiling) (f fragment) {
	count, lane := min(t.tiles(), 4), l.readSpecial(sass.SRLaneID)
	strides, bytes := l.mask(lane, tileLines-1), l.imm(0)
	for bit := 0; 1<<bit < count; bit++ {
		line, element := t.origin(1 << bit)
		if !t.contiguous {
			line, element = element, line
		}
		chosen := l.mask(l.shift(ir.ShrU, lane, 3+bit), 1)
		strides = l.add(strides, l.mul(chosen, l.imm(uint32(line))))
		bytes = l.add(bytes, l.mul(chosen, l.imm(uint32(element*t.bits/8))))
	}
	start := l.step(t, t.base, strides, bytes)
	for i := 0; i < t.tiles(); i += count {
		line, element := t.origin(i)
		tiles := l.loadMatrices(l.at(t, start, line, element), count, !t.contiguous)
		f.append(tiles.words[:count]...)
	}
	return f
}

func (l *Lowerer) wmmaStore() {
	t, f := l.tilingOf(0), l.readFragment(1, l.typ)
	start, words := l.laneAddress(&t, t.bits == 16), f.words[:]
	accesses, size := 1, t.quarter*t.bits/8
	if !t.movesWholeQuarters() {
		accesses = t.quarter
		size = t.bits / 8
	}
	for i := range t.tiles() {
		line, element := t.origin(i)
		if t.bits == 16 && !t.contiguous {
			words[0] = l.transpose(words[0])
		}
		for j := range accesses {
			l.access(stores[t.space], sizeMods(size, false), sass.NoResult, l.at(&t, start, line, element+j), words[:size/4]...)
			words = words[size/4:]
		}
	}
}

func (l *Lowerer) wmmaMma() {
	s, types := shapes[l.in.Shape], l.in.Types
	if types[2] == ptx.TypeNone {
		types = [4]ptx.Type{types[0], ptx.F16, ptx.F16, types[1]}
	}
	if l.has(ptx.ModSatfinite) && types[1].IsFloat() {
		l.unsupported()
		return
	}
	p := product{m: min(max(s.m, s.n), 16), k: s.k, aType: types[1], bType: types[2], sum: sumType(types)}
	a, b := l.readFragment(1, p.aType), l.readFragment(2, p.bType)
	if s.n > s.m {
		a, b = b, a
		p.aType, p.bType = p.bType, p.aType
	}
	c := l.convertFragment(l.readFragment(3, types[3]), p.sum, types[3])
	const warpBits = 32 * 32
	aSize := p.m * p.k * p.aType.Bits() / warpBits
	bSize := tileLines * p.k * p.bType.Bits() / warpBits
	cSize := p.m * tileLines * p.sum.Bits() / warpBits
	var d fragment
	for row := range max(s.m, s.n) / p.m {
		for column := range min(s.m, s.n) / tileLines {
			p.a = a.slice(row*aSize, aSize)
			p.b = b.slice(column*bSize, bSize)
			p.c = c.slice(d.size, cSize)
			block := l.multiply(&p)
			d.append(block.words[:cSize]...)
		}
	}
	l.defineFragment(l.convertFragment(d, l.typ, p.sum), l.typ)
}
