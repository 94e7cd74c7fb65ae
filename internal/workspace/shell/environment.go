package shell

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/secrets"
)

// environment is what every command gets. Nobody is there to page or to type.
func (s *Shell) environment() []string {
	var kept []string
	for _, pair := range s.config.Env {
		switch name, value, _ := strings.Cut(pair, "="); {
		case name == "SMITH_COMMAND":
		case !slices.Contains(s.withheld(), name):
			kept = append(kept, pair)
		case namesRegistry(name) && !secrets.IsVariable(name, secrets.WithoutLogins(value)) &&
			!slices.Contains(s.keyNames(), name):
			kept = append(kept, name+"="+secrets.WithoutLogins(value))
		}
	}
	return withVariables(kept, map[string]string{
		"AI_AGENT": "smith", "TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat",
		"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0",
	})
}

// namesRegistry tells a variable without which a tool would use a public registry in silence.
func namesRegistry(name string) bool {
	return mentions(strings.ToLower(name), "index|registr|proxy|mirror|find_links|repo")
}

// Withholds reports whether a variable of smith's environment is kept from commands.
func (s *Shell) Withholds(name string) bool {
	passed := slices.ContainsFunc(s.config.PassEnv, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
	return !passed && s.isSecret(name, s.config.Policy.Getenv(name))
}

func (s *Shell) isSecret(name, value string) bool {
	return slices.Contains(s.keyNames(), name) || secrets.IsVariable(name, value)
}

func (s *Shell) keyNames() []string {
	if s.config.Secrets == nil {
		return nil
	}
	return s.config.Secrets()
}

func (s *Shell) findWithheld() (names []string) {
	for _, pair := range s.config.Env {
		if name, _, _ := strings.Cut(pair, "="); s.Withholds(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// secretValues includes those that commands may have, which the model need not see for that.
func (s *Shell) secretValues() (values []secrets.Value) {
	for _, pair := range s.config.Env {
		if name, value, _ := strings.Cut(pair, "="); s.isSecret(name, value) {
			values = append(values, secrets.InVariable(name, value, slices.Contains(s.keyNames(), name))...)
		}
	}
	return values
}

// Filter returns what masks secrets in the results of work, as the files and the grants are now.
func (s *Shell) Filter(work policy.Asker) *secrets.Filter {
	p := s.config.Policy
	return &secrets.Filter{
		Index: s.secrets.Index(p.SecretFiles(work)),
		Shows: func(file string) bool { return p.ShowsSecrets(work, file) },
	}
}

// noteSecretFile is a guard that refuses nothing. A command may make a file of secrets and print it at once.
func (o *observer) noteSecretFile(_ *monitor.Call, change monitor.Change) syscall.Errno {
	if change.To != "" {
		o.policy.NoteFile(change.To)
	} else if change.Kind == monitor.Write {
		o.policy.NoteFile(change.Path)
	}
	return 0
}

// withGrants adds to a command's environment the variables that work may have, and those that lead tools to the
// copies of their settings. The command's own come last.
func (s *Shell) withGrants(work Work, c Command, confinement *policy.Confinement) []string {
	added := map[string]string{}
	for _, name := range s.withheld() {
		if s.config.Policy.Granted(work, policy.Rule("env:"+name)) {
			added[name] = s.config.Policy.Getenv(name)
		}
	}
	if len(confinement.Covered) > 0 {
		if m, _ := s.sandbox.Mechanisms(); !m.Namespaces {
			s.redirect(confinement.Covered, added)
		}
	}
	if c.Handle != nil && c.Handle.Terminal != nil {
		added["TERM"] = "xterm-256color"
	}
	maps.Copy(added, c.Env)
	return withVariables(s.env(), added)
}

func (s *Shell) redirect(covered []policy.CoveredSettings, added map[string]string) {
	for _, settings := range covered {
		name, value, ok := strings.Cut(settings.Redirect, "=")
		if !ok || settings.Copy == "" {
			continue
		}
		added[name] = fmt.Sprintf(value, settings.Copy)
		if value != "%s" { // a list of arguments
			added[name] = strings.TrimSpace(s.config.Policy.Getenv(name) + " " + added[name])
		} else if upper := strings.ToUpper(name); s.config.Policy.Getenv(upper) != "" {
			added[upper] = added[name]
		}
	}
}

func withVariables(env []string, variables map[string]string) []string {
	if len(variables) == 0 {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, replaced := variables[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
