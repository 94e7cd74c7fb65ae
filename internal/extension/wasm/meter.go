package wasm

import (
	"slices"

	"smith.example/smith/internal/limits"
)

// The opcodes that the instrumenter writes, or has to tell apart.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI64LtS       = 0x53
	opI32ShrU      = 0x76
	opI64Sub       = 0x7d
	opI64ExtendU   = 0xad
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opMisc         = 0xfc
	opVector       = 0xfd

	// These follow opMisc.
	miscLastSaturating = 7
	miscMemoryInit     = 8
	miscMemoryCopy     = 10
	miscMemoryFill     = 11
	miscTableSize      = 16
)

// Entering a function, or a round of a loop, costs one unit of fuel, and one more
// for each instructionsPerFuel instructions in it, not counting inner loops. So no
// way through the code does much more than it has paid for.
const (
	instructionsPerFuel = 64
	// growInstructions is what memory.grow counts as, since it leaves compiled code.
	growInstructions = 32 * instructionsPerFuel
	// bulkShift makes a unit of fuel 16 bytes that are copied or filled.
	bulkShift = 4
	// priceBytes is the fixed width of a price, which is filled in at its region's end.
	priceBytes = 4
)

// region is a function or a loop whose end has not been reached.
type region struct {
	priceAt, instructions int
	// blocks counts the blocks and ifs that are open in it.
	blocks int
}

func (m *instrumenter) function() {
	code, before := m.sized(), m.out
	if len(code) > limits.WASMFunctionBytes {
		m.fail("a function is over %d MiB", limits.WASMFunctionBytes>>20)
		return
	}
	m.out = make([]byte, 0, 2*len(code))
	m.within(code, func() {
		var locals uint64
		m.copying(func() { m.each(func() { locals += uint64(m.number()); m.valueType() }) })()
		m.declare(locals)
		m.body(int(locals))
	})
	m.out = appendSized(before, m.out)
}

func (m *instrumenter) body(locals int) {
	open := []region{{priceAt: m.chargeRegion(), instructions: locals}}
	for len(open) > 0 && m.err == nil {
		inner := &open[len(open)-1]
		inner.instructions++
		switch m.instruction() {
		case opLoop:
			open = append(open, region{priceAt: m.chargeRegion()})
		case opBlock, opIf:
			inner.blocks++
		case opMemoryGrow:
			inner.instructions += growInstructions
		case opEnd:
			inner.blocks--
			if inner.blocks < 0 {
				price := 1 + inner.instructions/instructionsPerFuel
				for i := range priceBytes {
					m.out[inner.priceAt+i] |= byte(price>>(7*i)) & 0x7f
				}
				open = open[:len(open)-1]
			}
		}
	}
}

// constant copies a constant expression.
func (m *instrumenter) constant() {
	for m.err == nil && m.instruction() != opEnd {
		continue
	}
}

// chargeRegion writes a charge, and returns where its price is to go.
func (m *instrumenter) chargeRegion() (priceAt int) {
	m.out = append(appendNumber(append(m.out, opGlobalGet), m.globals), opI64Const)
	priceAt = len(m.out)
	m.out = append(m.out, 0x80, 0x80, 0x80, 0)
	m.pay()
	return priceAt
}

// chargeLength writes a charge for the length on top of the stack, and leaves that there.
func (m *instrumenter) chargeLength() {
	length := m.globals + 1
	m.write(opGlobalSet, length)
	m.write(opGlobalGet, length)
	m.write(opGlobalGet, m.globals)
	m.write(opGlobalGet, length)
	m.out = append(m.out, opI32Const, bulkShift, opI32ShrU, opI64ExtendU)
	m.pay()
}

// pay takes the price on the stack from the fuel under it, and has the host
// refuel if that leaves a debt.
func (m *instrumenter) pay() {
	m.out = append(m.out, opI64Sub)
	m.write(opGlobalSet, m.globals)
	m.write(opGlobalGet, m.globals)
	m.out = append(m.out, opI64Const, 0, opI64LtS, opIf, typeEmpty)
	m.write(opCall, m.imports)
	m.out = append(m.out, opEnd)
}

func (m *instrumenter) write(op byte, index uint32) { m.out = appendNumber(append(m.out, op), index) }

// instruction copies one instruction, and returns its opcode. Where a reader
// could take its bytes in two ways, it is refused: code could hide from the meter.
func (m *instrumenter) instruction() byte {
	from := m.rest
	op := m.byte()
	switch op {
	case opCall, opRefFunc:
		m.out = append(m.out, op)
		m.copyFunctionIndex()
		return op
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect, opRefIsNull:
	case opBlock, opLoop, opIf:
		m.blockType()
	case opBr, opBrIf:
		m.number()
	case opBrTable:
		m.each(func() { m.number() })
		m.number()
	case opCallIndirect:
		m.number()
		m.number()
	case opSelectTyped:
		if m.byte() != 1 {
			m.fail("a select has more than one type")
		}
		m.valueType()
	case opTableSet:
		m.refuseHiddenState()
	case opMemorySize, opMemoryGrow:
		m.firstMemory()
	case opI32Const, opI64Const:
		m.skipSigned()
	case opF32Const:
		m.take(4)
	case opF64Const:
		m.take(8)
	case opRefNull:
		m.valueType()
	case opMisc:
		m.misc()
	case opVector:
		m.vector()
	default:
		m.ranged(op)
	}
	m.out = append(m.out, m.since(from)...)
	return op
}

func (m *instrumenter) ranged(op byte) {
	switch {
	case opLocalGet <= op && op <= opTableGet:
		m.number()
	case opFirstAccess <= op && op <= opLastAccess:
		m.access()
	case op < opFirstNumeric || op > opLastNumeric:
		m.fail("it uses the opcode %#x, which is beyond WebAssembly 2.0", op)
	}
}

// blockType reads a value type, or the index of a function type, which is signed.
func (m *instrumenter) blockType() {
	from := m.rest
	m.skipSigned()
	read := m.since(from)
	if m.err == nil && read[len(read)-1]&0x40 != 0 && (len(read) > 1 || read[0] != typeEmpty && !isValueType(read[0])) {
		m.fail("a block has a type that is beyond WebAssembly 2.0")
	}
}

func (m *instrumenter) access() {
	const widestAlignment = 4
	if m.number() > widestAlignment {
		m.fail("it names a second memory, or a wrong alignment")
	}
	m.number()
}

func (m *instrumenter) firstMemory() {
	if m.byte() != 0 {
		m.fail("it names a second memory")
	}
}

func (m *instrumenter) refuseHiddenState() {
	m.fail("it changes a table or drops a segment, which could not be reset after a call")
}

func (m *instrumenter) misc() {
	switch op := m.byte(); {
	case op <= miscLastSaturating:
	case op == miscTableSize:
		m.number()
	case op == miscMemoryInit, op == miscMemoryCopy, op == miscMemoryFill:
		switch op {
		case miscMemoryInit:
			m.number()
		case miscMemoryCopy:
			m.firstMemory()
		}
		m.firstMemory()
		m.chargeLength()
	case op <= miscTableSize+1:
		m.refuseHiddenState()
	default:
		m.fail("it uses the opcode %#x %#x, which is beyond WebAssembly 2.0", opMisc, op)
	}
}

// vector reads a SIMD instruction, whose number must be in its shortest form.
func (m *instrumenter) vector() {
	unassigned := []byte{
		0x9a, 0xa2, 0xa5, 0xa6, 0xaf, 0xb0, 0xb2, 0xb3, 0xb4, 0xbb, 0xc2, 0xc5, 0xc6, 0xcf, 0xd0, 0xd2, 0xd3, 0xd4,
		0xe2, 0xee,
	}
	switch op := m.byte(); {
	case op >= 0x80:
		if m.byte() != 1 || slices.Contains(unassigned, op) {
			m.fail("it uses a vector opcode that is beyond WebAssembly 2.0")
		}
	case op <= 11, op == 92, op == 93: // loads and stores
		m.access()
	case op == 12, op == 13: // a constant, a shuffle
		m.take(16)
	case 21 <= op && op <= 34: // one lane
		m.byte()
	case 84 <= op && op <= 91: // one lane, in memory
		m.access()
		m.byte()
	}
}
