package markup

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const blanks = " \t\r\n"

// codeTracker follows Markdown's code blocks and spans through a growing text.
type codeTracker struct {
	// at is how far the text has been read, and line is where its last line starts.
	at, line int
	// fence opened the block on fenceLine, and span is the length of the run that opened the span.
	fence           string
	fenceLine, span int
}

// inside reports whether text ends inside code or a block quotation. Each text must extend the last.
func (c *codeTracker) inside(text string) bool {
	for c.at < len(text) {
		n := 1
		switch char := text[c.at : c.at+1]; char {
		case "\n":
			if c.span < len("```") && strings.TrimLeft(text[c.line:c.at], blanks) == "" {
				c.span = 0 // a stray backtick reaches no further than its paragraph
			}
			c.line = c.at + 1
		case "`", "~":
			n = len(text) - c.at - len(strings.TrimLeft(text[c.at:], char))
			c.run(text[c.line:c.at], text[c.at:c.at+n], text[c.at+n:])
		}
		c.at += n
	}
	line := text[c.line:]
	return c.fence != "" || c.span > 0 || hasPrefix(line, "    ", "\t") || hasPrefix(strings.TrimLeft(line, " "), ">")
}

// run takes a run of backticks or tildes, with what stands before it on its line.
func (c *codeTracker) run(before, run, after string) {
	first := strings.TrimLeft(before, " \t>-*+.0123456789") == ""
	switch {
	case c.fence != "":
		last := hasPrefix(strings.TrimLeft(after, " \t\r"), "\n") || after == ""
		if strings.HasPrefix(run, c.fence) && (first && last || c.line == c.fenceLine) {
			c.fence = ""
		}
	case c.span == len(run) && run[0] == '`':
		c.span = 0
	case first && len(run) >= len("```"):
		c.fence, c.fenceLine, c.span = run, c.line, 0
	case c.span == 0 && run[0] == '`':
		c.span = len(run)
	}
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// startsLine reports whether what follows text is the first thing on its line.
func startsLine(text string) bool {
	text = strings.TrimRight(text, " \t")
	return text == "" || hasSuffix(text, "\n", "\r")
}

// setsApart reports whether text ends as it does before a word that is being mentioned.
func setsApart(text string) bool {
	return hasSuffix(text, " ", `"`, "'", "(", "*", "_", "“", "‘", "「", "/", "=", "<code>")
}

// endsThought reports whether a closing tag after text is used, and not mentioned.
func endsThought(text string) bool {
	return startsLine(text) || !setsApart(text) || hasSuffix(text, ". ", `."`)
}

// mayCall reports whether a call's tag stands where a model makes a call.
func mayCall(before, tag string) bool {
	if startsLine(before) || !setsApart(before) {
		return true
	}
	sentence := strings.TrimRight(before, " ")
	// Mistral's tokenizer puts a space before its tag.
	return hasSuffix(sentence, ".", "!", "?", "。") || tag == mistralTag && hasSuffix(sentence, ":")
}

// startsProse reports whether the text after a tag continues a sentence about the tag.
func startsProse(after string) bool {
	return hasPrefix(after, " ", ",", ".", ":", ";", ")", "…") &&
		!hasPrefix(strings.TrimLeft(after, " "), "{", "[", "<", "\n")
}

// mentionsTag reports whether text, which starts with tag, is a sentence about it.
func mentionsTag(text, tag string) bool {
	after := text[len(tag):]
	if tag == functionTag {
		_, after, _ = strings.Cut(after[:min(len(after), maxHeaderBytes)], ">")
	}
	return startsProse(after)
}

// introducesExample reports whether the last sentence of text announces markup, and not an action.
func introducesExample(text string) bool {
	text = strings.TrimRight(text, blanks)
	text = text[max(len(text)-maxHeaderBytes, 0):]
	line := text[strings.LastIndexByte(text, '\n')+1:]
	if slices.ContainsFunc(callTags[:], func(tag string) bool { return strings.Contains(line, tag) }) {
		return true
	}
	line = strings.ToLower(line)
	if hasSuffix(line, "e.g.", "i.e.") {
		return true
	}
	sentence := line[strings.LastIndex(line, ". ")+1:]
	acts := hasPrefix(strings.TrimSpace(sentence), "let me ", "let's ", "i'll ", "i will ", "now ")
	if acts && !strings.Contains(sentence, "show") {
		return false
	}
	return slices.ContainsFunc([]string{
		"for example", "an example", "example:", "for instance", "such as", "like this", "like so", "like:", "markup",
		"format is", "format:", "syntax is", "syntax:", "written as", "would be", "would write", "would send",
		"says:", "reads:", "contains:", "verbatim", "do not run", "don't run", "never run",
	}, func(cue string) bool { return strings.Contains(sentence, cue) })
}

// isCopy reports whether calls repeat a text that the model was shown. Unlike the words before them, this
// tells a quotation in any language. Blanks do not count, since a model may lay the markup out anew.
func (s *Splitter) isCopy(calls string) bool {
	if s.Shown == nil {
		return false
	}
	calls = withoutBlanks(calls)
	first, _ := utf8.DecodeRuneInString(calls)
	for text := range s.Shown {
		if strings.ContainsRune(text, first) && strings.Contains(withoutBlanks(text), calls) {
			return true
		}
	}
	return false
}

func withoutBlanks(text string) string { return strings.Join(strings.Fields(text), "") }

// isFencedCall reports whether an answer is only a code block that holds a call in JSON. Some models call that way.
func (s *Splitter) isFencedCall(answer string) bool {
	block, opened := strings.CutPrefix(strings.Trim(answer, blanks), "```")
	block, closed := strings.CutSuffix(block, "```")
	return opened && closed && s.onlyCalls(strings.TrimPrefix(block, "json")) != nil
}
