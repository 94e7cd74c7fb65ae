package entries

import (
	"context"
	"errors"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

func childEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "agent.run", Params: []string{"task"}, Needs: api.Model, Fails: true, Func: delegate,
			Doc: "Runs a prompt in a child session, and waits for the answer. " +
				"Its progress, dialogs, cost and changes count as the caller's. " +
				"It has tools only if this plugin has the capability `tools`, and they are limited to this plugin's " +
				"capabilities.",
		},
		{
			Name: "agent.depth",
			Doc:  "Returns 0 in the user's session, 1 in its children, and so on.",
			Func: func(c *api.Call) int { return c.Depth },
		},
	}
}

func delegate(c *api.Call, task plugin.Delegation) (plugin.Delegated, error) {
	if err := api.CheckThinking(task.Thinking); err != nil {
		return plugin.Delegated{}, err
	}
	if task.Check = api.ValidText(task.Check); task.Check != "" {
		if err := mayRunCheck(c); err != nil {
			return plugin.Delegated{}, err
		}
	}
	if !c.Granted(api.Tools) {
		task.Tools = []string{}
	}
	task.Prompt, task.Name, task.Instructions = api.ValidText(
		task.Prompt,
	), api.ValidText(
		task.Name,
	), api.ValidText(task.Instructions)
	child, err := extension.Delegate(c, task)
	if child.Outcome.Result != "" && errors.Is(err, context.Canceled) {
		return child, nil // an abort takes away neither the child's id nor an answer that it had reached
	}
	return child, err
}
