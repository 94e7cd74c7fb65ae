package wire

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/llm"
)

// schema returns a tool's parameters in a form that the model's provider takes,
// since one schema that it refuses fails every request. The result may allow
// more than the original does, which the tool itself still checks.
func (t *Target) schema(parameters json.RawMessage) json.RawMessage {
	var root gjson.Result
	if isObject(string(parameters)) {
		root = gjson.ParseBytes(parameters)
	}
	flat := flattener{root: root, followed: map[string]bool{}, variants: map[string][]jsonenc.Raw{}}
	required := flat.add(root)
	claude := t.Wire == llm.AnthropicMessages || strings.Contains(t.ID, "claude")
	var properties, patterns jsonenc.Object
	for _, name := range flat.names {
		var value any = flat.variants[name][0]
		if len(flat.variants[name]) > 1 {
			value = jsonenc.Object{"anyOf", listOf(flat.variants[name])}
		}
		// Anthropic refuses a name such as $filter or ids[], but not a pattern for it.
		if plain := strings.ReplaceAll(name, ".", "_"); claude && safeName(plain) != plain {
			patterns = append(patterns, "^"+regexp.QuoteMeta(name)+"$", value)
		} else {
			properties = append(properties, name, value)
		}
	}
	schema := jsonenc.Object{
		"type", "object", "properties", properties, "required", jsonenc.If(len(required) > 0, listOf(required)),
	}
	for name, value := range root.ForEach {
		switch name.Str {
		case "type", "properties", "required", "$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const":
		default:
			schema = append(schema, keyword(root, name.Str, value)...)
		}
	}
	if patterns != nil {
		for pattern, value := range root.Get("patternProperties").ForEach {
			patterns = patterns.Set(pattern.Str, subschema(value))
		}
		schema = schema.Set("patternProperties", patterns)
	}
	return jsonenc.Append(nil, schema)
}

// A flattener gathers the properties of a schema that combines others, which
// neither Anthropic nor OpenAI takes at the top level.
type flattener struct {
	root     gjson.Result
	followed map[string]bool
	names    []string
	variants map[string][]jsonenc.Raw
}

// add gathers a schema's properties, and returns the names that it always requires.
func (f *flattener) add(schema gjson.Result) (required []string) {
	for name, value := range schema.Get("properties").ForEach {
		if name.Type != gjson.String {
			break
		}
		if f.variants[name.Str] == nil {
			f.names = append(f.names, name.Str)
		}
		if variant := subschema(value); !slices.Contains(f.variants[name.Str], variant) {
			f.variants[name.Str] = append(f.variants[name.Str], variant)
		}
	}
	for _, name := range schema.Get("required").Array() {
		if name.Type == gjson.String {
			required = append(required, name.Str)
		}
	}
	if path, local := strings.CutPrefix(schema.Get("$ref").Str, "#/"); local && !f.followed[path] {
		f.followed[path] = true
		target := f.root
		for step := range strings.SplitSeq(path, "/") {
			target = target.Get(gjson.Escape(step))
		}
		required = append(required, f.add(target)...)
	}
	for _, part := range schema.Get("allOf").Array() {
		required = append(required, f.add(part)...)
	}
	for _, choice := range []string{"anyOf", "oneOf"} {
		var common []string
		for i, branch := range schema.Get(choice).Array() {
			names := f.add(branch)
			if i > 0 {
				names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(common, name) })
			}
			common = names
		}
		required = append(required, common...)
	}
	slices.Sort(required)
	return slices.Compact(required)
}

// subschema rewrites a schema, or a list of them, below the top level.
func subschema(schema gjson.Result) jsonenc.Raw {
	if schema.IsArray() {
		var list []jsonenc.Raw
		for _, item := range schema.ForEach {
			list = append(list, subschema(item))
		}
		return jsonenc.Raw(jsonenc.Append(nil, listOf(list)))
	}
	if !schema.IsObject() {
		return jsonenc.Raw(schema.Raw)
	}
	var fields jsonenc.Object
	for name, value := range schema.ForEach {
		fields = append(fields, keyword(schema, name.Str, value)...)
	}
	// OpenAI refuses an array that does not say what it holds.
	isArray := slices.ContainsFunc(schema.Get("type").Array(),
		func(kind gjson.Result) bool { return kind.Str == "array" })
	if isArray && !schema.Get("items").IsObject() {
		fields = fields.Set("items", jsonenc.Object{})
	}
	return jsonenc.Raw(jsonenc.Append(nil, fields))
}

// keyword returns one field of a schema as draft 2020-12 has it, or none.
func keyword(schema gjson.Result, name string, value gjson.Result) jsonenc.Object {
	switch name {
	case "properties", "patternProperties", "$defs", "definitions":
		var named jsonenc.Object
		for key, member := range value.ForEach {
			named = append(named, key.Str, subschema(member))
		}
		return jsonenc.Object{name, jsonenc.If(value.IsObject(), named)}
	case "items":
		if value.IsArray() { // a tuple, as draft 7 wrote it
			return jsonenc.Object{"prefixItems", jsonenc.If(!schema.Get("prefixItems").Exists(), subschema(value))}
		}
		return jsonenc.Object{name, subschema(value)}
	case "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
		return jsonenc.Object{name, subschema(value)}
	case "required": // older drafts had a boolean here, and in the next two
		return jsonenc.Object{name, jsonenc.If(value.IsArray(), jsonenc.Raw(value.Raw))}
	case "exclusiveMinimum", "exclusiveMaximum":
		return jsonenc.Object{name, jsonenc.If(value.Type == gjson.Number, jsonenc.Raw(value.Raw))}
	case "const": // which Gemini ignores
		if value.Type == gjson.String && !schema.Get("enum").Exists() {
			return jsonenc.Object{"enum", jsonenc.List{value.Str}}
		}
	case "$ref":
		if strings.HasPrefix(value.Str, "#/allOf/") || strings.HasPrefix(value.Str, "#/anyOf/") ||
			strings.HasPrefix(value.Str, "#/oneOf/") {
			return nil // its target was flattened away
		}
	}
	return jsonenc.Object{name, jsonenc.Raw(value.Raw)}
}

func listOf[T any](items []T) jsonenc.List {
	list := make(jsonenc.List, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
