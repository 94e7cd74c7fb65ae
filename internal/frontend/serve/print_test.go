package serve_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

var errInterrupt = errors.New("interrupt")

// printing starts print mode on the session main, and returns once its prompt is admitted.
func (r *rig) printing(ctx context.Context, prompt string) (finish func() (string, error)) {
	_, updates, _ := r.attach("main").Observe(r.Context(), session.Watch{})
	var stdout strings.Builder
	done := make(chan error)
	go func() {
		done <- print.Run(ctx, print.Options{
			Open:    func(context.Context, smith.Options) (session.Session, error) { return r.attach("main"), nil },
			Prompts: []session.Submission{{Text: prompt}}, Attached: &print.Attached{Interrupt: errInterrupt},
			Streams: print.Streams{Stdout: &stdout, Stderr: io.Discard},
		})
	}()
	for update := range updates {
		if len(update.Events) > 0 && update.Events[0].Type == session.WorkOpened &&
			update.Events[0].Work.Kind == session.PromptWork {
			break
		}
	}
	return func() (string, error) {
		err := <-done
		return stdout.String(), err
	}
}

func TestEachScriptGetsItsOwnAnswerAndStopsOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, "when one\ngate first\nsay 1\n---\nwhen two\nsay 2")
	first := r.printing(t.Context(), "one")
	<-r.Model.Reached("first")
	second := r.printing(t.Context(), "two")
	ctx, interrupt := context.WithCancelCause(t.Context())
	third := r.printing(ctx, "three")
	interrupt(errInterrupt)
	if _, err := third(); !errors.Is(err, context.Canceled) {
		t.Errorf("the interrupted script ended with %v", err)
	}
	r.Model.Release("first")
	for want, finish := range map[string]func() (string, error){"1\n": first, "2\n": second} {
		if got, err := finish(); got != want || err != nil {
			t.Errorf("a script printed %q, %v; want %q", got, err, want)
		}
	}
	if work := testrig.Wrap(r, r.attach("main")).Snapshot().Work; len(work) > 0 {
		t.Errorf("the work %+v is left", work)
	}
}
