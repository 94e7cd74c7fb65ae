package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// Unknown is the error for a name that is not among the known ones. It suggests a close match.
func Unknown[S ~string](what string, name S, known []S) error {
	names := Collect(known, func(name S) string { return string(name) })
	hint := plain.Suggest(string(name), names)
	switch {
	case hint != "":
	case len(names) == 0:
		hint = "; there are none"
	default:
		hint = "; choose from " + plain.Excerpt(strings.Join(names, ", "), limits.PluginErrorChars)
	}
	return fmt.Errorf("there is no %s %q%s", what, plain.Excerpt(string(name), MaxToolName), hint)
}

// CheckOneOf refuses a value that is neither empty nor among the known ones.
func CheckOneOf[S ~string](what string, value S, known ...S) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return Unknown(what, value, known)
}

// CheckThinking refuses an unknown thinking level.
func CheckThinking(level llm.ThinkingLevel) error {
	return CheckOneOf("thinking level", level, llm.ThinkingLevels()...)
}

// pluginError is an error that names the plugin at fault.
type pluginError struct {
	plugin *Plugin
	cause  error
}

func (e *pluginError) Error() string {
	return fmt.Sprintf("plugin %s (%s): %s",
		e.plugin.Name, e.plugin.Source, plain.Excerpt(e.cause.Error(), limits.PluginErrorChars))
}

func (e *pluginError) Unwrap() error { return e.cause }

// Blame adds a plugin's name to an error, unless that names one already.
func Blame(p *Plugin, err error) error {
	if _, named := errors.AsType[*pluginError](err); named || err == nil {
		return err
	}
	return &pluginError{p, err}
}

// MaxToolName is the longest name that every provider takes.
const MaxToolName = 64
