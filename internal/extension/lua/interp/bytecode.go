package interp

import (
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// Version is part of every cache key. It changes with the encoding
// below, the rewrites, the order of handles, and gopher-lua itself.
const Version = "smith-lua-7"

// appendProto encodes compiled code, without the debugging data that only
// the debug library reads.
func appendProto(out []byte, p *glua.FunctionProto) []byte {
	out = append(out, p.NumUpvalues, p.NumParameters, p.IsVarArg, p.NumUsedRegisters)
	out = appendInts(out, p.LineDefined, len(p.Code), len(p.Constants), len(p.DbgCalls), len(p.FunctionPrototypes))
	for pc, code := range p.Code {
		out = appendInts(binary.LittleEndian.AppendUint32(out, code), max(0, p.DbgSourcePositions[pc]))
	}
	for _, constant := range p.Constants {
		if n, ok := constant.(glua.LNumber); ok {
			out = binary.AppendUvarint(append(out, 'n'), math.Float64bits(float64(n)))
		} else {
			out = appendString(append(out, 's'), constant.String())
		}
	}
	for _, call := range p.DbgCalls {
		out = appendString(appendInts(out, call.Pc), call.Name)
	}
	for _, child := range p.FunctionPrototypes {
		out = appendProto(out, child)
	}
	return out
}

func appendInts(out []byte, values ...int) []byte {
	for _, v := range values {
		out = binary.AppendUvarint(out, uint64(v))
	}
	return out
}

func appendString(out []byte, s string) []byte { return append(appendInts(out, len(s)), s...) }

// decoder reads what smith itself encoded and a checksum has verified.
// Strings share the bytes of data, which must not change.
type decoder struct{ data []byte }

func (d *decoder) uint() uint64 {
	v, n := binary.Uvarint(d.data)
	d.data = d.data[n:]
	return v
}

func (d *decoder) int() int { return int(d.uint()) }

func (d *decoder) bytes(n int) []byte {
	b := d.data[:n]
	d.data = d.data[n:]
	return b
}

func (d *decoder) string() string {
	b := d.bytes(d.int())
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (d *decoder) proto(source string) *glua.FunctionProto {
	head := d.bytes(4)
	p := &glua.FunctionProto{
		SourceName: source, LineDefined: d.int(),
		NumUpvalues: head[0], NumParameters: head[1], IsVarArg: head[2], NumUsedRegisters: head[3],
		Code:               make([]uint32, d.int()),
		Constants:          make([]glua.LValue, d.int()),
		DbgCalls:           make([]glua.DbgCall, d.int()),
		FunctionPrototypes: make([]*glua.FunctionProto, d.int()),
	}
	p.DbgSourcePositions = make([]int, len(p.Code))
	for pc := range p.Code {
		p.Code[pc], p.DbgSourcePositions[pc] = binary.LittleEndian.Uint32(d.bytes(4)), d.int()
	}
	texts := make([]string, len(p.Constants))
	for i := range p.Constants {
		if d.bytes(1)[0] == 'n' {
			p.Constants[i] = glua.LNumber(math.Float64frombits(d.uint()))
		} else {
			texts[i] = d.string()
			p.Constants[i] = glua.LString(texts[i])
		}
	}
	// The VM reads string constants from a field that only its compiler can set.
	*(*[]string)(reflect.ValueOf(p).Elem().FieldByName("stringConstants").Addr().UnsafePointer()) = texts
	for i := range p.DbgCalls {
		p.DbgCalls[i] = glua.DbgCall{Pc: d.int(), Name: d.string()}
	}
	for i := range p.FunctionPrototypes {
		p.FunctionPrototypes[i] = d.proto(source)
	}
	return p
}
