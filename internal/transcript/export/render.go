package export

import (
	"bufio"
	"html"
	"io"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	rendering "github.com/yuin/goldmark/v2/renderer"
	goldhtml "github.com/yuin/goldmark/v2/renderer/html"

	"smith.example/smith/internal/highlight"
	"smith.example/smith/internal/plain"
)

// renderer turns Markdown, code and diffs into HTML.
type renderer struct {
	parser   parser.Parser
	markdown goldhtml.Renderer
	// highlighted counts the bytes of code so far.
	highlighted int
}

func newRenderer() *renderer {
	r := &renderer{
		parser: parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser())),
	}
	own := goldhtml.NodeRendererFunc(
		func(w io.Writer, source []byte, node ast.Node, entering bool, _ rendering.Context) (_ ast.WalkStatus,
			err error) {
			if entering {
				_, err = io.WriteString(w, r.node(source, node))
			}
			return ast.WalkSkipChildren, err
		},
	)
	instead := func(goldhtml.NodeRenderer) goldhtml.NodeRenderer { return own }
	r.markdown = goldhtml.New(
		goldhtml.WithExtensions(extension.NewGFMHTMLRenderer()),
		goldhtml.WithNodeRendererDecorators(map[ast.NodeKind]goldhtml.NodeRendererDecorator{
			ast.KindCodeBlock: instead, ast.KindHTMLBlock: instead, ast.KindRawHTML: instead, ast.KindImage: instead,
		}),
	)
	return r
}

// node highlights a code block, and shows as text the markup that would act or load something.
func (r *renderer) node(source []byte, node ast.Node) string {
	var text strings.Builder // which never fails
	switch n := node.(type) {
	case *ast.CodeBlock:
		language, _ := n.Language(source)
		_, _ = n.Value.WriteTo(&text, source)
		return r.code(text.String(), language)
	case *ast.HTMLBlock:
		_, _ = n.Value.WriteTo(&text, source)
		return `<div class="text">` + escape(text.String()) + "</div>"
	case *ast.RawHTML:
		_, _ = n.Value.WriteTo(&text, source)
	case *ast.Image:
		text.WriteString("(an image at " + n.Destination.Value(source) + ")")
	}
	return escape(text.String())
}

func (r *renderer) prose(out *bufio.Writer, text string) {
	source := []byte(plain.Text(text))
	_ = r.markdown.Render(out, source, r.parser.Parse(source)) // only writing can fail
}

// code returns a block of code in a language, given by its name or a file's path.
func (r *renderer) code(text, language string) string {
	if text == "" {
		return ""
	}
	return "<pre>" + strings.Join(r.markUp(plainLines(text), language), "\n") + "</pre>"
}

func plainLines(text string) []string {
	return strings.Split(plain.Text(strings.TrimSuffix(text, "\n")), "\n")
}

// diff returns a block of lines that each begin with a sign and a number.
func (r *renderer) diff(text, path string) string {
	if text == "" {
		return ""
	}
	lines := plainLines(text)
	gutters := make([]string, len(lines))
	for i, line := range lines {
		afterSign := line[min(1, len(line)):]
		afterNumber := strings.TrimLeft(strings.TrimLeft(afterSign, " "), "0123456789")
		lines[i] = strings.TrimPrefix(afterNumber, " ")
		gutters[i] = line[:len(line)-len(lines[i])]
	}
	var out strings.Builder
	for i, line := range r.markUp(lines, path) {
		tag := "span"
		if strings.HasPrefix(gutters[i], "+") {
			tag = "ins"
		} else if strings.HasPrefix(gutters[i], "-") {
			tag = "del"
		}
		out.WriteString("<" + tag + "><small>" + escape(gutters[i]) + "</small>" + line + "\n</" + tag + ">")
	}
	return `<pre class="diff">` + out.String() + "</pre>"
}

// maxHighlightBytes is how much code one exported page highlights, which takes a few seconds. The rest is plain.
const maxHighlightBytes = 2 << 20

// markUp returns the HTML of each line.
func (r *renderer) markUp(lines []string, language string) []string {
	marked := make([]string, len(lines))
	for i, line := range lines {
		marked[i] = html.EscapeString(line)
	}
	if language == "" || r.highlighted > maxHighlightBytes {
		return marked
	}
	for i, tokens := range highlight.Lines(strings.Join(lines, "\n"), language) {
		r.highlighted += len(lines[i]) + 1
		if tokens == nil {
			continue
		}
		var markup strings.Builder
		for _, token := range tokens {
			markup.WriteString(span(token.Type, token.Value))
		}
		marked[i] = markup.String()
	}
	return marked
}

func span(kind chroma.TokenType, text string) string {
	uncoloured := kind == chroma.Name || kind == chroma.NameOther ||
		kind.InCategory(chroma.Operator) || kind.InCategory(chroma.Punctuation) || kind.InCategory(chroma.Text)
	if uncoloured {
		return html.EscapeString(text)
	}
	return `<i class="` + chroma.StandardTypes[kind] + `">` + html.EscapeString(text) + "</i>"
}
