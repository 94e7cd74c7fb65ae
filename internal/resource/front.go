package resource

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// frontMatter splits Markdown into the fields between its opening lines of
// dashes, with their names in lower case, and its body.
//
// People write the fields as "name: text" and seldom as strict YAML, so each is
// read by itself, and one that YAML refuses, as for a colon in it, is text.
func frontMatter(text string) (fields map[string]any, body string, err error) {
	fields = map[string]any{}
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return fields, strings.TrimSpace(text), nil
	}
	// text[start:end] is the field so far.
	start := len(text) - len(rest)
	end := start
	for line := range strings.Lines(rest) {
		closes := strings.TrimRight(line, " \t\n") == "---"
		continuesField := !closes && strings.ContainsAny(line[:1], " \t\n-#")
		if !continuesField {
			if err := addField(fields, text[start:end]); err != nil {
				return nil, "", fmt.Errorf("line %d: %w", 1+strings.Count(text[:start], "\n"), err)
			}
			start = end
		}
		end += len(line)
		if closes {
			return fields, strings.TrimSpace(text[end:]), nil
		}
	}
	return nil, "", errors.New("its front matter never ends; close it with a line of ---")
}

func addField(fields map[string]any, source string) error {
	source = strings.TrimSpace(source)
	if source == "" || source[0] == '#' {
		return nil
	}
	name, value, found := strings.Cut(strings.Clone(source), ":") // a copy lets the body be freed
	if !found || strings.Contains(name, "\n") {
		return errors.New(`front matter is made of lines like "name: value"`)
	}
	name = strings.ToLower(strings.Trim(name, ` "'`))
	text := strings.TrimSpace(value)
	// A # before a word, as in "closes #12", is meant as text.
	if text != "" && !strings.ContainsAny(text[:1], `"'[{|>-`) && !strings.Contains(value, "\n") &&
		!strings.Contains(value, " # ") {
		fields[name] = scalar(text) // the usual case, at a twentieth of YAML's cost
		return nil
	}
	var parsed yaml.Node
	err := yaml.Unmarshal([]byte("field: "+value), &parsed)
	if err == nil && len(parsed.Content) == 1 && len(parsed.Content[0].Content) == 2 {
		fields[name] = plainValue(parsed.Content[0].Content[1])
	} else {
		fields[name] = strings.Join(strings.Fields(strings.TrimLeft(text, "|>-")), " ")
	}
	return nil
}

// scalar returns text as a boolean, or as a number if that loses nothing: 1.10 and 007 stay text.
func scalar(text string) any {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.EqualFold(text, "true")
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) || strconv.FormatFloat(number, 'f', -1, 64) != text {
		return text
	}
	return number
}

// plainValue leaves aliases unexpanded, since a few lines of them can fill memory.
func plainValue(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = plainValue(item)
		}
		return items
	case node.Kind == yaml.MappingNode:
		members := map[string]any{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			members[node.Content[i].Value] = plainValue(node.Content[i+1])
		}
		return members
	case node.Style == 0:
		return scalar(node.Value)
	}
	return node.Value
}
