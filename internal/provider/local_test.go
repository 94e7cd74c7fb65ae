package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// A localServer answers its own API from a table, and counts the requests to its model.
type localServer struct {
	*httptest.Server
	loaded atomic.Bool
	chats  atomic.Int32
}

func serveLocally(t *testing.T, answers map[string]string) *localServer {
	s := &localServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch answer, known := answers[r.URL.Path]; {
		case r.URL.Path == "/v1/chat/completions":
			s.chats.Add(1)
			fmt.Fprint(w, wireNamed("chat").says("ok"))
		case r.URL.Path == "/api/generate":
			s.loaded.Store(true)
		case r.URL.Path == "/api/ps" && !s.loaded.Load():
			fmt.Fprint(w, `{"models":[]}`)
		case known:
			fmt.Fprint(w, answer)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func ollamaAnswers(window int) map[string]string {
	return map[string]string{
		"/v1/models": `{"data":[{"id":"nomic-embed:latest","owned_by":"library"},{"id":"m:latest","owned_by":"library"}]}`,
		"/api/show":  `{"capabilities":["completion","tools"]}`,
		"/api/ps": fmt.Sprintf(
			`{"models":[{"name":"other:latest","context_length":9},{"name":"m:latest","context_length":%d}]}`, window),
	}
}

func TestALocalServerIsAskedForItsContextSize(t *testing.T) {
	for kind, answers := range map[string]map[string]string{
		"ollama": ollamaAnswers(4096),
		"llamacpp": {
			"/v1/models": `{"data":[{"id":"file.gguf","owned_by":"llamacpp","meta":{"n_ctx_train":40960}}]}`,
			"/props":     `{"default_generation_settings":{"n_ctx":4096}}`,
		},
		"lmstudio": {
			"/v1/models":     `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"/api/v0/models": `{"data":[{"id":"m","state":"loaded","max_context_length":32768,"loaded_context_length":4096}]}`,
		},
		"vllm": {"/v1/models": `{"data":[{"id":"other","max_model_len":9},{"id":"m","owned_by":"vllm","max_model_len":4096}]}`},
	} {
		for _, ref := range []string{kind + "/m", "local/m"} {
			registry := newHome(t).open(provider.Options{BaseURL: serveLocally(t, answers).URL})
			if !check.Must(registry.Resolve(ref)).Provisional {
				t.Errorf("%s on %s is settled before its server was asked", ref, kind)
			}
			check.Must(connect(registry, ref).Stream(t.Context(), hello(), nil))
			if got := check.Must(registry.Resolve(ref)); got.ContextWindow != 4096 || got.MaxTokens != 2048 ||
				got.Provisional {
				t.Errorf("%s on %s is %+v", ref, kind, got)
			}
		}
	}
}

func TestTheUserMayLowerAServersContextSizeButNotRaiseIt(t *testing.T) {
	for set, want := range map[int]int{8000: 8000, 64000: 16384} {
		h := newHome(t).
			write("models.json", fmt.Sprintf(`{"providers": {"ollama": {"modelOverrides": {"m": {"contextWindow": %d}}}}}`, set))
		registry := h.open(provider.Options{BaseURL: serveLocally(t, ollamaAnswers(16384)).URL})
		check.Must(connect(registry, "ollama/m").Stream(t.Context(), hello(), nil))
		if got := check.Must(registry.Resolve("ollama/m")).ContextWindow; got != want {
			t.Errorf("with %d set: got %d", set, got)
		}
	}
}

func TestOllamaIsNotSentWhatItWouldDropOrRefuse(t *testing.T) {
	server := serveLocally(t, ollamaAnswers(4096))
	p := connect(newHome(t).open(provider.Options{BaseURL: server.URL}), "ollama/m")
	long, huge, wordy, thoughtful := hello(), hello(), hello(), hello()
	long.Messages = append(long.Messages, llm.TextMessage(llm.Assistant, strings.Repeat("word ", 4000)),
		long.Messages[0])
	huge.Messages[0] = llm.TextMessage(llm.User, strings.Repeat("word ", 4000))
	wordy.System = strings.Repeat("word ", 2600)
	for req, want := range map[*llm.Request]llm.Fault{long: llm.FaultOverflow, huge: llm.FaultOther,
		wordy: llm.FaultOther} {
		_, err := p.Stream(t.Context(), req, nil)
		if check.ErrorContains(t, err, "OLLAMA_CONTEXT_LENGTH"); fault(t, err).Fault != want ||
			server.chats.Load() != 0 {
			t.Errorf("got %v after %d requests", err, server.chats.Load())
		}
	}
	thoughtful.Thinking = "high"
	if body := payload(p, *thoughtful); gjson.Get(body, "{reasoning_effort,max_tokens}").Raw != `{"max_tokens":2048}` {
		t.Errorf("a small model that cannot think was sent %s", body)
	}
}

func TestANamedLocalServersModelsAreListed(t *testing.T) {
	models := newHome(t, "OLLAMA_BASE_URL="+serveLocally(t, ollamaAnswers(4096)).URL).open(provider.Options{}).Models()
	if len(models) != 1 || models[0].Ref() != "ollama/m:latest" {
		t.Errorf("got %+v", models)
	}
}

func FuzzALocalServersAnswers(f *testing.F) {
	f.Add(`{"data":[{"id":"m","max_model_len":-5}],"models":[{"name":"m","context_length":1e30}],"capabilities":[1]}`)
	f.Add(`<html>`)
	f.Fuzz(func(t *testing.T, answer string) {
		server := serveLocally(t, map[string]string{"/v1/models": answer, "/api/show": answer, "/api/ps": answer})
		registry := newHome(t).open(provider.Options{BaseURL: server.URL})
		_, _ = connect(registry, "ollama/m").Stream(t.Context(), hello(), nil)
		if got := check.Must(registry.Resolve("ollama/m")); got.ContextWindow <= 0 {
			t.Errorf("got %+v", got)
		}
	})
}
