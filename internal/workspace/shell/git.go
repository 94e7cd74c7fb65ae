package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/gitguard"
	"smith.example/smith/internal/workspace/gitproxy"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// gitState is what the commands of one helper share of git.
type gitState struct {
	trust gitguard.Trust

	once sync.Once
	// proxy is nil if smith's cache cannot be written. Git then has none of the user's keys.
	proxy     *gitproxy.Proxy
	variables map[string]string
	// preCommitHome is a temp folder, if the project uses the pre-commit framework.
	preCommitHome string
}

// startGit sets the state up at its first call.
func (s *Shell) startGit() *gitState {
	g, p := s.git, s.config.Policy
	g.once.Do(func() {
		g.variables = map[string]string{}
		if s.config.OutputDir != "" {
			g.proxy, _ = gitproxy.Start(filepath.Dir(s.config.OutputDir) + "/git")
		}
		if g.proxy != nil {
			g.variables = g.proxy.Variables(p)
		}
		if g.preCommitHome = newPreCommitHome(p); g.preCommitHome != "" {
			g.variables["PRE_COMMIT_HOME"] = g.preCommitHome
		}
	})
	return g
}

func (g *gitState) close() {
	g.once.Do(func() {})
	if g.proxy != nil {
		_ = g.proxy.Close()
	}
	if g.preCommitHome != "" {
		_ = os.RemoveAll(g.preCommitHome)
	}
}

// newPreCommitHome gives the pre-commit framework a cache that it can write. The user's own holds programs that run
// outside, so it stays read-only. A copy of its index lets commands use what is installed there.
func newPreCommitHome(p *policy.Policy) string {
	if _, err := os.Lstat(p.Root() + "/.pre-commit-config.yaml"); err != nil {
		return ""
	}
	dir, err := os.MkdirTemp(cmp.Or(p.Getenv("TMPDIR"), "/tmp"), "smith-pre-commit-")
	if err != nil {
		return ""
	}
	users := cmp.Or(p.Getenv("PRE_COMMIT_HOME"), cmp.Or(p.Getenv("XDG_CACHE_HOME"), "~/.cache")+"/pre-commit")
	if d := p.Check(policy.Read, users+"/db.db"); d.Verdict == policy.Allow {
		if index, err := files.Read(d.Path); err == nil {
			content := func(w io.Writer) error { _, err := w.Write(index); return err }
			path, _ := p.Resolve(dir + "/db.db")
			if p.IsScratch(path) && files.Stage(path, files.Node{Mode: 0o600, Content: content}, false) == nil {
				_ = files.Install(path, false) // without it, hooks are installed anew
			}
		}
	}
	return dir
}

// withGit opens the proxy's socket to a confinement, and leaves to the monitor what it guards better than a zone.
func (s *Shell) withGit(c *policy.Confinement) *policy.Confinement {
	if c.Off {
		return c
	}
	if proxy := s.startGit().proxy; proxy != nil {
		at, _ := slices.BinarySearchFunc(c.Zones, proxy.Socket(), func(zone policy.Zone, path string) int {
			return strings.Compare(zone.Path, path)
		})
		c.Zones = slices.Insert(c.Zones, at, policy.Zone{Path: proxy.Socket(), Mode: policy.Writable})
	}
	if m, _ := s.sandbox.Mechanisms(); m.Monitor {
		c.LeaveGitToMonitor(!m.Namespaces)
	}
	return c
}

// followGit guards a command's changes to git, and lets its git use the proxy.
func (s *Shell) followGit(o *observer, c Command, p *sandbox.Process) {
	if o.confinement.Off {
		if agent := o.policy.Getenv("SSH_AUTH_SOCK"); agent != "" && s.config.Executor == nil {
			p.Env = withVariables(p.Env, map[string]string{"SSH_AUTH_SOCK": cmp.Or(c.Env["SSH_AUTH_SOCK"], agent)})
		}
		return
	}
	g := s.startGit()
	o.git = &gitguard.Command{
		Host: gitHost{o}, Policy: o.policy, Confinement: o.confinement.WithGitZones(), Trust: &g.trust,
		Mounted: o.mechanisms.Namespaces || o.mechanisms.Seatbelt,
	}
	o.git.Begin()
	variables := maps.Clone(g.variables)
	maps.DeleteFunc(variables, func(name, _ string) bool { return c.Env[name] != "" })
	if g.proxy != nil {
		variables[gitproxy.TokenVariable] = g.proxy.Admit(o.ctx, gitproxy.Command{
			Policy: o.policy, Permit: gitHost{o}.permit, Reveals: s.secrets.Add,
		})
	}
	p.Env = withVariables(p.Env, variables)
}

// guardGit is the guard for what git would obey or run.
func (o *observer) guardGit(call *monitor.Call, change monitor.Change) syscall.Errno {
	return o.git.Changing(call, change)
}

// gitHost is an observer as git's guard and proxy need it.
type gitHost struct{ *observer }

func (h gitHost) Granted(control string) bool {
	_, work := h.asker()
	return h.policy.GitGranted(work, control)
}

func (h gitHost) Ask(call *monitor.Call, why, control string) error {
	call.Yield()
	return h.question(why, policy.Rule("write:"+control), func(ctx context.Context, work policy.Asker) error {
		return h.policy.RequestGit(ctx, work, why, control)
	})
}

func (h gitHost) GrantOnce(control string) {
	if _, work := h.asker(); work != nil {
		_ = h.policy.Grant(work, policy.Rule("write:"+control), policy.Once) // only saving can fail
	}
}

func (h gitHost) permit(why string, rule policy.Rule) error {
	return h.question(why, rule, func(ctx context.Context, work policy.Asker) error {
		if refusal, refused := h.gitRefusals.Load(rule); refused {
			return refusal.(error)
		}
		err := h.policy.Request(ctx, work, why, rule)
		if err != nil {
			h.gitRefusals.Store(rule, err)
		}
		return err
	})
}

// question asks, and puts a refusal in the command's result.
func (h gitHost) question(why string, rule policy.Rule, ask func(context.Context, policy.Asker) error) error {
	h.asking.Lock()
	defer h.asking.Unlock()
	ctx, work := h.asker()
	if canAsk(work) {
		defer h.timeout.pause()()
	}
	err := ask(ctx, work)
	if denied, ok := errors.AsType[*policy.Denied](err); ok && denied.Refused {
		h.Refused(denied.Message, "")
	} else if err != nil {
		h.Deny(why, rule)
	}
	return err
}

func (h gitHost) Deny(reason string, rule policy.Rule) { h.Refused(reason, rule) }

func (h gitHost) Warn(text string) {
	_, work := h.asker()
	policy.Warn(work, text)
}

func (h gitHost) Record(call *monitor.Call, change monitor.Change) syscall.Errno {
	return h.saveForUndo(call, change)
}

// permitGitFolders asks beforehand for the folders outside the project that a line's git will write, since a zone
// cannot be opened while a command runs: a new worktree, and the bare repositories on this machine that it pushes to.
// The push, and that repository's hooks, then run in the sandbox.
func (s *Shell) permitGitFolders(ctx context.Context, work Work, line, dir string) error {
	p := s.config.Policy
	if !mentions(line, "push|worktree") || p.Off() || p.ReadOnly() || s.config.Executor != nil {
		return nil
	}
	parts, _ := Parse(line)
	added := map[string]string{}
	for _, part := range parts {
		words, from := operands(part.Words), pathFrom(dir, part.Dir)
		switch {
		case len(words) == 5 && strings.Join(words[:3], " ") == "git remote add":
			added[words[3]] = words[4]
		case len(words) > 3 && strings.Join(words[:3], " ") == "git worktree add" && part.Dynamic == 0 &&
			!strings.Contains(part.Text, " -C"):
			if err := s.permitWorktree(ctx, work, pathFrom(from, words[3])); err != nil {
				return err
			}
		case len(words) > 1 && words[0] == "git" && words[1] == "push":
			remote := append(words, "")[2]
			if err := s.permitLocalPush(ctx, work, from, cmp.Or(added[remote], remote)); err != nil {
				return err
			}
		}
	}
	return nil
}

// operands leaves out options, and the values of those that "git worktree add" has.
func operands(words []string) (kept []string) {
	isValue := false
	for _, word := range words {
		isOption := strings.HasPrefix(word, "-")
		if !isOption && !isValue {
			kept = append(kept, word)
		}
		isValue = word == "--reason" || isOption && slices.Contains([]string{"b", "B"}, strings.TrimLeft(word, "-qf"))
	}
	return kept
}

func pathFrom(dir, path string) string {
	if strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~") {
		return path
	}
	return dir + "/" + path
}

func (s *Shell) permitWorktree(ctx context.Context, work Work, path string) error {
	d := s.config.Policy.CheckFor(work, policy.Write, path)
	if d.Verdict != policy.Ask || exists(d.Path) || !exists(filepath.Dir(d.Path)) {
		return nil
	}
	err := s.config.Policy.Request(ctx, work, "git wants to make a worktree in "+d.Path+", which "+d.Reason, d.Rule)
	if err == nil {
		s.wanted.Store(d.Path, true)
	}
	return err
}

func (s *Shell) permitLocalPush(ctx context.Context, work Work, dir, remote string) error {
	p := s.config.Policy
	dir, _ = p.Resolve(dir)
	for _, path := range git.LocalPushTargets(dir, remote) {
		path, err := p.Resolve(path)
		if err != nil || filepath.Base(path) == ".git" || !policy.IsGitDir(path) {
			continue
		}
		why := "git wants to push to the repository " + path + ". Its hooks and config stay guarded"
		if err := p.Request(ctx, work, why, policy.Rule("write:"+path)); err != nil {
			return err
		}
	}
	return nil
}

// withGitPassword widens the question about a connection to the password that git will want next, so that a clone,
// a fetch or a push takes one question.
func (o *observer) withGitPassword(ctx context.Context, why string, rule policy.Rule, target string) (
	string, policy.Rule,
) {
	parts, _ := Parse(o.network.title)
	site := "https://" + strings.TrimSuffix(target, ":443")
	atSite := func(word string) bool { return strings.HasPrefix(strings.ToLower(word), site+"/") }
	usesSite := slices.ContainsFunc(parts, func(part Part) bool {
		if len(part.Words) < 2 || part.Words[0] != "git" {
			return false
		}
		switch part.Words[1] {
		case "push", "fetch", "pull", "ls-remote":
			return slices.ContainsFunc(part.Words, atSite) || git.HasRemoteAt(o.policy.Root(), site)
		case "clone", "submodule":
			return slices.ContainsFunc(part.Words, atSite)
		}
		return false
	})
	wider := policy.Rule("git:" + site)
	if usesSite && wider.Covers(rule) && gitproxy.HasHelper(ctx, o.policy, site) {
		return gitproxy.PasswordQuestion(site) + ". For: " + o.network.title, wider
	}
	return why, rule
}
