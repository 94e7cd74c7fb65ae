package extension

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/toolcall"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// resolveName returns the name of the registered tool that a model means.
func (s *Toolset) resolveName(called string) string {
	if ToolKind.Find(s.registry, called) != nil {
		return called
	}
	return toolcall.Name(called, ToolKind.Names(s.registry))
}

func (s *Toolset) callTarget(t *Tool, calledAs string) toolcall.Tool {
	return toolcall.Tool{
		Name:      t.Name,
		CalledAs:  calledAs,
		Schema:    t.Parameters,
		Dir:       s.config.Dir,
		KeepsNull: t.ParametersJSON != "",
	}
}

// ReadCall returns the name and the arguments of a recorded call as its tool takes them,
// as far as that needs no plugin to run.
func (s *Toolset) ReadCall(called, text string) (name, arguments string) {
	t := ToolKind.Find(s.registry, s.resolveName(called))
	if t == nil {
		return called, text
	}
	target := s.callTarget(t, called)
	normal, _ := target.Normalize(target.Unwrap(text)) // the call's result reports a failure
	return t.Name, normal.Text
}

// read unwraps, prepares, normalizes and checks the arguments.
func (call *pendingCall) read(c *api.Call) error {
	if err := call.readArguments(c); err != nil {
		return fmt.Errorf("%s was not run, because of its arguments: %w", call.ToolName, err)
	}
	return nil
}

func (call *pendingCall) readArguments(c *api.Call) error {
	target := Of(c).Tools.callTarget(call.tool, call.calledAs)
	call.text = target.Unwrap(call.text)
	added, err := call.prepare(c)
	if err != nil {
		return err
	}
	normal, err := target.Normalize(call.text)
	if err != nil {
		return err
	}
	call.text = normal.Text
	input, err := api.ParseObject(call.text)
	if err != nil {
		return err
	}
	undeclared := slices.DeleteFunc(normal.Undeclared, func(path string) bool { return slices.Contains(added, path) })
	call.unused = slices.Concat(undeclared, normal.Ignored)
	err = call.accept(input)
	switch {
	case len(undeclared) == 0:
		return err
	case err != nil:
		return fmt.Errorf("%w, and %s", err, call.tool.describeUnknown(undeclared))
	case call.tool.ReadOnly, call.tool.ParametersJSON != "": // another program may take more than its schema says
		return nil
	}
	// To change something without an argument such as "append" or "dry_run" could do harm.
	return errors.New(call.tool.describeUnknown(undeclared))
}

// prepare runs the tool's prepare_arguments, and returns the names that it added.
func (call *pendingCall) prepare(c *api.Call) (added []string, err error) {
	if !call.tool.PrepareArguments.Given() {
		return nil, nil
	}
	input, err := api.ParseObject(call.text)
	if err != nil {
		return nil, err
	}
	var prepared map[string]any
	if err := call.tool.PrepareArguments.Call(c, &prepared, input); err != nil || prepared == nil {
		return nil, err
	}
	for name := range prepared {
		if _, given := input[name]; !given {
			added = append(added, name)
		}
	}
	text, err := api.ToJSON(prepared)
	call.text, call.exact = string(text), false
	return added, err
}

func (call *pendingCall) accept(input map[string]any) error {
	checked, err := call.tool.Schema.Check(input)
	if err == nil {
		call.Input = checked.(map[string]any)
	}
	return err
}

// describeUnknown tells the model which arguments the tool does not have, and which it has.
func (t *Tool) describeUnknown(arguments []string) string {
	properties, _ := api.AsMap(t.Parameters["properties"])
	list := func(names []string) string { return plain.Excerpt(strings.Join(names, ", "), limits.PluginErrorChars) }
	return fmt.Sprintf("it has no argument %s; it takes %s",
		list(arguments), list(slices.Sorted(maps.Keys(properties))))
}
