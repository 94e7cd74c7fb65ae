package entries

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// SendOptions says when a prompt reaches a busy agent.
type SendOptions struct {
	DeliverAs session.Delivery `json:"deliver_as,omitempty" type:"\"steer\"|\"follow_up\"" doc:"After the running tool calls, or (the default) when the agent would stop."`
}

// ModelRequest is a model call outside the conversation.
type ModelRequest struct {
	Prompt    string            `json:"prompt,omitempty" shorthand:"true" doc:"A last message from the user."`
	Messages  []*llm.Message    `json:"messages,omitempty" doc:"The messages before it."`
	System    string            `json:"system,omitempty" doc:"The system prompt."`
	Model     string            `json:"model,omitempty" doc:"A pattern. The default is the session's model."`
	Thinking  llm.ThinkingLevel `json:"thinking,omitempty"`
	MaxTokens int               `json:"max_tokens,omitzero"`
	WebSearch bool              `json:"web_search,omitzero" doc:"Has the provider search the web. It needs the capability http, and the rule net:web-search. The reply's message lists its sources."`
}

// ModelReply is the answer to a [ModelRequest].
type ModelReply struct {
	Text    string         `json:"text"`
	Stop    llm.StopReason `json:"stop" doc:"It is length if the reply was cut off."`
	Usage   *llm.Usage     `json:"usage,omitempty"`
	Message *llm.Message   `json:"message" doc:"The whole reply."`
}

func actionEntries() []api.Entry {
	entries := []api.Entry{
		{
			Name: "send_user_message", Params: []string{"content string|smith.Block[]", "options?"},
			Func: sendUserMessage,
			Doc:  "Submits a prompt, and returns without waiting for the answer. It is never treated as a command.",
		},
		{
			Name: "send_message", Params: []string{"note"}, Func: sendMessage,
			Doc: "Adds a note to history for the model to see. It does not start a round.",
		},
		{
			Name: "append_entry", Params: []string{"type", "data?"}, Func: appendEntry,
			Doc: "Adds data to history that no model sees.",
		},
		{
			Name: "set_session_name", Doc: "Names the session.", Params: []string{"name"}, Fails: true,
			Func: func(c *api.Call, name string) error {
				_, err := act(c, session.Action{Kind: session.Name, Text: api.ValidText(name)})
				return err
			},
		},
		{
			Name: "set_model", Params: []string{"pattern"}, Fails: true,
			Doc:  "Changes the session's model, from the next round.",
			Func: func(c *api.Call, pattern string) error { return configure(c, session.Settings{Model: pattern}) },
		},
		{
			Name: "set_thinking_level", Params: []string{"level"}, Fails: true, Func: setThinkingLevel,
			Doc: "Changes how hard the model reasons, from the next round.",
		},
	}
	return append(alsoOnContext(entries),
		api.Entry{
			Name: "get_thinking_level", Untrusted: api.History,
			Doc:  "Returns the thinking level, which is empty if the provider chooses.",
			Func: func(c *api.Call) llm.ThinkingLevel { return c.Scope.Settings().Thinking },
		},
		api.Entry{
			Name: "get_thinking_levels", Untrusted: api.Open, Phase: api.Pure,
			Doc:  "Lists the thinking levels, from least to most.",
			Func: func(*api.Call) []llm.ThinkingLevel { return llm.ThinkingLevels() },
		},
		api.Entry{
			Name: "get_session_name", Untrusted: api.History,
			Func: fromSnapshot(func(now *session.Snapshot) string { return now.Info.Name }),
			Doc:  "Returns the session's name, which may be empty.",
		},
		api.Entry{
			Name: "set_check", Params: []string{"command"}, Needs: api.Exec, Fails: true, Func: setCheck,
			Doc: "Sets the command that must pass before a run is done, as /until does. `off` removes it.",
		},
		api.Entry{
			Name: "set_label", Params: []string{"entry", "label?"}, Fails: true, Func: setLabel,
			Doc: "Labels an entry; nil removes its label.",
		},
		api.Entry{
			Name: "model.complete", Params: []string{"request"}, Needs: api.Model, Untrusted: api.Open, Fails: true,
			Func: complete,
			Doc: "Asks a model, outside the conversation and with retries. The cost is the session's. " +
				"A provider's failure begins with its kind, such as `overflow: `.",
		},
		api.Entry{
			Name: "model.follow_up", Params: []string{"prompt", "through?"}, Needs: api.Model, Untrusted: api.History,
			Fails: true,
			Func: func(c *api.Call, prompt string, through session.EntryID) (ModelReply, error) {
				return modelReply(c.Scope.FollowUp(c.Ctx, api.ValidText(prompt), through))
			},
			Doc: "Is `model.complete` with the conversation's last request before the prompt, read from the " +
				"provider's cache. History does not change, and no call is run. It fails at no cost if that " +
				"request is not cached, or ends before the entry `through`.",
		},
	)
}

func act(c *api.Call, action session.Action) (session.Receipt, error) {
	return session.Act(c.Ctx, c.Scope.Session(), action)
}

func configure(c *api.Call, settings session.Settings) error {
	_, err := act(c, session.Action{Kind: session.Configure, Settings: &settings})
	return err
}

func setThinkingLevel(c *api.Call, level llm.ThinkingLevel) error {
	if err := api.CheckThinking(level); err != nil {
		return err
	}
	return configure(c, session.Settings{Thinking: level})
}

func setCheck(c *api.Call, command string) error {
	if err := mayRunCheck(c); err != nil {
		return err
	}
	return configure(c, session.Settings{Check: cmp.Or(api.ValidText(command), session.NoCheck)})
}

// mayRunCheck refuses a plugin that could not run the command itself.
func mayRunCheck(c *api.Call) error {
	if within, _ := c.GrantedFor(api.Exec, ""); !within {
		return api.MissingCapability("setting a check", api.Exec)
	}
	return nil
}

func setLabel(c *api.Call, entry session.EntryID, label string) error {
	_, err := act(c, session.Action{Kind: session.Label, Entry: entry, Text: api.ValidText(label)})
	return err
}

func sendUserMessage(c *api.Call, content []llm.Block, options SendOptions) error {
	message := llm.Message{Content: content}
	api.SanitizeMessage(&message)
	prompt := session.Submission{Text: message.Text(), Literal: true, Delivery: options.DeliverAs}
	prompt.Images = slices.DeleteFunc(content, func(block llm.Block) bool { return block.Type != llm.Image })
	child, err := extension.NestedCall(c)
	if err != nil {
		return err
	}
	if c.Command != nil {
		return c.Command.Send(child, prompt)
	}
	_, err = c.Scope.Session().Submit(child.Ctx, prompt)
	return err
}

func sendMessage(c *api.Call, note plugin.Note) error {
	_, err := act(c, session.Action{
		Kind:    session.Append,
		Entries: []session.Entry{api.NoteEntry(api.WithDefaultType(c.Plugin, note)[0])},
	})
	return err
}

func appendEntry(c *api.Call, entryType string, data json.RawMessage) error {
	_, err := act(c, session.Action{
		Kind:    session.Append,
		Entries: []session.Entry{{Kind: session.CustomEntry, Type: api.ValidText(entryType), Data: data}},
	})
	return err
}

func complete(c *api.Call, request ModelRequest) (reply ModelReply, err error) {
	req := llm.Request{
		System:    api.ValidText(request.System),
		Messages:  request.Messages,
		Thinking:  request.Thinking,
		MaxTokens: request.MaxTokens,
	}
	if request.Prompt != "" {
		req.Messages = append(req.Messages, llm.TextMessage(llm.User, request.Prompt))
	}
	if err := errors.Join(api.CheckThinking(req.Thinking), api.PrepareMessages(req.Messages)); err != nil {
		return reply, err
	}
	if err := api.CheckToolPairs(req.Messages); err != nil {
		return reply, err
	}
	if request.Model != "" {
		if req.Model, err = extension.Of(c).Models().Resolve(request.Model); err != nil {
			return reply, err
		}
	}
	if req.WebSearch = request.WebSearch; req.WebSearch {
		if err := permitSearch(c, &req); err != nil {
			return reply, err
		}
	}
	return modelReply(c.Scope.Complete(c.Ctx, req))
}

// permitSearch treats a search as the network, since its words leave for other sites.
func permitSearch(c *api.Call, req *llm.Request) error {
	model := req.Model
	if model.ID == "" {
		model = c.Scope.Model()
	}
	if !model.WebSearch {
		return fmt.Errorf("the provider of %s does not search the web", model.Ref())
	} else if !c.Granted(api.HTTP) {
		return errors.New(`searching the web needs the "http" capability`)
	}
	query := ""
	if len(req.Messages) > 0 {
		query = req.Messages[len(req.Messages)-1].Text()
	}
	why := fmt.Sprintf("%s is to search the web for: %s", model.Provider, plain.Excerpt(query, 500))
	return c.Workspace.Policy.Request(c.Ctx, c.Scope, why, "net:web-search")
}

func modelReply(message *llm.Message, err error) (reply ModelReply, _ error) {
	if failure, classified := errors.AsType[*llm.Error](err); classified {
		return reply, fmt.Errorf("%s: %w", failure.Fault, err)
	} else if err != nil {
		return reply, err
	}
	return ModelReply{message.Text(), message.Stop, message.Usage, message}, nil
}
