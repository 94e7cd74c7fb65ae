package wasm

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// The canonical ABI lays out the contract's types so, little-endian:
//
//	node     0: case   8: its number; or 8: address, 12: length
//	outcome  0: ok     4: the nodes' address, 8: their count
//	         0: error  4: the fault's case, 8: address, 12: length
const (
	nodeBytes     = 16
	nodeAlignment = 8
	outcomeBytes  = 16
)

// The cases of a node.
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

func word(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at:]) }

// view returns some of the guest's memory.
func (r *run) view(address uint32, size int64) []byte {
	end := int64(address) + size
	if end > int64(r.module.Memory().Size()) {
		haltf("it gave smith an address outside its memory")
	}
	return r.space[address:end]
}

// put writes words to the guest's memory.
func (r *run) put(address uint32, words ...uint32) {
	to := r.view(address, 4*int64(len(words)))
	for i, w := range words {
		binary.LittleEndian.PutUint32(to[4*i:], w)
	}
}

func (r *run) liftText(address, length uint32) string {
	text := r.view(address, int64(length))
	r.emit(int64(length))
	return string(text)
}

func (r *run) liftOutcome(address uint32) (any, error) {
	outcome := r.view(address, outcomeBytes)
	if outcome[0] == 0 {
		if values := r.lift(word(outcome, 4), word(outcome, 8)); len(values) > 0 {
			return values[0], nil
		}
		return nil, nil
	}
	message := r.liftText(word(outcome, 8), word(outcome, 12))
	if outcome[4] == 0 {
		return nil, &api.Failure{Message: message}
	}
	return nil, errors.New(message)
}

func (r *run) lift(address, count uint32) []any {
	nodes, values := r.view(address, int64(count)*nodeBytes), []any{}
	r.emit(int64(len(nodes)))
	for len(nodes) > 0 {
		values = append(values, r.liftValue(&nodes, 0))
	}
	return values
}

func (r *run) liftValue(nodes *[]byte, depth int) any {
	if len(*nodes) == 0 {
		haltf("it gave smith a list or table that is cut short")
	} else if depth > limits.PluginValueDepth {
		haltf("it gave smith a value that is nested over %d deep", limits.PluginValueDepth)
	}
	node := (*nodes)[:nodeBytes]
	*nodes = (*nodes)[nodeBytes:]
	switch n := word(node, 8); node[0] {
	case nothingNode:
		return nil
	case booleanNode:
		return node[8] != 0
	case numberNode:
		return math.Float64frombits(binary.LittleEndian.Uint64(node[8:]))
	case textNode:
		return r.liftText(n, word(node, 12))
	case integerNode:
		digits := r.liftText(n, word(node, 12))
		if strings.Trim(digits, "-0123456789") == "" {
			if number, err := api.FromJSON([]byte(digits)); err == nil {
				return number
			}
		}
		haltf("it gave smith an integer that is not decimal digits")
	case itemsNode:
		items := []any{}
		for range n {
			items = append(items, r.liftValue(nodes, depth+1))
		}
		return items
	case fieldsNode:
		table := map[string]any{}
		for range n {
			name, ok := r.liftValue(nodes, depth+1).(string)
			if !ok {
				haltf("it gave smith a field whose name is not a text")
			}
			table[name] = r.liftValue(nodes, depth+1)
		}
		return table
	case functionNode:
		return api.Handle(n)
	case contextNode:
		if n == 0 || int(n) > len(r.contexts) {
			haltf("it used a context that this call was not given")
		}
		return r.contexts[n-1]
	}
	haltf("it gave smith a node of the unknown kind %d", node[0])
	return nil
}

// allocate copies data to a new place in the guest's memory.
func (r *run) allocate(data []byte, alignment uint64) uint32 {
	r.consume(int64(len(data)) >> bulkShift)
	r.lowering = true
	address := r.enter(r.realloc, 0, 0, alignment, uint64(len(data)))
	r.lowering = false
	copy(r.view(address, int64(len(data))), data)
	return address
}

func (r *run) lowerOutcome(address uint32, value any, err error) {
	if err == nil {
		nodes, count := r.lower([]any{value})
		r.put(address, 0, nodes, count)
		return
	}
	fault := uint32(1)
	if api.IsFailure(err) {
		fault = 0
	}
	message := api.ValidText(err.Error())
	r.put(address, 1, fault, r.allocate([]byte(message), 1), uint32(len(message)))
}

func (r *run) lower(values []any) (address, count uint32) {
	var nodes []byte
	for _, value := range values {
		nodes = r.lowerValue(nodes, value)
	}
	return r.allocate(nodes, nodeAlignment), uint32(len(nodes) / nodeBytes)
}

func appendNode(nodes []byte, kind, payload uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nodes, kind), payload)
}

// lowerText returns the payload of a node: an address and a length.
func (r *run) lowerText(text string) uint64 {
	return uint64(r.allocate([]byte(text), 1)) | uint64(len(text))<<32
}

// lowerValue sorts fields and numbers contexts from 1, so that equal values are equal bytes.
func (r *run) lowerValue(nodes []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		if value {
			return appendNode(nodes, booleanNode, 1)
		}
		return appendNode(nodes, booleanNode, 0)
	case float64:
		return appendNode(nodes, numberNode, math.Float64bits(value))
	case api.BigInteger:
		return appendNode(nodes, integerNode, r.lowerText(string(value)))
	case string:
		return appendNode(nodes, textNode, r.lowerText(value))
	case api.Context:
		r.contexts = append(r.contexts, value)
		return appendNode(nodes, contextNode, uint64(len(r.contexts)))
	case []any:
		nodes = appendNode(nodes, itemsNode, uint64(len(value)))
		for _, item := range value {
			nodes = r.lowerValue(nodes, item)
		}
		return nodes
	case map[string]any:
		nodes = appendNode(nodes, fieldsNode, uint64(len(value)))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			nodes = r.lowerValue(r.lowerValue(nodes, name), value[name])
		}
		return nodes
	}
	return appendNode(nodes, nothingNode, 0)
}
