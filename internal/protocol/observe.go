package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// errBehind marks an observation whose reader let its backlog fill.
var errBehind = errors.New("the reader is too far behind")

// observation outlasts connections. It tracks what its reader has been sent.
type observation struct {
	client   *Client
	watch    session.Watch // From is the last commit that was yielded
	exchange *exchange
	stop     func() bool
	shown    ui.Shown
}

// Observe implements [session.Session]. After a lost connection it continues from
// its cursor, and reports the dialogs and displays that changed meanwhile.
func (c *Client) Observe(
	ctx context.Context, watch session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	watch.Live = watch.Live || watch.Answers
	o := &observation{client: c, watch: watch}
	snapshot, err := o.begin(ctx)
	if err != nil {
		return snapshot, nil, err
	}
	if watch.From == (session.Cursor{}) {
		o.watch.From = snapshot.Cursor
	}
	o.shown = ui.ShownIn(&snapshot)
	return snapshot, func(yield func(session.Update, error) bool) {
		defer o.end()
		err := o.feed(ctx, func(update session.Update) bool {
			if update.Cursor.Seq != 0 {
				o.watch.From = update.Cursor
			}
			o.shown.Apply(&update)
			return yield(update, nil)
		})
		if err != nil && c.life.Err() == nil {
			yield(session.Update{}, err)
		}
	}, nil
}

func (o *observation) begin(ctx context.Context) (snapshot session.Snapshot, err error) {
	x, err := o.client.call(ctx, command{Type: observeCommand, Watch: o.watch}, &snapshot)
	if err == nil {
		o.exchange, o.stop = x, context.AfterFunc(ctx, x.end)
	}
	return snapshot, err
}

func (o *observation) end() {
	if o.stop() {
		o.exchange.end()
	}
}

// feed yields updates until the reader stops, or no more can come.
func (o *observation) feed(ctx context.Context, yield func(session.Update) bool) error {
	for {
		r, err := o.exchange.next(ctx)
		if err != nil {
			if more, err := o.resume(ctx, err, yield); !more {
				return err
			}
			continue
		}
		if r.Update == nil {
			return r.err()
		}
		if !yield(*r.Update) {
			return nil
		}
	}
}

// resume observes again from the cursor, if that can recover from what ended the exchange.
func (o *observation) resume(ctx context.Context, cause error, yield func(session.Update) bool) (more bool, err error) {
	lost := errors.Is(cause, errLost)
	if recoverable := lost || errors.Is(cause, errBehind); !recoverable || o.client.life.Err() != nil {
		return false, cause
	}
	if lost && o.watch.Live && !yield(notice("the connection to the server was lost; trying again")) {
		return false, nil
	}
	o.end()
	problems := o.exchange.takeProblems()
	snapshot, err := o.begin(ctx)
	if err != nil {
		return false, err
	}
	if o.watch.Live {
		if lost && !yield(notice("connected again")) {
			return false, nil
		}
		for _, update := range append(problems, o.shown.Missed(&snapshot)...) {
			if !yield(update) {
				return false, nil
			}
		}
	}
	return true, nil
}

// ConnectionNotice is the key of the displays that report a lost or restored connection.
const ConnectionNotice = "connection"

func notice(text string) session.Update {
	value, _ := json.Marshal(ui.Notice{Text: text, Level: "warning"}) // strings always encode
	return session.Update{
		Display: &session.Display{Slot: ui.NoticeSlot, Key: ConnectionNotice, Value: value, Once: true},
	}
}
