package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/options"
	"smith.example/smith/session"
)

// NodeOptions say how a node takes part in a fleet.
type NodeOptions struct {
	// Name is what lists call the node. The default is the machine's name and a number.
	Name string
	// Capacity is how many tasks it runs at once. The default is four for each processor.
	Capacity int
	// Lease, if set, changes for the whole fleet how long a home may be silent
	// before its task is offered to another node.
	Lease time.Duration
	// AllowPlugins are the plugins that tasks may bring, each as its hash or as a
	// path to take the hash from. They get the capabilities that they declare.
	AllowPlugins []string
}

// RunNode takes tasks until ctx ends, and opens their sessions with o. Then it
// hands each task back, as soon as no command of it is running.
func (f *Fleet) RunNode(ctx context.Context, n NodeOptions, o options.Options) error {
	// A task's repository is untrusted until the operator says otherwise.
	o.Trust = cmp.Or(o.Trust, new(false))
	env, err := app.Load(o)
	if err != nil {
		return err
	}
	c := env.Config
	if n.AllowPlugins, err = pluginHashes(c, n.AllowPlugins); err != nil {
		return err
	}
	env.ApprovedPlugins, env.Replicated = n.AllowPlugins, true
	makePathsAbsolute(&env.Options.Plugins, c)
	switch {
	case o.Model == "" && o.Models.APIKey != "" && o.Models.BaseURL == "":
		return session.Errorf(session.ErrInvalid,
			"a node's --api-key needs --model, or else a task could have the key sent to any provider")
	case o.Model != "":
		// From now on --api-key and --base-url belong to this model's provider.
		if err := env.ResolveModel("", nil); err != nil {
			return err
		}
	default:
		env.UnshareKey()
	}
	const tasksPerProcessor = 4 // a task mostly waits for its model
	n.Capacity = cmp.Or(n.Capacity, tasksPerProcessor*runtime.NumCPU())
	running := &node{
		NodeOptions: n,
		Fleet:       f,
		env:         env,
		dir:         filepath.Join(c.StateDir, "node"),
		unpacked:    map[string]string{},
	}
	running.mirrors.git = git.Runner{
		Dir:     filepath.Join(c.CacheDir, "repositories"),
		Env:     c.Environ(),
		Timeout: limits.FleetTransfer,
	}
	running.mirrors.confine = running.confine
	return running.run(ctx)
}

// makePathsAbsolute resolves the operator's paths now, since a task has another working directory.
func makePathsAbsolute(p *options.Plugins, c *config.Config) {
	ifFile := func(text string) string {
		if info, err := os.Stat(c.Path(text)); err == nil && !info.IsDir() {
			return c.Path(text)
		}
		return text
	}
	each := func(paths *[]string, anchor func(string) string) {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = anchor(path)
		}
	}
	p.SystemPrompt = ifFile(p.SystemPrompt)
	each(&p.AppendSystemPrompt, ifFile)
	for _, paths := range []*[]string{&p.Paths, &p.Resources.SkillPaths, &p.Resources.PromptPaths,
		&p.Resources.ThemePaths} {
		each(paths, c.Path)
	}
}

func pluginHashes(c *config.Config, plugins []string) (hashes []string, _ error) {
	for _, name := range plugins {
		if hash, err := hex.DecodeString(strings.TrimSpace(name)); err == nil && len(hash) == sha256.Size {
			hashes = append(hashes, hex.EncodeToString(hash))
		} else if p, err := install.Read(c.Path(name)); err == nil {
			hashes = append(hashes, p.Hash)
		} else {
			return nil, session.Errorf(session.ErrInvalid, "the plugin to allow is not a whole hash, and %w", err)
		}
	}
	return hashes, nil
}

// unpack refuses a plugin that would take the place of one of the operator's, which may be a guard.
func (n *node) unpack(data []byte, dir string) (path, hash string, err error) {
	p, err := install.Unpack(data, dir)
	if err != nil {
		return "", "", err
	}
	own, err := install.List(n.env.Config)
	for _, path := range n.env.Options.Plugins.Paths {
		if named, err := install.Read(path); err == nil {
			own = append(own, install.Found{Package: named})
		}
	}
	if slices.ContainsFunc(own, func(f install.Found) bool { return f.Name == p.Name && f.Hash != p.Hash }) {
		err = fmt.Errorf("the node has another plugin named %s; rename one", p.Name)
	}
	return p.Path, p.Hash, err
}

var errTooMuchOutput = errors.New("git wrote more than a task may change")

// confine is a [confineFunc] whose git cannot see what is hidden from tasks.
func (n *node) confine(ctx context.Context, dir, gitDir string, input []byte, args ...string) (out []byte, _ error) {
	rules := n.env.PolicyConfig()
	// This is no command of a model's, so a sandbox with gaps will do.
	rules.Dir, rules.Root, rules.Allow = dir, dir, append(rules.Allow, string(policy.Partial))
	p, err := policy.New(rules)
	if err != nil {
		return nil, err
	}
	commands := shell.New(shell.Config{Policy: p, Env: n.env.Config.Environ()})
	defer commands.Close()
	result, err := commands.Run(ctx, unrecorded{}, shell.Command{
		Argv: append([]string{"git", "-c", "gc.autoDetach=false", "--git-dir=" + gitDir}, args...),
		// A lazy fetch would run what the repository's settings name.
		Env:   map[string]string{"GIT_NO_LAZY_FETCH": "1"},
		Stdin: input, Timeout: limits.FleetTransfer,
		OnOutput: func(stream string, data []byte) error {
			if stream == "stdout" {
				out = append(out, data...)
			}
			if len(out) > limits.TaskChangedBytes {
				return errTooMuchOutput
			}
			return nil
		},
	})
	switch {
	case len(out) > limits.TaskChangedBytes:
		return nil, errTooMuchOutput
	case err == nil && result.Code == 0:
		return out, nil
	case len(result.Denials) > 0:
		result.Stderr.Text = "the node keeps that repository from tasks: " + result.Denials[0].Reason
	}
	err = cmp.Or(err, fmt.Errorf("it ended with the code %d", result.Code))
	return nil, git.Error(args, result.Stderr.Text, err)
}

// unrecorded is work that belongs to no session.
type unrecorded struct{}

func (unrecorded) Ask(context.Context, session.Dialog) (session.Answer, bool) {
	return session.Answer{}, false
}

func (unrecorded) Intend(context.Context, session.Effect) (func(session.Evidence), error) {
	return func(session.Evidence) {}, nil
}

func (h *home) sessionOptions() options.Options {
	o := h.env.Options
	o.Dir, o.Storage, o.SessionDir, o.SessionID = h.checkout.dir, h.storage, h.storage.dir, h.id
	return o
}

// openSession opens or creates the task's session, once its folder has been rebuilt.
func (h *home) openSession(ctx context.Context, dir string, plugins []string) (session.Session, error) {
	o, task := h.sessionOptions(), h.task
	o.Plugins.Paths = slices.Concat(o.Plugins.Paths, plugins)
	o.MaxTurns, o.MaxCost = tighter(o.MaxTurns, task.MaxTurns), tighter(o.MaxCost, task.MaxCost)
	o.Check = cmp.Or(task.Until, o.Check)
	if o.Model, o.Thinking = cmp.Or(task.Model, o.Model), cmp.Or(task.Thinking, o.Thinking); h.moved {
		o.Model, o.Thinking, o.Check = "", "", "" // the session has recorded its own
	}
	env, err := h.env.Reload(o)
	if err != nil {
		return nil, err
	}
	env.Task = &app.Task{PrivateDir: dir, Effect: h.effect, Reconcile: h.reconcile, ErrSwitch: ErrOneSession}
	return env.Open(ctx)
}

// tighter returns the lesser of two limits, of which zero is none.
func tighter[T int | float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }
