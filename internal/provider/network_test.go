package provider_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// privateServer answers over TLS with a certificate that no system trusts. It
// returns that certificate, and counts its connections.
func privateServer(t *testing.T, w testWire, http2 bool) (url, certificate string, connections *atomic.Int32) {
	connections = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead && strings.Contains(fmt.Sprint(r.Header), "the-key") {
			t.Error("warming sent the key")
		}
		fmt.Fprint(rw, w.says("ok"))
		rw.(http.Flusher).Flush()
	}))
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, string(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), connections
}

func TestOneWarmedConnectionServesEveryRound(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		for _, http2 := range []bool{false, true} {
			url, certificate, connections := privateServer(t, w, http2)
			h := newHome(t).write("ca.pem", certificate)
			h.env = append(h.env, "SSL_CERT_FILE="+h.path("ca.pem"))
			p := connect(h.open(provider.Options{BaseURL: url, APIKey: "the-key"}), w.model)
			p.(llm.Warmer).Warm(t.Context())
			warmed := connections.Load()
			for range 3 {
				check.Must(p.Stream(t.Context(), hello(), nil))
			}
			if warmed != 1 || connections.Load() != 1 {
				t.Errorf("HTTP/2 %t: %d connections after warming, and %d in the end",
					http2, warmed, connections.Load())
			}
		}
	})
}

func TestConnectionFailuresSayWhatToDo(t *testing.T) {
	private, _, _ := privateServer(t, wireNamed("chat"), false)
	elsewhere := record(t, http.StatusOK, "")
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	h := newHome(t).write("ca.pem", "not a certificate")
	for _, test := range []struct {
		url, env string
		want     llm.Fault
		shows    string
	}{
		{private, "", llm.FaultOther, "set SSL_CERT_FILE"},
		{private, "NODE_EXTRA_CA_CERTS=" + h.path("ca.pem"), llm.FaultOther, "ca.pem holds none"},
		{private, "SSL_CERT_FILE=" + h.path("absent.pem"), llm.FaultOther, "absent.pem"},
		{strings.Replace(redirect.URL, "http", "https", 1), "", llm.FaultOther, "does not speak TLS"},
		{redirect.URL, "", llm.FaultOther, "redirects to " + elsewhere.URL},
		{closed.URL, "", llm.FaultConnection, "that the server is running"},
	} {
		_, err := connect(newHome(t, test.env).open(provider.Options{BaseURL: test.url}),
			"local/m").Stream(t.Context(), hello(), nil)
		if check.ErrorContains(t, err, test.shows); fault(t, err).Fault != test.want {
			t.Errorf("%s: got %s", test.shows, fault(t, err).Fault)
		}
	}
	if request, _ := elsewhere.last(); request != nil {
		t.Error("the redirect was followed")
	}
}

func TestBaseURLsAsPeopleWriteThem(t *testing.T) {
	server := record(t, http.StatusBadRequest, "")
	for _, test := range []struct{ model, base, want string }{
		{"local/m", "", "/v1/chat/completions"},
		{"local/m", "/v1/", "/v1/chat/completions"},
		{"local/m", "/api/v4", "/api/v4/chat/completions"},
		{"local/m", "/v1/chat/completions", "/v1/chat/completions"},
		{"local/m", "/chat/completions", "/chat/completions"},
		{"anthropic/m", "/proxy", "/proxy/v1/messages"},
		{"anthropic/m", "/v1", "/v1/messages"},
		{"google/m", "/v1beta/", "/v1beta/models/m:streamGenerateContent?alt=sse"},
		{"google/models/m", "", "/v1beta/models/m:streamGenerateContent?alt=sse"},
		{"azure/m", "/openai/deployments/m/chat/completions?api-version=2025-01-01-preview", "/openai/v1/responses"},
		{"azure/m", "/openai/", "/openai/v1/responses"},
		{"azure/m", "/openai/responses?api-version=preview", "/openai/responses?api-version=preview"},
	} {
		_, _ = connect(newHome(t).open(provider.Options{BaseURL: server.URL + test.base}),
			test.model).Stream(t.Context(), hello(), nil)
		if request, _ := server.last(); request.RequestURI != test.want {
			t.Errorf("%s at %q: got %s, want %s", test.model, test.base, request.RequestURI, test.want)
		}
	}
	_, err := provider.Open(newHome(t).config(), provider.Options{BaseURL: "localhost:8080"})
	check.ErrorContains(t, err, "must be like https://")
}
