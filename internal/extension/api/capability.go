package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Capability is a kind of access that the user grants to a plugin. A grant is a whole capability, such as "http", or
// one narrowed to a target, such as "http:example.com".
type Capability string

// The capabilities.
const (
	ReadFiles  Capability = "fs.read"
	WriteFiles Capability = "fs.write"
	Exec       Capability = "exec"
	HTTP       Capability = "http"
	Env        Capability = "env"
	Model      Capability = "model"
	Tools      Capability = "tools"
	Terminal   Capability = "terminal"
)

// The capabilities that only an [Untrusted] plugin has to be granted, but see [Plugin.RequireControl].
const (
	Clock   Capability = "clock"
	UI      Capability = "ui"
	History Capability = "history"
	Control Capability = "control"
)

// Capabilities says what each capability lets a plugin do.
func Capabilities() map[Capability]string {
	return map[Capability]string{
		ReadFiles:  "read and search the files that the sandbox shows",
		WriteFiles: "change the files that the sandbox lets be changed",
		Exec:       "run commands in the sandbox",
		HTTP:       "make HTTP requests, and so send away whatever it can read",
		Env:        "read environment variables",
		Model:      "make its own model requests, at your cost",
		Tools:      "call other tools",
		Terminal:   "hand your terminal to any program, which runs outside the sandbox with all your rights",
		Clock:      "read the time, and set timers",
		UI:         "ask you questions, and show notices and widgets",
		History:    "read the conversation, with every file and output in it",
		Control:    "read and steer all that the agent does, and so act with your rights",
	}
}

// DescribeGrant says what a grant allows, and is empty for an unknown grant. Only exec, http and env can be narrowed.
func DescribeGrant(grant string) string {
	name, scope, narrowed := strings.Cut(grant, ":")
	if !narrowed {
		return Capabilities()[Capability(name)]
	}
	format := map[Capability]string{
		Exec: "run %s in the sandbox",
		HTTP: "make HTTP requests to %s without asking, and so send it whatever it can read",
		Env:  "read the environment variable %s, even if it is a secret",
	}[Capability(name)]
	if format == "" || scope == "" {
		return ""
	}
	return fmt.Sprintf(format, scope)
}

// MissingCapability is the error for an action that needs a capability.
func MissingCapability(what string, capability Capability) error {
	return fmt.Errorf("%s needs the %q capability; list it in the plugin.json of the plugin's folder, and if it is "+
		"installed, install it again", what, capability)
}

// Granted reports whether the plugin has a capability, whole or narrowed.
func (p *Plugin) Granted(capability Capability) bool {
	if p.Tier == User && slices.Contains([]Capability{Clock, UI, History, Control}, capability) {
		return true
	}
	return capability == "" || p.Tier == BuiltIn || slices.ContainsFunc(p.Grants, func(grant string) bool {
		name, _, _ := strings.Cut(grant, ":")
		return name == string(capability)
	})
}

// RequireControl refuses an action that would give a plugin the agent's access in place of its own. Even a user's
// plugin must have asked for [Control] to do that.
func (p *Plugin) RequireControl(act string) error {
	if p.Tier == BuiltIn || slices.Contains(p.Grants, string(Control)) {
		return nil
	}
	return MissingCapability(act, Control)
}

// Granted reports whether the plugin and all its callers have a capability.
func (c *Call) Granted(capability Capability) bool {
	for _, caller := range c.Callers {
		if !caller.Granted(capability) {
			return false
		}
	}
	return capability == "" || c.Plugin.Granted(capability)
}

// GrantsTarget reports whether the plugin has a capability narrowed to exactly this target.
func (p *Plugin) GrantsTarget(capability Capability, target string) bool {
	narrowed := string(capability) + ":" + target
	return slices.ContainsFunc(p.Grants, func(grant string) bool {
		return grant == narrowed || capability == HTTP && strings.EqualFold(grant, narrowed)
	})
}

// GrantedFor reports whether the plugin and all its callers have a capability,
// whole or narrowed to target, and whether all of them name the target.
func (c *Call) GrantedFor(capability Capability, target string) (within, named bool) {
	within, named = true, true
	for _, p := range append(slices.Clip(c.Callers), c.Plugin) {
		if p.Tier == BuiltIn && p != c.Plugin { // it passes the call on, and narrows nothing
			continue
		}
		if !p.GrantsTarget(capability, target) {
			named = false
			within = within && (p.Tier == BuiltIn || slices.Contains(p.Grants, string(capability)))
		}
	}
	return within, named
}

// Open marks an entry for which an untrusted plugin needs no more than any other.
const Open Capability = "none"

// UntrustedNeeds returns what an untrusted plugin needs besides Needs, if anything.
func (e *Entry) UntrustedNeeds() Capability {
	if e.Untrusted == Open {
		return ""
	}
	return cmp.Or(e.Untrusted, Control)
}

// CheckCapability refuses an entry that an untrusted plugin has not been granted.
// Such a plugin cannot reach the session through the plugins that it calls, either.
func (e *Entry) CheckCapability(c *Call) error {
	need := e.UntrustedNeeds()
	if need == History || need == Control {
		for _, caller := range c.Callers {
			if !caller.Granted(need) {
				return fmt.Errorf("%s needs the %q capability, which its caller %s lacks", e.Title(), need, caller.Name)
			}
		}
	}
	if c.Plugin.Tier == Untrusted && !c.Plugin.Granted(need) {
		return MissingCapability(e.Title(), need)
	}
	return nil
}
