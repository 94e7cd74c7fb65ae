package testmodel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// Key is the API key in [Server.Env]. The server takes any.
const Key = "test-model-key"

// Server serves a [Model] on a loopback port. The path chooses the wire.
type Server struct {
	*Model
	// URL is the base URL for every wire.
	URL string

	http *httptest.Server
	stop context.CancelFunc
}

// Start serves a script until the test ends. The test fails if a request is refused.
func Start(t testing.TB, script string) *Server {
	t.Helper()
	s := Serve(New(t, script))
	t.Cleanup(s.Close)
	return s
}

// Serve serves a model until Close. The zero Model has an empty script.
func Serve(m *Model) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{Model: m, stop: stop}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.handle))
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	s.URL = s.http.URL + "/v1"
	return s
}

// Close ends the replies in progress and stops the server.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

// Env points the providers anthropic, openai and google at the server. Chat
// Completions is the provider local, with URL as its base URL.
func (s *Server) Env() []string {
	var env []string
	for _, name := range []string{"ANTHROPIC", "OPENAI", "GEMINI"} {
		env = append(env, name+"_API_KEY="+Key, name+"_BASE_URL="+s.URL)
	}
	return env
}

// A wire reads one request and writes its reply.
type wire interface {
	parse(body gjson.Result, into *Request) error
	// open, add and end bracket each block; end is given the whole of it.
	open(first llm.Delta)
	add(llm.Delta)
	end(index int, whole llm.Block)
	finish(*llm.Message)
	// failure is an error as a body, or as an event.
	failure(*llm.Error) object
}

type object = map[string]any

func route(path string, out *events) (llm.Wire, wire) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return llm.AnthropicMessages, &messagesWire{events: out}
	case strings.HasSuffix(path, "/responses"):
		return llm.OpenAIResponses, &responsesWire{events: out}
	case strings.HasSuffix(path, "/chat/completions"):
		return llm.ChatCompletions, &chatWire{events: out}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		_, model, _ := strings.Cut(strings.TrimSuffix(path, ":streamGenerateContent"), "/models/")
		return llm.Gemini, &geminiWire{events: out, model: model}
	}
	return "", nil
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	out := &events{w: w}
	name, format := route(r.URL.Path, out)
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/models") {
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
		return
	}
	if r.Method != http.MethodPost || format == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client is gone
	}
	req := &Request{Wire: name, Header: r.Header, Body: body}
	if err = json.Unmarshal(body, &struct{}{}); err == nil {
		err = format.parse(gjson.ParseBytes(body), req)
	}
	relay := relay{wire: format, index: -1}
	message, err := s.answer(r.Context(), req, err, relay.delta)
	var failure *llm.Error
	switch {
	case err == nil:
		relay.endBlock()
		format.finish(message)
	case !errors.As(err, &failure) || failure.Fault == llm.FaultConnection:
		panic(http.ErrAbortHandler)
	case out.started:
		out.send(format.failure(failure))
	default:
		if failure.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.FormatFloat(failure.RetryAfter.Seconds(), 'f', -1, 64))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(failure.Status)
		_ = json.NewEncoder(w).Encode(format.failure(failure))
	}
}

// relay tells a wire where blocks begin and end.
type relay struct {
	wire  wire
	index int
	first llm.Delta
	text  strings.Builder
}

func (r *relay) delta(d llm.Delta) {
	if d.Block != r.index {
		r.endBlock()
		r.index, r.first = d.Block, d
		r.wire.open(d)
	}
	r.text.WriteString(d.Text)
	r.wire.add(d)
}

func (r *relay) endBlock() {
	if r.index >= 0 {
		r.wire.end(r.index, llm.Block{Type: r.first.Type, ID: r.first.ID, Name: r.first.Name, Text: r.text.String()})
	}
	r.text.Reset()
}

// events writes server-sent events, each at once.
type events struct {
	w       http.ResponseWriter
	started bool
}

func (e *events) send(event object) {
	data, _ := json.Marshal(event)
	name, _ := event["type"].(string)
	e.raw(name, data)
}

func (e *events) raw(name string, data []byte) {
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "text/event-stream")
	}
	if name != "" {
		fmt.Fprintf(e.w, "event: %s\n", name)
	}
	fmt.Fprintf(e.w, "data: %s\n\n", data)
	_ = http.NewResponseController(e.w).Flush()
}
