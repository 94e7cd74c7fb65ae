package wasm

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
)

const header = "\x00asm\x01\x00\x00\x00"

// The sections, by their ids.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
	sectionCount
)

// sectionOrder is the order that sections come in.
const sectionOrder = "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0c\x0a\x0b"

// The value types, and the kinds of import and export.
const (
	typeI32       = 0x7f
	typeI64       = 0x7e
	typeF64       = 0x7c
	typeVector    = 0x7b
	typeFuncRef   = 0x70
	typeExternRef = 0x6f
	typeFunction  = 0x60
	typeEmpty     = 0x40

	functionKind = 0
	globalKind   = 3
)

// What instrumenting adds to a module.
const (
	meterModule  = "smith:meter"
	refuelImport = "refuel"
	fuelExport   = "smith:fuel"
	startExport  = "smith:start"
)

// globalExport names the nth of a module's own mutable globals.
func globalExport(n int) string { return "smith:global:" + strconv.Itoa(n) }

type sections [sectionCount][]byte

// split finds a module's sections, and leaves out the custom ones.
func split(module []byte) (s sections, err error) {
	body, ok := bytes.CutPrefix(module, []byte(header))
	switch {
	case !ok && bytes.HasPrefix(module, []byte("\x00asm\x0d")):
		return s, errors.New("it is a component, and smith takes the core module that a component is made from")
	case !ok:
		return s, errors.New("it does not begin as a WASM module does")
	}
	r, order := reader{rest: body}, []byte(sectionOrder)
	for len(r.rest) > 0 {
		id, content := r.byte(), r.sized()
		if at := bytes.IndexByte(order, id); at >= 0 {
			s[id], order = content, order[at+1:]
		} else if id != customSection {
			r.fail("section %d is unknown or out of place", id)
		}
	}
	return s, r.err
}

func (s *sections) join() []byte {
	module := []byte(header)
	for _, id := range []byte(sectionOrder) {
		if s[id] != nil {
			module = appendSized(append(module, id), s[id])
		}
	}
	return module
}

// instrumenter rewrites a module so that it counts its fuel, and so that all of
// its state but its memory is in exported globals.
//
// It adds one import, which moves the module's own functions up by one, and two
// globals, which come last. Only an invalid module could name those, so the
// result is good only if the original is valid. It reads every count and length,
// so that a validator that comes after allocates no more than the module warrants.
type instrumenter struct {
	reader
	// out is the section that is being written, without its count.
	out                     []byte
	types, imports, globals uint32
	mutable                 []uint32
	slots                   uint64
}

func instrument(s sections) (sections, error) {
	m := &instrumenter{}
	rewrite := func(id int, item func(), add func() uint32) {
		m.out = nil
		var count uint32
		if s[id] != nil {
			m.within(s[id], func() { count = m.each(item) })
		}
		if add != nil {
			count += add()
		}
		if count > 0 {
			s[id] = append(appendNumber(nil, count), m.out...)
		}
	}
	start := s[startSection]
	s[startSection] = nil // loading runs it, once, and not each instance
	rewrite(typeSection, m.copying(m.functionType), m.addType)
	rewrite(importSection, m.copying(m.functionImport), m.addImport)
	rewrite(functionSection, m.copyNumber, nil)
	rewrite(tableSection, m.copying(m.table), nil)
	rewrite(memorySection, m.copying(func() { m.memoryLimits() }), nil)
	rewrite(globalSection, m.global, m.addGlobals)
	rewrite(exportSection, m.export, func() uint32 { return m.addExports(start) })
	rewrite(elementSection, m.element, nil)
	rewrite(codeSection, m.function, nil)
	rewrite(dataSection, m.data, nil)
	return s, m.err
}

// copying returns a function that runs read, and writes out what that has read.
func (m *instrumenter) copying(read func()) func() {
	return func() {
		from := m.rest
		read()
		m.out = append(m.out, m.since(from)...)
	}
}

func (m *instrumenter) copyNumber() { m.out = appendNumber(m.out, m.number()) }

func (m *instrumenter) copyFunctionIndex() {
	index := m.number()
	if index >= m.imports {
		index++
	}
	m.out = appendNumber(m.out, index)
}

func isValueType(b byte) bool {
	return typeVector <= b && b <= typeI32 || b == typeFuncRef || b == typeExternRef
}

func (m *instrumenter) valueType() byte {
	b := m.byte()
	if !isValueType(b) {
		m.fail("it uses the type %#x, which is beyond WebAssembly 2.0", b)
	}
	return b
}

func (m *instrumenter) functionType() {
	m.types++
	if m.byte() != typeFunction {
		m.fail("it defines a type that is beyond WebAssembly 2.0")
	}
	for range 2 { // parameters, then results
		m.declare(uint64(m.each(func() { m.valueType() })))
	}
}

// maxFunctionValues is how many parameters, results or locals one function may have, as in browsers. A few bytes
// could otherwise declare billions.
const maxFunctionValues = 50_000

// declare counts the parameters, results or locals of a function.
func (m *instrumenter) declare(values uint64) {
	if values > maxFunctionValues {
		m.fail("a function has over %d parameters, results or locals", maxFunctionValues)
	}
	m.reserve(values)
}

// maxModuleSlots is how many locals and table elements a module may declare in all, since they take memory
// outside the plugin's own.
const maxModuleSlots = 2_000_000

func (m *instrumenter) reserve(slots uint64) {
	m.slots += slots
	if m.slots > maxModuleSlots {
		m.fail("it has over %d locals and table elements", maxModuleSlots)
	}
}

func (m *instrumenter) addType() uint32 {
	m.out = append(m.out, typeFunction, 0, 0)
	return 1
}

func (m *instrumenter) functionImport() {
	m.imports++
	module, name := m.sized(), m.sized()
	if m.byte() != functionKind || string(module) == meterModule {
		m.fail("it imports %.64q from %.64q, which smith does not offer", name, module)
	}
	m.number()
}

func (m *instrumenter) addImport() uint32 {
	m.out = appendSized(appendSized(m.out, meterModule), refuelImport)
	m.out = appendNumber(append(m.out, functionKind), m.types)
	return 1
}

func (m *instrumenter) table() {
	m.valueType()
	m.reserve(uint64(m.memoryLimits()))
}

func (m *instrumenter) memoryLimits() (least uint32) {
	flags, least := m.byte(), m.number()
	if flags > 1 {
		m.fail("it has a shared or 64-bit memory or table")
	} else if flags == 1 {
		m.number()
	}
	return least
}

// maxGlobals is how many globals a module may have. Each call resets them all.
const maxGlobals = 1000

func (m *instrumenter) global() {
	kind, mutable := m.valueType(), m.byte()
	if mutable != 0 {
		m.mutable = append(m.mutable, m.globals)
		if kind < typeF64 {
			m.fail("it has a mutable global that is not a number")
		}
	}
	m.globals++
	if m.globals > maxGlobals {
		m.fail("it has over %d globals", maxGlobals)
	}
	m.out = append(m.out, kind, mutable)
	m.constant()
}

// addGlobals adds the fuel, and a place for the length of a bulk operation.
func (m *instrumenter) addGlobals() uint32 {
	m.out = append(m.out, typeI64, 1, opI64Const, 0, opEnd, typeI32, 1, opI32Const, 0, opEnd)
	return 2
}

func (m *instrumenter) export() {
	name, kind := m.sized(), m.byte()
	if bytes.HasPrefix(name, []byte("smith:")) {
		m.fail("it exports %.64q, and such names are smith's", name)
	}
	m.out = append(appendSized(m.out, name), kind)
	if kind == functionKind {
		m.copyFunctionIndex()
	} else {
		m.copyNumber()
	}
}

func (m *instrumenter) addExports(start []byte) (added uint32) {
	add := func(name string, kind byte) {
		m.out = append(appendSized(m.out, name), kind)
		added++
	}
	add(fuelExport, globalKind)
	m.out = appendNumber(m.out, m.globals)
	for n, index := range m.mutable {
		add(globalExport(n), globalKind)
		m.out = appendNumber(m.out, index)
	}
	if start != nil {
		add(startExport, functionKind)
		m.within(start, m.copyFunctionIndex)
	}
	return added
}

func (m *instrumenter) element() {
	const inactive, indexed, expressions = 1, 2, 4
	flags := m.number()
	m.out = appendNumber(m.out, flags)
	if flags&(inactive|indexed) == indexed {
		m.copyNumber()
	}
	if flags&inactive == 0 {
		m.constant()
	}
	if flags&(inactive|indexed) != 0 {
		kind := m.byte()
		m.out = append(m.out, kind)
		if !slices.Contains([]byte{functionKind, typeFuncRef, typeExternRef}, kind) {
			m.fail("it has an element of the unknown kind %#x", kind)
		}
	}
	count := m.reader // each reads the count again
	m.out = appendNumber(m.out, count.number())
	if flags&expressions == 0 {
		m.each(m.copyFunctionIndex)
	} else {
		m.each(m.constant)
	}
}

func (m *instrumenter) data() {
	const passive, indexed = 1, 2
	flags := m.number()
	m.out = appendNumber(m.out, flags)
	if flags == indexed {
		m.copyNumber()
	}
	if flags != passive {
		m.constant()
	}
	m.out = appendSized(m.out, m.sized())
}
