package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/provider/anthropic"
	"smith.example/smith/internal/provider/chat"
	"smith.example/smith/internal/provider/gemini"
	"smith.example/smith/internal/provider/login"
	"smith.example/smith/internal/provider/responses"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// A testWire is a wire, a model that speaks it, and its shortest whole reply.
type testWire struct {
	name, model, list string
	format            func(*wire.Target) wire.Format
	// delta is an event with the text %s, and end closes the stream.
	delta, end string
}

func wires() []testWire {
	return []testWire{
		{
			"anthropic",
			"anthropic/claude-sonnet-4-6",
			"messages",
			anthropic.New,
			"event: content_block_delta\n" + event(
				`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}}`),
			event(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`) + event(`{"type":"message_stop"}`),
		},
		{
			"responses",
			"openai/gpt-5",
			"input",
			responses.New,
			"event: response.output_text.delta\n" + event(
				`{"type":"response.output_text.delta","sequence_number":1234,"item_id":"msg_0123456789","output_index":0,"content_index":0,"delta":"%s"}`),
			event(`{"type":"response.completed","response":{"status":"completed"}}`),
		},
		{
			"chat",
			"openrouter/anthropic/claude-sonnet-4.6",
			"messages",
			chat.New,
			event(
				`{"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1800000000,"model":"some-model","choices":[{"index":0,"delta":{"content":"%s"},"finish_reason":null}]}`),
			event(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`) + event("[DONE]"),
		},
		{
			"gemini",
			"google/gemini-3-pro-preview",
			"contents",
			gemini.New,
			event(
				`{"candidates": [{"content": {"parts": [{"text": "%s"}],"role": "model"},"index": 0}],"usageMetadata": {"promptTokenCount": 13,"totalTokenCount": 13},"modelVersion": "some-model"}`),
			event(`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":1}}`),
		},
	}
}

func event(data string) string { return "data: " + data + "\n\n" }

func (w testWire) says(text string) string { return fmt.Sprintf(w.delta, text) + w.end }

func eachWire(t *testing.T, test func(*testing.T, testWire)) {
	for _, w := range wires() {
		t.Run(w.name, func(t *testing.T) { test(t, w) })
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// inMemory returns a client whose response arrives in exactly the reads that body gives.
func (w testWire) inMemory(status int, body io.Reader) llm.Provider {
	transport := &http.Transport{}
	transport.RegisterProtocol("http", roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}, nil
	}))
	target := &wire.Target{Model: llm.Model{Provider: "p", ID: "m"}}
	return check.Must(wire.NewClient(target, w.format(target), wire.Server{
		BaseURL: "http://model.invalid", Idle: time.Hour,
		Transport: func() (*http.Transport, error) { return transport, nil },
		Access:    func(context.Context, bool) (wire.Access, error) { return wire.Access{}, nil },
	}))
}

// resend returns the request in which a reply goes back to the model that made it.
func (w testWire) resend(reply *llm.Message) string {
	req := hello()
	req.Messages = append(req.Messages, reply)
	return payload(w.inMemory(0, nil), *req)
}

// decode returns what a client makes of a response. It fails the test unless
// the reply is its deltas joined.
func (w testWire) decode(t testing.TB, status int, body io.Reader) (*llm.Message, error) {
	t.Helper()
	client, req := w.inMemory(status, body), hello()
	req.Tools = []llm.Tool{{Name: "read", Parameters: []byte(`{"type":"object"}`)}}
	var joined []llm.Block
	reply, err := client.Stream(context.Background(), req, func(d llm.Delta) {
		if d.Block == len(joined) {
			joined = append(joined, llm.Block{Type: d.Type, ID: d.ID})
		}
		joined[d.Block].Text += d.Text
	})
	var blocks []llm.Block
	if reply != nil {
		blocks = reply.Content
	}
	if len(blocks) != len(joined) {
		t.Fatalf("the reply has %d blocks, and its deltas %d", len(blocks), len(joined))
	}
	ids := map[string]bool{"": true}
	for i, b := range blocks {
		reclassified := b.Type == llm.Thinking && joined[i].Type == llm.Text
		if b.Type != joined[i].Type && !reclassified || b.Text != joined[i].Text || b.ID != joined[i].ID ||
			!utf8.ValidString(b.Text+b.ID+b.Name+b.Signature) {
			t.Fatalf("block %d is %+v, and its deltas give %+v", i, b, joined[i])
		}
		if b.Type == llm.ToolCall && ids[b.ID] {
			t.Fatalf("the call id %q is empty or repeated", b.ID)
		}
		ids[b.ID] = true
	}
	return reply, err
}

func hello() *llm.Request {
	return &llm.Request{Messages: []*llm.Message{llm.TextMessage(llm.User, "hello")}, CacheKey: "key"}
}

func fault(t testing.TB, err error) *llm.Error {
	t.Helper()
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok {
		t.Fatalf("got %v, want an *llm.Error", err)
	}
	return failed
}

// nowhere is the address of a server that finds nothing.
var nowhere string

func TestMain(m *testing.M) {
	login.RunHelper()
	if len(os.Args) > 2 && os.Args[1] == "ask" { // as a smith that is to be killed
		_, _ = ask(&home{os.Args[2], os.Environ()}, "chatgpt")
		return
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	nowhere = server.URL
	m.Run()
}

// A home is a user's directory and environment.
type home struct {
	dir string
	env []string
}

func newHome(t testing.TB, env ...string) *home {
	dir := t.TempDir()
	return &home{dir, append([]string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}, env...)}
}

func (h *home) path(name string) string { return filepath.Join(h.dir, ".config", "smith", name) }

func (h *home) write(name, text string) *home {
	if err := errors.Join(os.MkdirAll(h.path(""), 0o700), os.WriteFile(h.path(name), []byte(text), 0o644)); err != nil {
		panic(err)
	}
	return h
}

func (h *home) config() *config.Config { return check.Must(config.Load(h.dir, h.env, nil, nil)) }

func (h *home) open(options provider.Options) *provider.Registry {
	return check.Must(provider.Open(h.config(), options))
}

func connect(registry *provider.Registry, pattern string) llm.Provider {
	return check.Must(registry.Provider(check.Must(registry.Resolve(pattern))))
}

// A recorder is a server that gives one answer, and keeps the last request.
type recorder struct {
	*httptest.Server
	mu      sync.Mutex
	request *http.Request
	body    string
}

func record(t testing.TB, status int, answer string) *recorder {
	r := &recorder{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.request, r.body = request, string(body)
		r.mu.Unlock()
		w.WriteHeader(status)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) last() (*http.Request, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.request, r.body
}

// payload returns the body that a provider would send, without sending it.
func payload(p llm.Provider, req llm.Request) (body string) {
	req.OnPayload = func(b []byte) ([]byte, error) {
		body = string(b)
		return nil, errors.ErrUnsupported
	}
	_, _ = p.Stream(context.Background(), &req, nil)
	return body
}

// offline returns a provider for a model, at a server that knows nothing.
func (h *home) offline(model string) llm.Provider {
	return connect(h.open(offlineOptions()), model)
}

func offlineOptions() provider.Options { return provider.Options{BaseURL: nowhere} }

func wireNamed(name string) testWire {
	return wires()[slices.IndexFunc(wires(), func(w testWire) bool { return w.name == name })]
}
