package claude

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace/policy"
)

// restrictions are what a project's files have forbidden. The agent can edit those files, so these are kept outside
// the project, and hold until the user next decides on its trust.
type restrictions struct {
	Rules []writtenRule `json:"rules,omitempty"`
	// Hooks are those before a tool call, from files that the user had trusted.
	Hooks []Hook `json:"hooks,omitempty"`
}

func (s *Setup) keepRestrictions(c *config.Config) {
	if _, given := c.TrustFlag(); given || !c.Settings.OtherAgents {
		return
	}
	var before, now restrictions
	file := source{path: c.RestrictionsPath()}
	if err := config.ReadJSON(file.path, &before); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problem(file, "%v", err)
	}
	// What was kept for another working directory stays in the file, and is not in effect here.
	here := func(dir string) bool { return policy.Within(c.Dir, filepath.Join(c.Project, dir)) }
	trusted := func(path string) bool {
		return slices.ContainsFunc(c.OtherFiles(), func(f config.OtherFile) bool {
			return f.Trust == config.Trusted && filepath.Join(c.Origin, f.Name) == path
		})
	}
	for _, rule := range before.Rules {
		switch {
		case !here(rule.Dir):
			now.Rules = append(now.Rules, rule)
		case !trusted(rule.Source) && !slices.Contains(s.rules, rule):
			s.rules = append(s.rules, rule)
			s.keeps(rule.Source, "the rule "+rule.Text)
		}
	}
	for _, hook := range before.Hooks {
		if !here(hook.Dir) {
			now.Hooks = append(now.Hooks, hook)
		} else if !trusted(hook.Source) {
			s.hooks = append(s.hooks, hook)
			s.keeps(hook.Source, "the hook "+hook.Command)
		}
	}
	now.Rules = append(now.Rules, slices.DeleteFunc(slices.Clone(s.rules),
		func(rule writtenRule) bool { return rule.Dir == "" || rule.List == allow })...)
	now.Hooks = append(now.Hooks, slices.DeleteFunc(slices.Clone(s.hooks),
		func(h Hook) bool { return h.Dir == "" || h.Event != "PreToolUse" || s.noHooks[h.Format] })...)
	if reflect.DeepEqual(before, now) {
		return
	}
	err := config.UpdateJSON(file.path, 0o600, func(doc *config.Document) error {
		return errors.Join(doc.Set(now.Rules, "rules"), doc.Set(now.Hooks, "hooks"))
	})
	if err != nil {
		s.problem(file, "%v", err)
	}
}

func (s *Setup) keeps(path, what string) {
	s.Findings = append(s.Findings, Finding{Path: path, Loaded: what + ", from before the file changed"})
	s.Problems = append(s.Problems, path+" has changed, but what it forbade holds until you run `smith trust`")
}
