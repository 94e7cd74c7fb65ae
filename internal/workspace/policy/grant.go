package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// Span is how long a grant lasts.
type Span string

// The spans. Once lasts for one piece of work, such as a tool call, and
// Session until the session is closed.
const (
	Once    Span = "once"
	Session Span = "session"
	Project Span = "project"
	// Everywhere is for all projects, and only for hosts.
	Everywhere Span = "everywhere"
)

// Grant is a rule that the user has allowed.
type Grant struct {
	Rule Rule `json:"rule"`
	Span Span `json:"span"`
}

type onceGrant struct {
	work Asker
	rule Rule
}

// Granted reports whether work may already do what the rule allows.
func (p *Policy) Granted(work Asker, rule Rule) bool {
	if access, path, ok := rule.onPath(); ok {
		return p.decide(work, access, path).Verdict == Allow
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	for granted := range p.rules(work) {
		if granted.Covers(rule) {
			return true
		}
	}
	kind, _ := rule.Split()
	return p.config.Off && kind != "run" && kind != "env"
}

// Grant allows a rule without asking. Work matters only for the span Once.
func (p *Policy) Grant(work Asker, rule Rule, span Span) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if span == Once {
		p.once = append(p.once[max(0, len(p.once)+1-limits.OnceGrants):], onceGrant{work, rule})
		return nil
	}
	if file := p.grantsFile(span); file != "" {
		if err := save(file, rule); err != nil {
			return fmt.Errorf("saving the rule %s: %w", rule, err)
		}
	}
	p.grants = append(p.grants, Grant{rule, span})
	return nil
}

// Share lets work that another has started do what that one was allowed once.
func (p *Policy) Share(from, to Asker) {
	p.mu.RLock()
	once := p.once
	p.mu.RUnlock()
	for _, grant := range once {
		if grant.work == from {
			_ = p.Grant(to, grant.rule, Once) // only saving can fail
		}
	}
}

// Grants lists what is allowed for the session and for the project.
func (p *Policy) Grants() []Grant {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.Clone(p.grants)
}

// GrantsFile is where the project's grants are kept.
func (p *Policy) GrantsFile() string { return p.config.GrantsFile }

// grantsFile is where the grants of a span are kept, if they are.
func (p *Policy) grantsFile(span Span) string {
	switch {
	case span == Project:
		return p.config.GrantsFile
	case span == Everywhere && p.config.GrantsFile != "":
		return filepath.Join(filepath.Dir(p.config.GrantsFile), string(Everywhere))
	}
	return ""
}

// rules yields what is granted to work. The caller holds the lock.
func (p *Policy) rules(work Asker) iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		for _, grant := range p.grants {
			if !yield(grant.Rule) {
				return
			}
		}
		for _, grant := range p.once {
			if grant.work == work && !yield(grant.rule) {
				return
			}
		}
	}
}

// save appends one line, so two smiths in one project need no lock.
func save(file string, rule Rule) error {
	if strings.ContainsAny(string(rule), "\r\n") {
		return errors.New("it holds a line break; allow it for the session instead")
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n" + string(rule))
	return errors.Join(err, f.Close())
}

// loadGrants does not resolve saved paths again: one that has since become a
// symlink must not carry its grant elsewhere.
func (p *Policy) loadGrants(span Span) error {
	file := p.grantsFile(span)
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the saved grants: %w", err)
	}
	for line := range strings.Lines(files.Text(data)) {
		if line = strings.TrimSpace(line); line == "" || Rule(line) == Unsandboxed { // which is never saved
			continue
		}
		rule, err := p.Parse(line)
		switch {
		case Rule(line).namesHost(): // one that names no host, as the first version saved them, allows nothing
			rule = cmp.Or(rule, Rule(line))
		case span == Everywhere:
			return fmt.Errorf("%s: %q cannot be allowed everywhere; only net:HOST can", file, line)
		case err != nil:
			return fmt.Errorf("%s: %w", file, err)
		default:
			rule = Rule(line)
		}
		p.grants = append(p.grants, Grant{rule, span})
	}
	return nil
}
