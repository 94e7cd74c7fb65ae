package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// readBuffer lets one system call fetch hundreds of events from a fast stream.
const readBuffer = 32 << 10

// read decodes a response's body into reply, until it ends or breaks.
func read(body io.Reader, format Format, reply *Reply) {
	decode := format.Decoder(reply)
	buffered := bufio.NewReaderSize(body, readBuffer)
	if !isEventStream(buffered) {
		whole, err := io.ReadAll(io.LimitReader(buffered, limits.StreamEventBytes))
		if err == nil {
			readDocument(string(whole), reply, decode)
		}
		return
	}
	// The blank line lets out a last event that the server did not close.
	events := sse.Read(io.MultiReader(buffered, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: limits.StreamEventBytes})
	for event, err := range events {
		if errors.Is(err, bufio.ErrTooLong) {
			reply.Abandon(llm.FaultOther, "an event of the reply is larger than any model writes")
		} else if err == nil {
			readEvent(event.Type, event.Data, reply, decode)
		}
		if reply.Ended {
			break
		}
	}
}

// isEventStream goes by the first byte, since servers mislabel their bodies.
func isEventStream(body *bufio.Reader) bool {
	for {
		first, err := body.Peek(1)
		if err != nil || len(bytes.TrimSpace(first)) > 0 {
			return err == nil && !bytes.ContainsAny(first, "{[<")
		}
		_, _ = body.Discard(1)
	}
}

func readEvent(name, data string, reply *Reply, decode func(string, gjson.Result)) {
	data = strings.TrimSpace(data)
	switch {
	case name == "error":
		reply.Fail(gjson.Result{Raw: data})
	case data == "[DONE]":
		reply.Ended = true
	case gjson.Valid(data):
		if event := gjson.Parse(data); event.IsObject() {
			decode(name, event)
		}
	case strings.Contains(data, "\n"): // events with no blank line between them
		for line := range strings.Lines(data) {
			if !reply.Ended {
				readEvent("", line, reply, decode)
			}
		}
	case strings.HasPrefix(data, "{"): // to skip it could lose text unseen
		reply.Abandon(llm.FaultConnection, "the reply broke off inside an event")
	}
}

// readDocument reads the answer of a server that did not stream: a whole reply,
// a list of events, one event on each line, or something else entirely.
func readDocument(body string, reply *Reply, decode func(string, gjson.Result)) {
	if document := gjson.Parse(body); document.IsArray() && gjson.Valid(body) {
		for _, event := range document.Array() {
			if !reply.Ended {
				readEvent("", event.Raw, reply, decode)
			}
		}
	} else {
		readEvent("", body, reply, decode)
	}
	if body != "" && len(reply.parts) == 0 && reply.Stop == "" && reply.failure == nil {
		reply.failure = readFailure(0, nil, body)
		if reply.failure.fault == llm.FaultOther {
			reply.failure.words = "the answer is not a model's reply; check the base URL: " + reply.failure.words
		}
	}
}
