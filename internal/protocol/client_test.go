package protocol_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// line is a client's way to a server, which a test can cut.
type line struct {
	session.Session
	mu   sync.Mutex
	conn net.Conn
	// down is why the server cannot be reached, and refusal why it cannot open the session.
	down, refusal error
	// updates go to the first observer, and drops is how many queries are to lose the connection.
	updates []session.Update
	drops   int
}

func (l *line) Inspect(_ context.Context, q session.Query) (session.View, error) {
	if q.Plugins != nil && l.drops > 0 {
		l.drops--
		l.cut(nil, nil)
	}
	return session.View{Snapshot: &session.Snapshot{Info: session.Info{ID: "main"}}}, nil
}

func (l *line) Observe(context.Context, session.Watch) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	updates := l.updates
	l.updates = nil
	return session.Snapshot{}, func(yield func(session.Update, error) bool) {
		for _, update := range updates {
			if !yield(update, nil) {
				return
			}
		}
	}, nil
}

// Abort is the command that the line never carries through.
func (l *line) Abort(context.Context) error { l.cut(nil, nil); return nil }

func (l *line) Close() error { return nil }

func (l *line) cut(down, refusal error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down, l.refusal = down, refusal
	_ = l.conn.Close()
}

func attach(t *testing.T) (*protocol.Client, *line) {
	l := &line{}
	client, err := protocol.Attach(t.Context(), func(context.Context, protocol.Target) (protocol.Conn, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.down != nil {
			return nil, l.down
		}
		ours, theirs := net.Pipe()
		refusal := l.refusal
		server := &protocol.Server{
			Conn: protocol.Lines(theirs, 1000),
			Open: func(context.Context, protocol.Target) (session.Session, error) {
				if refusal != nil {
					return nil, refusal
				}
				return l, nil
			},
		}
		go func() { _ = server.Serve(t.Context(), nil) }() // it ends when the line is cut
		l.conn = theirs
		return protocol.Lines(ours, math.MaxInt), nil
	}, protocol.Target{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client, l
}

func TestAllCallsGiveUpTogetherAndALaterOneTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, line := attach(t)
		line.cut(errors.New("no route"), nil)
		began := time.Now()
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				_, err := client.Inspect(t.Context(), session.Query{})
				if took := time.Since(began).
					Truncate(10 * time.Second); took != limits.ReconnectFor || err == nil ||
					!strings.Contains(err.Error(), "no route") {
					t.Errorf("after %v the call ended with %v", took, err)
				}
			})
		}
		calls.Wait()
		line.cut(nil, nil)
		if _, err := client.Inspect(t.Context(), session.Query{}); err != nil {
			t.Errorf("with the server back: %v", err)
		}
	})
}

func TestARefusalIsFinalOnlyIfTimeCannotFixIt(t *testing.T) {
	for refusal, final := range map[error]bool{session.ErrInvalid: true, session.ErrNoSession: true,
		session.ErrBusy: false, errors.New("locked"): false} {
		synctest.Test(t, func(t *testing.T) {
			client, line := attach(t)
			line.cut(nil, refusal)
			defer time.AfterFunc(time.Minute, func() { line.cut(nil, nil) }).Stop()
			if _, err := client.Inspect(t.Context(), session.Query{}); errors.Is(err, refusal) != final ||
				!final && err != nil {
				t.Errorf("after the refusal %q the call ended with %v", refusal, err)
			}
		})
	}
}

func TestACommandThatAlwaysCostsTheConnectionIsNotSentForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := attach(t)
		if err := client.Abort(t.Context()); err == nil || !strings.Contains(err.Error(), "was lost") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAQueryIsSentAgainUnlessItPressesAKey(t *testing.T) {
	for q, repeated := range map[*session.PluginQuery]bool{
		{Commands: true}: true, {Frame: &session.FrameQuery{}}: true,
		{Shortcut: "ctrl+k"}: false, {Key: "a"}: false, {Frame: &session.FrameQuery{Key: "a"}}: false,
	} {
		synctest.Test(t, func(t *testing.T) {
			client, line := attach(t)
			line.drops = 1
			if _, err := session.AskPlugins(t.Context(), client, *q); (err == nil) != repeated {
				t.Errorf("%+v gave %v", q, err)
			}
		})
	}
}

func TestAReaderThatLagsKeepsItsErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, line := attach(t)
		failure := &session.Display{
			Slot:  ui.NoticeSlot,
			Once:  true,
			Value: []byte(`{"text":"it broke","level":"error"}`),
		}
		line.updates = slices.Repeat([]session.Update{{Progress: &session.Progress{}}}, 5000)
		line.updates = append(line.updates, session.Update{Display: failure})
		_, updates, err := client.Observe(t.Context(), session.Watch{Live: true})
		if err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		var last session.Update
		count := 0
		for last = range updates {
			count++
		}
		if count > 5000 || last.Display == nil || ui.NoticeIn(last.Display).Text != "it broke" {
			t.Errorf("the last of %d updates is %+v", count, last)
		}
	})
}
