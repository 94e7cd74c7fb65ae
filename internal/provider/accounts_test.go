package provider_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// An issuer signs users in as OpenAI and OpenRouter do, and serves a ChatGPT plan. A refresh token works once.
type issuer struct {
	*httptest.Server
	*home
	mu sync.Mutex
	// page is the query of the last visit to the sign-in page.
	page url.Values
	// issued numbers the tokens, of which only the latest is good.
	issued, lifetime int
	body, answer     string
	revoked          bool
	// refreshing, if set, is called once a refresh token has been spent.
	refreshing func()
}

func newIssuer(t *testing.T) *issuer {
	t.Parallel()
	s := &issuer{lifetime: 3600}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	s.home = newHome(t, "BROWSER=true", "CHATGPT_AUTH_URL="+s.URL, "CHATGPT_BASE_URL="+s.URL+"/v1",
		"OPENAI_API_KEY=paid-key", "OPENAI_BASE_URL="+s.URL+"/paid")
	return s
}

func (s *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	proves := func(verifier string) bool {
		return oauth2.S256ChallengeFromVerifier(verifier) == s.page.Get("code_challenge")
	}
	ours := form.Get("client_id") == "issued-client" && form.Get("resource") == "https://api.openai.com/v1"
	switch path := r.URL.Path; {
	case path == "/api/accounts/authorize" || path == "/auth":
		s.page = r.URL.Query()
		back := s.page.Get("redirect_uri") + s.page.Get("callback_url")
		http.Redirect(w, r, back+"?code=c&client_id=issued-client&state="+s.page.Get("state"), http.StatusFound)
	case path == "/api/v1/auth/keys" && proves(gjson.GetBytes(body, "code_verifier").Str):
		fmt.Fprint(w, `{"key":"sk-or-made"}`)
	case path == "/api/accounts/oauth/revoke":
		s.revoked = form.Get("token") == fmt.Sprint("refresh-", s.issued)
	case ours && (proves(form.Get("code_verifier")) || form.Get("refresh_token") == fmt.Sprint("refresh-", s.issued)):
		if s.issued++; s.refreshing != nil {
			s.refreshing()
		}
		fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":%d,"scope":%q}`,
			s.issued, s.lifetime, s.page.Get("scope"))
	case path == "/v1/responses" && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", s.issued):
		s.body = string(body)
		fmt.Fprint(w, s.answer+wireNamed("responses").says("hi"))
	default:
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusUnauthorized)
	}
}

func (s *issuer) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func visit(_ context.Context, address string) (string, error) {
	response, err := http.Get(address)
	if err == nil {
		err = response.Body.Close()
	}
	return "", err
}

// paste is a browser on another machine.
func paste(_ context.Context, address string) (string, error) {
	response, err := http.DefaultTransport.RoundTrip(check.Must(http.NewRequest(http.MethodGet, address, nil)))
	if err != nil {
		return "", err
	}
	return " " + response.Header.Get("Location") + "\r\n", response.Body.Close()
}

// signInExpired leaves a token that has to be refreshed.
func (s *issuer) signInExpired(t *testing.T) {
	s.set(func() { s.lifetime = 1 })
	check.NoError(t, s.open(provider.Options{}).SignIn(t.Context(), "chatgpt", visit))
	s.set(func() { s.lifetime = 3600 })
}

func TestAChatGPTPlan(t *testing.T) {
	s := newIssuer(t)
	_, err := ask(s.home, "chatgpt")
	check.ErrorContains(t, err, "smith auth login chatgpt")
	registry := s.open(provider.Options{})
	check.NoError(t, registry.SignIn(t.Context(), "chatgpt", visit))
	first := s.page
	check.NoError(t, registry.SignIn(t.Context(), "chatgpt", paste))
	if first.Get("client_id") != "dynamic_agent_client" || first.Get("agent_name_hint") != "smith" ||
		s.page.Get("client_id") != "issued-client" || s.page.Get("ext_agent_host_id") != first.Get("ext_agent_host_id") {
		t.Errorf("signed in with %v, and then with %v", first, s.page)
	}
	if mode := check.Must(os.Stat(s.path("auth.json"))).Mode(); mode != 0o600 {
		t.Errorf("auth.json has mode %v", mode)
	}

	// It comes before the paid key, costs nothing, and gets only what it accepts.
	req := hello()
	req.MaxTokens, req.Tools = 100, []llm.Tool{{Name: "read", Parameters: []byte(`{"type":"object"}`)}}
	reply := check.Must(connect(registry, "").Stream(t.Context(), req, nil))
	sent := gjson.Parse(s.body)
	if reply.Provider != "chatgpt" || reply.Usage.Cost != 0 || sent.Get("max_output_tokens").Exists() ||
		sent.Get("tools").Exists() || sent.Get("input.0.tools.0.name").Str != "read" {
		t.Errorf("sent %s, and got %+v", s.body, reply)
	}

	for failure, want := range map[string]string{
		`"resets_in_seconds":7200`: "plan is spent, and it resets on ", `"param":null`: "settings/usage says when it resets",
	} {
		s.set(func() {
			s.answer = event(`{"type":"response.failed","response":{"error":{"code":"subscription_sharing_usage_limit_exceeded",` + failure + `}}}`)
		})
		if _, err = ask(s.home, ""); fault(t, err).Fault != llm.FaultQuota || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	// A sign-in that has ended does not turn into the paid key.
	s.set(func() { s.issued++ })
	_, err = ask(s.home, "")
	check.ErrorContains(t, err, "the sign-in has ended")
	s.set(func() { s.issued-- })
	if !check.Must(registry.RemoveKey("chatgpt")) || !s.revoked || strings.Contains(string(check.Must(os.ReadFile(s.path("auth.json")))), "refresh-") {
		t.Error("the tokens outlasted the sign-out")
	}
}

func TestManyAtOnceRefreshATokenOnce(t *testing.T) {
	s := newIssuer(t)
	s.signInExpired(t)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, err := ask(s.home, "chatgpt"); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	s.set(func() {
		if s.issued != 2 {
			t.Errorf("%d tokens were issued", s.issued)
		}
	})
}

func TestAKillDuringARefreshLosesNoSignIn(t *testing.T) {
	s := newIssuer(t)
	s.signInExpired(t)
	smith, killed := exec.Command(check.Must(os.Executable()), "ask", s.dir), make(chan struct{})
	smith.Env = s.env
	s.set(func() {
		s.refreshing = func() {
			_, _ = smith.Process.Kill(), smith.Wait()
			close(killed)
		}
		check.NoError(t, smith.Start())
	})
	<-killed
	_, err := ask(s.home, "chatgpt")
	check.NoError(t, err)
}

func TestSigningInToOpenRouter(t *testing.T) {
	s := newIssuer(t)
	s.write("models.json", `{"providers": {"openrouter": {"baseUrl": "`+s.URL+`/api/v1"}}}`)
	registry := s.open(provider.Options{})
	foreign := func(context.Context, string) (string, error) { return "http://127.0.0.1:1/callback/x?code=c", nil }
	check.ErrorContains(t, registry.SignIn(t.Context(), "openrouter", foreign), "not the address that this sign-in led to")
	check.NoError(t, registry.SignIn(t.Context(), "openrouter", paste))
	check.Contains(t, string(check.Must(os.ReadFile(s.path("auth.json")))), `"sk-or-made"`)
	check.ErrorContains(t, registry.SignIn(t.Context(), "anthropic", paste), "has no sign-in")
}

// A kill loses no more than an abort does, since both leave the renewal to the same helper.
func TestAPluginsRenewalOutlastsItsCaller(t *testing.T) {
	t.Parallel()
	ctx, abort := context.WithCancel(t.Context())
	left := make(chan struct{})
	var renewals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		renewals.Add(1)
		abort()
		<-left
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"new","refresh_token":"next"}`)
	}))
	defer server.Close()
	h := newHome(t)
	h.write("auth.json",
		`{"plugin:p/corp": {"issuer": "`+server.URL+`", "access": "old", "refresh": "r", "expires": 1}}`)
	corp := provider.PluginLogin{Plugin: "p", Provider: "corp", Login: provider.Login{TokenURL: server.URL}}
	_, err := corp.Key(ctx, h.config(), "")
	close(left)
	check.ErrorContains(t, err, "canceled")
	check.Equal(t, check.Must(corp.Key(t.Context(), h.config(), "")), "new")
	check.Equal(t, renewals.Load(), 1)
}
