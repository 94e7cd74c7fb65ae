package api

import (
	"maps"

	"github.com/tidwall/gjson"
)

// Unread is a member of a map that is still JSON text. The Lua engine parses it
// when a plugin first reads it, and hands it back as it is if none does.
type Unread string

// LazyReader is an [Engine] that takes trees with [Unread] members.
type LazyReader interface{ ReadsLazily() }

// MarshalJSON returns the text.
func (u Unread) MarshalJSON() ([]byte, error) { return []byte(u), nil }

// Tree parses the text. Broken JSON is nothing.
func (u Unread) Tree() any {
	tree, _ := FromJSON([]byte(u))
	return tree
}

// SplitObject makes a map of a JSON object, and leaves its members [Unread].
func SplitObject(text string) map[string]any {
	members := map[string]any{}
	for key, value := range gjson.Parse(text).ForEach {
		members[key.Str] = Unread(value.Raw)
	}
	return members
}

// ReadAll returns a tree in which no map holds an [Unread]. It does not change its argument.
func ReadAll(tree any) any {
	switch tree := tree.(type) {
	case Unread:
		return tree.Tree()
	case map[string]any:
		members := maps.Clone(tree)
		for key, value := range members {
			members[key] = ReadAll(value)
		}
		return members
	}
	return tree
}
