package gateway_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/reserved"
)

func TestNoGrantReachesAReservedPort(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		listener, err := net.Listen("tcp", ":0") // in the test's own network
		must(b.T, err)
		defer listener.Close()
		port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
		release, err := reserved.Reserve(port)
		must(b.T, err)
		b.open()
		for _, rule := range []string{"net:localhost", fmt.Sprint("port:", port), "net"} {
			b.grant(rule)
			for _, host := range []string{"localhost", "127.0.0.2", "0.0.0.0", "::ffff:127.0.0.1", site, newHost()} {
				r := b.run(&user{answer: policy.AllowOnce}, fmt.Sprintf("exec 3<>/dev/tcp/%s/%d", host, port))
				if r.Code == 0 || len(r.Denials) == 0 || !strings.Contains(r.Denials[0].Reason, "own web page") {
					b.Errorf("with %s, %s gave %+v", rule, host, r)
				}
			}
		}
		must(b.T, release())
		b.prints(fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", port), "")
	})
}
