// Package syntax highlights code, in the roles of a theme.
package syntax

import (
	"github.com/alecthomas/chroma/v3"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/highlight"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// Highlight returns one line for each line of code. The language is a name or a
// file's path; code in an unknown one stays plain.
func Highlight(code, language string) []styled.Line {
	code = plain.Text(code)
	lines := styled.Lines(code, ui.Style{})
	for i, tokens := range highlight.Lines(code, language) {
		if tokens != nil {
			lines[i] = colored(tokens)
		}
	}
	return lines
}

func colored(tokens []chroma.Token) styled.Line {
	line := make(styled.Line, 0, len(tokens))
	for _, token := range tokens {
		style := ui.Style{Fg: role(token.Type)}
		if last := len(line) - 1; last >= 0 && line[last].Style == style {
			line[last].Text += token.Value
		} else {
			line = append(line, styled.Span{Text: token.Value, Style: style})
		}
	}
	return line
}

func role(token chroma.TokenType) ui.Role {
	switch token {
	case chroma.KeywordType, chroma.NameClass, chroma.NameBuiltin, chroma.NameAttribute:
		return ui.TypeName
	case chroma.NameFunction, chroma.NameDecorator, chroma.NameTag:
		return ui.Function
	case chroma.KeywordConstant, chroma.NameConstant:
		return ui.Number
	case chroma.OperatorWord, chroma.CommentPreproc:
		return ui.Keyword
	case chroma.GenericInserted:
		return ui.Success
	case chroma.GenericDeleted:
		return ui.Error
	case chroma.GenericHeading, chroma.GenericSubheading:
		return ui.Heading
	}
	switch {
	case token.InCategory(chroma.Keyword):
		return ui.Keyword
	case token.InCategory(chroma.Comment):
		return ui.Comment
	case token.InSubCategory(chroma.LiteralString):
		return ui.String
	case token.InSubCategory(chroma.LiteralNumber):
		return ui.Number
	}
	return ui.Default
}
