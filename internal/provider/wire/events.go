package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// readBuffer lets one system call fetch a hundred events from a fast stream.
const readBuffer = 16 << 10

// events reads server-sent events, and the things that servers send in their
// place. A reader that keeps to the standard, such as go-sse, drops the error
// that Gemini writes as bare JSON in mid-stream, the one that llama.cpp puts in
// a field of its own, and the whole reply of a server that does not stream.
type events struct {
	reply  *Reply
	decode func(name string, event gjson.Result)
	name   string
	// data holds the lines of an event that is not yet whole.
	data []byte
	// bare is set while no line has been a field: the body is a document.
	bare bool
}

// maxEventBytes is the largest event in a reply's stream. The largest repeat the whole reply or carry an image.
const maxEventBytes = 32 << 20

// read decodes a response's body into reply, until it ends or breaks.
func read(body io.Reader, format Format, reply *Reply) {
	e := events{reply: reply, decode: format.Decoder(reply), bare: true}
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, readBuffer), maxEventBytes)
	lines.Split(scanLines)
	for !reply.Ended && len(e.data) < maxEventBytes && lines.Scan() {
		e.line(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
	}
	switch {
	case reply.Ended:
	case errors.Is(lines.Err(), bufio.ErrTooLong) || len(e.data) >= maxEventBytes:
		reply.FailWith(llm.FaultOther, "an event of the reply is larger than any model writes")
	case e.bare:
		e.document()
	case reply.Stop == "" || gjson.ValidBytes(e.data): // what breaks off after the finish reason is not missed
		e.flush()
	}
}

// scanLines ends a line at LF, CRLF or CR.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 {
		searched = bytes.TrimSuffix(data, []byte("\r")) // a last CR may yet get its LF
	}
	if cr := bytes.IndexByte(searched, '\r'); cr >= 0 {
		return cr + 1, data[:cr], nil
	}
	return advance, line, err
}

func (e *events) line(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "event":
		e.bare = false
		e.name = string(bytes.TrimSpace(value))
	case "error":
		e.bare = false
		e.name = "error"
		e.add(value)
	case "data":
		e.bare = false
		e.add(value)
	case "": // a blank line, or a comment
		if len(line) == 0 && !e.bare {
			e.flush()
		}
	default:
		// Other fields, such as id and retry, start with a small letter.
		if line[0] < 'a' || line[0] > 'z' || e.bare && len(e.data) > 0 {
			e.add(line)
		}
	}
}

// add takes a line of an event. A complete event is dispatched at once, since some
// servers put no blank line after it.
func (e *events) add(line []byte) {
	text := string(bytes.TrimSpace(line))
	if text == "" {
		return
	}
	if isFirst := len(e.data) == 0 && !e.bare; isFirst && e.dispatch(text) {
		return
	}
	e.data = append(append(e.data, line...), '\n')
}

// flush ends an event at a blank line, or at the end of the stream.
func (e *events) flush() {
	data := string(bytes.TrimSpace(e.data))
	if data != "" && !e.dispatch(data) {
		if e.name == "error" {
			e.reply.Fail(gjson.Result{Raw: data})
		} else if strings.Contains(data, "{") { // to skip it could lose text unseen
			e.reply.FailWith(llm.FaultConnection, "the reply broke off inside an event")
		}
	}
	e.name, e.data = "", e.data[:0]
}

// dispatch passes on an event, and reports false if it is not whole.
func (e *events) dispatch(data string) bool {
	switch {
	case e.reply.Ended:
	case data == "[DONE]":
		e.reply.Ended = true
	case !gjson.Valid(data):
		return false
	case e.name == "error":
		e.reply.Fail(gjson.Parse(data))
	case data[0] == '{':
		if e.reply.onEvent != nil {
			e.reply.onEvent(e.name, data)
		}
		e.decode(e.name, gjson.Parse(data))
	}
	return true
}

// document reads the answer of a server that did not stream: a whole reply, a
// list of events, one event after another, or something else entirely.
func (e *events) document() {
	body := string(bytes.TrimSpace(e.data))
	list := body
	if !strings.HasPrefix(body, "[") {
		list = "[" + body + "]"
	}
	for _, event := range gjson.Parse(list).ForEach {
		if event.IsObject() && !e.dispatch(event.Raw) && !strings.HasPrefix(body, "<") {
			e.reply.FailWith(llm.FaultConnection, "the reply broke off inside an event")
		}
	}
	if r := e.reply; body != "" && len(r.parts)+len(r.texts) == 0 && r.Stop == "" && r.failure == nil {
		r.failure = readFailure(0, nil, body)
		if r.failure.fault == llm.FaultOther {
			r.failure.detail = "the answer is not a model's reply; check the base URL: " + r.failure.detail
		}
	}
}
