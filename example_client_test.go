package smith_test

import (
	"context"
	"fmt"

	"smith.example/smith"
	"smith.example/smith/client"
	"smith.example/smith/session"
)

// A client follows /new, /fork and /resume into the next session.
func Example_client() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()

	c := must(client.New(ctx, must(smith.Open(ctx, options)), client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			return smith.Open(ctx, options.SwitchedTo(path))
		},
		Watch: session.Watch{Live: true},
		Follow: func(*client.Follower) client.Handler { // once for each session
			return client.Handler{Update: func(update *session.Update) {
				if update.Delta != nil {
					fmt.Println(update.Delta.Text)
				}
			}}
		},
	}))
	defer c.Close()
	for _, text := range []string{"hello", "/new", "hello again"} {
		must(c.Do(ctx, session.Submission{Text: text}))
	}
	// Output:
	// Message 1 said: hello
	// Message 1 said: hello again
}
