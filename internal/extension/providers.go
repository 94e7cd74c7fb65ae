package extension

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider"
	"smith.example/smith/llm"
)

// ProviderSpec describes a provider of models.
type ProviderSpec struct {
	Name   string      `json:"name" doc:"What comes before the slash in its models' names."`
	Models []ModelSpec `json:"models" type:"(string|smith.ModelSpec)[]"`
	Stream api.Func    `json:"stream,omitzero" type:"fun(request: smith.ProviderRequest, ctx: smith.Context): (string|smith.ProviderReply|nil), string?" doc:"Answers one request. It may call ctx.emit as the reply grows; if it then returns nothing, the pieces are the reply."`

	Wire    llm.Wire          `json:"wire,omitempty" type:"\"openai-completions\"|\"openai-responses\"|\"anthropic-messages\"|\"google-generative-ai\"" doc:"The format that base_url speaks. The default is the first."`
	BaseURL string            `json:"base_url,omitempty" doc:"In place of stream, the server that smith sends the requests to. It needs the capability http:HOST."`
	APIKey  string            `json:"api_key,omitempty" doc:"The server's key. None of the user's own is sent."`
	Headers map[string]string `json:"headers,omitempty" doc:"Further headers for the server."`

	Login *provider.Login `json:"login,omitempty" doc:"Lists the provider in /login and smith auth login. An empty table asks for a key."`
	Owner *api.Plugin     `json:"-"`
}

// HasBuiltInName reports whether one of smith's own providers has the same name.
func (s *ProviderSpec) HasBuiltInName() bool { return provider.IsBuiltIn(s.Name) }

// ForgetLogins deletes the keys and sign-ins of a plugin's providers.
func ForgetLogins(c *config.Config, p *api.Plugin) error {
	return provider.ForgetPlugin(c, p.Identity(c))
}

// ModelSpec describes a model of a plugin's provider.
type ModelSpec struct {
	ID            string    `json:"id" shorthand:"true"`
	Name          string    `json:"name,omitempty"`
	ContextWindow int       `json:"context_window,omitzero"`
	MaxTokens     int       `json:"max_tokens,omitzero"`
	Reasoning     bool      `json:"reasoning,omitzero"`
	Images        bool      `json:"images,omitzero"`
	Price         llm.Price `json:"price,omitzero" doc:"US dollars per million tokens."`
}

// ProviderRequest is all that a model is sent.
type ProviderRequest struct {
	llm.Request
	APIKey string `json:"api_key,omitempty" doc:"For a provider with a login, the user's key or current token."`
}

// ProviderReply is a model's whole reply, or why there is none.
type ProviderReply struct {
	Content []llm.Block    `json:"content,omitempty" shorthand:"true" type:"string|smith.Block[]" doc:"A tool call is a block of type tool_call, with a name and its arguments as JSON in text. It needs the capability control."`
	Usage   llm.Usage      `json:"usage,omitzero"`
	Stop    llm.StopReason `json:"stop,omitempty" type:"\"length\"" doc:"Set it if the reply was cut off."`
	Error   string         `json:"error,omitempty" doc:"Why the request failed."`
	Fault   llm.Fault      `json:"fault,omitempty" type:"\"rate limit\"|\"overloaded\"|\"connection\"|\"overflow\"|\"auth\"" doc:"The kind of failure. The first three are retried, and overflow compacts."`
}

// pluginProvider sends each request to the plugin that has its provider by then.
type pluginProvider struct{ runtime *Runtime }

func (p pluginProvider) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	g, release := p.runtime.acquire()
	defer release()
	spec := ProviderKind.Find(g.Registry, req.Model.Provider)
	if spec == nil || !spec.Stream.Given() {
		return nil, fmt.Errorf("no plugin has the provider %s any more; choose another model", req.Model.Provider)
	}
	request := &ProviderRequest{Request: *req}
	var err error
	if login := g.login(spec); login != nil {
		if request.APIKey, err = login.Key(ctx, g.Config(), ""); err != nil {
			return nil, err
		}
	}
	// A plugin may call back on any goroutine, and emit must be called on this one.
	deltas, done := make(chan llm.Delta), make(chan struct{})
	w := &api.Work{Emit: func(delta llm.Delta) {
		select {
		case deltas <- delta:
		case <-done:
		}
	}}
	var reply ProviderReply
	go func() {
		defer close(done)
		err = g.RunDetached(ctx, string(ProviderKind), w,
			func(c *api.Call) error { return spec.Stream.Call(c, &reply, request) })
	}()
	streamed := relayDeltas(deltas, done, emit)
	switch {
	case err == nil:
		return reply.message(req, streamed)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, &llm.Error{Fault: llm.FaultOther, Message: api.Blame(spec.Stream.Plugin, err).Error()}
}

// relayDeltas numbers deltas by their blocks and emits them, and returns those blocks when done.
func relayDeltas(deltas <-chan llm.Delta, done <-chan struct{}, emit func(llm.Delta)) (blocks []llm.Block) {
	var text strings.Builder // of the last block
	for {
		select {
		case delta := <-deltas:
			if len(blocks) == 0 || blocks[len(blocks)-1].Type != delta.Type {
				blocks = append(blocks, llm.Block{Type: delta.Type})
				text.Reset()
			}
			text.WriteString(delta.Text)
			delta.Block = len(blocks) - 1
			blocks[delta.Block].Text = text.String()
			emit(delta)
		case <-done:
			return blocks
		}
	}
}

func (r *ProviderReply) message(req *llm.Request, streamed []llm.Block) (*llm.Message, error) {
	if r.Error != "" {
		return nil, &llm.Error{
			Fault:   cmp.Or(r.Fault, llm.FaultOther),
			Message: plain.Excerpt(r.Error, limits.PluginErrorChars),
		}
	}
	r.Usage.Cost = cmp.Or(r.Usage.Cost, req.Model.Price.Cost(r.Usage))
	m := &llm.Message{
		Role:     llm.Assistant,
		Content:  r.Content,
		Provider: req.Model.Provider,
		Model:    req.Model.ID,
		Stop:     llm.StopEnd,
	}
	if r.Usage != (llm.Usage{}) {
		m.Usage = &r.Usage
	}
	if len(m.Content) == 0 {
		m.Content = streamed
	}
	for i := range m.Content {
		if block := &m.Content[i]; block.Type == llm.ToolCall {
			block.ID = cmp.Or(block.ID, "call_"+rand.Text())
			m.Stop = llm.StopToolUse
		}
	}
	if r.Stop == llm.StopLength {
		m.Stop = r.Stop
	}
	api.SanitizeMessage(m)
	return m, nil
}
