// Package testmodel is a scripted model for tests: an HTTP [Server] that speaks
// every wire, and an in-process [Model] that is an llm.Provider. Both record
// their requests and refuse a malformed transcript, as a real provider would.
//
// A script is a list of replies, separated by lines of "---". Each request takes
// the first reply that is left and fits it.
//
//	think Let me look.
//	call read {"path": "main.go"}
//	---
//	say It is fine.
//
// These lines are played in order. TEXT is the rest of the line, or a quoted Go
// string. Blank lines, indentation and lines that start with # are ignored.
//
//	say TEXT         stream text, a word at a time; neighbouring says are one block
//	think TEXT       the same for reasoning, which is signed
//	call NAME [TEXT] call a tool; the arguments need not be valid JSON
//	pace DURATION    from here on, wait this long before each delta
//	gate NAME        wait until the test releases the gate
//	error CODE TEXT  fail: with this HTTP status, or after output with an event
//	overflow         fail because the request is too large for the context
//	cut              drop the connection
//	hang             go silent until the client gives up
//
// These describe the whole reply:
//
//	usage IN OUT [CACHED]  token counts; by default a quarter of the bytes
//	length                 stop at the output limit
//	retry-after DURATION   go with an error
//	when TEXT              fit only a request whose messages since the last reply hold TEXT
//	times N                answer N requests; 0 is any number
//	summary                fit requests that offer no tools, and only those
//
// A request with no tools that no reply fits gets [Summary]. Any other that no
// reply fits is refused, and fails the test.
package testmodel

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"smith.example/smith/llm"
)

// Summary is the default answer to a request that offers no tools.
const Summary = "This is the scripted summary."

const overflowMessage = "prompt is too long for the context window"

type reply struct {
	steps      []step
	usage      *llm.Usage
	length     bool
	retryAfter time.Duration
	when       string
	left       int // negative: no end
	summary    bool
}

type step struct {
	verb   string
	block  llm.Block // of say, think and call
	text   string    // a gate's name or an error's message
	status int
	pace   time.Duration
}

func parseScript(script string) ([]*reply, error) {
	var replies []*reply
	var open *reply
	for i, line := range strings.Split(script, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line == "---":
			open = nil
		default:
			if open == nil {
				open = &reply{left: 1}
				replies = append(replies, open)
			}
			if err := open.parse(line); err != nil {
				return nil, fmt.Errorf("model script, line %d: %q: %w", i+1, line, err)
			}
		}
	}
	return replies, nil
}

func (r *reply) parse(line string) (err error) {
	verb, rest, _ := strings.Cut(line, " ")
	first, others, _ := strings.Cut(rest, " ")
	s := step{verb: verb}
	switch verb {
	case "say":
		s.block = llm.Block{Type: llm.Text, Text: unquote(rest)}
	case "think":
		s.block = llm.Block{Type: llm.Thinking, Text: unquote(rest)}
	case "call":
		s.block = llm.Block{Type: llm.ToolCall, Name: first, Text: cmp.Or(unquote(others), "{}")}
	case "pace":
		s.pace, err = time.ParseDuration(rest)
	case "gate":
		s.text = rest
	case "error":
		s.status, err = strconv.Atoi(first)
		s.text = cmp.Or(unquote(others), http.StatusText(s.status))
	case "overflow":
		s = step{verb: "error", status: http.StatusBadRequest, text: overflowMessage}
	case "cut", "hang":
	default:
		return r.describe(verb, rest)
	}
	r.steps = append(r.steps, s)
	return err
}

func (r *reply) describe(verb, rest string) (err error) {
	switch verb {
	case "usage":
		r.usage = &llm.Usage{}
		_, err = fmt.Sscan(rest+" 0", &r.usage.Input, &r.usage.Output, &r.usage.CacheRead)
	case "length":
		r.length = true
	case "retry-after":
		r.retryAfter, err = time.ParseDuration(rest)
	case "when":
		r.when = unquote(rest)
	case "times":
		r.left, err = strconv.Atoi(rest)
		r.left = cmp.Or(r.left, -1)
	case "summary":
		r.summary = true
	default:
		err = errors.New("unknown word")
	}
	return err
}

func unquote(text string) string {
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return unquoted
	}
	return text
}

func (r *reply) fits(req *Request) bool {
	start := len(req.Messages)
	for start > 0 && req.Messages[start-1].Role != llm.Assistant {
		start--
	}
	return r.left != 0 && r.summary == (len(req.Tools) == 0) &&
		(r.when == "" || strings.Contains(describe(req.Messages[start:]), r.when))
}
