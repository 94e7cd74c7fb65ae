package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

type installFlags struct {
	yes, link, project bool
	hash               string
}

const pinsChanged = "That changed .smith/plugins.json: run `smith trust`, and commit it."

func (in *invocation) installPlugin(ctx context.Context, source string, o installFlags) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	mode, next := install.Copy, "Open sessions load it at /reload."
	switch {
	case source == "":
		return in.installPinned(ctx, c, o.yes)
	case o.link && o.project:
		return usagef("a project cannot pin a link; give --link or --project")
	case o.link:
		mode, next = install.Link, "Open sessions load it, and each later edit, at /reload."
	case o.project:
		mode, next = install.ForProject, pinsChanged
	}
	pending, err := mode.Prepare(ctx, c, plugins.FS, source)
	if err != nil {
		return err
	}
	if o.hash != "" && !strings.EqualFold(o.hash, pending.Hash) {
		return fmt.Errorf("%s has the hash %s, not the one asked for; nothing was installed",
			pending.Name, pending.Hash)
	}
	p, err := in.commitPlugin(ctx, pending, o.yes)
	if err != nil {
		return err
	}
	if p.Updatable() && p.Record.Commit == "" {
		next += "\nIt is a copy: after an edit, run `smith plugin update`, or install it with --link."
	}
	return in.say("%s\n%s", describeInstall(p), next)
}

// commitPlugin shows what changes, and installs the plugin once it has been granted all that it asks for.
func (in *invocation) commitPlugin(ctx context.Context, p *install.Installation, yes bool) (*install.Found, error) {
	if changes := api.Collect(p.Changes(), plain.Line); len(changes) > 0 {
		if err := in.say("Changes in %s:\n  %s", p.Name, strings.Join(changes, "\n  ")); err != nil {
			return nil, err
		}
	}
	if len(p.Asks) > 0 {
		fmt.Fprintf(in.stderr, "%s asks to:\n", p.Name)
		for _, grant := range p.Asks {
			fmt.Fprintln(in.stderr, "  "+plain.Line(api.DescribeGrant(grant)+" ("+grant+")"))
		}
		switch {
		case !yes && !isTerminal(in.stdin):
			return nil, session.Errorf(session.ErrNeedsDecision, "nothing was installed; to grant that, add --yes")
		case !yes && !in.confirm(ctx, "Grant that?"):
			return nil, errors.New("nothing was installed")
		}
	}
	return p.Commit()
}

func describeInstall(p *install.Found) string {
	lines := []string{fmt.Sprintf("Installed %s at %s", p.Name, p.Path), "Hash: " + p.Hash}
	if kinds := p.ResourceKinds(); len(kinds) > 0 {
		lines = append(lines, "It adds "+strings.Join(kinds, ", ")+".")
	}
	if len(p.LeftOut) > 0 && p.Record.Hash != "" {
		lines = append(lines, "Left out (hidden files, caches and links): "+
			plain.Excerpt(strings.Join(p.LeftOut, ", "), 300))
	}
	if p.Sandboxed() {
		lines = append(lines, "It is WASM, and reaches only what it was granted: "+
			cmp.Or(strings.Join(p.Capabilities, ", "), "nothing")+".")
	} else if p.HasLua() {
		lines = append(lines, "It is Lua, so it can read and steer your sessions.")
	}
	return strings.Join(lines, "\n")
}

// eachPlugin continues past a plugin that fails, so that one source that is gone holds up no other.
func eachPlugin(found []install.Found, do func(*install.Found) error) error {
	var failures []error
	for i := range found {
		if err := do(&found[i]); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", found[i].Name, err))
		}
	}
	return errors.Join(failures...)
}

func (in *invocation) installPinned(ctx context.Context, c *config.Config, yes bool) error {
	pinned, err := install.Pinned(c)
	if err != nil {
		return err
	} else if len(pinned) == 0 {
		return usagef("smith plugin install needs a path or a git URL, since this project pins no plugin")
	}
	return eachPlugin(pinned, func(f *install.Found) error {
		if f.Problem == nil {
			return in.say("%s is installed already.", f.Name)
		}
		pending, err := f.PreparePinned(ctx, c, plugins.FS)
		if err == nil {
			f, err = in.commitPlugin(ctx, pending, yes)
		}
		if err != nil {
			return err
		}
		return in.say("%s", describeInstall(f))
	})
}

func (in *invocation) updatePlugins(ctx context.Context, name string, o installFlags) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	found, err := pluginsToUpdate(c, name, o.project)
	if err != nil {
		return err
	} else if len(found) == 0 {
		return in.say("There is no plugin to update.")
	}
	updated := false
	err = eachPlugin(found, func(f *install.Found) error {
		pending, err := f.PrepareUpdate(ctx, c, plugins.FS)
		if err != nil {
			return err
		} else if pending.Hash == f.Hash && f.Problem == nil {
			return in.say("%s is up to date.", f.Name)
		}
		if f, err = in.commitPlugin(ctx, pending, o.yes); err != nil {
			return err
		}
		updated = true
		return in.say("%s", describeInstall(f))
	})
	if updated && o.project {
		return errors.Join(err, in.say(pinsChanged))
	} else if updated {
		return errors.Join(err, in.say("Open sessions load the changes at /reload."))
	}
	return err
}

// pluginsToUpdate lists the user's copies or the project's pins: all of them, or the one named.
func pluginsToUpdate(c *config.Config, name string, project bool) ([]install.Found, error) {
	list := install.List
	if project {
		list = install.Pinned
	}
	all, err := list(c)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(slices.Clone(all), func(f install.Found) bool {
		return !f.Updatable() || (f.Pin != nil) != project || name != "" && f.Name != name
	})
	names := api.Collect(all, func(f install.Found) string { return f.Name })
	switch at := slices.Index(names, name); {
	case name == "" || len(found) > 0:
		return found, nil
	case at < 0:
		return nil, api.Unknown("installed plugin", name, names)
	case all[at].Pin != nil:
		return nil, fmt.Errorf("the project pins %s; to move its pin, add --project", name)
	}
	return nil, fmt.Errorf("%s runs from where it is edited, so there is nothing to update; run /reload", name)
}
