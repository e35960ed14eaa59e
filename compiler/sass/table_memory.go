package sass

var (
	accessSizes = []option{
		{0, 4, ""}, {U64, 5, "64"}, {U8, 0, "U8"}, {S8, 1, "S8"}, {U16, 2, "U16"}, {S16, 3, "S16"},
		{U32, 4, ""}, {S32, 4, ""}, {F32, 4, ""}, {F16x2, 4, ""}, {BF16x2, 4, ""},
		{S64, 5, "64"}, {F64, 5, "64"}, {F16, 2, "U16"}, {BF16, 2, "U16"}, {B128, 6, "128"},
	}
	// orderings ends with the one that only loads have.
	orderings = []option{
		{}, {Strong | ScopeSM, 5, "STRONG.SM"}, {Strong | ScopeGPU, 7, "STRONG.GPU"},
		{Strong | ScopeSys, 10, "STRONG.SYS"}, {MMIO | ScopeGPU, 8, "MMIO.GPU"},
		{MMIO | ScopeSys, 12, "MMIO.SYS"}, {Strong | ScopeCTA, 5, "STRONG.SM"}, {Constant, 4, "CONSTANT"},
	}
	evictions = []option{
		{0, 1, ""}, {EvictFirst, 0, "EF"}, {EvictLast, 2, "EL"}, {LastUse, 3, "LU"},
		{EvictUnchanged, 4, "EU"}, {NoAllocate, 5, "NA"},
	}
	prefetches = []option{{}, {Prefetch64, 1, "LTC64B"}, {Prefetch128, 2, "LTC128B"}, {Prefetch256, 3, "LTC256B"}}

	// atomicModes ends with the one that RED lacks.
	atomicModes = []option{
		{AtomAdd, 0, "ADD"}, {AtomMin, 1, "MIN"}, {AtomMax, 2, "MAX"}, {AtomInc, 3, "INC"}, {AtomDec, 4, "DEC"},
		{AtomAnd, 5, "AND"}, {AtomOr, 6, "OR"}, {AtomXor, 7, "XOR"}, {AtomExch, 8, "EXCH"},
	}
	swapModes = []option{{AtomCAS, 0, "CAS"}, {AtomCAST, 1, "CAST"}, {AtomCASTSpin, 3, "CAST.SPIN"}}
	// atomicTypes starts with the four that every atomic has.
	atomicTypes = []option{
		{}, {U32, 0, ""}, {S32, 1, "S32"}, {U64, 2, "64"},
		{F32, 3, "F32.FTZ.RN"}, {F16x2, 4, "F16x2.RN"}, {S64, 5, "S64"}, {F64, 6, "F64.RN"},
	}
	sm90IntAtomics   = []option{{}, {U32, 0, ""}, {S32, 1, "S32"}, {U64, 2, "64"}, {S64, 3, "S64"}}
	sm90FloatAtomics = []option{
		{F32, 9, "F32.FTZ.RN"}, {F16x2, 0, "F16x2.RN"}, {BF16x2, 3, "BF16x2.RN"}, {F64, 15, "F64.RN"},
	}
	// cacheModes starts with the five that local memory has.
	cacheModes = []option{
		{CachePF1, 0, "PF1"}, {CachePF2, 1, "PF2"}, {CacheWB, 2, "WB"}, {CacheIV, 3, "IV"}, {CacheRS, 5, "RS"},
		{CachePML2, 9, "PML2"}, {CacheDML2, 10, "DML2"}, {CacheRML2, 11, "RML2"},
	}
)

func (b *builder) accessSize() { b.choice(TypeMask, 73, accessSizes) }
func (b *builder) eviction()   { b.choice(EvictMask, 84, evictions) }

func (b *builder) ordering(load bool) {
	if load {
		b.choice(OrderMask|ScopeMask, 77, orderings)
	} else {
		b.choice(OrderMask|ScopeMask, 77, orderings[:len(orderings)-1])
	}
}

func offsetAt(pos, bits uint8) place { return immAt(pos, bits).with(signed) }

var offset24 = place{kind: KindImm, pos: 40, bits: 24, traits: signed, neutral: Operand{Kind: KindImm}}

// wideAddress declares the slots of a 64-bit address.
func (b *builder) wideAddress(base, uniform, offset place) {
	s := b.slot("base", base)
	s.Role = RoleBase
	s.width = addressBase
	s = b.slot("descriptor", uniform)
	s.Role = RoleDescriptor
	s.width = pair
	b.slot("offset", offset).Role = RoleOffset
}

// plainAddress declares a 64-bit address that has no uniform register.
func (b *builder) plainAddress(offset place) {
	b.wideAddress(regAt(KindR, posA), absent(KindUR), offset)
}

// windowAddress declares the slots of a 32-bit address.
func (b *builder) windowAddress(base, uniform, offset place) {
	b.slot("base", base).Role = RoleBase
	b.slot("uniform", uniform).Role = RoleUniform
	b.slot("offset", offset).Role = RoleOffset
}

// addressing is one way to form a global or generic address.
type addressing uint8

const (
	withDescriptor  addressing = iota
	shownDescriptor            // sm_8x
	uniformAlone               // UniformBase with RZ, for which each target has one encoding
	withUniformBase
	withBase32
	withoutUniform
)

func (b *builder) addressings() []addressing {
	if b.from(sm90) {
		return []addressing{withDescriptor, uniformAlone, withUniformBase, withBase32, withoutUniform}
	}
	return []addressing{withDescriptor, shownDescriptor, uniformAlone, withUniformBase, withBase32, withoutUniform}
}

// addressBits says where an operation keeps the parts of its addressing.
type addressBits struct{ uniform, wideBase, descriptor uint8 }

var (
	loadBits   = addressBits{uniform: posB, wideBase: 90, descriptor: 76}
	storeBits  = addressBits{uniform: posC, wideBase: 90, descriptor: 76}
	atomicBits = addressBits{uniform: posC, wideBase: 70, descriptor: 71}
	reduceBits = addressBits{uniform: posC, wideBase: 90, descriptor: 71}
	copyBits   = addressBits{uniform: posC, wideBase: 70, descriptor: 76}
)

// globalAddress declares the slots and the modifiers of an addressing.
func (b *builder) globalAddress(a addressing, bits addressBits, offset place) {
	if a == withoutUniform {
		b.plainAddress(offset)
		return
	}
	base := regAt(KindR, posA).styled(styleBase64)
	uniform := regAt(KindUR, bits.uniform).with(required)
	if a == withUniformBase || a == withBase32 || bits == atomicBits || bits == reduceBits {
		base.traits = nonZero
	}
	if a == withBase32 || a == uniformAlone && b.from(sm90) {
		base.style = styleBase32
	} else {
		b.fix(bits.wideBase, 1)
	}
	switch a {
	case withDescriptor, shownDescriptor:
		b.fix(bits.descriptor, 1)
		uniform.style = styleDescriptor
		if a == shownDescriptor {
			b.implied(ShownDescriptor, 101, "")
		} else if b.until(sm89) {
			uniform.traits |= hidden
		}
	case uniformAlone:
		base.traits = constant
		b.choice(UniformBase|Base32, 0, []option{{mods: UniformBase}, {mods: UniformBase | Base32}})
	case withUniformBase:
		b.choice(UniformBase, 0, []option{{mods: UniformBase}})
	case withBase32:
		b.choice(UniformBase|Base32, 0, []option{{mods: UniformBase | Base32}})
	}
	b.wideAddress(base, uniform, offset)
}

// extendedAddress declares the suffix of a 64-bit address.
func (b *builder) extendedAddress() {
	b.suffix("E")
	b.fix(72, 1)
}

// emitGlobal emits a form with the addressing. Without a uniform register, some operations have
// an opcode of their own.
func (b *builder) emitGlobal(code uint16, a addressing, plainForm uint16) {
	if a == withoutUniform {
		b.emit(code | plainForm)
	} else {
		b.emitUniform(code|form4, true)
	}
}

func defineGlobalLoad(b *builder) {
	for _, a := range b.addressings() {
		b.restart()
		b.dst(byType)
		offset, plainForm := offset24, uint16(form1)
		if b.op == LDG {
			b.fix(posP, TruePred)
		} else if a == withoutUniform {
			offset = offsetAt(posB, 32)
			plainForm = form4
		}
		b.globalAddress(a, loadBits, offset)
		b.extendedAddress()
		b.eviction()
		b.choice(PrefetchMask, 68, prefetches)
		b.accessSize()
		b.ordering(true)
		b.emitGlobal(b.code, a, plainForm)
	}
}

func (b *builder) data(name string, p place, w width) { b.slot(name, p).width = w }

func defineGlobalStore(b *builder) {
	for _, a := range b.addressings() {
		b.restart()
		offset, dataPos := offset24, uint8(posB)
		if b.op == ST && a == withoutUniform {
			offset = offsetAt(posB, 32)
			dataPos = posC
		}
		b.globalAddress(a, storeBits, offset)
		b.data("data", regAt(KindR, dataPos), byType)
		b.extendedAddress()
		b.eviction()
		b.accessSize()
		b.ordering(false)
		b.emitGlobal(b.code, a, form1)
	}
}

func scaledBase() place { return regAt(KindR, posA).selecting(selectScale, 78) }

// windowAccess declares the modifiers of a shared or local load or store. It returns the place of
// the base and the width of the data.
func (b *builder) windowAccess() (place, width) {
	switch b.op {
	case LDSM, STSM:
		b.choice(Transpose, 78, []option{{0, 0, "M88"}, {Transpose, 1, "MT88"}})
		b.choice(ModeMask, 72, []option{{Matrix1, 0, ""}, {Matrix2, 1, "2"}, {Matrix4, 2, "4"}})
		return regAt(KindR, posA), byMatrices
	case LDL, STL:
		b.eviction()
		b.accessSize()
		return regAt(KindR, posA), byType
	}
	b.accessSize()
	return scaledBase(), byType
}

// emitWindow emits the forms without and with a uniform register in the given slot.
func (b *builder) emitWindow(plainOpcode uint16, slot int, pos uint8) {
	b.cur.places[slot].traits |= omitted
	b.emit(plainOpcode)
	b.cur.places[slot] = regAt(KindUR, pos)
	b.emitUniform(plainOpcode&opcodeMask|form4, true)
}

func defineWindowLoad(b *builder) {
	base, w := b.windowAccess()
	b.dst(w)
	b.windowAddress(base, absent(KindUR), offset24)
	b.emitWindow(b.code|form4, 2, posB)
}

func defineWindowStore(b *builder) {
	base, w := b.windowAccess()
	b.windowAddress(base, absent(KindUR), offset24)
	b.data("data", regAt(KindR, posB), w)
	if b.op == STSM {
		b.emitWindow(b.code|form4, 1, posC)
	} else {
		b.emitWindow(b.code|form1, 1, posC)
	}
}

func (b *builder) constantLoad(index place) {
	b.dst(byType)
	b.slot("constant", constAt(0).styled(styleIndexed))
	b.slot("index", index).Role = RoleBase
	b.cur.order = "01"
	b.choice(TypeMask, 73, accessSizes[:len(accessSizes)-1])
}

func defineLDC(b *builder) {
	b.constantLoad(regAt(KindR, posA))
	b.emit(b.code | form5)
}

func defineULDC(b *builder) {
	b.constantLoad(absent(KindUR).with(omitted))
	b.emit(b.code | form5)
	*b.last() = regAt(KindUR, posA)
	b.emitUniform(0xbb|form5, true)
}

// atomicKind is a group of atomic operations that share an opcode.
type atomicKind struct {
	code         uint16
	modes, types []option
}

// atomicKinds returns the groups of an operation whose float forms have floatCode on sm_90.
func (b *builder) atomicKinds(modes []option, floatCode uint16) []atomicKind {
	if b.from(sm90) {
		return []atomicKind{{b.code, modes, sm90IntAtomics}, {floatCode, modes[:1], sm90FloatAtomics}}
	}
	return []atomicKind{{b.code, modes, atomicTypes}}
}

// legalAtomic rules out the pairs of mode and type that have no meaning.
func legalAtomic(m Mods) bool {
	switch t := m.Type(); m.Mode() {
	case AtomAdd:
		return t != S64
	case AtomInc, AtomDec:
		return t == 0 || t == U32
	default:
		return t != F32 && t != F64 && t != F16x2 && t != BF16x2
	}
}

func (b *builder) atomicMods(k atomicKind) {
	b.extendedAddress()
	b.choice(ModeMask, 87, k.modes)
	b.eviction()
	b.choice(TypeMask, 73, k.types)
	b.ordering(false)
	b.cur.legal = legalAtomic
}

func defineATOM(b *builder) {
	variant := func(k atomicKind, a addressing, data, swap place) {
		b.restart()
		b.dst(byType)
		b.predOut("p", posP, 0)
		b.globalAddress(a, atomicBits, offset24)
		b.data("data", data, byType)
		b.data("swap", swap, byType)
		b.cur.order = "1023456"
		b.atomicMods(k)
	}
	floatCode, swaps := uint16(0x1a2), swapModes
	if b.op == ATOMG {
		floatCode = 0x1a3
		swaps = swapModes[:1]
	}
	for _, k := range b.atomicKinds(atomicModes, floatCode) {
		for _, a := range b.addressings() {
			variant(k, a, regAt(KindR, posB), absent(KindR))
			b.emitGlobal(k.code, a, form1)
		}
	}
	variant(atomicKind{modes: swaps, types: atomicTypes[:4]}, withoutUniform, regAt(KindR, posB), regAt(KindR, posC))
	b.emit(b.code + 1 | form1)
	if b.op == ATOM && b.until(sm89) {
		arrive := atomicKind{modes: []option{{AtomArrive, 9, "ARRIVE"}}, types: atomicTypes[3:4]}
		for _, a := range []addressing{uniformAlone, withUniformBase} {
			variant(arrive, a, absent(KindR), absent(KindR))
			b.emitUniform(b.code|form7, true)
		}
	}
}

func defineRED(b *builder) {
	if b.from(sm90) {
		b.info.name = "REDG"
	}
	for _, k := range b.atomicKinds(atomicModes[:len(atomicModes)-1], 0x1a6) {
		for _, a := range b.addressings() {
			b.restart()
			b.globalAddress(a, reduceBits, offset24)
			b.data("data", regAt(KindR, posB), byType)
			b.atomicMods(k)
			b.emitGlobal(k.code, a, form4)
		}
	}
}

func defineATOMS(b *builder) {
	variant := func(modes, types []option, uniform, data, swap place) {
		b.restart()
		b.dst(byType)
		b.result("p", absent(KindP))
		b.windowAddress(scaledBase(), uniform, offset24)
		b.data("data", data, byType)
		b.data("swap", swap, byType)
		b.choice(ModeMask, 87, modes)
		b.choice(TypeMask, 73, types)
		b.cur.legal = legalAtomic
	}
	none := absent(KindR)
	variant(atomicModes, atomicTypes[:4], absent(KindUR), regAt(KindR, posB), none)
	b.emitWindow(b.code|form1, 3, posC)
	variant(swapModes, atomicTypes[:4], absent(KindUR), regAt(KindR, posB), regAt(KindR, posC))
	b.emit(b.code + 1 | form1)

	popcInc := []option{{AtomPopcInc, 11, "POPC.INC.32"}}
	if b.until(sm89) {
		popcInc[0].code = 10
		variant([]option{{AtomArrive, 9, "ARRIVE"}}, atomicTypes[3:4], regAt(KindUR, posC), none, none)
		b.emitUniform(b.code|form7, true)
	}
	variant(popcInc, atomicTypes[:2], regAt(KindUR, posC), none, none)
	b.emitUniform(b.code|form7, true)
}

func defineLDGSTS(b *builder) {
	for _, a := range b.addressings() {
		if a == withoutUniform || a == uniformAlone {
			continue
		}
		b.restart()
		b.windowAddress(regAt(KindR, posD), absent(KindUR), offsetAt(44, 20))
		b.globalAddress(a, copyBits, offsetAt(posB, 12))
		b.predIn("p", optional)
		b.suffix("E")
		b.choice(Bypass, 81, []option{{0, 1, ""}, {Bypass, 0, "BYPASS"}})
		b.eviction()
		b.choice(PrefetchMask, 71, prefetches)
		b.choice(TypeMask, 73, []option{{0, 4, ""}, {U64, 5, "64"}, {B128, 6, "128"}, {U32, 4, ""}})
		b.flag(ZFill, 82, "ZFILL")
		b.cur.legal = func(m Mods) bool { return !m.Has(Bypass) || m.Type() == B128 }
		b.emitUniform(b.code|form7, true)
	}
}

func (b *builder) mbarrierAddress() {
	b.windowAddress(regAt(KindR, posA), regAt(KindUR, posC), offset24)
}

func defineARRIVES(b *builder) {
	b.mbarrierAddress()
	b.fix(73, 5)
	if b.from(sm90) {
		b.choice(ModeMask, 70, []option{{}, {CountArrivals, 1, "ARVCNT"}, {CountTransactions, 2, "TRANSCNT"}})
	}
	b.emitUniform(b.code|form4, true)
}

func defineCCTL(b *builder) {
	b.plainAddress(offsetAt(posB, 32))
	b.extendedAddress()
	b.choice(ModeMask, 87, cacheModes)
	b.emit(b.code | form4)

	b.restart()
	b.wideAddress(regAt(KindR, posA).with(unused), absent(KindUR), absent(KindImm))
	b.choice(ModeMask, 87, []option{{CacheIVAll, 4, "IVALL"}})
	b.emit(b.code | form4)
}

func defineCCTLL(b *builder) {
	b.windowAddress(regAt(KindR, posA), absent(KindUR), offset24)
	b.choice(ModeMask, 87, cacheModes[:5])
	b.emit(b.code | form4)
}

func defineQSPC(b *builder) {
	spaces := []option{{IsGlobal, 0, "G"}, {IsLocal, 1, "L"}, {IsShared, 2, "S"}, {IsCluster, 3, "D"}}
	if b.until(sm89) {
		spaces = spaces[:3]
	}
	b.dst(single)
	b.predOut("p", posP, 0)
	b.plainAddress(offset24)
	b.cur.order = "10234"
	b.fix(72, 1)
	b.choice(ModeMask, 73, spaces)
	b.emit(b.code | form1)
}

func defineMEMBAR(b *builder) {
	b.choice(ModeMask, 79, []option{{FenceSC, 0, "SC"}, {FenceAll, 1, "ALL"}})
	b.choice(ScopeMask, 76, []option{
		{ScopeCTA, 0, "CTA"}, {ScopeSM, 1, "SM"}, {ScopeGPU, 2, "GPU"}, {ScopeSys, 3, "SYS"}, {ScopeVC, 5, "VC"},
	})
	b.emit(b.code | form4)
}

func defineCGAERRBAR(b *builder) { b.emit(b.code | form2) }

func defineFENCE(b *builder) {
	b.choice(GlobalView, 72, []option{{0, 0, "S"}, {GlobalView, 1, "G"}})
	b.emit(b.code | form1)
}

func defineSYNCSArrive(b *builder) {
	b.dst(pair)
	b.mbarrierAddress()
	b.data("data", regAt(KindR, posB), single)
	b.choice(ReturnMask|NoReturn, 73, []option{{}, {ReturnMask, 1, "TMASK"}, {NoReturn, 2, "RED"}})
	b.flag(OptOut, 75, "OPTOUT")
	b.choice(ModeMask, 84, []option{
		{}, {ArriveA1T0, 1, "A1T0"}, {ArriveA0T1, 2, "A0T1"}, {ArriveA0TR, 3, "A0TR"},
		{ArriveA0TX, 4, "A0TX"}, {ArriveART0, 5, "ART0"},
	})
	b.emitUniform(b.code|form4, true)
}

func defineSYNCSPhase(b *builder) {
	b.predOut("p", posP, 0)
	b.mbarrierAddress()
	b.data("data", regAt(KindR, posB), single)
	b.fix(70, 1)
	b.flag(TryWait, 72, "TRYWAIT")
	b.emitUniform(b.code|form2, true)
}

func defineSYNCSExch(b *builder) {
	b.dst(pair)
	b.windowAddress(absent(KindR), regAt(KindUR, posA), offset24)
	b.data("data", regAt(KindUR, posB), pair)
	b.fix(72, 1)
	b.emitUniform(b.code|form2, true)
}

func defineSYNCSInval(b *builder) {
	b.mbarrierAddress()
	b.emitUniform(b.code|form4, true)
}
