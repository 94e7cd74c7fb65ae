package ui

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// UnmarshalJSON implements [json.Unmarshaler]. It refuses a tree that no
// frontend could show, and says what is wrong with it.
func (n *Node) UnmarshalJSON(data []byte) error {
	var tree any
	if err := json.Unmarshal(data, &tree); err != nil {
		return err
	}
	node, err := FromValue(tree)
	*n = node
	return err
}

// FromValue reads a component from decoded JSON.
func FromValue(value any) (Node, error) { return parse(value, 0) }

func parse(value any, depth int) (Node, error) {
	if depth > limits.ComponentDepth {
		return Node{}, fmt.Errorf("components nest more than %d deep", limits.ComponentDepth)
	}
	switch value := value.(type) {
	case nil:
		return Node{Type: Column}, nil
	case string:
		return Node{Type: Text, Text: value}, nil
	case []any:
		node := Node{Type: Column}
		for _, item := range value {
			child, err := parse(item, depth+1)
			if err != nil {
				return Node{}, err
			}
			node.Children = append(node.Children, child)
		}
		return node, nil
	case map[string]any:
		node := Node{Type: Text}
		if len(value) == 0 { // Lua cannot tell an empty list from an empty table.
			node.Type = Column
		}
		for name, field := range value {
			if err := node.set(name, field, depth); err != nil {
				return Node{}, err
			}
		}
		return node, node.check()
	}
	return Node{}, fmt.Errorf("a component is a string, a list or a table, not %v", value)
}

func (n *Node) set(name string, value any, depth int) error {
	if name == "children" {
		child, err := parse(value, depth)
		n.Children = child.Children
		if child.Type != Column {
			n.Children = []Node{child}
		}
		return err
	}
	var ok bool
	switch field := n.field(name).(type) {
	case nil:
		return fmt.Errorf("a component has no field %q; what it holds goes in text or children", name)
	case *string:
		*field, ok = value.(string)
	case *bool:
		*field, ok = value.(bool)
	case *float64:
		*field, ok = value.(float64)
	case *int:
		number, isNumber := value.(float64)
		*field = int(number)
		ok = isNumber && math.Abs(number) <= math.MaxInt32
	}
	if !ok {
		return fmt.Errorf("a component's %s cannot be %s", name, plain.Excerpt(fmt.Sprint(value), 40))
	}
	return nil
}

// field returns a pointer to the field with a name, or nil.
func (n *Node) field(name string) any {
	switch name {
	case "type":
		return (*string)(&n.Type)
	case "text":
		return &n.Text
	case "style":
		return &n.Style
	case "clip":
		return &n.Clip
	case "fold":
		return &n.Fold
	case "summary":
		return &n.Summary
	case "name":
		return &n.Name
	case "language":
		return &n.Language
	case "path":
		return &n.Path
	case "start":
		return &n.Start
	case "gap":
		return &n.Gap
	case "separator":
		return &n.Separator
	case "priority":
		return &n.Priority
	case "value":
		return &n.Value
	case "placeholder":
		return &n.Placeholder
	case "focus":
		return &n.Focus
	case "back":
		return &n.Back
	}
	return nil
}

// maxGap is the most empty lines between a column's children: more would push everything else off the screen.
const maxGap = 8

func (n *Node) check() error {
	types := []string{
		"text", "markdown", "code", "diff", "column", "row", "spacer", "box", "rule", "progress", "field", "input",
		"slot",
	}
	if err := oneOf("component type", string(n.Type), types); err != nil {
		return err
	}
	if _, err := ParseStyle(n.Style); err != nil {
		return err
	}
	switch {
	case n.Gap < 0 || n.Gap > maxGap:
		return fmt.Errorf("a gap is from 0 to %d lines, not %d", maxGap, n.Gap)
	case n.Type == Input && n.Name == "":
		return errors.New("an input needs a name")
	case n.Type == Field:
		return oneOf("field", n.Name, fieldNames())
	case n.Type == Slot:
		return oneOf("slot", n.Name, slotNames())
	}
	return nil
}

func oneOf(what, name string, names []string) error {
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("unknown %s %q; choose from %s", what, name, strings.Join(names, ", "))
}
