package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/frontend/web"
)

// addressSocket is where the server with this socket gives out the addresses of its page.
func addressSocket(socket string) string { return socket + ".web" }

// startPage prints the address of a server's page on a terminal, and gives out more until ctx ends.
func (in *invocation) startPage(
	ctx context.Context, group *errgroup.Group, s *serveFlags, tcp net.Listener, pool *app.Pool,
) (http.Handler, error) {
	unix, err := serve.ListenUnix(addressSocket(s.socket))
	if err != nil {
		return nil, err
	}
	page, err := web.New(tcp.Addr(), s.pair, web.InPool(pool, in.options))
	if err != nil {
		_ = unix.Close() // the first error says more
		return nil, err
	}
	group.Go(func() error {
		page.GiveAddresses(ctx, unix)
		return page.Close()
	})
	// A file or a pipe may end in a log, where a command could read the code.
	if !isTerminal(in.stderr) {
		in.warn("the page is on; this output may be logged, so run `smith attach --web` here for its address")
		return page, nil
	}
	address := page.Address(web.Full)
	in.warn("the page is at %s", address)
	showQRCode(in.stderr, address)
	fmt.Fprintln(in.stderr, web.Warning(web.Full), "`smith attach --web` prints another.")
	return page, nil
}

func showQRCode(to *os.File, address string) {
	for _, line := range web.QRCode(address) {
		if isTerminal(to) {
			line = "\x1b[38;5;16;48;5;231m" + line + "\x1b[m" // black on white, whatever the theme
		}
		fmt.Fprintln(to, line)
	}
}

// printAddress is `smith attach --web`.
func (in *invocation) printAddress(ctx context.Context, s serverFlags, access web.Access, args []string) error {
	switch {
	case access != web.Full && access != web.Watch, len(args) > 0:
		return usagef("write --web, or --web=watch for an address that can only watch")
	case strings.Contains(s.address, "://"):
		return usagef("--web works only on the server's own machine; run it there, with ssh if need be")
	}
	server, err := s.server(in.options)
	if err != nil {
		return err
	}
	address, err := web.AskAddress(ctx, addressSocket(server.Address), access)
	if err != nil {
		return err
	}
	err = in.write(address + "\n")
	showQRCode(in.stderr, address)
	fmt.Fprintln(in.stderr, web.Warning(access))
	return err
}
