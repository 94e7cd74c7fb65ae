//go:build linux

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

const deltaBytes = 8

// model plays a job on the Messages wire. Unlike package testmodel it looks only
// at the ends of a request, so a long history costs it no more than the socket does.
// It counts no tokens, so smith compacts by its own estimate.
type model struct {
	url string

	mu        sync.Mutex
	job       job
	served    int
	loads     int
	sideCalls int
	failure   error
	// beforeLast is called while smith waits for the last reply.
	beforeLast func()
}

func serveModel(b *testing.B) *model {
	m := &model{beforeLast: func() {}}
	server := httptest.NewServer(m)
	b.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) load(j job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.job, m.served, m.sideCalls = j, 0, 0
	m.loads++
}

// lastMark ends the job's last reply. It is one character, so that no screen can
// split it, and each job has its own, as a resumed session shows the earlier ones.
func (m *model) lastMark() rune { return '一' + rune(m.loads) }

func (m *model) left() int { return len(m.job.calls) + max(m.job.prompts, 1) - m.served }

func (m *model) finished() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure == nil && m.left() != 0 {
		return fmt.Errorf("%d replies were not asked for", m.left())
	}
	if m.failure == nil && m.sideCalls < m.job.sideCalls {
		return fmt.Errorf("the side task was done %d times, not %d", m.sideCalls, m.job.sideCalls)
	}
	return m.failure
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const headBytes, tailBytes = 128 << 10, 1 << 10
	head, _ := io.ReadAll(io.LimitReader(r.Body, headBytes))
	_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength-headBytes-tailBytes)
	tail, _ := io.ReadAll(io.MultiReader(bytes.NewReader(head), r.Body))
	tail = tail[max(len(tail)-tailBytes, 0):]

	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes.Contains(tail, []byte(`"is_error":true`)) {
		m.failure = fmt.Errorf("a call failed: %s", tail)
	}
	send(w, `{"type":"message_start","message":{}}`)
	if !bytes.Contains(head, []byte(`"input_schema"`)) { // it offers no tool
		say(w, "This is the summary.")
		return
	}
	if m.job.sideCalls > 0 && m.answerSideTask(w, tail) {
		return
	}
	if m.served < len(m.job.calls) {
		m.call(w)
		return
	}
	reply := m.job.reply
	if m.served++; m.left() == 0 {
		m.beforeLast()
		reply += string(m.lastMark())
	}
	say(w, reply)
}

// sideTask is the prompt of sub-agents and attempts, whose requests come in any order. The model adds a line to the
// file "side" for it, and for each check that fails.
const sideTask = "Add a line."

// answerSideTask reports whether the request's last message was about the side task.
func (m *model) answerSideTask(w io.Writer, tail []byte) bool {
	lastRole := func(text []byte) int { return max(bytes.LastIndex(text, []byte(`"role":`)), 0) }
	at := lastRole(tail)
	if bytes.Contains(tail[at:], []byte("system prompt now also says")) { // the news of a check follows its prompt
		at = lastRole(tail[:at])
	}
	last := string(tail[at:])
	switch {
	case strings.Contains(last, `"text":"go"`):
		return false
	case strings.Contains(last, `"tool_use_id":"side_`):
		say(w, "It is added.")
	case strings.Contains(last, sideTask), strings.Contains(last, "The check `"):
		m.sideCalls++
		sendCall(w, 0, fmt.Sprint("side_", m.sideCalls), bash(fmt.Sprintf("echo %d >>side", m.sideCalls)))
		finish(w, "tool_use")
	default:
		return false
	}
	return true
}

func sendCall(w io.Writer, index int, id string, c call) {
	args, _ := json.Marshal(c.Args)
	stream(w, index, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q}`, id, c.Tool),
		`"input_json_delta","partial_json"`, string(args))
}

func (m *model) call(w io.Writer) {
	for i, next := range m.job.calls[m.served:] {
		m.served++
		sendCall(w, i, fmt.Sprint("call_", m.served), next)
		if !m.job.atOnce {
			break
		}
	}
	finish(w, "tool_use")
}

func say(w io.Writer, text string) {
	stream(w, 0, `{"type":"text"}`, `"text_delta","text"`, text)
	finish(w, "end_turn")
}

func stream(w io.Writer, index int, block, kind, text string) {
	send(w, `{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
	for delta := range slices.Chunk([]rune(text), deltaBytes) {
		quoted, _ := json.Marshal(string(delta))
		send(w, `{"type":"content_block_delta","index":%d,"delta":{"type":%s:%s}}`, index, kind, quoted)
	}
	send(w, `{"type":"content_block_stop","index":%d}`, index)
}

func finish(w io.Writer, reason string) {
	send(w, `{"type":"message_delta","delta":{"stop_reason":%q}}`, reason)
	send(w, `{"type":"message_stop"}`)
}

func send(w io.Writer, format string, args ...any) { fmt.Fprintf(w, "data: "+format+"\n\n", args...) }
