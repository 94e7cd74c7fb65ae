// Package links finds the web addresses and the project's files that text
// names, and decides what a click on one may open.
package links

import (
	"iter"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// Finder finds links. The zero Finder knows no files.
type Finder struct {
	// Dir is where relative names begin, and Project the folder whose files can be links.
	Dir, Project string
	// Host is this machine's name, by which a terminal tells a remote file from its own.
	Host string
	// RunsScripts is set where the desktop may run a Python or JavaScript file that it is asked to open.
	RunsScripts bool
}

// Mark makes links of what rows name, in place, and returns them.
func (f *Finder) Mark(rows []styled.Line) []styled.Line {
	for start := 0; start < len(rows); {
		end := start + 1
		for end < len(rows) && continues(rows[end]) {
			end++
		}
		if slices.ContainsFunc(rows[start:end], mayLink) {
			f.markLine(rows[start:end])
		}
		start = end
	}
	return rows
}

// MarkAddresses makes links of the web addresses in a line that is yet to be wrapped.
func MarkAddresses(line styled.Line) styled.Line {
	for start, word := range words(line.String()) {
		if link := web(word); link != nil {
			line = underlined(line, start, start+len(word), link)
		}
	}
	return line
}

func underlined(row styled.Line, from, to int, link *styled.Link) styled.Line {
	return row.Linked(from, to, link).Mark(from, to, ui.Style{Attr: ui.Underline})
}

// mayLink rules out most prose at no cost: its only dots end sentences.
func mayLink(row styled.Line) bool {
	return slices.ContainsFunc(row, func(span styled.Span) bool {
		text := strings.TrimSuffix(span.Text, ".")
		return span.Link != nil || strings.Contains(text, "/") || strings.Contains(text, "file") ||
			strings.Count(text, ".") > strings.Count(text, ". ")
	})
}

func continues(row styled.Line) bool {
	_, _, ok := row.Continues()
	return ok
}

// markLine marks the rows that one line was wrapped into.
func (f *Finder) markLine(rows []styled.Line) {
	type piece struct{ start, end, shift int } // where a row's body lies in text, and how far that is from the row
	var text strings.Builder
	pieces := make([]piece, len(rows))
	for i := range rows {
		rows[i] = f.markSpans(rows[i])
		_, between, _ := rows[i].Continues()
		text.WriteString(between)
		from, to := rows[i].Body()
		pieces[i] = piece{text.Len(), text.Len() + to - from, text.Len() - from}
		text.WriteString(rows[i].String()[from:to])
	}
	for start, word := range words(text.String()) {
		link := f.resolve(word)
		if link == nil {
			continue
		}
		for len(pieces) > 1 && pieces[0].end <= start {
			pieces, rows = pieces[1:], rows[1:]
		}
		for i, p := range pieces {
			from, to := max(start, p.start)-p.shift, min(start+len(word), p.end)-p.shift
			if from >= to {
				break
			}
			// What reads as an address leads there, even inside the label of another link.
			if old := rows[i].LinkAt(from); old == nil || !strings.Contains(old.Address, word) {
				rows[i] = underlined(rows[i], from, to, link)
			}
		}
	}
}

// markSpans checks the links that Markdown has made, and finds a name with spaces that has a span to itself.
func (f *Finder) markSpans(row styled.Line) styled.Line {
	at := 0
	for _, span := range row {
		end := at + len(span.Text)
		if span.Link != nil {
			row = row.Linked(at, end, f.resolve(span.Link.Address))
		} else if strings.Contains(span.Text, " ") && hasExtension(span.Text) {
			if link := f.file(span.Text); link != nil {
				row = underlined(row, at, end, link)
			}
		}
		at = end
	}
	return row
}

func (f *Finder) resolve(address string) *styled.Link {
	if strings.Contains(address, "://") {
		return web(address)
	}
	return f.file(address)
}

// words yields what could be an address or a file's name, with its offset, and without the punctuation around it.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			size := strings.IndexAny(text[at:], " \t\"`<>")
			if size < 0 {
				size = len(text) - at
			}
			field := text[at : at+size]
			if strings.ContainsAny(field, "./") || strings.HasSuffix(field, "file") {
				if skip, word := trim(field); word != "" && !yield(at+skip, word) {
					return
				}
			}
			at += size + 1
		}
	}
}

func trim(field string) (skip int, word string) {
	word = strings.TrimLeft(field, "([{'*@“‘")
	for _, scheme := range []string{"https://", "http://"} {
		if at := strings.Index(word, scheme); at >= 0 && !strings.Contains(word[:at], "://") {
			word = word[at:]
			break
		}
	}
	skip = len(field) - len(word)
	if end := strings.IndexAny(word, "，。、）"); end >= 0 {
		word = word[:end]
	}
	unopened := strings.Count(word, ")") - strings.Count(word, "(")
	for {
		word = strings.TrimRight(word, ".,;:!?'*]}”’")
		if unopened--; unopened < 0 || !strings.HasSuffix(word, ")") {
			return skip, word
		}
		word = word[:len(word)-1]
	}
}

// LooksLikeAddress reports whether a reader could take a link's label for its target.
func LooksLikeAddress(label string) bool {
	return strings.Contains(label, "//") || strings.Contains(label, ".") && !strings.Contains(label, " ")
}
