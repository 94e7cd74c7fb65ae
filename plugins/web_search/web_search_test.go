package websearch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

const script = "call tool_search {\"query\":\"web_search\"}\n---\ncall web_search {\"query\":\"newest Go\"}\n---\nsay done"

// searching returns a rig whose provider answers a request with a hosted tool itself, with these events.
func searching(t *testing.T, provider, hosted string, events ...string) *testrig.Rig {
	r := testrig.New(t, script)
	model := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(r.ServeModel(provider + "/scripted").URL)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body := string(check.Must(io.ReadAll(request.Body)))
		if request.Body = io.NopCloser(strings.NewReader(body)); !strings.Contains(body, hosted) {
			model.ServeHTTP(w, request)
			return
		}
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}))
	t.Cleanup(server.Close)
	r.Options.Models.BaseURL = server.URL
	r.Write(r.Home+"/.config/smith/models.json", `{"providers":{"`+provider+`":{"compat":{"supportsWebSearch":true}}}}`)
	return r
}

func TestASearchShowsItsSources(t *testing.T) {
	const page = `"url":"https://go.test/news","title":"News"`
	for provider, c := range map[string][]string{
		"anthropic": {
			`"web_search_20250305"`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"web_search_tool_result","content":[{` + page + `},{"url":"javascript:x"}]}}`,
			`{"type":"content_block_delta","index":1,"delta":{"text":"It is 2."}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		},
		"openai": {
			`{"type":"web_search"}`,
			`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"It is 2.","annotations":[{` + page + `}]}]}]}}`,
		},
		"google": {
			`"googleSearch"`,
			`{"candidates":[{"content":{"parts":[{"text":"It is 2."}]},"finishReason":"STOP","groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://go.test/news","title":"News"}}]}}]}`,
		},
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			r := searching(t, provider, c[0], c[1:]...)
			r.Options.Workspace.Allow = []string{"net"}
			r.Expect("go", "done")
			check.Contains(t, r.LastMessages(), "It is 2.", "- News: https://go.test/news")
			if strings.Contains(r.LastMessages(), "javascript") {
				t.Error("a source is not on the web")
			}
		})
	}
}

func TestASearchIsAskedAboutLikeTheNetwork(t *testing.T) {
	t.Parallel()
	r := searching(t, "anthropic", `"web_search_20250305"`)
	r.Expect("go", "done")
	check.Contains(t, r.LastMessages(), "denied", "net:web-search")
}

func TestThereIsNoSearchWhereTheProviderHasNone(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, "say done")
	r.ServeModel("anthropic/scripted")
	r.Expect("go", "done")
	if request := string(r.LastRequest().Body); strings.Contains(request, "web_search") {
		t.Errorf("the model was told of it: %s", request)
	}
}
