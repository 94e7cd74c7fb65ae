package entries

import (
	"errors"
	"fmt"
	"slices"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/shell"
)

// PolicyState is what smith.policy.state returns.
type PolicyState struct {
	Root       string         `json:"root" doc:"The project's top directory."`
	Sandbox    bool           `json:"sandbox" doc:"False under --no-sandbox."`
	ReadOnly   bool           `json:"read_only"`
	Grants     []policy.Grant `json:"grants" doc:"The rules allowed for the session or the project."`
	GrantsFile string         `json:"grants_file" doc:"Where those for the project are kept."`
}

// policyEntries have no way to grant: a plugin can only ask.
func policyEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "policy.check", Params: []string{"access 'read'|'write'", "path"}, Untrusted: api.ReadFiles,
			Func: checkPath,
			Doc:  "Resolves a path, and says whether the access is allowed, would be asked or is denied.",
		},
		{
			Name: "policy.request", Params: []string{"rules", "why"}, Untrusted: api.UI, Fails: true,
			Func: requestRules,
			Doc: "Asks the user for rules such as `net`, `port:5432`, `write:PATH` or `run:COMMAND`, unless they are " +
				"granted. " +
				"The message of a refusal is meant for the model.",
		},
		{
			Name: "policy.request_unsandboxed", Params: []string{"command"}, Needs: api.Exec, Fails: true,
			Func: requestUnsandboxed,
			Doc: "Asks now for a shell line that this call, or a job that it starts, will run with the option " +
				"`unsandboxed` of `smith.exec`. The answer serves one run.",
		},
		{
			Name: "policy.state", Untrusted: api.ReadFiles, Doc: "Returns the policy's current state.",
			Func: func(c *api.Call) PolicyState {
				p := c.Workspace.Policy
				return PolicyState{p.Root(), !p.Off(), p.ReadOnly(), p.Grants(), p.GrantsFile()}
			},
		},
		{
			Name: "policy.set_read_only", Params: []string{"on"}, Func: setReadOnly,
			Doc: "Turns read-only mode on or off, for file tools, commands and plugins alike. " +
				"Turning it on ends the processes of earlier commands. " +
				"Turning it off needs the capability `fs.write`.",
		},
	}
}

func checkPath(c *api.Call, access, path string) (policy.Decision, error) {
	if access != string(policy.Read) && access != string(policy.Write) {
		return policy.Decision{}, fmt.Errorf(`the access is "read" or "write", not %q`, access)
	}
	return c.Workspace.Policy.CheckFor(c.Scope, policy.Access(access), path), nil
}

func requestRules(c *api.Call, texts []string, why string) error {
	rules := make([]policy.Rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = c.Workspace.Policy.Parse(text); err != nil {
			return err
		}
	}
	if c.Plugin.Tier != api.BuiltIn {
		why = "The plugin " + c.Plugin.Name + " asks: " + why
	}
	return c.Workspace.Policy.Request(c.Ctx, c.Scope, why, rules...)
}

func requestUnsandboxed(c *api.Call, line string) error {
	if err := mayLeaveSandbox(c); err != nil {
		return err
	}
	return c.Workspace.Shell.ApproveUnsandboxed(c.Ctx, c.Scope, shell.Command{Line: line})
}

// mayLeaveSandbox keeps --allow unsandboxed, which is meant for the model's commands, from freeing a confined plugin.
func mayLeaveSandbox(c *api.Call) error {
	for _, p := range append(slices.Clip(c.Callers), c.Plugin) {
		if p.Tier != api.BuiltIn && p.Tier != api.User {
			return fmt.Errorf("the plugin %s is untrusted, and cannot run a command outside the sandbox", p.Name)
		}
	}
	return nil
}

func setReadOnly(c *api.Call, on bool) error {
	if c.Depth > 0 {
		return errors.New("a sub-agent has its parent's mode, and cannot change it")
	}
	if !on && !c.Granted(api.WriteFiles) {
		return errors.New(`turning read-only mode off needs the "fs.write" capability`)
	}
	if c.Workspace.Shell.SetReadOnly(on) {
		policy.Warn(c.Scope, "ended the processes that commands had left running, since they could have changed files")
	}
	return nil
}
