package wire

import (
	"net/http"
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// Off is the thinking level that asks for no reasoning.
const Off llm.ThinkingLevel = "off"

// NoEffort is what providers call [Off].
const NoEffort = "none"

// Effort returns the model's word for a thinking level: the nearest that it
// accepts, and the greater of two as near. It is empty when none is to be sent.
func (t *Target) Effort(level llm.ThinkingLevel) string {
	levels := llm.ThinkingLevels()
	at := slices.Index(levels, level)
	if !t.Reasoning || at < 0 {
		return ""
	}
	for distance := range levels {
		for _, i := range []int{at + distance, at - distance} {
			if i < 0 || i >= len(levels) || levels[i] == Off && level != Off {
				continue
			}
			if word := t.exactEffort(levels[i]); word != "" {
				return word
			}
		}
	}
	return ""
}

func (t *Target) exactEffort(level llm.ThinkingLevel) string {
	if word, mapped := t.EffortMap[level]; mapped {
		if word == nil {
			return ""
		}
		return *word
	}
	word, accepted := string(level), t.Efforts
	if level == Off {
		word = NoEffort
	}
	if accepted == nil {
		accepted = []string{NoEffort, "low", "medium", "high"}
	}
	if t.Guessed && t.Efforts == nil || slices.Contains(accepted, word) {
		return word
	}
	return ""
}

// AlwaysThinks reports whether [Off] is ruled out for the model.
func (t *Target) AlwaysThinks() bool {
	word, mapped := t.EffortMap[Off]
	return mapped && word == nil
}

// KnownToReason reports whether reasoning can be asked for when the user has
// set no level. A model that does not reason would refuse the request.
func (t *Target) KnownToReason() bool { return t.Reasoning && (!t.Guessed || t.Efforts != nil) }

// Budget returns the tokens of reasoning that a level stands for, on models
// that take a number.
func Budget(level llm.ThinkingLevel) int {
	return map[llm.ThinkingLevel]int{
		"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 32768,
	}[level]
}

// dropSummary stops asking for summaries of the reasoning, if that is what was
// refused. OpenAI gives them only to organisations that it has verified.
func (c *client) dropSummary(failed *failure) bool {
	detail := strings.ToLower(failed.detail)
	if c.target.Wire != llm.OpenAIResponses || failed.status != http.StatusBadRequest ||
		!strings.Contains(detail, "reasoning summar") && !strings.Contains(detail, "reasoning.summary") {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := !c.target.Compat.NoSummary
	c.target.Compat.NoSummary = true
	return asked
}
