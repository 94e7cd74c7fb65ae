package provider

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider/wire"
)

// The servers that people run for themselves.
const (
	ollama   = "ollama"
	llamaCpp = "llamacpp"
	lmStudio = "lmstudio"
	vLLM     = "vllm"
)

// ollamaWindow is what Ollama gives a model on most machines. Versions that do not report it use no more.
const ollamaWindow = 4096

// serverFacts is what a server reports about a model that it runs.
type serverFacts struct {
	// kind is one of the servers above, or local if it is none of them.
	kind string
	// window is zero, and the others are nil, where the server does not say.
	window            int
	reasoning, images *bool
}

// loadTimeout is how long a local server may take to load a model and report its context size. A large one is
// read from disk first.
const loadTimeout = 5 * time.Minute

// probe asks a server about a model, which may make it load the model. After an
// error the question is worth asking again.
func probe(ctx context.Context, server wire.Server, kind, id string) (serverFacts, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	models, err := listModels(ctx, server)
	if errors.Is(err, wire.ErrNoAnswer) { // one that is slow or has no list is not asked again
		return serverFacts{}, err
	}
	var entry wire.Listed
	if i := slices.IndexFunc(models, func(m wire.Listed) bool { return m.ID == id || m.ID == id+":latest" }); i >= 0 {
		entry = models[i]
	} else if len(models) == 1 && models[0].Owner == llamaCpp { // it answers to any name
		entry = models[0]
	}
	if kind == local {
		kind = kindOf(entry)
	}
	found := serverFacts{kind: kind, window: entry.ContextWindow}
	switch kind {
	case ollama:
		return found, found.probeOllama(ctx, server, cmp.Or(entry.ID, id))
	case lmStudio:
		return found, found.probeLMStudio(ctx, server, id)
	case llamaCpp:
		// The size is that of one slot. The model is named for a server that routes among several.
		props, _ := server.Call(ctx, "/props?model="+url.QueryEscape(id), nil)
		found.window = cmp.Or(wire.Window(props, "default_generation_settings.n_ctx"), found.window)
		found.images = flag(props.Get("modalities.vision"))
	}
	return found, ctx.Err()
}

// listTimeout is how long a local server may take to list its models.
const listTimeout = 5 * time.Second

// listModels returns a server's models that can chat: at least one, or an error.
func listModels(ctx context.Context, server wire.Server) ([]wire.Listed, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	models, err := server.Models(ctx)
	models = slices.DeleteFunc(models, func(m wire.Listed) bool { return strings.Contains(m.ID, "embed") })
	if err == nil && len(models) == 0 {
		err = errors.New("the server lists no model; load one there")
	}
	return models, err
}

// kindOf tells the kind of server from how it lists a model.
func kindOf(m wire.Listed) string {
	switch {
	case m.Owner == llamaCpp, m.Owner == vLLM:
		return m.Owner
	case m.Owner == "organization_owner":
		return lmStudio
	case m.ContextWindow == 0 && strings.Contains(m.ID, ":") &&
		(m.Owner == "library" || m.Owner != "" && strings.Contains(m.ID, m.Owner+"/")):
		return ollama
	}
	return local
}

// probeOllama loads the model, since Ollama decides the size of its context only then.
func (s *serverFacts) probeOllama(ctx context.Context, server wire.Server, id string) error {
	about, err := server.Call(ctx, "/api/show", map[string]any{"model": id})
	if err != nil {
		return err
	}
	if can := about.Get("capabilities"); can.IsArray() {
		s.reasoning, s.images = new(can.Get(`#(=="thinking")`).Exists()), new(can.Get(`#(=="vision")`).Exists())
	}
	// Another client may have loaded it with a size that our requests will not get.
	if _, err := server.Call(ctx, "/api/generate", map[string]any{"model": id, "stream": false}); err != nil {
		return err
	}
	running, err := server.Call(ctx, "/api/ps", nil)
	for _, m := range running.Get("models").Array() {
		if name := m.Get("name").Str; strings.EqualFold(name, id) || strings.EqualFold(name, id+":latest") {
			s.window = cmp.Or(wire.Window(m, "context_length"), ollamaWindow)
		}
	}
	return err
}

// probeLMStudio finds the size of a model that is loaded. The first request loads one that is not.
func (s *serverFacts) probeLMStudio(ctx context.Context, server wire.Server, id string) error {
	about, err := server.Call(ctx, "/api/v0/models", nil)
	for _, m := range about.Get("data").Array() {
		if m.Get("id").Str != id {
			continue
		}
		if m.Get("state").Str == "not-loaded" {
			return errors.New("the model is not loaded yet")
		}
		s.window = wire.Window(m, "loaded_context_length", "max_context_length")
		s.images = new(m.Get("type").Str == "vlm")
	}
	if errors.Is(err, wire.ErrNoAnswer) {
		return err
	}
	return ctx.Err()
}

func flag(value gjson.Result) *bool {
	if !value.IsBool() {
		return nil
	}
	return new(value.Bool())
}

// howToRaise says how to give a model a larger context.
func (s *serverFacts) howToRaise() string {
	return cmp.Or(map[string]string{
		ollama:   "restart Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise num_ctx if the model sets it",
		llamaCpp: "restart llama-server with --ctx-size 32768",
		lmStudio: "load the model with a longer context: `lms load --context-length 32768`",
		vLLM:     "restart vLLM with --max-model-len 32768",
	}[s.kind], "raise the context size on the server")
}
