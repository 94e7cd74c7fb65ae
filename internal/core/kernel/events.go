package kernel

import (
	"cmp"

	"smith.example/smith/session"
)

// Events returns a commit as observers see it. It needs no state, so a commit
// read back from the file gives the same events as it did live.
func (c *Commit) Events() []session.Event {
	var events []session.Event
	for _, record := range c.Records {
		if event := eventOf(record); event.Type != "" {
			events = append(events, event)
		}
	}
	return events
}

func eventOf(record Record) session.Event {
	switch r := record.(type) {
	case *Opened:
		return session.Event{Type: session.WorkOpened, Work: r.Work}
	case *Advanced:
		return session.Event{Type: session.WorkChanged, Work: &session.Work{ID: r.ID, Kind: r.Kind, Status: r.Status}}
	case *Closed:
		return session.Event{
			Type: session.WorkClosed,
			Work: &session.Work{ID: r.ID, Kind: r.Kind, Status: session.Terminal, Outcome: &r.Outcome},
		}
	case *Intended:
		return session.Event{
			Type: session.EffectIntended,
			Work: &session.Work{ID: r.Work, Effects: []session.Effect{r.Effect}},
		}
	case *Appended:
		return session.Event{Type: session.EntryAdded, Entry: r.Entry}
	case *Moved:
		return session.Event{Type: session.Moved, Target: cmp.Or(r.Leaf, session.Root)}
	case *Forked:
		return session.Event{Type: session.Moved, Target: cmp.Or(r.Leaf, session.Root)}
	case *Labelled:
		return session.Event{Type: session.Labelled, Target: r.Entry, Text: r.Label}
	case *Named:
		return session.Event{Type: session.Named, Text: r.Name}
	case *Configured:
		return session.Event{Type: session.Configured, Settings: &r.Settings}
	case *Retrying:
		return session.Event{Type: session.Retrying, Retry: &r.Retry}
	}
	return session.Event{}
}
