// Package web is the page of `smith serve --web` and /web: a thin client of sessions, for a browser.
//
// The server draws everything as HTML, with the export's renderer, and the page's script only puts it in place. One
// WebSocket carries the updates of one session and the page's requests. Each update takes the page from the leaf that
// it shows to the session's, so after a lost connection nothing can be missed or doubled.
package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"embed"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/workspace/reserved"
	"smith.example/smith/session"
)

//go:embed page
var assets embed.FS

// Sessions is where a page gets its sessions.
type Sessions struct {
	// Open opens a session. Closing that must stop no work.
	Open func(context.Context, app.Target) (session.Session, error)
	// Switch opens the session that a command has named by its path, or a new one if that is empty.
	Switch func(ctx context.Context, path string) (session.Session, error)
	// Child opens a sub-agent's session, to read.
	Child func(id string) (session.Session, error)
	// List lists the sessions, and Running describes those that are open. Both are nil if there is only one.
	List    func(context.Context) ([]session.Info, error)
	Running func(context.Context) []*session.Snapshot
	// Tree names the separate tree that a listed session works in, if any.
	Tree func(session.Info) string
}

// InPool returns the sessions of a pool that was made with o.
func InPool(pool *app.Pool, o app.Options) Sessions {
	return Sessions{
		Open: pool.Open, List: pool.Sessions, Running: pool.Snapshots, Tree: pool.TreeOf,
		Switch: func(ctx context.Context, path string) (session.Session, error) {
			return pool.Open(ctx, app.Target{Session: path})
		},
		Child: func(id string) (session.Session, error) { return app.OpenChild(o, id) },
	}
}

// Page answers the requests of browsers on one listener.
type Page struct {
	sessions Sessions
	// origin is the address to give out, and certificate is nil without TLS.
	origin      url.URL
	certificate *x509.Certificate
	logins      logins
	release     func() error
}

// New returns the page for a listener's address, and keeps sandboxed commands from its port until [Page.Close].
func New(address net.Addr, pair *tls.Certificate, sessions Sessions) (*Page, error) {
	at, err := netip.ParseAddrPort(address.String())
	if err != nil {
		return nil, err
	}
	p := &Page{sessions: sessions, origin: url.URL{Scheme: "http", Host: at.String()}}
	if pair != nil {
		if p.certificate, err = x509.ParseCertificate(pair.Certificate[0]); err != nil {
			return nil, err
		}
		name := certifiedName(p.certificate, at.Addr())
		if name == "" {
			return nil, session.Errorf(session.ErrInvalid, "the certificate names no host that a browser could use "+
				"for %s; make one with this machine's name or address as its subjectAltName", at)
		}
		p.origin = url.URL{Scheme: "https", Host: net.JoinHostPort(name, strconv.Itoa(int(at.Port())))}
	}
	if p.release, err = reserved.Reserve(at.Port()); err != nil {
		return nil, session.Errorf(session.ErrInvalid,
			"cannot keep commands away from port %d (%w); listen on another", at.Port(), err)
	}
	return p, nil
}

// certifiedName picks the host by which a browser both reaches an address and accepts the certificate.
func certifiedName(certificate *x509.Certificate, ip netip.Addr) string {
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "*") })
	if slices.Contains(names, ip.String()) && !ip.IsUnspecified() {
		return ip.String()
	}
	for _, name := range names {
		if protocol.IsLoopback(name) == ip.IsLoopback() {
			return name
		}
	}
	return append(names, "")[0]
}

// Close lets commands use the port again.
func (p *Page) Close() error { return p.release() }

// Serve answers browsers, and nobody else, until ctx ends. It closes the listener and the page.
func (p *Page) Serve(ctx context.Context, listener net.Listener) error {
	return errors.Join(serve.HTTP(ctx, listener, p), p.Close())
}

// ServeHTTP implements [http.Handler].
func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.isOwnHost(r.Host) {
		http.Error(w, "this page is not served under that name; use "+p.origin.String(), http.StatusMisdirectedRequest)
		return
	}
	origin := p.origin.Scheme + "://" + r.Host
	protect(w.Header(), origin)
	isFile := r.Method == http.MethodGet && r.URL.Path != "/connect"
	switch from := r.Header.Get("Origin"); {
	case from != origin && (from != "" || !isFile):
		http.Error(w, "requests from another origin are refused", http.StatusForbidden)
	case isFile:
		serveFile(w, r)
	case r.URL.Path == "/connect":
		p.connect(w, r)
	case r.URL.Path == "/login" && r.Method == http.MethodPost:
		p.login(w, r)
	default:
		http.NotFound(w, r)
	}
}

// isOwnHost refuses a name that someone else has pointed at this machine. Any port will do, for a tunnel's sake.
func (p *Page) isOwnHost(host string) bool {
	if strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") != "" {
		return false
	}
	name := (&url.URL{Host: host}).Hostname()
	return protocol.IsLoopback(name) || p.certificate != nil && p.certificate.VerifyHostname(name) == nil
}

// protect lets the page run only its own scripts, load nothing from elsewhere, and be part of no other page.
func protect(header http.Header, origin string) {
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "+
		"connect-src 'self' ws"+strings.TrimPrefix(origin, "http")+"; base-uri 'none'; form-action 'none'; "+
		"frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types smith")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // with no-referrer, some browsers send no Origin either
	header.Set("Cache-Control", "no-store")
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	content, err := assets.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	kind := map[string]string{".html": "html", ".css": "css", ".js": "javascript"}[path.Ext(name)]
	w.Header().Set("Content-Type", "text/"+kind+"; charset=utf-8")
	if name == "page.css" {
		_, _ = io.WriteString(w, export.TranscriptStyle) // a failure is the browser's to report
	}
	_, _ = w.Write(content)
}
