package session

import "strings"

// The words that come before a summary in its entry's message.
const (
	CompactionPreface = "The earlier part of this conversation was compacted. This summary stands for it:\n\n"
	BranchPreface     = "The user explored another branch of this conversation, and came back. This is what " +
		"happened there:\n\n"
)

// Summary returns the text of a compaction or a branch summary, without its preface.
func (e *Entry) Summary() string {
	if e.Message == nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(e.Message.Text(), CompactionPreface), BranchPreface)
}
