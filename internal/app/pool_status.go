package app

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"smith.example/smith/session"
)

// Snapshots describes the sessions that are open.
func (p *Pool) Snapshots(ctx context.Context) (snapshots []*session.Snapshot) {
	p.mu.Lock()
	all := slices.Collect(maps.Values(p.hosted))
	p.mu.Unlock()
	for _, h := range all {
		h.mu.Lock()
		s := h.session
		h.mu.Unlock()
		if s == nil {
			continue
		}
		if now, err := session.Now(ctx, s); err == nil { // it may have closed meanwhile
			snapshots = append(snapshots, now)
		}
	}
	return snapshots
}

// TreeOf names the separate tree that a session works in, if any.
func (p *Pool) TreeOf(info session.Info) string {
	if root, _ := p.env.Config.TreeOf(info.Dir); root != "" {
		return filepath.Base(root)
	}
	return ""
}
