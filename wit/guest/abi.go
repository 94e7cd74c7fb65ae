//go:build wasip1

package guest

import (
	"errors"
	"math"
	"runtime"
	"strconv"
	"unsafe"
)

// node is the WIT file's node, as the canonical ABI lays it out.
type node struct {
	kind    uint8
	payload uint64
}

const (
	nothingNode = iota
	booleanNode
	numberNode
	textNode
	itemsNode
	fieldsNode
	functionNode
	contextNode
	integerNode
)

// maxExact is the largest whole number up to which a float64 holds them all.
const maxExact = 1 << 53

// outcome is a result<values, fault>: failed, and then either the nodes' address
// and count, or the fault's case and its message's address and length.
type outcome [4]uint32

var (
	// held keeps from the collector what only smith has the address of.
	held     []unsafe.Pointer
	returned outcome
)

//go:wasmimport smith:plugin/host@0.1.0 [method]scope.invoke
func hostInvoke(scope uint32, entry string, args unsafe.Pointer, count uint32, result unsafe.Pointer)

//go:wasmimport smith:plugin/host@0.1.0 [resource-drop]scope
func hostDrop(scope uint32)

//go:wasmexport cabi_realloc
func realloc(_, _, _, size uint32) unsafe.Pointer {
	block := unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8+1)))
	held = append(held, block)
	return block
}

//go:wasmexport load
func load(scope uint32) unsafe.Pointer {
	defer hostDrop(scope)
	for i := 0; i < len(loaders); i++ { // a loader may add more
		if err := loaders[i](&Call{scope: scope}); err != nil {
			return finish(nil, err)
		}
	}
	loaded = true
	return finish(nil, nil)
}

//go:wasmexport call
func call(scope, function, nodes, count uint32) unsafe.Pointer {
	defer hostDrop(scope)
	args := lift(nodes, count)
	held = nil
	last := len(args) - 1
	return finish(functions[function-1](&Call{args[last].(Context), scope}, args[:last]))
}

func finish(value any, err error) unsafe.Pointer {
	if err == nil {
		nodes := lower(nil, value)
		returned = outcome{0, hold(unsafe.SliceData(nodes)), uint32(len(nodes))}
	} else {
		message := err.Error()
		returned = outcome{1, 1, hold(unsafe.StringData(message)), uint32(len(message))}
		if errors.As(err, new(Failure)) {
			returned[1] = 0
		}
	}
	return unsafe.Pointer(&returned)
}

// Invoke runs any entry of the API by its name in the reference, such as "fs.read".
func (c *Call) Invoke(entry string, args ...any) (any, error) {
	var nodes []node
	for _, arg := range args {
		nodes = lower(nodes, arg)
	}
	result := new(outcome)
	hold(result) // off the stack, which may move while smith calls realloc
	hostInvoke(c.scope, entry, unsafe.Pointer(unsafe.SliceData(nodes)), uint32(len(nodes)), unsafe.Pointer(result))
	runtime.KeepAlive(nodes)
	defer func() { held = nil }()
	switch {
	case uint8(result[0]) == 0:
		return lift(result[1], result[2])[0], nil
	case uint8(result[1]) == 0:
		return nil, Failure(view[byte](result[2], result[3]))
	}
	return nil, errors.New(string(view[byte](result[2], result[3])))
}

func hold[T any](p *T) uint32 {
	held = append(held, unsafe.Pointer(p))
	return uint32(uintptr(unsafe.Pointer(p)))
}

func view[T any](address, count uint32) []T {
	return unsafe.Slice((*T)(unsafe.Add(nil, address)), count)
}

func lower(nodes []node, value any) []node {
	switch value := value.(type) {
	case nil:
		return append(nodes, node{})
	case bool:
		if value {
			return append(nodes, node{booleanNode, 1})
		}
		return append(nodes, node{booleanNode, 0})
	case int:
		return lower(nodes, int64(value))
	case int64:
		if value > maxExact || value < -maxExact {
			return lower(nodes, Integer(strconv.FormatInt(value, 10)))
		}
		return lower(nodes, float64(value))
	case Integer:
		return append(nodes, node{integerNode, textPayload(string(value))})
	case float64:
		return append(nodes, node{numberNode, math.Float64bits(value)})
	case []byte:
		return lower(nodes, string(value))
	case string:
		return append(nodes, node{textNode, textPayload(value)})
	case Function:
		return append(nodes, node{functionNode, uint64(value)})
	case Context:
		return append(nodes, node{contextNode, uint64(value)})
	case []any:
		return lowerList(nodes, value)
	case []string:
		return lowerList(nodes, value)
	case []Table:
		return lowerList(nodes, value)
	case Table:
		nodes = append(nodes, node{fieldsNode, uint64(len(value))})
		for name, field := range value {
			nodes = lower(lower(nodes, name), field)
		}
		return nodes
	}
	panic("a value of this type cannot be given to smith; package guest lists those that can")
}

func textPayload(text string) uint64 {
	return uint64(hold(unsafe.StringData(text))) | uint64(len(text))<<32
}

func lowerList[T any](nodes []node, items []T) []node {
	nodes = append(nodes, node{itemsNode, uint64(len(items))})
	for _, item := range items {
		nodes = lower(nodes, item)
	}
	return nodes
}

func lift(address, count uint32) (values []any) {
	for rest := nodeReader(view[node](address, count)); len(rest) > 0; {
		values = append(values, rest.next())
	}
	return values
}

type nodeReader []node

func (r *nodeReader) next() any {
	n := (*r)[0]
	*r = (*r)[1:]
	switch low := uint32(n.payload); n.kind {
	case booleanNode:
		return uint8(low) != 0
	case numberNode:
		return math.Float64frombits(n.payload)
	case textNode:
		return string(view[byte](low, uint32(n.payload>>32)))
	case integerNode:
		return Integer(view[byte](low, uint32(n.payload>>32)))
	case contextNode:
		return Context(low)
	case itemsNode:
		items := make([]any, low)
		for i := range items {
			items[i] = r.next()
		}
		return items
	case fieldsNode:
		table := make(Table, low)
		for range low {
			name := r.next().(string)
			table[name] = r.next()
		}
		return table
	}
	return nil
}
