package extension

import (
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// watchDialogs starts to send the events of dialogs, once a plugin handles one. They have an observer of
// their own, since the watcher stands still while one of its handlers waits for the user.
func (r *Runtime) watchDialogs(g *Generation) {
	if !hasHandlers(g, plugin.UIPromptStart) && !hasHandlers(g, plugin.UIPromptEnd) || r.watchesDialogs.Swap(true) {
		return
	}
	_, updates, err := r.session.Observe(r.ctx, session.Watch{Live: true})
	if err != nil {
		return
	}
	r.spawn(func() {
		titles := map[uint64]string{} // of the open dialogs
		for update := range updates {
			d := update.Dialog
			if d == nil {
				continue
			}
			g, release := r.acquire()
			if d.Closed {
				notify(r.ctx, g, plugin.UIPromptEnd, plugin.DialogEvent{Kind: d.Kind, Title: titles[d.ID]})
				delete(titles, d.ID)
			} else {
				titles[d.ID] = d.Title
				notify(r.ctx, g, plugin.UIPromptStart, plugin.DialogEvent{Kind: d.Kind, Title: d.Title})
			}
			release()
		}
	})
}
