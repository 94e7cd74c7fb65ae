// Package policy decides what commands, file tools and plugins may touch. It
// maps the file system into zones, of which the deepest that holds a path
// decides, and keeps the rules that the user has granted.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Access is what is to be done with a path.
type Access string

// The kinds of access. Each is also the kind of [Rule] that grants it.
const (
	Read  Access = "read"
	Write Access = "write"
)

// Verdict is the policy's answer.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Decision is a verdict on one path.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// Path is absolute and free of symlinks. Act on it, not on what was given.
	Path string `json:"path"`
	// Reason completes the sentence "PATH ...", unless the verdict is Allow.
	Reason string `json:"reason,omitempty"`
	// Rule is the narrowest grant that would allow the access, if any can.
	Rule Rule `json:"rule,omitempty"`
}

// Config says where things are. Only Dir is required.
type Config struct {
	// Dir is the working directory, and Root the project that holds it.
	Dir, Root string
	// Origin is the project that Root is a separate tree of. It counts as outside, even in a temp directory.
	Origin string
	// Env locates the home, temp and cache directories.
	Env []string
	// Sealed paths are smith's own keys and records: no grant opens them.
	// Fixed paths decide what smith does: they can be read and never written.
	Sealed, Fixed []string
	// Hidden paths are treated as credential stores, beside the well-known ones.
	Hidden []string
	// LinkedPlugins lists the folders and files from which plugins run without having been copied.
	LinkedPlugins func() []string
	// Allow holds rules that are granted from the start.
	Allow []string
	// GrantsFile keeps the rules granted for the project, one a line. The file "everywhere" beside it keeps the
	// hosts granted for all projects.
	GrantsFile string
	// CopiesDir, which commands can read, keeps the copies of [ToolSettings].
	CopiesDir string
	// Off allows everything, though read-only mode still applies.
	Off bool
}

// Policy is safe for concurrent use.
type Policy struct {
	config Config
	home   string
	places func() []place
	temp   func() string

	secrets  secretFiles
	settings func() []ToolSettings
	copies   settingsCopies

	mu       sync.RWMutex
	grants   []Grant
	once     []onceGrant
	readOnly bool
	git      []place
	linked   []place
}

// New checks the rules and reads the project's saved grants. All else waits
// until the first check.
func New(c Config) (*Policy, error) {
	p := &Policy{config: c}
	p.home = realPath(p.Getenv("HOME"))
	p.config.Dir = realPath(c.Dir)
	p.config.Root = realPath(c.Root)
	if c.Root == "" || p.holdsHome(p.config.Root) {
		p.config.Root = p.config.Dir
	}
	p.temp = sync.OnceValue(func() string { return realPath(p.envPath("TMPDIR", "/tmp")) })
	p.places = sync.OnceValue(func() []place {
		places := p.findPlaces()
		p.refreshGit(places)
		return places
	})
	p.settings = sync.OnceValue(p.findSettings)
	for _, text := range c.Allow {
		rule, err := p.Parse(text)
		if err != nil {
			return nil, err
		}
		p.grants = append(p.grants, Grant{rule, Session})
	}
	return p, errors.Join(p.loadGrants(Everywhere), p.loadGrants(Project))
}

// Dir is the working directory, free of symlinks.
func (p *Policy) Dir() string { return p.config.Dir }

// Root is the project's top directory, free of symlinks.
func (p *Policy) Root() string { return p.config.Root }

// Off reports whether the user has turned the sandbox off.
func (p *Policy) Off() bool { return p.config.Off }

// Getenv reads the environment that smith was given, secrets included.
func (p *Policy) Getenv(name string) string {
	for _, pair := range slices.Backward(p.config.Env) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// SetReadOnly turns read-only mode on or off. In it file tools write nothing,
// and commands only temp files and build caches, whatever has been granted.
func (p *Policy) SetReadOnly(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readOnly = on
}

// ReadOnly reports whether read-only mode is on.
func (p *Policy) ReadOnly() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.readOnly
}

// Check resolves path and checks the access. It asks nobody.
func (p *Policy) Check(access Access, path string) Decision {
	return p.CheckFor(nil, access, path)
}

// CheckFor is [Policy.Check] with what was granted once to this work.
func (p *Policy) CheckFor(work Asker, access Access, path string) Decision {
	resolved, err := p.Resolve(path)
	if err != nil {
		return Decision{Verdict: Deny, Path: path, Reason: fmt.Sprintf("cannot be resolved: %v", err)}
	}
	p.NoteFile(resolved)
	if access == Write {
		p.refreshLinks()
		return p.guardGit(work, p.decide(work, access, resolved))
	}
	return p.decide(work, access, resolved)
}

// CheckResolved checks a path that is already absolute and free of symlinks,
// such as one found by walking a resolved directory. For a read it makes no system call,
// unless only the content can say whether the file holds secrets.
func (p *Policy) CheckResolved(access Access, path string) Decision {
	if access == Write {
		p.refreshLinks()
	}
	return p.decide(nil, access, path)
}

func (p *Policy) decide(work Asker, access Access, path string) Decision {
	places := p.places()
	p.mu.RLock()
	defer p.mu.RUnlock()
	if access == Write && p.readOnly {
		return Decision{Verdict: Deny, Path: path, Reason: "cannot be written in read-only mode"}
	}
	if p.config.Off {
		return Decision{Verdict: Allow, Path: path}
	}
	at := deepest(deepest(place{path: "/", kind: outside}, places, path), p.git, path)
	if at = deepest(at, p.linked, path); at.kind == project || at.kind == temporary || at.kind == linkedPlugin {
		if dir, ok := gitDirOf(path); ok {
			at = place{path: dir, kind: gitControl}
		}
	}
	verdict, reason := at.kind.decide(access)
	if verdict == Allow && access == Read && HoldsSecrets(path) {
		at = place{path: path, kind: outside} // so only a grant of this very file opens it
		verdict, reason = Ask, "may hold secrets"
	}
	if verdict == Allow || at.kind.grantable() && p.grantCovers(work, access, path, at.guard()) {
		return Decision{Verdict: Allow, Path: path}
	}
	if access == Write && at.kind == outside && at.path == p.origin() {
		// A model that has seen the project's paths means the tree's file, and allowing it would defeat the tree.
		reason = "is in the original project, which changes only by a merge; use the copy in " + p.config.Root
		return Decision{Verdict: Deny, Path: path, Reason: reason}
	}
	d := Decision{Verdict: verdict, Path: path, Reason: reason}
	if at.kind.grantable() {
		d.Rule = Rule(string(access) + ":" + path)
	}
	return d
}

// origin is the project that this is a separate tree of, or "".
func (p *Policy) origin() string {
	if p.config.Origin == "" || p.config.Origin == p.config.Root {
		return ""
	}
	if origin := realPath(p.config.Origin); !p.holdsHome(origin) {
		return origin
	}
	return ""
}

// grantCovers reports whether a grant covers path. The grant must lie inside the
// place that guards it: write:~ does not open ~/.ssh.
func (p *Policy) grantCovers(work Asker, access Access, path, guard string) bool {
	for rule := range p.rules(work) {
		allows, granted, ok := rule.onPath()
		if ok && (allows == access || allows == Write) && Within(path, granted) && Within(granted, guard) {
			return true
		}
	}
	return false
}

// holdsHome reports whether dir is the home directory or above it, and so not a project.
func (p *Policy) holdsHome(dir string) bool {
	return dir == "/" || p.home != "" && Within(p.home, dir)
}
