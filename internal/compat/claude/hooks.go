package claude

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
)

// Hook is a hook as it was written.
type Hook struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	Timeout float64  `json:"timeout"`
	If      string   `json:"if"`
	Async   bool     `json:"async"`

	// These come from where it was found.
	Event   string `json:"event"`
	Matcher string `json:"matcher"`
	Format  string `json:"format"`
	Source  string `json:"source"`
	Dir     string `json:"dir"`
}

// ShellHook is a command that another agent's settings run at an event.
type ShellHook struct {
	Event   string            `json:"event" doc:"Such as PreToolUse."`
	Format  string            `json:"format" doc:"claude or codex."`
	Source  string            `json:"source" doc:"Its file."`
	Command string            `json:"command" doc:"A shell line."`
	Argv    []string          `json:"argv,omitempty" doc:"A program and its arguments, to run in place of that."`
	Cwd     string            `json:"cwd" doc:"Where to run it."`
	Env     map[string]string `json:"env" doc:"The variables to add."`
	Timeout float64           `json:"timeout" doc:"In seconds."`
	Async   bool              `json:"async,omitzero" doc:"Its answer is ignored."`
	Only    *PermissionRule   `json:"only,omitempty" doc:"It runs only for calls that fit this."`
}

const (
	hookEvents = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure " +
		"Stop SubagentStart SubagentStop PreCompact SessionEnd"
	defaultHookSeconds = 600
	// People write milliseconds by mistake, which would be more than a command may take.
	maxHookSeconds = 3600
)

func (s *Setup) readHooks(from source, all settings) {
	var events settings
	s.take(from, all, "hooks", &events)
	for _, event := range slices.Sorted(maps.Keys(events)) {
		if !slices.Contains(strings.Fields(hookEvents), event) {
			s.skip(from, "the hooks for %s: smith has no such event", event)
			continue
		}
		var groups []struct {
			Matcher string
			Hooks   []Hook
		}
		s.take(from, events, event, &groups)
		for _, group := range groups {
			if _, err := compileMatcher(group.Matcher); err != nil {
				s.problem(from, "the %s hooks for %q: %v", event, group.Matcher, err)
				continue
			}
			if group.Hooks == nil {
				s.problem(from, `an entry of %s: it needs a list named "hooks"`, event)
			}
			for _, h := range group.Hooks {
				h.Event, h.Matcher, h.Format, h.Source, h.Dir = event, group.Matcher, from.Format, from.path, from.dir
				s.addHook(from, h)
			}
		}
	}
}

func (s *Setup) addHook(from source, h Hook) {
	switch _, _, err := splitRule(cmp.Or(h.If, "*")); {
	case cmp.Or(h.Type, "command") != "command":
		s.problem(from, "a %s hook of the type %q: smith runs only commands", h.Event, h.Type)
	case strings.TrimSpace(h.Command) == "":
		s.problem(from, "a %s hook: it has no command", h.Event)
	case err != nil:
		s.problem(from, "a %s hook for %q: %v", h.Event, h.If, err)
	default:
		s.hooks = append(s.hooks, h)
	}
}

// compileMatcher takes plain names, separated by | or commas, exactly, and anything else as a regular expression.
func compileMatcher(matcher string) (func(name string) bool, error) {
	if matcher = strings.TrimSpace(matcher); matcher == "" || matcher == "*" {
		return func(string) bool { return true }, nil
	}
	if strings.ContainsAny(matcher, `.*+?^$()[]{}\`) {
		// A server's name has _ for - in the names of its tools.
		if strings.Contains(matcher, "mcp__") && !strings.Contains(matcher, "[") {
			matcher = strings.ReplaceAll(matcher, "-", "_")
		}
		expression, err := regexp.Compile(matcher)
		return func(name string) bool { return expression.MatchString(name) }, err
	}
	names := strings.FieldsFunc(strings.ReplaceAll(matcher, "-", "_"),
		func(r rune) bool { return strings.ContainsRune("|, ", r) })
	return func(name string) bool { return slices.Contains(names, strings.ReplaceAll(name, "-", "_")) }, nil
}

// Hooks returns the hooks of an event, or of all if it is empty. With names, only those whose matcher fits one.
func (s *Setup) Hooks(c *config.Config, event string, names []string) (hooks []ShellHook) {
	for _, h := range s.hooks {
		if event != "" && h.Event != event || s.noHooks[h.Format] {
			continue
		}
		if len(names) > 0 {
			if fits, err := compileMatcher(h.Matcher); err != nil || !slices.ContainsFunc(names, fits) {
				continue
			}
		}
		project := filepath.Join(c.Project, h.Dir)
		hook := ShellHook{
			Event: h.Event, Format: h.Format, Source: h.Source, Command: h.Command, Async: h.Async,
			Cwd: c.Dir, Env: maps.Clone(s.env), Timeout: defaultHookSeconds,
		}
		hook.Env["CLAUDE_PROJECT_DIR"] = project
		if h.Timeout > 0 {
			hook.Timeout = min(h.Timeout, maxHookSeconds)
		}
		if h.Dir != "" && h.Format == config.Claude { // which is started in the folder that it is set up in
			hook.Cwd = project
		}
		if h.Args != nil {
			for _, word := range append([]string{h.Command}, h.Args...) {
				hook.Argv = append(hook.Argv, strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", project))
			}
		}
		if h.If != "" {
			hook.Only = new(writtenRule{deny, h.If, h.Source, h.Dir}.translate(c))
		}
		hooks = append(hooks, hook)
	}
	return hooks
}
