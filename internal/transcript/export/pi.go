package export

import (
	"bufio"
	"strconv"
	"strings"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/session"
)

// piSession writes every branch as a session file of Pi's.
func piSession(out *bufio.Writer, s *source) error {
	lines := encoder(out)
	if err := lines.Encode(pijson.FromInfo(s.Info)); err != nil {
		return err
	}
	for entry, err := range s.all {
		if err != nil {
			return err
		}
		line, err := s.piLine(entry)
		if err != nil {
			return err
		}
		if err := lines.Encode(line); err != nil {
			return err
		}
	}
	// Pi takes the last line for the leaf, so these follow smith's leaf.
	parent := pijson.FromID(s.Leaf)
	for i, entry := range s.piSettings() {
		entry.ID = "s" + strconv.Itoa(i)
		entry.ParentID = parent
		entry.Timestamp = pijson.Timestamp(s.Info.Modified)
		if err := lines.Encode(entry); err != nil {
			return err
		}
		parent = &entry.ID
	}
	return nil
}

func (s *source) piLine(entry *session.Entry) (any, error) {
	line := pijson.FromEntry(entry)
	if entry.Kind == session.EditEntry && entry.Message == nil {
		// Pi reads a null replacement as a removal.
		return struct {
			*pijson.Entry
			Replacement *struct{} `json:"replacement"`
		}{Entry: line}, nil
	}
	// Pi keeps only a tail, so what smith keeps from before that joins the summary.
	for _, id := range entry.Kept {
		kept, err := s.entry(id)
		if err != nil {
			return nil, err
		}
		if kept.Message != nil {
			line.Summary += "\n\nAn earlier message, word for word:\n" + kept.Message.Text()
		}
	}
	return line, nil
}

func (s *source) piSettings() (entries []*pijson.Entry) {
	for _, node := range s.tree {
		if node.Label != "" {
			entries = append(entries, &pijson.Entry{Type: "label", TargetID: node.ID.String(), Label: node.Label})
		}
	}
	if provider, id, ok := strings.Cut(s.Settings.Model, "/"); ok {
		entries = append(entries, &pijson.Entry{Type: "model_change", Provider: provider, ModelID: id})
	}
	if s.Settings.Thinking != "" {
		entries = append(entries,
			&pijson.Entry{Type: "thinking_level_change", ThinkingLevel: string(s.Settings.Thinking)})
	}
	return append(entries, &pijson.Entry{Type: "session_info", Name: s.Info.Name})
}
