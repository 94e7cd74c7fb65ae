package session

import (
	"cmp"

	"smith.example/smith/llm"
)

// Thinking returns the level in effect: the one chosen, or else the model's default.
func (s *Snapshot) Thinking() llm.ThinkingLevel { return cmp.Or(s.Settings.Thinking, s.Model.Thinking) }
