package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// keySent makes a request, and returns the key that the server got.
func keySent(t *testing.T, server *recorder, p llm.Provider) string {
	_, _ = p.Stream(t.Context(), hello(), nil)
	request, _ := server.last()
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
}

func TestKeysFromWeakestToStrongest(t *testing.T) {
	server := record(t, http.StatusBadRequest, "")
	h := newHome(t, "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY= !env$HOME\r\n")
	var options provider.Options
	for _, step := range []struct {
		want string
		add  func()
	}{
		{"!env$HOME", func() { h.write("models.json", `{"providers": {"openai": {"apiKey": "$NOT_SET"}}}`) }},
		{"models", func() { h.write("models.json", `{"providers": {"openai": {"apiKey": "models"}}}`) }},
		{"auth", func() { h.write("auth.json", `{"openai": {"type": "api_key", "key": "!echo auth"}}`) }},
		{"program", func() { options.Credentials = func(string) string { return "program" } }},
		{"flag", func() { options.APIKey = "flag" }},
	} {
		step.add()
		if got := keySent(t, server, connect(h.open(options), "openai/m")); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestTheFlagsStayWithTheFirstProvider(t *testing.T) {
	first, second := record(t, http.StatusBadRequest, ""), record(t, http.StatusBadRequest, "")
	registry := newHome(t, "OLLAMA_BASE_URL="+second.URL).open(provider.Options{APIKey: "flag", BaseURL: first.URL})
	if a, b := keySent(
		t, first, connect(registry, "openai/m"),
	), keySent(
		t,
		second,
		connect(registry, "ollama/m"),
	); a != "flag" ||
		b != "" {
		t.Errorf("got %q and %q", a, b)
	}
	_, err := registry.Resolve("anthropic/m")
	check.ErrorContains(t, err, "no key for anthropic")
}

func TestARememberedAddressServesOnlyLocal(t *testing.T) {
	remembered, hosted := record(t, http.StatusBadRequest, ""), record(t, http.StatusBadRequest, "")
	registry := newHome(t, "OPENAI_API_KEY=mine",
		"OPENAI_BASE_URL="+hosted.URL).open(provider.Options{LocalURL: remembered.URL})
	if a, b := keySent(
		t, hosted, connect(registry, "openai/m"),
	), keySent(
		t,
		remembered,
		connect(registry, "local/m"),
	); a != "mine" ||
		b != "" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestAKeyCommandRunsAgainOnlyAfterARefusal(t *testing.T) {
	for status, want := range map[int]string{http.StatusInternalServerError: "1", http.StatusUnauthorized: "3"} {
		server := record(t, status, "")
		h := newHome(t).write("models.json", `{"providers": {"local": {"apiKey": "!echo >>runs; wc -l <runs"}}}`)
		p, got := connect(h.open(provider.Options{BaseURL: server.URL}), "local/m"), ""
		for range 3 {
			got = keySent(t, server, p)
		}
		if got != want {
			t.Errorf("at status %d it ran %s times", status, got)
		}
	}
}

func TestABadKeyIsExplainedAndNotShown(t *testing.T) {
	for value, want := range map[string]string{
		"!echo SECRET; echo SECRET >&2; exit 3": "exit status 3",
		"!true SECRET":                          "printed nothing",
		"!yes SECRET":                           "failed",
		"SECRET\nmore":                          "one short line",
	} {
		h := newHome(t).write("models.json", fmt.Sprintf(`{"providers": {"local": {"apiKey": %q}}}`, value))
		_, err := h.offline("local/m").Stream(t.Context(), hello(), nil)
		if check.ErrorContains(t, err, want); fault(t, err).Fault != llm.FaultAuth ||
			strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v", value, err)
		}
	}
}

func TestSavingAKey(t *testing.T) {
	server := record(t, http.StatusBadRequest, "")
	h := newHome(t, "OPENAI_BASE_URL="+server.URL,
		"OPENAI_API_KEY=old").write("auth.json", `{"other": {"type": "oauth", "access": "kept"}}`)
	open, registry := connect(h.open(provider.Options{}), "openai/m"), h.open(provider.Options{})
	keySent(t, server, open)
	if err := registry.SaveKey("OpenAI", "!new$KEY\n"); err != nil {
		t.Fatal(err)
	}
	if got := keySent(t, server, open); got != "!new$KEY" {
		t.Errorf("an open session sent %q", got)
	}
	if mode := check.Must(os.Stat(h.path("auth.json"))).Mode().Perm(); mode != 0o600 {
		t.Errorf("auth.json has mode %o", mode)
	}
	check.ErrorContains(t, registry.SaveKey("openai", ""), "nothing was saved")
	check.ErrorContains(t, registry.SaveKey("opnai", "key"), `did you mean "openai"`)
	if !check.Must(registry.RemoveKey("openai")) || check.Must(registry.RemoveKey("openai")) ||
		keySent(t, server, open) != "old" {
		t.Error("the key was not removed once")
	}
	if text := string(check.Must(os.ReadFile(h.path("auth.json")))); !strings.Contains(text, "kept") {
		t.Errorf("auth.json is now %s", text)
	}
}

func TestAPluginsProviderGetsNoneOfTheUsersSecrets(t *testing.T) {
	server := record(t, http.StatusBadRequest, "")
	c := newHome(t, "OPENAI_API_KEY=mine").write("auth.json", `{"openai": {"key": "mine"}}`).config()
	for _, key := range []string{"", "$OPENAI_API_KEY", "!echo ran"} {
		p := check.Must(
			provider.Custom(c, llm.OpenAIResponses, server.URL, key, nil, nil, llm.Model{Provider: "openai", ID: "m"}))
		if got := keySent(t, server, p); got != key {
			t.Errorf("for %q it sent %q", key, got)
		}
	}
}
