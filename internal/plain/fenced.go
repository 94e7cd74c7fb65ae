package plain

import "strings"

// Fenced returns a Markdown code block whose fence is longer than any in the text, which therefore cannot end it.
func Fenced(text, language string) string {
	text = Text(text)
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
