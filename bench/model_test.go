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
	"sync"
	"testing"
)

const deltaBytes = 8

// model plays a job on the Messages wire. Unlike package testmodel it looks only
// at the ends of a request, so a long history costs it no more than the socket does.
// It counts no tokens, so smith compacts by its own estimate.
type model struct {
	url string

	mu      sync.Mutex
	job     job
	served  int
	loads   int
	failure error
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
	m.job, m.served = j, 0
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

func (m *model) call(w io.Writer) {
	for i, next := range m.job.calls[m.served:] {
		m.served++
		args, _ := json.Marshal(next.Args)
		stream(w, i, fmt.Sprintf(`{"type":"tool_use","id":"call_%d","name":%q}`, m.served, next.Tool),
			`"input_json_delta","partial_json"`, string(args))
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
