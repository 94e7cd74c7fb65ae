package entries

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

func reloadEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "ctx.reload", Fails: true, Func: reload,
			Doc: "In a command, or in a tool whose plugin has `control`, loads the settings and plugins again, and " +
				"returns the warnings. The running command or round ends under the old plugins.",
		},
		{
			Name: "ctx.load_plugin", Params: []string{"path"}, Needs: api.ReadFiles, Fails: true, Func: loadPlugin,
			Doc: "In a command or a tool, asks the user to approve a plugin, and then loads it as it was read, from " +
				"the next round until the session closes. Returns its name.",
		},
	}
}

func reload(c *api.Call) ([]string, error) {
	if err := extension.CheckMayReload(c); err != nil {
		return nil, err
	}
	if c.Command == nil { // the model may have edited a plugin that gets what it declares
		if err := c.Plugin.RequireControl("reloading from a tool"); err != nil {
			return nil, err
		}
	}
	return extension.Reload(c)
}

func loadPlugin(c *api.Call, path string) (string, error) {
	if err := extension.CheckMayReload(c); err != nil {
		return "", err
	}
	resolved, err := fsAllowed(c, policy.Read, path)
	if err != nil {
		return "", err
	}
	read, err := extension.Of(c).Options.Read(c.Config, resolved)
	if err != nil {
		return "", err
	}
	p := read()
	if err := approvePlugin(c, p); err != nil {
		return "", err
	}
	return p.Name, extension.AddPlugin(c, read)
}

// approvePlugin asks each time, since no rule can stand for code that has not been written yet.
func approvePlugin(c *api.Call, p *api.Plugin) error {
	const approve = "Load it for this session"
	var message strings.Builder
	fmt.Fprintf(&message, "%s (hash %.12s) will be able to:", plain.Line(p.Source), p.Hash)
	if p.Tier != api.Untrusted {
		message.WriteString("\n- read the conversation, and send and rewrite prompts")
	}
	for _, grant := range p.Grants {
		message.WriteString("\n- " + plain.Line(api.DescribeGrant(grant)+" ("+grant+")"))
	}
	data, _ := json.Marshal(ui.DialogData{Items: []session.ListItem{ // strings always encode
		{Value: approve, Key: "y"}, {Value: policy.Refuse, Key: "n"},
	}})
	answer, asked := c.Scope.Ask(c.Ctx, session.Dialog{
		Kind: "permission", Title: "Load the plugin " + p.Name + "?", Message: message.String(),
		Options: []string{approve, policy.Refuse}, Data: data,
	})
	switch {
	case !asked:
		return fmt.Errorf("%s was not loaded: nobody is there to approve it; the user can run smith -e %s",
			p.Name, policy.Quote(p.Source))
	case answer.Cancelled || answer.Value != approve:
		return errors.New(p.Name + " was not loaded: the user refused it")
	}
	return nil
}
