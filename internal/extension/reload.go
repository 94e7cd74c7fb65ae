package extension

import (
	"errors"
	"fmt"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

// CheckMayReload refuses a call that is neither a command's nor a tool's. A reload waits for the handlers of events.
func CheckMayReload(c *api.Call) error {
	switch {
	case c.Command != nil:
		return nil
	case c.Tool == nil || c.Event != "":
		return errors.New("only a command's handler or a tool can do this")
	case c.Depth > 0:
		return errors.New("a sub-agent has its parent's plugins, and cannot change them")
	}
	return nil
}

// Reload makes a new generation from the files as they are now, and returns its
// warnings. If that fails, the old one stays.
func Reload(c *api.Call) ([]string, error) {
	r := Of(c).runtime
	r.reloading.Lock()
	defer r.reloading.Unlock()
	fresh, err := r.options.Config.Reload()
	if err != nil {
		return nil, err
	}
	if err := r.replaceGeneration(c, fresh); err != nil {
		return nil, err
	}
	return fresh.Warnings(), nil
}

// AddPlugin makes a new generation with one more plugin, or with another version of one. The others stay as they
// were read, so that approving this one lets in no edit to them.
func AddPlugin(c *api.Call, read func() *api.Plugin) error {
	r := Of(c).runtime
	r.reloading.Lock()
	defer r.reloading.Unlock()
	current, release := r.acquire()
	defer release()
	before, source := r.added, read().Source
	r.added = append(slices.DeleteFunc(slices.Clone(before),
		func(old func() *api.Plugin) bool { return old().Source == source }), read)
	err := r.replaceGeneration(c, current.Config())
	if err != nil {
		r.added = before
		return fmt.Errorf("nothing was loaded: %w", err)
	}
	return nil
}

func (r *Runtime) replaceGeneration(c *api.Call, from *config.Config) error {
	g, err := r.newGeneration(from, "reload")
	if err != nil {
		return err
	}
	old, release := r.acquire()
	defer release()
	old.end(c.Ctx, "reload")
	clearDisplays(c)
	r.mu.Lock()
	r.current = g
	r.mu.Unlock()
	old.release()
	r.watch(g)
	g.ready(c.Ctx)
	if command, ok := c.Command.(*runningCommand); ok {
		command.record(func(result *host.CommandResult) { result.Reloaded = true })
	} else {
		_ = r.session.NoteReload(c.Ctx) // it fails only once the session is closed or cannot be saved
	}
	return nil
}

// clearDisplays removes what plugins show, so that none outlives its plugin.
func clearDisplays(c *api.Call) {
	if now, err := session.Now(c.Ctx, c.Scope.Session()); err == nil {
		for _, display := range now.Displays {
			c.Scope.Show(session.Display{Slot: display.Slot, Key: display.Key})
		}
	}
}
