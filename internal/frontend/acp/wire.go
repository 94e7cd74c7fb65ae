package acp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/wait"
)

// wire lies between the editor and the SDK. It answers the messages that the SDK
// would silently ignore, or disconnect for: the malformed and the too long.
type wire struct {
	lines  protocol.Conn
	unread bytes.Reader

	mu  sync.Mutex
	out io.Writer
	// unanswered holds the ids of the requests, other than prompts, that have no response yet, and answered is
	// signalled at each.
	unanswered map[string]bool
	answered   chan struct{}
}

func newWire(in io.Reader, out io.Writer) *wire {
	w := &wire{out: out, unanswered: map[string]bool{}, answered: make(chan struct{}, 1)}
	// It reads well past the limit, to learn which request to refuse.
	w.lines = protocol.Lines(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), w}, limits.RPCCommandBytes)
	return w
}

func (w *wire) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.unanswered) > 0 && !gjson.GetBytes(message, "method").Exists() {
		delete(w.unanswered, gjson.GetBytes(message, "id").String())
		wait.Signal(w.answered)
	}
	return w.out.Write(message)
}

// awaitResponses holds back the end of input, at which the SDK drops what it has
// not answered. A prompt is not waited for, since nobody is left to watch it.
func (w *wire) awaitResponses() {
	for due := time.After(limits.ExitGrace); ; {
		w.mu.Lock()
		unanswered := len(w.unanswered)
		w.mu.Unlock()
		if unanswered == 0 {
			return
		}
		select {
		case <-w.answered:
		case <-due:
			return
		}
	}
}

func (w *wire) Read(into []byte) (int, error) {
	for w.unread.Len() == 0 {
		if err := w.nextLine(); err != nil {
			w.awaitResponses()
			return 0, err
		}
	}
	return w.unread.Read(into)
}

// nextLine reads a line, and either refuses it or leaves it for the SDK.
func (w *wire) nextLine() error {
	line, err := w.lines.Read()
	var head struct {
		ID     json.RawMessage
		Method string
	}
	malformed := json.Unmarshal(line, &head) != nil
	switch {
	case errors.Is(err, protocol.ErrTooLong) || len(line) >= limits.ACPMessageBytes:
		return w.refuse(head.ID, codeInvalid,
			fmt.Sprintf("the message is over the limit of %d MiB; attach less", limits.ACPMessageBytes>>20))
	case err != nil || len(bytes.TrimSpace(line)) == 0:
		return err
	case malformed:
		return w.refuse(head.ID, codeParse, "a message is a JSON-RPC object on one line")
	}
	if id := gjson.ParseBytes(head.ID); id.Type != gjson.Null && head.Method != "" &&
		head.Method != sdk.AgentMethodSessionPrompt {
		w.mu.Lock()
		w.unanswered[id.String()] = true
		w.mu.Unlock()
	}
	w.unread.Reset(append(line, '\n'))
	return nil
}

// fields are a JSON object.
type fields = map[string]any

func (w *wire) refuse(id json.RawMessage, code int, why string) error {
	return w.send(fields{"id": id, "error": sdk.NewRequestError(code, why, nil)})
}

func (w *wire) send(message fields) error {
	message["jsonrpc"] = "2.0"
	line, err := jsonenc.Line(message, nil)
	if err != nil {
		return err
	}
	return w.lines.Write(line)
}
