package app

import (
	"context"
	"slices"
	"strings"

	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// searchCacheBytes is how much text a [SessionSearch] keeps. Beyond that it reads the files again.
const searchCacheBytes = 32 << 20

// SessionSearch finds words in the prompts and answers of saved sessions. One goroutine uses it at a time.
type SessionSearch struct {
	Options Options

	env    *Env
	said   map[string][]string // by path, the latest first
	cached int
}

// Find returns the latest message of a session that has all the words of a query, in any letter case,
// from shortly before the first of them. It returns "" if there is none.
func (s *SessionSearch) Find(ctx context.Context, path, query string) string {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return ""
	}
	for _, text := range s.messages(ctx, path) {
		lower := strings.ToLower(text)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			return fromWord(text, words[0])
		}
	}
	return ""
}

// fromWord drops the start of a text, up to a few words before the one that holds part.
func fromWord(text, part string) string {
	const before = 2
	words := strings.Fields(text)
	at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(word), part) })
	if at <= before {
		return text
	}
	return "…" + strings.Join(words[at-before:], " ")
}

// messages returns what was said on a session's branch, as far as its file can be read.
func (s *SessionSearch) messages(ctx context.Context, path string) (texts []string) {
	if known, ok := s.said[path]; ok {
		return known
	}
	if s.env == nil {
		e, err := Load(s.Options)
		if err != nil {
			return nil
		}
		s.env, s.said = e, map[string][]string{}
	}
	size := 0
	_ = s.env.ReadLog(path, func(log store.Log) error { // The list marks a session that is damaged.
		state, err := log.Outline()
		if err != nil {
			return err
		}
		for entry, err := range log.Ancestors(state.Leaf) {
			if err != nil || ctx.Err() != nil {
				return err
			}
			m := entry.Message
			if m != nil && !entry.Hidden && entry.Kind == session.MessageEntry && m.Role != llm.ToolResult {
				text := m.Text()
				texts, size = append(texts, text), size+len(text)
			}
		}
		return nil
	})
	if ctx.Err() == nil && s.cached+size <= searchCacheBytes {
		s.said[path], s.cached = texts, s.cached+size
	}
	return texts
}
