package rpc

import (
	"context"
	"slices"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// itemizer returns a function that gives a reply's cost its parts, and leaves other
// messages alone. It asks s once about each model that is not among known.
func itemizer(ctx context.Context, s session.Session, known ...llm.Model) func(*pijson.Message) {
	return func(m *pijson.Message) {
		if m == nil || m.Usage == nil || m.Usage.Cost.Total == 0 {
			return
		}
		wrote := func(model llm.Model) bool { return model.Provider == m.Provider && model.ID == m.Model }
		if !slices.ContainsFunc(known, wrote) {
			if view, err := s.Inspect(ctx, session.Query{Snapshot: true, Models: true}); err == nil {
				known = slices.Concat(known, view.Models, []llm.Model{view.Snapshot.Model})
			}
			known = append(known, llm.Model{Provider: m.Provider, ID: m.Model}) // found last, and has no price
		}
		m.Usage.Itemize(known[slices.IndexFunc(known, wrote)].Price)
	}
}
