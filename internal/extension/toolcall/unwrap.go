package toolcall

import (
	"fmt"
	"slices"
	"strings"
)

// maxWrappers is more layers than any model has been seen to put around its arguments.
const maxWrappers = 4

// Unwrap returns the JSON object inside a code fence, a string, a list of one, or a
// member such as "arguments". Text that holds no object is returned as it is.
func (t Tool) Unwrap(text string) string {
	inner := text
	for range maxWrappers {
		next, ok := t.unwrapOnce(strings.TrimSpace(inner))
		if !ok {
			break
		}
		inner = next
	}
	switch trimmed := strings.TrimSpace(inner); {
	case trimmed == "" || trimmed == "null":
		return "{}"
	case trimmed[0] == '{':
		return inner
	case trimmed[0] != '[' && t.onlyString() != "":
		return string(encode(map[string]string{t.onlyString(): inner}))
	}
	return text
}

func (t Tool) unwrapOnce(text string) (inner string, ok bool) {
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		if fenced, ok = strings.CutSuffix(fenced, "```"); !ok {
			return "", false
		}
		if language, rest, ok := strings.Cut(fenced, "\n"); ok && !strings.ContainsAny(language, "{ ") {
			return rest, true
		}
		return strings.TrimPrefix(fenced, "json"), true
	}
	v := value(text)
	if inner, ok := decode[string](v, '"'); ok {
		return inner, true
	}
	if list, ok := decode[[]value](v, '['); ok && len(list) == 1 && list[0].Kind() == '{' {
		return string(list[0]), true
	}
	if members, ok := decode[object](v, '{'); ok {
		return t.wrapped(members)
	}
	if escaped := escapeControls(text); v.Kind() == '{' && value(escaped).IsValid(lenient()) {
		return escaped, true
	}
	return "", false
}

// wrapped returns the arguments if members has only a wrapper for them, and perhaps the tool's name.
func (t Tool) wrapped(members object) (inner string, ok bool) {
	properties := propertiesOf(t.Schema)
	if len(properties) == 0 || isOpen(t.Schema) {
		return "", false // any member may be an argument
	}
	for name, member := range members {
		text, isString := decode[string](member, '"')
		if !isString {
			text = string(member)
		}
		switch {
		case properties[name] != nil:
			return "", false
		case name == "name" && (text == t.Name || text == t.CalledAs):
		case !ok && slices.Contains([]string{"arguments", "args", "input", "toolinput", "parameters", "params"},
			fold(name)):
			if !isString && member.Kind() != '{' {
				return "", false
			}
			inner, ok = text, true
		default:
			return "", false
		}
	}
	return inner, ok
}

// onlyString names the tool's one property, if it has one and that is a string. Such a tool takes raw text.
func (t Tool) onlyString() string {
	if properties := propertiesOf(t.Schema); len(properties) == 1 {
		for name, property := range properties {
			if schema, _ := property.(map[string]any); schema["type"] == "string" {
				return name
			}
		}
	}
	return ""
}

// escapeControls escapes the line breaks and tabs that were written as they are inside JSON strings.
func escapeControls(text string) string {
	var out strings.Builder
	quoted, escaped := false, false
	for _, b := range []byte(text) {
		if quoted && !escaped && b < ' ' {
			fmt.Fprintf(&out, `\u%04x`, b)
			continue
		}
		quoted = quoted != (b == '"' && !escaped)
		escaped = quoted && !escaped && b == '\\'
		out.WriteByte(b)
	}
	return out.String()
}
