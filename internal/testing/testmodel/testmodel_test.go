package testmodel_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
)

// ask sends a transcript, with one tool on offer.
type ask func(ctx context.Context, messages ...*llm.Message) (*llm.Message, error)

// onEveryWire runs a test in process, and through smith's adapter for each wire.
func onEveryWire(t *testing.T, script string, test func(*testing.T, *testmodel.Model, ask)) {
	for _, name := range []string{"direct", "anthropic/scripted", "openai/scripted", "local/scripted",
		"google/scripted"} {
		t.Run(name, func(t *testing.T) {
			server := testmodel.Start(t, script)
			p, model := llm.Provider(server.Model), llm.Model{ID: "scripted"}
			if name != "direct" {
				p, model = connect(t, server, name)
			}
			test(t, server.Model, func(ctx context.Context, messages ...*llm.Message) (*llm.Message, error) {
				req := &llm.Request{
					Model:    model,
					System:   "Be brief.",
					Tools:    []llm.Tool{{Name: "read"}},
					Messages: messages,
				}
				return p.Stream(ctx, req, func(llm.Delta) {})
			})
		})
	}
}

func connect(t *testing.T, server *testmodel.Server, name string) (llm.Provider, llm.Model) {
	c, err := config.Load(t.TempDir(), append(server.Env(), "HOME="+t.TempDir()), nil, nil)
	check.NoError(t, err)
	registry, err := provider.Open(c, provider.Options{BaseURL: server.URL})
	check.NoError(t, err)
	model, err := registry.Resolve(name)
	check.NoError(t, err)
	p, err := registry.Provider(model)
	check.NoError(t, err)
	return p, model
}

func user(text string) *llm.Message { return llm.TextMessage(llm.User, text) }

func TestARoundReadsTheSameOnEveryWire(t *testing.T) {
	const script = `
		think Let me look.
		say "One\ntwo "
		say three.
		call read {"path":"a b"}
		usage 10 20 30
		---
		when nothing like this
		say Wrong.
		---
		say Cut sh
		length`
	const want = "model: scripted\ntools: read\nsystem: Be brief.\nuser: go\nthinking: Let me look.\n" +
		"assistant: One\ntwo three.\ncall: read {\"path\":\"a b\"}\nresult: found\n"
	onEveryWire(t, script, func(t *testing.T, m *testmodel.Model, ask ask) {
		reply, err := ask(t.Context(), user("go"))
		check.NoError(t, err)
		if u := reply.Usage; reply.Stop != llm.StopToolUse || u.Input != 10 || u.Output != 20 || u.CacheRead != 30 {
			t.Errorf("stop %q, usage %+v", reply.Stop, u)
		}
		result := llm.TextMessage(llm.ToolResult, "found")
		result.CallID, result.ToolName = reply.Calls()[0].ID, "read"
		reply, err = ask(t.Context(), user("go"), reply, result)
		check.NoError(t, err)
		if reply.Stop != llm.StopLength || reply.Text() != "Cut sh" {
			t.Errorf("second reply: %+v", reply)
		}
		if got := m.Requests()[1].String(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestFailuresHaveTheirFault(t *testing.T) {
	const script = "error 429\nretry-after 2s\n---\nerror 401\n---\noverflow\n---\nsay a\nerror 529\n---\nsay " +
		"a\ncut\n---\nerror 400 no"
	onEveryWire(t, script, func(t *testing.T, _ *testmodel.Model, ask ask) {
		for _, want := range []llm.Fault{llm.FaultRateLimit, llm.FaultAuth, llm.FaultOverflow, llm.FaultOverloaded,
			llm.FaultConnection, llm.FaultOther} {
			_, err := ask(t.Context(), user("go"))
			got, ok := errors.AsType[*llm.Error](err)
			if !ok || got.Fault != want || want == llm.FaultRateLimit && got.RetryAfter != 2*time.Second {
				t.Errorf("got %#v, want %s", err, want)
			}
		}
	})
}

func TestGatesHoldAReplyAndHangsEndWithTheClient(t *testing.T) {
	onEveryWire(
		t,
		"say a\ngate one\nsay b\n---\nsay a\ngate two\nhang",
		func(t *testing.T, m *testmodel.Model, ask ask) {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				<-m.Reached("one")
				m.Release("one")
				<-m.Reached("two")
				m.Release("two")
				cancel()
			}()
			if reply, err := ask(ctx, user("go")); err != nil || reply.Text() != "ab" {
				t.Fatal(reply, err)
			}
			if _, err := ask(ctx, user("go")); err == nil {
				t.Error("a hung reply finished")
			}
		},
	)
}

func TestARequestWithoutToolsGetsASummary(t *testing.T) {
	m := testmodel.New(t, "say No.\n---\nsummary\ntimes 2\nsay Mine.")
	for _, want := range []string{"Mine.", "Mine.", testmodel.Summary} {
		reply, err := m.Stream(t.Context(), &llm.Request{Messages: []*llm.Message{user("sum up")}}, func(llm.Delta) {})
		if err != nil || reply.Text() != want {
			t.Errorf("got %q, %v; want %q", reply.Text(), err, want)
		}
	}
}

func TestMalformedTranscriptsAreRefused(t *testing.T) {
	const (
		said   = `{"role":"user","content":"hi"}`
		called = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	for want, messages := range map[string][]string{
		"first message":     {called, result},
		"has no result":     {said, called},
		"before the result": {said, called, said, result},
		"not the next":      {said, called, result, result},
		"is empty":          {said, `{"role":"assistant","content":""}`, said},
		"repeated id":       {said, called, result, called, result},
		"model's own":       {said, `{"role":"assistant","content":"x"}`},
		"invalid character": {"nonsense"},
	} {
		server := testmodel.Serve(&testmodel.Model{})
		body := strings.NewReader(`{"messages":[` + strings.Join(messages, ",") + `]}`)
		response, err := http.Post(server.URL+"/chat/completions", "application/json", body)
		check.NoError(t, err)
		check.NoError(t, response.Body.Close())
		server.Close()
		if err := server.Err(); response.StatusCode != http.StatusBadRequest || err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: status %d, %v", want, response.StatusCode, err)
		}
	}
}
