package main

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// privateCertificate makes a certificate for a host, and a file that trusts it.
func privateCertificate(t *testing.T, host string) (tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		DNSNames:     []string{host},
		NotAfter:     time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, file
}

// The model's name resolves nowhere, so only the proxy can reach it.
func TestAModelBehindAProxyWithAPrivateCA(t *testing.T) {
	t.Parallel()
	certificate, trusted := privateCertificate(t, "model.invalid")
	model := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"tunnelled"},"finish_reason":"stop"}]}`+"\n\n")
	}))
	model.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	model.StartTLS()
	defer model.Close()

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != "model.invalid:443" ||
			r.Header.Get("Proxy-Authorization") == "" {
			t.Errorf("the proxy got %s %s %v", r.Method, r.Host, r.Header)
		}
		server, err := net.Dial("tcp", model.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer proxy.Close()

	smith := exec.CommandContext(t.Context(), "smith", "--model", "local/m", "--base-url", "https://model.invalid/v1",
		"-p", "hello")
	smith.Dir = t.TempDir()
	smith.Env = []string{
		"HOME=" + t.TempDir(),
		"HTTPS_PROXY=http://user:password@" + proxy.Listener.Addr().String(),
		"SSL_CERT_FILE=" + trusted,
	}
	if output, err := smith.CombinedOutput(); err != nil || string(output) != "tunnelled\n" {
		t.Errorf("got %q, %v", output, err)
	}
}
