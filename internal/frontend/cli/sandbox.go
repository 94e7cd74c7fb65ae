package cli

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// requireSandbox stops a run with nobody to ask, before it pays for a request, if all its commands would be denied.
func (in *invocation) requireSandbox(prompts []session.Submission) error {
	o := in.options
	isPrompt := func(s session.Submission) bool {
		isRace := strings.HasPrefix(s.Text, "/race ") && !strings.HasPrefix(s.Text, "/race --")
		return isRace || !strings.HasPrefix(s.Text, "/")
	}
	if o.Workspace.NoSandbox || slices.Contains(o.Workspace.Allow, "partial") || !offersBash(o) ||
		len(prompts) > 0 && !slices.ContainsFunc(prompts, isPrompt) || app.SandboxLikelyComplete() {
		return nil
	}
	found, err := app.CheckSandbox(o)
	if err != nil || !found.Blocked() {
		return err
	}
	return fmt.Errorf("the sandbox is incomplete on this machine: a command could %s.\nTo fix that, %s.\n"+
		"To accept it, pass --allow partial; to run no commands, --exclude-tools bash",
		strings.Join(found.Gaps, "; "), strings.Join(found.Fixes, "; or "))
}

// offersBash reports whether the options leave the model that tool.
func offersBash(o app.Options) bool {
	names := func(list, sign string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(pattern string) bool {
			matched, _ := path.Match(strings.TrimSpace(pattern), sign+"bash")
			return matched
		})
	}
	p := o.Plugins
	adjusts := p.Select == "" || strings.ContainsAny(p.Select[:1], "+-")
	return !names(p.Exclude, "") && (names(p.Select, "") ||
		adjusts && !names(p.Select, "-") && (names(p.Select, "+") || !p.NoTools && !p.NoBuiltinTools))
}
