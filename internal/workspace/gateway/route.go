package gateway

import (
	"bufio"
	"context"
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
	"syscall"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/reserved"
)

const (
	httpPort  = 80
	httpsPort = 443
)

// errNotAllowed is what a command gets in place of a connection. Some clients retry after any other error.
const errNotAllowed = syscall.EACCES

// route makes one command's connections outside the sandbox.
type route struct {
	ctx   context.Context
	guard Guard
}

func hostRule(host string) policy.Rule { return policy.Rule("net:" + host) }

func portRule(port uint16) policy.Rule { return policy.Rule("port:" + strconv.Itoa(int(port))) }

// choose returns the name by which a target is allowed, or else the one to ask for, and the rule for it.
func (r route) choose(t target) (host string, rule policy.Rule) {
	host = t.hosts[0]
	rule = hostRule(host)
	if i := slices.IndexFunc(t.hosts, func(host string) bool { return r.guard.Granted(hostRule(host)) }); i >= 0 {
		host, rule = t.hosts[i], hostRule(t.hosts[i])
	} else if t.local.IsValid() {
		rule = portRule(t.port)
	}
	if t.local.IsValid() {
		host = t.local.String()
	}
	return host, rule
}

func (r route) isGranted(t target) bool {
	_, rule := r.choose(t)
	return r.guard.Granted(rule)
}

// open connects to a target once it is allowed. plain says that the client speaks HTTP without TLS.
func (r route) open(t target, plain bool) (server upstream, err error) {
	host, rule := r.choose(t)
	address := t.at(host)
	if t.local.IsValid() && reserved.Port(t.port) {
		return server, r.refuseReserved(address)
	}
	if t.own {
		return r.direct(host, address)
	}
	if !r.guard.Permit(rule, address) {
		return server, errNotAllowed
	}
	for asked := map[policy.Rule]bool{}; ; {
		err = r.guard.Connecting(address, func() (err error) {
			server, err = r.dial(t, host, plain)
			return err
		})
		local, ok := errors.AsType[*localAddressError](err)
		if !ok || asked[local.rule] {
			break
		}
		if asked[local.rule] = true; !r.guard.Permit(local.rule, host+", which leads to "+local.address) {
			return server, errNotAllowed
		}
	}
	if errors.Is(err, errReserved) {
		return server, r.refuseReserved(address)
	}
	if err != nil && !errors.Is(err, syscall.ECONNREFUSED) { // the client knows only a stand-in and an error number
		r.guard.Refused(fmt.Sprintf("%s is allowed, but could not be reached: %s", address, cause(err)), "")
	}
	return server, err
}

// errReserved is a destination that has turned out to be a reserved port of this machine.
var errReserved = errors.New("the port is reserved")

func (r route) refuseReserved(address string) error {
	r.guard.Refused(address+" is smith's own web page, which no command can be allowed to reach", "")
	return errNotAllowed
}

func cause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.Err
	}
	return err.Error()
}

// dial uses the user's proxy, if there is one for the host. Proxies often take only the web's ports, and clients of
// other protocols ignore them.
func (r route) dial(t target, host string, plain bool) (upstream, error) {
	address := t.at(host)
	proxy, err := proxyFor(r.guard.Getenv, address, plain)
	if err != nil {
		return upstream{}, err
	}
	if proxy != nil {
		server, err := r.throughProxy(proxy, address, plain)
		if err == nil || plain || t.port == httpsPort || isSOCKS(proxy) {
			return server, err
		}
	}
	return r.direct(host, address)
}

// localAddressError is a name that leads to this machine or to its link, where clouds hand out credentials. Whoever
// owns a name chooses its address, so allowing the name is not enough.
type localAddressError struct {
	address string
	rule    policy.Rule
}

func (e *localAddressError) Error() string { return "it leads to " + e.address }

func (r route) direct(host, address string) (upstream, error) {
	dialer := net.Dialer{Timeout: limits.HostConnect}
	_, notAddress := netip.ParseAddr(host)
	dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
		to, _ := netip.ParseAddrPort(resolved)
		var rule policy.Rule
		switch ip := to.Addr().Unmap(); {
		case reserved.Address(to):
			return errReserved
		case notAddress == nil: // the address itself was allowed
		case ip.IsLoopback() && strings.HasSuffix(host, ".test"): // which only the user can give an address
		case ip.IsLoopback(), ip.IsUnspecified():
			rule = portRule(to.Port())
		case ip.IsLinkLocalUnicast():
			rule = hostRule(ip.WithZone("").String())
		}
		if rule != "" && !r.guard.Granted(rule) {
			return &localAddressError{resolved, rule}
		}
		return nil
	}
	conn, err := dialer.DialContext(r.ctx, "tcp", address)
	return upstream{Conn: conn}, err
}

// upstream is a connection outside the sandbox.
type upstream struct {
	net.Conn
	// proxy is set if the other end is a proxy that takes whole HTTP requests, all of which must be for host.
	proxy *url.URL
	host  string
}

// relay copies both ways until both ends have finished or ctx ends, and closes the upstream. from reads the client.
func (u upstream) relay(ctx context.Context, client net.Conn, from io.Reader) {
	defer u.Close()
	defer context.AfterFunc(ctx, func() { _ = u.Close() })()
	finish := func(to net.Conn, err error) {
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		} else {
			_ = to.Close()
		}
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		finish(u.Conn, u.send(from))
	}()
	_, err := io.Copy(client, u.Conn)
	finish(client, err)
	<-sent
}

func (u upstream) send(from io.Reader) error {
	if u.proxy == nil {
		_, err := io.Copy(u.Conn, from)
		return err
	}
	for requests := bufio.NewReader(from); ; {
		request, err := http.ReadRequest(requests)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := u.write(request); err != nil {
			return err
		}
	}
}

// write sends one HTTP request on.
func (u upstream) write(request *http.Request) error {
	if request.Method == http.MethodConnect {
		return errNotAllowed
	}
	request.Header.Del("Proxy-Authorization")
	if u.proxy == nil {
		return request.Write(u.Conn)
	}
	request.Host = strings.TrimSuffix(u.host, ":80")
	request.URL = &url.URL{
		Scheme: "http", Host: request.Host,
		Path: request.URL.Path, RawPath: request.URL.RawPath, RawQuery: request.URL.RawQuery,
	}
	if !strings.HasPrefix(request.URL.Path, "/") {
		request.URL.Path = "/"
	}
	authorize(request, u.proxy)
	return request.WriteProxy(u.Conn)
}
