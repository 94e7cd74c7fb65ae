package smith_test

import (
	"context"
	"fmt"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/session"
)

// served stands in for `smith serve --listen`.
func served(token string) (address string, stop func()) {
	options, cleanUp := offline()
	pool, listener := must(smith.NewPool(options)), must(serve.ListenTCP("localhost:0", nil))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		handler := serve.Handler(serve.Tokens{ReadWrite: token}, rpc.Options{Open: pool.Open}, nil)
		ended <- serve.HTTP(ctx, listener, handler)
	}()
	return "ws://" + listener.Addr().String(), func() {
		cancel()
		must(0, <-ended)
		must(0, pool.Close())
		cleanUp()
	}
}

// A session on a server has the same operations as one that is opened here.
func ExampleAttach() {
	ctx, token := context.Background(), "a long secret"
	address, stop := served(token)
	defer stop()

	s, err := smith.Attach(ctx, smith.Server{Address: address, Token: token}, smith.Target{Continue: true})
	defer must(s, err).Close()
	fmt.Println(must(session.Do(ctx, s, session.Submission{Text: "hello"})).Text)
	// Output: Message 1 said: hello
}
