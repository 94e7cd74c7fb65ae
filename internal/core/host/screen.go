package host

import (
	"context"
	"slices"

	"smith.example/smith/session"
)

// ReadScreen implements [Binding].
func (h *Host) ReadScreen(ctx context.Context) (session.Screen, bool) { return h.hub.readScreen(ctx) }

func (b *hub) hasScreen() bool {
	return slices.ContainsFunc(b.observers, func(o *observer) bool { return o.watch.Screen })
}

func (b *hub) readScreen(ctx context.Context) (session.Screen, bool) {
	reply := make(chan session.Screen, 1)
	b.mu.Lock()
	if !b.hasScreen() {
		b.mu.Unlock()
		return session.Screen{}, false
	}
	b.lastID++
	id := b.lastID
	b.screenRequests[id] = reply
	for _, o := range b.observers {
		if o.watch.Screen {
			b.send(o, session.Update{ScreenRequest: id})
		}
	}
	b.mu.Unlock()
	select {
	case screen, ok := <-reply:
		return screen, ok
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.screenRequests, id)
		return session.Screen{}, false
	}
}

// reportScreen answers a request, unless another screen was first.
func (b *hub) reportScreen(screen session.Screen) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply := b.screenRequests[screen.Request]; reply != nil {
		delete(b.screenRequests, screen.Request)
		reply <- screen
	}
}

// requestScreen sends a screen the requests that are open. The caller holds b.mu.
func (b *hub) requestScreen(o *observer) {
	if o.watch.Screen {
		for id := range b.screenRequests {
			o.queue = append(o.queue, queued{Update: session.Update{ScreenRequest: id}})
		}
	}
}

// cancelScreenRequests ends the open requests once no screen is left. The caller holds b.mu.
func (b *hub) cancelScreenRequests() {
	if !b.hasScreen() {
		for id, reply := range b.screenRequests {
			delete(b.screenRequests, id)
			close(reply)
		}
	}
}
