package host_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

type command func(context.Context, plugin.Scope) (host.CommandResult, error)

// rig is a host on a file in memory. It is also the host's plugins, whose commands are Go functions.
type rig struct {
	*host.Host
	t        *testing.T
	storage  journal.FS
	binding  host.Binding
	commands map[string]command
}

const path = "/sessions/s.smith"

func newRig(t *testing.T, commands map[string]command) *rig {
	r := &rig{t: t, storage: journal.Memory(), commands: commands}
	r.start(host.NewFile(store.Target{FS: r.storage, Path: path, Header: kernel.Header{ID: "s"}}, session.Synced))
	return r
}

func (r *rig) start(file *host.File) {
	h := check.Must(host.New(file, host.Config{
		Plugins: plugins{r: r}, Models: noModels{}, Clock: time.Now,
		Warnings: func() []string { return nil }, Release: func(session.Info) error { return nil },
	}))
	r.Host = h
	r.t.Cleanup(func() { _ = h.Close() })
}

func (r *rig) reopen() {
	check.NoError(r.t, r.Close())
	r.start(check.Must(host.OpenFile(r.storage, path, session.Synced, true)))
}

func (r *rig) submit(name string) session.Receipt {
	return check.Must(r.Submit(r.t.Context(), session.Submission{Text: name}))
}

func (r *rig) wait(receipt session.Receipt) session.Outcome {
	return check.Must(session.Wait(r.t.Context(), r, receipt))
}

func (r *rig) observe(watch session.Watch) iter.Seq2[session.Update, error] {
	_, updates, err := r.Observe(r.t.Context(), watch)
	check.NoError(r.t, err)
	return updates
}

// plugins has only what commands need. No test here sends a prompt.
type plugins struct {
	host.Plugins
	host.Generation
	r *rig
}

func (p plugins) Bind(binding host.Binding)          { p.r.binding = binding }
func (p plugins) Current() (host.Generation, func()) { return p, func() {} }
func (plugins) Shutdown(context.Context) error       { return nil }

func (plugins) Route(_ context.Context, _ plugin.Scope, s session.Submission) (host.Route, error) {
	return host.Route{Command: s.Text}, nil
}

func (p plugins) RunCommand(ctx context.Context, scope plugin.Scope, name, _ string) (host.CommandResult, error) {
	return p.r.commands[name](ctx, scope)
}

func (p plugins) RunShell(
	ctx context.Context, scope plugin.Scope, c session.ShellCommand,
) (session.ShellResult, session.Entry) {
	result, err := p.r.commands[c.Command](ctx, scope)
	return session.ShellResult{Output: result.Text, IsError: err != nil},
		session.Entry{Kind: session.CustomEntry, Type: session.ShellType}
}

type noModels struct{ llm.Registry }

func (noModels) Resolve(string) (llm.Model, error) { return llm.Model{}, session.ErrNoModel }
