package export

import (
	"bytes"
	"cmp"
	"fmt"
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
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/llm"
)

// Renderer turns entries, Markdown, code and diffs into HTML, for an export and for the web page.
type Renderer struct {
	// Brief leaves out images and the insides of closed cards, and marks their places with data-more.
	Brief bool

	parser   parser.Parser
	markdown goldhtml.Renderer
	// highlighted counts the bytes of code so far.
	highlighted int
	// calls are those of the latest reply that have no result yet.
	calls []llm.Block
}

// NewRenderer returns a renderer, which one goroutine may use.
func NewRenderer() *Renderer {
	r := &Renderer{
		parser: parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser())),
	}
	own := goldhtml.NodeRendererFunc(
		func(w io.Writer, source []byte, node ast.Node, entering bool, _ rendering.Context) (ast.WalkStatus, error) {
			markup, status := HTML(""), ast.WalkSkipChildren
			if link, ok := node.(*ast.Link); ok {
				start, end := anchor(link.Destination.Value(source))
				markup, status = If(entering, start)+If(!entering, end), ast.WalkContinue
			} else if entering {
				markup = r.node(source, node)
			}
			_, err := io.WriteString(w, string(markup))
			return status, err
		},
	)
	instead := func(goldhtml.NodeRenderer) goldhtml.NodeRenderer { return own }
	r.markdown = goldhtml.New(
		goldhtml.WithExtensions(extension.NewStrikethroughHTMLRenderer(),
			// The default is a style attribute, which the content security policy refuses.
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldhtml.WithNodeRendererDecorators(map[ast.NodeKind]goldhtml.NodeRendererDecorator{
			ast.KindCodeBlock: instead, ast.KindHTMLBlock: instead, ast.KindRawHTML: instead, ast.KindImage: instead,
			ast.KindLink: instead, ast.KindAutoLink: instead,
		}),
	)
	return r
}

// anchor returns the tags around a link's text. Only a whole web address becomes a link, and it opens apart.
func anchor(address string) (start, end HTML) {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return "", ""
	}
	return Format(`<a href="%s" title="%[1]s" target="_blank" rel="noopener noreferrer">`, address), "</a>"
}

// node highlights a code block, and shows as text the markup that would act or load something.
func (r *Renderer) node(source []byte, node ast.Node) HTML {
	var text strings.Builder // which never fails
	switch n := node.(type) {
	case *ast.CodeBlock:
		language, _ := n.Language(source)
		_, _ = n.Value.WriteTo(&text, source)
		return r.Code(text.String(), language)
	case *ast.HTMLBlock:
		_, _ = n.Value.WriteTo(&text, source)
		return Format(`<div class="text">%s</div>`, text.String())
	case *ast.RawHTML:
		_, _ = n.Value.WriteTo(&text, source)
	case *ast.AutoLink:
		start, end := anchor(n.Destination.Value(source))
		return Format("%s%s%s", start, n.Label.Value(source), end)
	case *ast.Image:
		text.WriteString("(an image at " + n.Destination.Value(source) + ")")
	}
	return Format("%s", text.String())
}

// Prose draws Markdown.
func (r *Renderer) Prose(text string) HTML {
	var out bytes.Buffer
	source := []byte(plain.Text(text))
	_ = r.markdown.Render(&out, source, r.parser.Parse(source)) // only writing can fail
	return HTML(out.String())
}

// Code returns a block of code in a language, given by its name or a file's path.
func (r *Renderer) Code(text, language string) HTML {
	if text == "" {
		return ""
	}
	return HTML("<pre>" + strings.Join(r.markUp(plainLines(text), language), "\n") + "</pre>")
}

func plainLines(text string) []string {
	return strings.Split(plain.Text(strings.TrimSuffix(text, "\n")), "\n")
}

// Patch draws a unified diff. It is highlighted as the files that it names, or else as the one at path.
func (r *Renderer) Patch(text, path string) HTML {
	patch := diff.Parse(plain.Text(text))
	var blocks []HTML
	for i, hunk := range patch.Hunks {
		if patch.Files > 1 && (i == 0 || hunk.Path != patch.Hunks[i-1].Path) {
			blocks = append(blocks, Format(`<p class="path">%s</p>`, hunk.Path))
		}
		var gutters, lines []string
		for _, line := range hunk.Lines {
			gutter := fmt.Sprintf("%c%4d ", line.Sign, line.Number)
			if line.Sign == diff.Remark {
				gutter = "      "
			}
			gutters, lines = append(gutters, gutter), append(lines, line.Text)
		}
		blocks = append(blocks, r.diffLines(gutters, lines, cmp.Or(hunk.Path, path)))
	}
	return Join(blocks)
}

// numberedDiff draws lines that each begin with a sign and perhaps a number.
func (r *Renderer) numberedDiff(text, path string) HTML {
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
	return r.diffLines(gutters, lines, path)
}

// diffLines draws each line after its gutter, which begins with its sign.
func (r *Renderer) diffLines(gutters, lines []string, path string) HTML {
	var out strings.Builder
	for i, line := range r.markUp(lines, path) {
		tag := "span"
		if strings.HasPrefix(gutters[i], "+") {
			tag = "ins"
		} else if strings.HasPrefix(gutters[i], "-") {
			tag = "del"
		}
		fmt.Fprintf(&out, "<%s><small>%s</small><span>%s\n</span></%[1]s>", tag, escape(gutters[i]), line)
	}
	return HTML(`<pre class="diff">` + out.String() + "</pre>")
}

// maxHighlightBytes is how much code one renderer highlights, which takes a few seconds. The rest is plain.
const maxHighlightBytes = 2 << 20

// markUp returns the HTML of each line.
func (r *Renderer) markUp(lines []string, language string) []string {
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
