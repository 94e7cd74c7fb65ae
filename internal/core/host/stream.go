package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// pieceEvery is how much of a streaming reply a crash can cost.
const pieceEvery = time.Second

// stream saves a reply in pieces while it arrives.
type stream struct {
	host *Host
	fail context.CancelCauseFunc
	size int

	mu    sync.Mutex
	timer *time.Timer
	ended bool
}

func (h *Host) newStream(fail context.CancelCauseFunc) *stream {
	h.hub.beginReply()
	return &stream{host: h, fail: fail}
}

func (s *stream) add(delta llm.Delta) {
	s.size += len(delta.Text)
	if s.size > limits.PromptBytes {
		s.fail(fmt.Errorf("the reply went past %d MiB without ending, so it was stopped", limits.PromptBytes>>20))
		return
	}
	s.host.hub.addDelta(delta)
	s.mu.Lock()
	if s.timer == nil {
		s.timer = time.AfterFunc(pieceEvery, s.save)
	}
	s.mu.Unlock()
}

// save commits what has arrived since the last piece. If that fails, a later
// piece or the finished reply holds it.
func (s *stream) save() {
	s.mu.Lock()
	s.timer = nil
	var result agent.Result
	if piece := s.host.hub.unsaved(); piece != nil && !s.ended {
		var err error
		if result, err = s.host.commit(piece); err == nil {
			s.host.hub.saved(piece)
		}
	}
	s.mu.Unlock()
	if result.Commit != nil {
		_ = s.host.sync(result.Commit.Seq) // a failure reaches observers
	}
}

func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	if s.timer != nil {
		s.timer.Stop()
	}
}

func (b *hub) beginReply() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reply = kernel.Reply{}
}

func (b *hub) addDelta(delta llm.Delta) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reply.Add(delta)
	for _, o := range b.observers {
		if !o.watch.Live {
			continue
		}
		if n := len(o.queue); n == 0 || o.queue[n-1].Delta == nil || o.queue[n-1].Delta.Block != delta.Block {
			b.send(o, session.Update{Delta: new(delta)})
		}
		last := &o.queue[len(o.queue)-1]
		last.text = append(last.text, delta.Text...)
	}
}

func (b *hub) partial() []llm.Block {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reply.Blocks()
}

func (b *hub) unsaved() *kernel.Piece {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reply.Unsaved()
}

func (b *hub) saved(piece *kernel.Piece) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reply.Saved(piece)
}
