package web_test

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/frontend/web"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// server is a pool's page on loopback.
type server struct {
	*testrig.Rig
	pool    *app.Pool
	page    *web.Page
	address net.Addr
}

func start(r *testrig.Rig, certificate *tls.Certificate) *server {
	r.Options.Workspace.Allow = append(r.Options.Workspace.Allow, "partial")
	pool, listener := check.Must(app.NewPool(r.Options)), check.Must(serve.ListenTCP(":0", certificate))
	page := check.Must(web.New(listener.Addr(), certificate, web.InPool(pool, r.Options)))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- page.Serve(ctx, listener) }()
	r.Cleanup(func() {
		cancel()
		check.NoError(r, <-done)
		check.NoError(r, pool.Close())
	})
	return &server{r, pool, page, listener.Addr()}
}
