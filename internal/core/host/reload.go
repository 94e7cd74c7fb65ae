package host

import (
	"cmp"
	"context"

	"smith.example/smith/internal/core/kernel"
)

// NoteReload implements [Binding].
func (h *Host) NoteReload(context.Context) error {
	s := &scope{host: h, task: kernel.Began{Name: "reload"}}
	s.mu.Lock()
	_, err := s.open()
	s.mu.Unlock()
	if err != nil {
		return err
	}
	finished := s.finish(nil)
	finished.Reloaded = true
	_, err = h.deliver(finished)
	return cmp.Or(err, h.flush())
}
