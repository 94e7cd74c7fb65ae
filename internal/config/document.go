package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// Document is a JSON file with its comments and layout.
type Document struct {
	path string
	tree hujson.Value
}

func readDocument(path string) (*Document, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseDocument(path, text)
}

// maxBrackets is the most lists and objects in a JSON configuration file. The parser recurses, and millions
// inside one another would exhaust its stack.
const maxBrackets = 100_000

func parseDocument(path, text string) (*Document, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("%s has over %d lists and objects, which is the limit for a configuration file",
			path, maxBrackets)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n" // ends a last comment
	}
	tree, err := hujson.Parse([]byte(text))
	if err == nil {
		return &Document{path, tree}, nil
	}
	if tree, err := hujson.Parse([]byte(text + "{}\n")); err == nil {
		return &Document{path, tree}, nil // nothing but space and comments
	}
	return nil, syntaxError(path, err)
}

// syntaxError puts the parser's error in the form file:line:column.
func syntaxError(path string, err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column); scanErr != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// The parser quotes a bad literal, which may be a key that lacks its quotes.
	cause := errors.Unwrap(err).Error()
	if strings.HasPrefix(cause, "invalid literal") {
		cause = `text needs double quotes around it, and \\ for a backslash`
	}
	return fmt.Errorf("%s:%d:%d: not valid JSON: %s", path, line, column, cause)
}

// Decode decodes the whole document.
func (d *Document) Decode(into any) error {
	tree := d.tree.Clone()
	tree.Standardize() // keeps every offset
	err := json.Unmarshal(tree.Pack(), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The decoder's offset is past the value's start, so the value is the last to begin before it.
		start := 0
		for value := range d.tree.All() {
			if value.StartOffset < int(wrong.Offset) {
				start = value.StartOffset
			}
		}
		return fmt.Errorf("%s: %s", d.position(start), mismatch(wrong.Field, wrong))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	return nil
}

// position writes an offset as file:line:column.
func (d *Document) position(offset int) string {
	before := d.tree.Pack()[:offset]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("%s:%d:%d", d.path, line, column)
}

// mismatch says in JSON's terms, not Go's, that a value has the wrong type.
func mismatch(name string, wrong *json.UnmarshalTypeError) string {
	return fmt.Sprintf("%s must be %s (found: %s)", cmp.Or(name, "this"), jsonType(wrong.Type.Kind()), wrong.Value)
}

// jsonType says how to write a value of a kind.
func jsonType(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string in double quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "a list in [ ]"
	case reflect.Map, reflect.Struct:
		return "an object in { }"
	}
	return "a whole number"
}

// find returns the value that keys lead to, or nil.
func (d *Document) find(keys []string) *hujson.Value {
	at := &d.tree
	for _, key := range keys {
		i := memberIndex(at, key)
		if i < 0 {
			return nil
		}
		at = &members(at)[i].Value
	}
	return at
}

// spelling returns keys in the letter case that the document has them in.
func (d *Document) spelling(keys []string) []string {
	keys = slices.Clone(keys)
	for i := range keys {
		for _, member := range members(d.find(keys[:i])) {
			if name := memberName(member); strings.EqualFold(name, keys[i]) {
				keys[i] = name
			}
		}
	}
	return keys
}

// members returns none for what is nil or not an object.
func members(holder *hujson.Value) []hujson.ObjectMember {
	if holder != nil {
		if object, ok := holder.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

func memberName(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}

// memberIndex finds the member with a name, or returns -1. Of two, the last counts.
func memberIndex(holder *hujson.Value, name string) int {
	for i, member := range slices.Backward(members(holder)) {
		if memberName(member) == name {
			return i
		}
	}
	return -1
}
