package entries

import (
	"context"
	"errors"
	"fmt"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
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
			Name: "agent.run_all", Params: []string{"group"}, Needs: api.Model, Fails: true, Func: delegateAll,
			Doc: "Is `agent.run` for several tasks side by side. It returns their ends in the order of the tasks.",
		},
		{
			Name: "ctx.find_model", Params: []string{"pattern"}, Fails: true,
			Doc: "Returns the model that a pattern names, as for --model.",
			Func: func(c *api.Call, pattern string) (llm.Model, error) {
				return extension.Of(c).Models().Resolve(pattern)
			},
		},
		{
			Name: "ctx.resume_with", Params: []string{"args"},
			Doc: "In a command, records that if a crash cuts it off, resuming the session runs it again with these " +
				"arguments. A later prompt cancels that.",
			Func: func(c *api.Call, args string) error { return host.ResumeWith(c.Scope, api.ValidText(args)) },
		},
		{
			Name: "agent.depth",
			Doc:  "Returns 0 in the user's session, 1 in its children, and so on.",
			Func: func(c *api.Call) int { return c.Depth },
		},
		{
			Name: "agent.name",
			Doc:  "Returns the name that a child was given, such as its profile's. It may be empty.",
			Func: func(c *api.Call) string { return c.ChildName },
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
	if task.From != 0 && !c.Granted(api.History) && !c.Granted(api.Control) {
		return plugin.Delegated{}, api.MissingCapability("a child that begins with the conversation", api.History)
	}
	if !c.Granted(api.Tools) {
		task.Tools = []string{}
	}
	for _, text := range []*string{&task.Prompt, &task.Name, &task.Label, &task.Instructions} {
		*text = api.ValidText(*text)
	}
	child, err := extension.Delegate(c, task)
	if child.Outcome.Result != "" && errors.Is(err, context.Canceled) {
		return child, nil // an abort takes away neither the child's id nor an answer that it had reached
	}
	return child, err
}

// TaskGroup is tasks for children that run side by side.
type TaskGroup struct {
	Tasks []plugin.Delegation `json:"tasks"`
	OnEnd api.Func            `json:"on_end,omitzero" type:"fun(index: integer, child: smith.Delegated, ctx: smith.Context): boolean?" doc:"Called as each child ends. If it returns true, the rest are aborted."`
}

func delegateAll(c *api.Call, group TaskGroup) (children []plugin.Delegated, err error) {
	if len(group.Tasks) > limits.Children {
		return nil, fmt.Errorf("at most %d sub-agents can run at once", limits.Children)
	}
	ctx, stop := context.WithCancel(c.Ctx)
	defer stop()
	each := *c
	each.Ctx = ctx
	children = make([]plugin.Delegated, len(group.Tasks))
	ended := make(chan int)
	for i, task := range group.Tasks {
		go func() {
			var err error
			switch children[i], err = delegate(&each, task); {
			case err != nil && ctx.Err() != nil:
				children[i].Outcome = session.Outcome{Result: session.Aborted}
			case err != nil: // one that cannot run does not end the others
				children[i].Outcome = session.Outcome{Result: session.Failed, Error: err.Error()}
			}
			ended <- i
		}()
	}
	for range group.Tasks {
		i, enough := <-ended, false
		if group.OnEnd.Given() && ctx.Err() == nil {
			var nested *api.Call
			if nested, err = extension.NestedCall(c); err == nil {
				err = group.OnEnd.Call(nested, &enough, i+1, children[i])
			}
		}
		if enough || err != nil {
			stop()
		}
	}
	return children, err
}
