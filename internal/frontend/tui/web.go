package tui

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/client"
	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/frontend/web"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// webPage is the page that /web has started, if any.
type webPage struct {
	page *web.Page
	stop context.CancelFunc
}

func (a *app) webCommand() command {
	return command{
		Name: "web", Description: "Follow and steer this session in a browser",
		ArgumentHint: "[watch | off] [HOST:PORT [CERT KEY]]", run: a.serveWeb,
	}
}

// serveWeb shows a new address of the page. That goes to the terminal alone: no session or plugin sees it.
func (a *app) serveWeb(args string) {
	words, access := strings.Fields(args), web.Full
	if len(words) > 0 && words[0] == string(web.Watch) {
		words, access = words[1:], web.Watch
	}
	switch {
	case args == "off":
		if a.web.page != nil {
			a.web.stop()
		}
		a.web = webPage{}
		a.transcript.Notice("info", "The page is off, and every browser is logged out.")
		return
	case a.web.page != nil && len(words) > 0:
		a.report(errors.New("the page is on already; to move it, run /web off first"))
		return
	case a.web.page == nil && a.report(a.startWeb(words)):
		return
	}
	address := a.web.page.Address(access)
	shown := []ui.Node{{Type: ui.Text, Text: address, Style: "accent"}}
	style := "inverse" // a code is dark on light
	if a.themes.light {
		style = ""
	}
	for _, line := range web.QRCode(address) {
		shown = append(shown, ui.Node{Type: ui.Text, Text: line, Style: style, Clip: true})
	}
	shown = append(shown, ui.Node{Type: ui.Text, Text: web.Warning(access), Style: "muted"})
	a.transcript.Show(ui.Node{Type: ui.Column, Children: shown})
}

func (a *app) startWeb(words []string) error {
	var certificate *tls.Certificate
	switch {
	case a.client == nil:
		return errors.New("no session is open yet; try again in a moment")
	case len(words) == 0:
		words = []string{":0"}
	case !strings.Contains(words[0], ":") || len(words) != 1 && len(words) != 3:
		return errors.New("write /web, /web watch, /web off or /web HOST:PORT CERT KEY")
	case len(words) == 3:
		pair, err := tls.LoadX509KeyPair(a.config.Path(words[1]), a.config.Path(words[2]))
		if err != nil {
			return fmt.Errorf("cannot use the certificate %s with the key %s: %w", words[1], words[2], err)
		}
		certificate = &pair
	}
	listener, err := serve.ListenTCP(words[0], certificate)
	if errors.Is(err, serve.ErrNeedsTLS) {
		return fmt.Errorf("other machines can reach %s, so it needs TLS; write /web %[1]s CERT KEY", words[0])
	} else if err != nil {
		return err
	}
	page, err := web.New(listener.Addr(), certificate, sessionsOf(a.client, a.options.Session))
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	ctx, stop := context.WithCancel(a.ctx)
	a.web = webPage{page, stop}
	a.spawn(func() func() { return a.reporting(page.Serve(ctx, listener)) })
	return nil
}

// sessionsOf gives a page whichever session the terminal shows. A command that switches moves both.
func sessionsOf(c *client.Client, o smithapp.Options) web.Sessions {
	current := func(ctx context.Context, _ smithapp.Target) (session.Session, error) {
		f, err := c.Current(ctx)
		return borrowed{f.Session}, err
	}
	return web.Sessions{
		Open: current,
		Switch: func(ctx context.Context, path string) (session.Session, error) {
			if err := c.Switch(ctx, path); err != nil {
				return nil, err
			}
			return current(ctx, smithapp.Target{})
		},
		Child: func(id string) (session.Session, error) { return smithapp.OpenChild(o, id) },
	}
}

// borrowed is a session that only the terminal closes.
type borrowed struct{ session.Session }

func (borrowed) Close() error { return nil }
