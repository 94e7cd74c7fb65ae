//go:build live

package live

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/testing/check"
)

// placeholderKey is the key that agents get. Only the proxy knows the real one.
const placeholderKey = "placeholder-key"

// A proxy passes an agent's requests to the server unchanged, but for the key, and records those for the model.
type proxy struct {
	url string

	// mu is held for the whole of an exchange, so that the server's log shows one at a time.
	mu        sync.Mutex
	exchanges []*exchange
	remaining int
	refused   bool
}

func startProxy(t *testing.T, s *server) *proxy {
	t.Helper()
	base, err := url.Parse(s.url)
	check.NoError(t, err)
	forward := &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: base.Scheme, Host: base.Host})
		r.Out.Header.Del("Accept-Encoding") // the transport then unpacks the reply
		for _, values := range r.Out.Header {
			values[0] = strings.ReplaceAll(values[0], placeholderKey, s.key)
		}
	}}
	p, artifacts := &proxy{}, t.ArtifactDir()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := &exchange{format: formatAt(r.URL.Path)}
		if e.format == nil || r.Method != http.MethodPost {
			forward.ServeHTTP(w, r)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.refused = p.remaining == 0; p.refused {
			http.Error(w, `{"error": {"message": "`+outOfRounds+`"}}`, http.StatusBadRequest)
			return
		}
		p.remaining--
		e.request, _ = io.ReadAll(r.Body) // the server refuses one that was cut short
		r.Body = io.NopCloser(bytes.NewReader(e.request))
		// This is deferred, as forwarding panics if the agent hangs up after the last event.
		defer func() {
			e.parse()
			if s.inspect != nil {
				s.inspect(e)
			}
			p.exchanges = append(p.exchanges, e)
			name := filepath.Join(artifacts, fmt.Sprintf("%02d", len(p.exchanges)))
			for suffix, data := range map[string][]byte{".json": e.request, ".sse": e.reply} {
				if err := os.WriteFile(name+suffix, data, 0o644); err != nil {
					t.Error(err)
				}
			}
		}()
		forward.ServeHTTP(recorder{w, e}, r)
	}))
	t.Cleanup(listener.Close)
	p.url = listener.URL + base.Path
	return p
}

// outOfRounds is how the proxy refuses a request over the limit, which is the same for every agent.
const outOfRounds = "the suite allows no more rounds"

// record runs a function that may ask the model so many times, and returns
// the exchanges and whether it asked for more.
func (p *proxy) record(rounds int, run func()) (exchanges []*exchange, refused bool) {
	p.mu.Lock()
	first := len(p.exchanges)
	p.remaining, p.refused = rounds, false
	p.mu.Unlock()
	run()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exchanges[first:], p.refused
}

// A recorder copies a response into an exchange.
type recorder struct {
	http.ResponseWriter
	exchange *exchange
}

func (r recorder) WriteHeader(status int) {
	r.exchange.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r recorder) Write(data []byte) (int, error) {
	r.exchange.reply = append(r.exchange.reply, data...)
	return r.ResponseWriter.Write(data)
}

func (r recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
