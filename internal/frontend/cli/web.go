package cli

import (
	"context"
	"fmt"
	"io"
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

// startPage prints the address of a server's page, and gives out more until ctx ends.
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
	if log, isFile := fileBehind(in.stderr); isFile && log == "" { // so it cannot be hidden from commands
		in.warn("`smith attach --web` prints the address of the page")
		return page, nil
	}
	address := page.Address(web.Full)
	in.warn("the page is at %s", address)
	showQRCode(in.stderr, address)
	fmt.Fprintln(in.stderr, web.Warning(web.Full), "`smith attach --web` prints another.")
	return page, nil
}

// fileBehind reports whether a stream goes to a file, and gives its path if the system tells that.
func fileBehind(stream io.Writer) (path string, isFile bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return "", false
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	path, _ = os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	return path, true
}

func showQRCode(to io.Writer, address string) {
	for _, line := range web.QRCode(address) {
		if file, ok := to.(*os.File); ok && isTerminal(file) {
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
