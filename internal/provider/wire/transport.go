package wire

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"smith.example/smith/internal/limits"
)

// pingAfter is how long an HTTP/2 connection may be silent before it is checked.
const pingAfter = 150 * time.Second

var errCertificates = errors.New("cannot load the certificates to trust")

// idleConnTimeout is how long an unused connection to a provider stays open: longer than most commands run, and
// shorter than most routers remember it.
const idleConnTimeout = 4 * time.Minute

// NewTransport returns connections that honour the usual proxy variables, and
// trust the certificates in the given files beside the system's. It follows no
// redirect, which would carry a key to another host.
func NewTransport(certificateFiles []string) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: limits.ProviderConnect}).DialContext,
		TLSHandshakeTimeout: limits.ProviderConnect,
		IdleConnTimeout:     idleConnTimeout,
		ForceAttemptHTTP2:   true,
		// A dead HTTP/2 connection would otherwise swallow every retry too.
		HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter},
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
