package app_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

// onOllama puts a rig's script behind Ollama's API. The test fails on a request that Ollama would cut.
func onOllama(r *rig, script string, window int) *testmodel.Server {
	model := testmodel.Start(r, script)
	address, err := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	if err != nil {
		r.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/api/") {
			fmt.Fprintf(w, `{"models": [{"name": "scripted:latest", "context_length": %d}]}`, window)
			return
		}
		body, _ := io.ReadAll(request.Body)
		if len(body)/4 > window {
			r.Errorf("a request of %d bytes does not fit", len(body))
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, request)
	}))
	r.Cleanup(server.Close)
	r.Options.Model, r.Options.Models = "ollama/scripted", app.ModelOptions{BaseURL: server.URL}
	return model
}

func TestALongTaskFitsOllamasSmallWindow(t *testing.T) {
	r := newRig(t, "", bulk(1200))
	model := onOllama(r, "times 20\ncall bulk {}\n---\nsay finished", 4096)
	check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
	if compactions := len(model.Requests()) - 21; compactions < 2 || compactions > 10 {
		t.Errorf("%d compactions", compactions)
	}
	r.CheckReplay()
}

// The first round of a new process must not be planned for a guessed window.
func TestAContinuedSessionCompactsForTheRealWindowAtOnce(t *testing.T) {
	r := newRig(t, "")
	model := onOllama(r, "times 0\nsay noted", 40_000)
	first := r.OpenLatest()
	for range 3 {
		first.Ask(strings.Repeat("word ", 6000))
	}
	check.NoError(t, first.Close())
	before := len(model.Requests())
	r.Options.Settings = map[string]any{"compaction": map[string]any{"reserveTokens": 20_000}}
	r.OpenLatest().Ask("next")
	if requests := len(model.Requests()) - before; requests < 2 {
		t.Errorf("%d requests, so none was for a summary", requests)
	}
}

func TestAWindowTooSmallToWorkInFailsWithAdvice(t *testing.T) {
	r := newRig(t, "")
	model := onOllama(r, "", 512)
	s := r.OpenLatest()
	outcome := s.Wait(s.Send(session.Submission{Text: "go"}))
	if outcome.Result == session.Done || !strings.Contains(outcome.Error, "OLLAMA_CONTEXT_LENGTH") ||
		len(model.Requests()) > 0 {
		t.Errorf("got %+v", outcome)
	}
}
