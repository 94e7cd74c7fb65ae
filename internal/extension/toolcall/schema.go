package toolcall

import (
	"slices"
	"strings"
)

// maxReferences ends a chain of $refs that goes round in a circle.
const maxReferences = 8

// shape is what a schema says of the type of a value.
type shape struct {
	schema map[string]any
	// types leaves out "null", and is empty if the schema does not say.
	types    []string
	nullable bool
}

func (s shape) takes(kind string) bool { return slices.Contains(s.types, kind) }

// resolve follows local references, and reads "X or null" as a nullable X.
func (n *normalizer) resolve(tree any) (s shape) {
	s.schema, _ = tree.(map[string]any)
	for range maxReferences {
		if s.schema["type"] != nil {
			break
		}
		if pointer, ok := s.schema["$ref"].(string); ok {
			s.schema = lookUp(n.tool.Schema, pointer)
			continue
		}
		all := slices.Concat(listOf(s.schema["anyOf"]), listOf(s.schema["oneOf"]))
		branches := slices.DeleteFunc(slices.Clone(all), func(branch any) bool {
			schema, _ := branch.(map[string]any)
			return schema["type"] == "null"
		})
		if len(branches) != 1 {
			break
		}
		s.nullable = s.nullable || len(all) > 1
		s.schema, _ = branches[0].(map[string]any)
	}
	s.types = stringsOf(append([]any{s.schema["type"]}, listOf(s.schema["type"])...))
	if at := slices.Index(s.types, "null"); at >= 0 {
		s.types, s.nullable = slices.Delete(s.types, at, at+1), true
	}
	return s
}

func lookUp(root map[string]any, pointer string) map[string]any {
	path, local := strings.CutPrefix(pointer, "#/")
	if !local {
		return nil
	}
	for name := range strings.SplitSeq(path, "/") {
		root, _ = root[name].(map[string]any)
	}
	return root
}

func propertiesOf(schema map[string]any) map[string]any {
	properties, _ := schema["properties"].(map[string]any)
	return properties
}

// isOpen reports whether a schema provides for members that its properties do not name.
func isOpen(schema map[string]any) bool {
	keywords := []string{
		"additionalProperties", "unevaluatedProperties", "patternProperties",
		"allOf", "anyOf", "oneOf", "if", "dependentSchemas", "$ref",
	}
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		return schema[keyword] != nil && schema[keyword] != false
	})
}

func listOf(tree any) []any {
	list, _ := tree.([]any)
	return list
}

func stringsOf(list []any) (texts []string) {
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
