package toolcall

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxDepth limits the work on a schema that refers to itself.
const maxDepth = 16

// normalizer walks one call's arguments beside their schema.
type normalizer struct {
	tool                Tool
	depth               int
	changed             bool
	undeclared, ignored []string
	err                 error
}

// property finds the declared property that a member's name stands for.
func (n *normalizer) property(name string, schema map[string]any) (string, bool) {
	properties := propertiesOf(schema)
	if properties[name] != nil {
		return name, true
	}
	if isOpen(schema) {
		return "", false
	}
	declared := slices.Collect(maps.Keys(properties))
	for _, other := range slices.Concat([]string{name}, synonymsOf(n.tool.Name, fold(name))) {
		if property, ok := match(other, declared); ok {
			return property, true
		}
	}
	return "", false
}

// set gives a property its value, unless another name for it has given it a different one.
func (n *normalizer) set(members object, property, from string, v value) {
	if old, ok := members[property]; !ok || old.Kind() == 'n' {
		members[property] = v
	} else if v.Kind() != 'n' && !same(old, v) {
		n.err = fmt.Errorf("%s is given twice, with different values; give it once, as %s", from, property)
	}
}

func (n *normalizer) object(members object, s shape, path string) object {
	properties, required := propertiesOf(s.schema), stringsOf(listOf(s.schema["required"]))
	if len(properties) == 0 {
		return members
	}
	fixed, extra := object{}, object{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member := members[name]
		property, declared := n.property(name, s.schema)
		wanted := n.resolve(properties[property])
		switch {
		case !declared && (member.Kind() != 'n' || n.tool.KeepsNull || isOpen(s.schema) ||
			slices.Contains(required, name)):
			extra[name] = member
		case property == name && member.Kind() == 'n' && n.tool.KeepsNull:
			fixed[name] = member
		case !declared,
			property != name && member.Kind() == 'n',
			!slices.Contains(required, property) && isAbsent(member, wanted):
			n.changed = true
		default:
			n.changed = n.changed || property != name
			n.set(fixed, property, name, n.value(member, wanted, path+property))
		}
	}
	if !isOpen(s.schema) {
		n.moveIntoList(fixed, extra, s, path)
		for name := range extra {
			if !slices.Contains(required, name) {
				n.undeclared = append(n.undeclared, path+name)
			}
		}
	}
	maps.Copy(fixed, extra)
	return fixed
}

// isAbsent reports whether a value stands for leaving an optional property out.
func isAbsent(v value, wanted shape) bool {
	if len(wanted.types) == 0 {
		return false
	}
	if wanted.takes("string") || v.Kind() != '"' {
		return v.Kind() == 'n' && !wanted.nullable
	}
	text, _ := decode[string](v, '"')
	return text == "" || text == "null" || text == "None"
}

// moveIntoList takes the fields of a required list's item that were given beside the
// list, as when one edit's texts are at the top level. A whole item joins the
// list; optional fields go to each item that does not have them.
func (n *normalizer) moveIntoList(fixed, extra object, s shape, path string) {
	for _, name := range stringsOf(listOf(s.schema["required"])) {
		list := n.resolve(propertiesOf(s.schema)[name])
		item := n.resolve(list.schema["items"])
		fields, whole := object{}, false
		for field, v := range extra {
			if property, ok := n.property(field, item.schema); ok {
				fields[field] = v
				whole = whole || slices.Contains(stringsOf(listOf(item.schema["required"])), property)
			}
		}
		items, ok := decode[[]object](fixed[name], '[')
		if len(fields) == 0 || !list.takes("array") || !ok && fixed[name] != nil {
			continue
		}
		maps.DeleteFunc(extra, func(field string, _ value) bool { return fields[field] != nil })
		fields = n.object(fields, item, path+name+"[].")
		if whole || len(items) == 0 {
			items = append(items, fields)
		} else {
			for i, own := range items {
				items[i] = maps.Clone(fields)
				maps.Copy(items[i], own)
			}
		}
		fixed[name], n.changed = encode(items), true
	}
}

// value returns v as the type that is wanted, if it plainly means one.
func (n *normalizer) value(v value, wanted shape, path string) value {
	if len(wanted.types) == 0 || n.depth >= maxDepth {
		return v
	}
	n.depth++
	defer func() { n.depth-- }()
	if converted := convert(v, wanted); converted != nil {
		v, n.changed = converted, true
	}
	switch {
	case v.Kind() == '{' && wanted.takes("object"):
		members, _ := decode[object](v, '{')
		return encode(n.object(members, wanted, path+"."))
	case v.Kind() == '[' && wanted.takes("array") && wanted.schema["prefixItems"] == nil:
		items, _ := decode[[]value](v, '[')
		for i, item := range items {
			items[i] = n.value(item, n.resolve(wanted.schema["items"]), path+"[]")
		}
		return encode(items)
	case v.Kind() == '"' && wanted.schema["enum"] != nil:
		text, _ := decode[string](v, '"')
		if choice, ok := match(text, stringsOf(listOf(wanted.schema["enum"]))); ok && choice != text &&
			fold(text) != "" {
			n.changed = true
			return encode(choice)
		}
	}
	return v
}

func fits(v value, wanted shape) bool {
	switch v.Kind() {
	case '"':
		return wanted.takes("string")
	case '0':
		return wanted.takes("number") || wanted.takes("integer")
	case 't', 'f':
		return wanted.takes("boolean")
	case '[':
		return wanted.takes("array")
	case '{':
		return wanted.takes("object")
	}
	return false
}

// convert returns a value of another type as one of the wanted type, or nil. It
// leaves an empty table alone, since Lua's may be a list or an object.
func convert(v value, wanted shape) value {
	if fits(v, wanted) || v.Kind() == 'n' || same(v, value("{}")) {
		return nil
	}
	if text, ok := decode[string](v, '"'); ok {
		text = strings.TrimSpace(text)
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			text = lower
		}
		switch inner := value(text); {
		case !inner.IsValid(lenient()):
			if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
				return nil // broken JSON is not an item
			}
		case fits(inner, wanted):
			return inner
		case inner.Kind() == '{' && wanted.takes("array"), inner.Kind() == '0' && wanted.takes("boolean"):
			return convert(inner, wanted)
		}
	}
	switch list, _ := decode[[]value](v, '['); {
	case len(list) == 1 && fits(list[0], wanted):
		return list[0]
	case wanted.takes("boolean") && (same(v, value("0")) || same(v, value("1"))):
		return encode(same(v, value("1")))
	case wanted.takes("string") && v.Kind() == '0':
		return encode(string(v))
	case wanted.takes("array"):
		return encode([]value{v})
	}
	return nil
}
