package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

var errCertificates = errors.New("cannot load the certificates to trust")

// NewTransport returns connections that honour the usual proxy variables, and
// trust the certificates in the given files beside the system's. It follows no
// redirect, which would carry a key to another host.
func NewTransport(certificateFiles []string) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: limits.ProviderConnect,
		IdleConnTimeout:     limits.ProviderKeepAlive,
		ForceAttemptHTTP2:   true,
		// A dead HTTP/2 connection would otherwise swallow every retry too.
		HTTP2: &http.HTTP2Config{SendPingTimeout: limits.StreamIdle / 2},
	}
	if len(certificateFiles) == 0 {
		return transport, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range certificateFiles {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCertificates, err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%w: %s holds none in PEM form", errCertificates, file)
		}
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport, nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: limits.ProviderConnect}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return wholeBodyConn{conn}, nil
}

// wholeBodyConn sends a request's pieces in one write. Without TLS, as to a
// local server, net/http would copy a long context through it 32 KB at a time.
type wholeBodyConn struct{ net.Conn }

func (c wholeBodyConn) ReadFrom(r io.Reader) (int64, error) {
	// The limit is the content's length, which the pieces add up to.
	if limited, ok := r.(*io.LimitedReader); ok {
		r = limited.R
	}
	return io.Copy(c.Conn, r)
}

// URL returns the endpoint under a base URL, which may already name it.
func (r Route) URL(base string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Not quoted, as it may hold a password.
		return nil, errors.New("the base URL must be like https://host/path or http://localhost:8080/v1")
	}
	path, whole := strings.CutSuffix(strings.TrimRight(u.Path, "/"), r.Path)
	versioned := strings.HasPrefix(path[strings.LastIndexByte(path, '/')+1:], "v1")
	// Hosted gateways may serve at their root, but local servers do not.
	if !whole && (r.Versionless && !versioned || path == "" && (u.Scheme == "http" || u.Host == "api.openai.com")) {
		path += "/" + r.Version
	}
	u.Path, u.RawPath = path+r.Path, ""
	u.RawQuery = strings.Trim(u.RawQuery+"&"+r.Query, "&")
	return u, nil
}

// connectionFailure explains an error from the network.
func connectionFailure(host string, err error) *failure {
	var unverified *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	var dial *net.OpError
	switch {
	case errors.Is(err, errCertificates):
		return &failure{fault: llm.FaultOther, words: err.Error()}
	case errors.As(err, &unverified):
		return &failure{fault: llm.FaultOther, words: fmt.Sprintf("cannot trust %s (%v); for a private CA, set SSL_CERT_FILE to its certificate", host, unverified.Err)}
	case errors.As(err, &notTLS):
		return &failure{fault: llm.FaultOther, words: host + " does not speak TLS; start the base URL with http://"}
	case errors.As(err, &dial) && dial.Op == "proxyconnect":
		return &failure{fault: llm.FaultConnection, words: fmt.Sprintf("cannot reach the proxy (%v); check HTTPS_PROXY and HTTP_PROXY", dial.Err)}
	case errors.As(err, &dial) && dial.Op == "dial":
		return &failure{fault: llm.FaultConnection, words: fmt.Sprintf("cannot reach %s (%v); check the network, and that the server is running", host, dial.Err)}
	}
	return &failure{fault: llm.FaultConnection, words: fmt.Sprintf("the connection to %s broke (%v)", host, err)}
}
