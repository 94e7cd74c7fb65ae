package export

import (
	_ "embed"
	"fmt"
	"html"
	"strings"

	"smith.example/smith/internal/plain"
)

// TranscriptStyle is the stylesheet for what a [Renderer] draws.
//
//go:embed transcript.css
var TranscriptStyle string

// HTML is markup that is safe to put in a page. Text becomes HTML only through [Format] or a [Renderer].
type HTML string

// Format is [fmt.Sprintf] for markup. It escapes every argument but a number or [HTML], for use between tags or in
// a quoted attribute.
func Format(format HTML, args ...any) HTML {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case HTML, int, int64, uint64, float64:
			safe[i] = arg
		case string:
			safe[i] = escape(arg)
		default:
			safe[i] = escape(fmt.Sprint(arg))
		}
	}
	return HTML(fmt.Sprintf(string(format), safe...))
}

// Join puts pieces of markup one after another.
func Join(pieces []HTML) HTML {
	var all strings.Builder
	for _, piece := range pieces {
		all.WriteString(string(piece))
	}
	return HTML(all.String())
}

// If returns markup only if a condition holds.
func If(condition bool, markup HTML) HTML {
	if condition {
		return markup
	}
	return ""
}

func escape(text string) string { return html.EscapeString(plain.Text(text)) }
