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
	"os"
	"time"

	"smith.example/smith/internal/limits"
)

// pingAfter is how long an HTTP/2 connection may be silent before it is checked.
const pingAfter = 150 * time.Second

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
