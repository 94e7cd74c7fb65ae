package gateway

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// IsProxyVariable reports whether the gateway follows a variable. A command that followed it too would hide from the
// gateway which host it wants.
func IsProxyVariable(name string) bool {
	return strings.EqualFold(name, "HTTP_PROXY") || strings.EqualFold(name, "HTTPS_PROXY") ||
		strings.EqualFold(name, "ALL_PROXY")
}

// proxyFor returns the user's proxy for an address, or nil.
func proxyFor(getenv func(string) string, address string, plain bool) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(getenv(strings.ToLower(name)), getenv(name)) }
	chosen := "HTTPS_PROXY"
	if plain {
		chosen = "HTTP_PROXY"
	}
	config := httpproxy.Config{HTTPSProxy: cmp.Or(either(chosen), either("ALL_PROXY")), NoProxy: either("NO_PROXY")}
	return config.ProxyFunc()(&url.URL{Scheme: "https", Host: address})
}

func isSOCKS(proxy *url.URL) bool { return strings.HasPrefix(proxy.Scheme, "socks") }

func portOf(address *url.URL) uint16 {
	port, _ := strconv.ParseUint(address.Port(), 10, 16)
	if address.Scheme == "https" {
		return cmp.Or(uint16(port), httpsPort)
	}
	return cmp.Or(uint16(port), httpPort)
}

func authorize(request *http.Request, proxy *url.URL) {
	if user := proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
}

func (r route) throughProxy(proxy *url.URL, address string, plain bool) (server upstream, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, limits.HostConnect)
	defer cancel()
	var dialer socks.ContextDialer = &net.Dialer{}
	first := target{port: portOf(proxy)}.at(proxy.Hostname())
	if isSOCKS(proxy) {
		through, err := socks.FromURL(proxy, socks.Direct)
		if err != nil {
			return server, err
		}
		dialer, first = through.(socks.ContextDialer), address
	} else if proxy.Scheme == "https" {
		dialer = &tls.Dialer{}
	}
	server.Conn, err = dialer.DialContext(ctx, "tcp", first)
	switch {
	case err != nil, isSOCKS(proxy):
	case plain:
		server.proxy, server.host = proxy, address
	default:
		if err = tunnel(server.Conn, proxy, address); err != nil {
			_ = server.Close()
		}
	}
	if err != nil { // the cause is not wrapped, or a proxy that is down would look like a host that refuses
		return upstream{}, errors.New("the proxy " + proxy.Host + " failed: " + cause(err))
	}
	return server, nil
}

// tunnel asks a proxy to connect to an address.
func tunnel(conn net.Conn, proxy *url.URL, address string) error {
	_ = conn.SetDeadline(time.Now().Add(limits.HostConnect))
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{},
	}
	authorize(request, proxy)
	if err := request.Write(conn); err != nil {
		return err
	}
	header := io.LimitReader(byteReader{conn}, http.DefaultMaxHeaderBytes)
	response, err := http.ReadResponse(bufio.NewReader(header), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return conn.SetDeadline(time.Time{})
}

// byteReader keeps a buffer from reading ahead, into the greeting of a server that speaks first.
type byteReader struct{ io.Reader }

func (r byteReader) Read(data []byte) (int, error) { return r.Reader.Read(data[:min(len(data), 1)]) }

// isProxy reports whether a target is the user's proxy, which a client may know from its own settings.
func (r route) isProxy(t target) bool {
	for _, plain := range []bool{false, true} {
		proxy, _ := proxyFor(r.guard.Getenv, "any.invalid:1", plain)
		if proxy != nil && proxy.Scheme == "http" && portOf(proxy) == t.port &&
			slices.Contains(t.hosts, strings.ToLower(proxy.Hostname())) {
			return true
		}
	}
	return false
}

// serveProxy takes the place of the user's proxy for one request, since allowing the proxy would allow every host.
func (r route) serveProxy(client net.Conn) {
	from := bufio.NewReader(client)
	request, err := http.ReadRequest(from)
	if err != nil {
		return
	}
	respond := func(status int) {
		_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\n\r\n", status, http.StatusText(status))
	}
	host := strings.TrimSuffix(strings.ToLower(request.URL.Hostname()), ".")
	t := target{hosts: []string{host}, port: portOf(request.URL)}
	if ip, err := netip.ParseAddr(host); ip.IsLoopback() {
		t.local = ip
	} else if err != nil && !policy.IsHostName(host) {
		respond(http.StatusBadRequest)
		return
	}
	plain := request.Method != http.MethodConnect
	server, err := r.open(t, plain)
	switch {
	case errors.Is(err, errNotAllowed):
		respond(http.StatusForbidden)
	case err != nil:
		respond(http.StatusBadGateway)
	case plain:
		defer server.Close()
		defer context.AfterFunc(r.ctx, func() { _ = server.Close() })()
		if request.Close = true; server.write(request) == nil { // the next request may be for another host
			_, _ = io.Copy(client, server)
		}
	default:
		respond(http.StatusOK)
		server.relay(r.ctx, client, from)
	}
}
