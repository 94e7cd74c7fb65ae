package terminal

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/muesli/cancelreader"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/wait"
)

// The events, besides keys.
type (
	// Paste is pasted text, with LF line ends.
	Paste string
	// Wheel is a turn of the mouse wheel: -1 up, 1 down.
	Wheel int
	// Focus says whether the window has the keyboard.
	Focus bool
	// Background answers [Terminal.AskBackground].
	Background struct{ Dark bool }
	// Overflow says that a resize has pushed live rows into the scrollback.
	Overflow struct{}
	// Hangup says that the terminal is gone.
	Hangup struct{}
)

// input reads the terminal until it is stopped. Replies to queries, key releases
// and unknown sequences end here.
type input struct {
	reader cancelreader.CancelReader
	// stopping ends when events are no longer wanted, though replies may still be awaited.
	stopping  context.Context
	beginStop context.CancelFunc
	// unanswered counts queries, and answered is signalled after each reply.
	unanswered atomic.Int32
	answered   chan struct{}
	// rowsNeeded is how many rows must lie above the cursor, while its position is being asked.
	rowsNeeded atomic.Int32
	running    sync.WaitGroup
}

func startInput(file *os.File, name string, events chan<- any) (*input, error) {
	reader, err := uv.NewCancelReader(file)
	if err != nil {
		return nil, fmt.Errorf("read the terminal: %w", err)
	}
	in := &input{reader: reader, answered: make(chan struct{}, 1)}
	in.stopping, in.beginStop = context.WithCancel(context.Background())
	decoded := make(chan uv.Event, cap(events))
	in.running.Go(func() {
		defer close(decoded)
		_ = uv.NewTerminalReader(reader, name).
			StreamEvents(context.Background(), decoded)
		// However it ends, there is no more input.
	})
	in.running.Go(func() {
		for event := range decoded {
			translated := in.translate(event)
			if translated == (keymap.Key{Name: "alt+escape"}) { // Two quick presses read as this.
				translated = keymap.Key{Name: "escape"}
				in.deliver(events, translated)
			}
			in.deliver(events, translated)
		}
		in.deliver(events, Hangup{})
	})
	return in, nil
}

func (in *input) deliver(events chan<- any, event any) {
	if event == nil || in.stopping.Err() != nil {
		return
	}
	select {
	case events <- event:
	case <-in.stopping.Done():
	}
}

func (in *input) translate(event uv.Event) any {
	switch event := event.(type) {
	case uv.KeyPressEvent:
		if event.Code == uv.KeyF3 && in.rowsNeeded.Load() > 0 { // A position in the top row reads as this key too.
			return nil
		}
		key := keymap.Key{Name: event.Keystroke()}
		if name, err := keymap.Normalize(key.Name); err == nil {
			key.Name = name
		}
		if event.Mod&(uv.ModCtrl|uv.ModAlt|uv.ModMeta|uv.ModSuper) == 0 {
			key.Text = event.Text
		}
		return key
	case uv.PasteEvent:
		return Paste(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(event.Content))
	case uv.MouseWheelEvent:
		return map[uv.MouseButton]Wheel{uv.MouseWheelUp: -1, uv.MouseWheelDown: 1}[event.Button]
	case uv.FocusEvent:
		return Focus(true)
	case uv.BlurEvent:
		return Focus(false)
	case uv.BackgroundColorEvent:
		return Background{event.IsDark()}
	case uv.CursorPositionEvent:
		if event.Y < int(in.rowsNeeded.Swap(0)) {
			return Overflow{}
		}
	case uv.PrimaryDeviceAttributesEvent:
		if in.unanswered.Load() > 0 {
			in.unanswered.Add(-1)
		}
		wait.Signal(in.answered)
	}
	return nil
}

// stop ends the reading, after any reply that is still to come.
func (in *input) stop(awaitReply bool) {
	in.beginStop()
	if awaitReply {
		in.awaitReplies()
	}
	if in.reader.Cancel() {
		in.running.Wait()
	}
	_ = in.reader.Close() // This closes the cancellable reader, not the terminal.
}

// replyTimeout is how long smith waits, as it exits, for the answer to a terminal query that would otherwise be
// typed into the shell.
const replyTimeout = 500 * time.Millisecond

func (in *input) awaitReplies() {
	deadline := time.After(replyTimeout)
	for in.unanswered.Load() > 0 {
		select {
		case <-in.answered:
		case <-deadline:
			return
		}
	}
}
