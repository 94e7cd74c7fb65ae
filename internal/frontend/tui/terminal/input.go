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
	// Mouse is what the left button has done in a cell of the full screen.
	Mouse struct {
		Action      MouseAction
		Column, Row int
	}
	// Focus says whether the window has the keyboard.
	Focus bool
	// Background answers [Terminal.AskBackground]. A terminal that ignores the question counts as dark.
	Background struct{ Dark bool }
	// Overflow says that a resize has pushed live rows into the scrollback.
	Overflow struct{}
	// Hangup says that the terminal is gone.
	Hangup struct{}
)

// MouseAction is a step of a click or a drag.
type MouseAction int

// The steps, in their order.
const (
	Press MouseAction = iota
	Drag
	Release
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
	// positions has a function for each query of the cursor's position, which turns the reply into an event.
	positions chan func(column, row int) any
	// wantsBackground is set until the terminal has told its background, or has passed over the question.
	wantsBackground atomic.Bool
	// isXterm is set once the terminal has said so, and rowBeforeFull is where the cursor was as the alternate
	// screen opened. Only the reading goroutine uses them.
	isXterm       bool
	rowBeforeFull int
	running       sync.WaitGroup
}

func startInput(file *os.File, name string, events chan<- any) (*input, error) {
	reader, err := uv.NewCancelReader(file)
	if err != nil {
		return nil, fmt.Errorf("read the terminal: %w", err)
	}
	in := &input{reader: reader, answered: make(chan struct{}, 1), positions: make(chan func(int, int) any, 256)}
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
		if event.Code == uv.KeyF3 && len(in.positions) > 0 { // A position in the top row reads as this key too.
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
	case uv.MouseClickEvent:
		return leftButton(Press, event.Mouse())
	case uv.MouseMotionEvent:
		return leftButton(Drag, event.Mouse())
	case uv.MouseReleaseEvent:
		return leftButton(Release, event.Mouse())
	case uv.FocusEvent:
		return Focus(true)
	case uv.BlurEvent:
		return Focus(false)
	case uv.BackgroundColorEvent:
		in.wantsBackground.Store(false)
		return Background{event.IsDark()}
	case uv.CursorPositionEvent:
		if len(in.positions) > 0 {
			return (<-in.positions)(event.X, event.Y)
		}
	case uv.TerminalVersionEvent:
		in.isXterm = strings.HasPrefix(event.Name, "XTerm")
	case uv.PrimaryDeviceAttributesEvent:
		if in.unanswered.Load() > 0 {
			in.unanswered.Add(-1)
		}
		wait.Signal(in.answered)
		if in.wantsBackground.Swap(false) {
			return Background{Dark: true}
		}
	}
	return nil
}

func leftButton(action MouseAction, mouse uv.Mouse) any {
	if mouse.Button != uv.MouseLeft && (action != Release || mouse.Button != uv.MouseNone) {
		return nil
	}
	return Mouse{action, max(mouse.X, 0), max(mouse.Y, 0)}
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
