// Package api is the contract between smith and its plugins, whatever runs them.
//
// The API is a table of [Entry] values, each a typed Go function, and a list of
// [Event] values. Bindings, editor annotations and the reference page are all
// derived from them. An [Engine] runs one plugin's code.
//
// Values cross as a tree of these Go types and no others:
//
//	nil  bool  float64  [BigInteger]  string  []any  map[string]any  [Handle]  [Context]  [Unread]
//
// A string is any bytes. An empty list and an empty map stand for each other,
// because Lua cannot tell them apart.
package api

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// Handle names a function of a plugin. Its engine issues it, counting from 1,
// and must issue the same handles each time that it loads the same code.
type Handle uint64

// Context names the call that a callback runs in, and is every callback's last
// argument. A plugin sees it as an object whose methods are the entries named
// "ctx.*"; the engine passes it back as their first argument.
type Context uint64

// CBOR tags from the first-come range, used only between smith's own processes.
const (
	handleTag  = 0x736d01
	contextTag = 0x736d02
	integerTag = 0x736d10
	unreadTag  = 0x736d11
)

var cborModes = sync.OnceValues(func() (cbor.EncMode, cbor.DecMode) {
	// The options are constants, so none of these calls can fail.
	tags := cbor.NewTagSet()
	required := cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}
	_ = tags.Add(required, reflect.TypeFor[Handle](), handleTag)
	_ = tags.Add(required, reflect.TypeFor[Context](), contextTag)
	_ = tags.Add(required, reflect.TypeFor[BigInteger](), integerTag)
	_ = tags.Add(required, reflect.TypeFor[Unread](), unreadTag)
	encoder, _ := cbor.EncOptions{
		Sort:          cbor.SortCoreDeterministic,
		ShortestFloat: cbor.ShortestFloat16,
	}.EncModeWithTags(tags)
	decoder, _ := cbor.DecOptions{
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		UTF8:             cbor.UTF8DecodeInvalid,
		MaxNestedLevels:  2 * limits.PluginValueDepth,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
	}.DecModeWithTags(tags)
	return encoder, decoder
})

// Marshal encodes a tree, or a struct that holds trees, as deterministic CBOR.
func Marshal(value any) ([]byte, error) {
	encoder, _ := cborModes()
	return encoder.Marshal(value)
}

// Unmarshal reverses [Marshal].
func Unmarshal(data []byte, into any) error {
	_, decoder := cborModes()
	return decoder.Unmarshal(data, into)
}

// FromJSON parses JSON into a tree.
func FromJSON(data []byte) (any, error) {
	var tree any
	err := json.Unmarshal(data, &tree,
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), keepBigIntegers(data))
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "jsontext: ")
		return nil, fmt.Errorf("not valid JSON (%s)", plain.Excerpt(cause, limits.PluginErrorChars))
	}
	return tree, nil
}

// ToJSON writes a tree as JSON with sorted keys.
func ToJSON(tree any) ([]byte, error) {
	if err := CheckData(tree); err != nil {
		return nil, err
	}
	return json.Marshal(tree, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// CheckData refuses a tree that holds a handle or a context.
func CheckData(tree any) (err error) {
	Leaves(tree, func(leaf any) {
		switch leaf.(type) {
		case Handle, Context:
			err = errors.New("the value must be plain data, with no function or ctx in it")
		}
	})
	return err
}

// ValidText makes a plugin's string, which may be any bytes, valid UTF-8.
func ValidText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Leaves visits each value in a tree that is neither a list nor a map.
func Leaves(tree any, visit func(leaf any)) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			Leaves(item, visit)
		}
	case map[string]any:
		for _, item := range tree {
			Leaves(item, visit)
		}
	default:
		visit(tree)
	}
}

// Kind names the type of a tree's root for an error message.
func Kind(tree any) string {
	switch tree.(type) {
	case nil:
		return "nothing"
	case bool:
		return "a boolean"
	case float64, BigInteger:
		return "a number"
	case string:
		return "a string"
	case []any:
		return "a list"
	case Handle:
		return "a function"
	case Context:
		return "a context"
	}
	return "a table"
}

// ParseObject parses a JSON object. Blank text is an empty one.
func ParseObject(text string) (map[string]any, error) {
	if strings.TrimSpace(text) == "" {
		return map[string]any{}, nil
	}
	tree, err := FromJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	input, ok := tree.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("want a JSON object, got %s", Kind(tree))
	}
	return input, nil
}

// Collect returns what pick makes of each item.
func Collect[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}
