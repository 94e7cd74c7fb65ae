package entries

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"smith.example/smith/internal/extension/api"
)

func htmlToMarkdown(c *api.Call, page, address string) (string, error) {
	if c.Environment != nil { // only smith's own process has them
		return "", errors.New("smith.html.to_markdown needs a confined process; call it under smith.run_script")
	}
	tables := table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))
	convert := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables))
	convert.Register.TagType("svg", converter.TagTypeRemove, converter.PriorityStandard)
	convert.Register.PreRenderer(dropNoise, converter.PriorityStandard)
	// A table with a list or a heading in it becomes plain rows, whose cells would run together.
	convert.Register.Renderer(func(ctx converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
		if node.Type != html.ElementNode || node.Data != "td" && node.Data != "th" {
			return converter.RenderTryNext
		}
		ctx.RenderChildNodes(ctx, w, node)
		_ = w.WriteByte(' ') // to a buffer
		return converter.RenderSuccess
	}, converter.PriorityStandard)
	return convert.ConvertString(page, converter.WithDomain(address))
}

// maxTableSpan is the most rows or columns that a fetched table's cell spans, since Markdown spells out each.
const maxTableSpan = 100

// dropNoise drops what would drown out a page's text: embedded files, and spans that stand for "all the rest".
func dropNoise(_ converter.Context, document *html.Node) {
	for node := range document.Descendants() {
		node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool {
			span, _ := strconv.Atoi(a.Val) // the converter also ignores what is not a number
			return (a.Key == "colspan" || a.Key == "rowspan") && span > maxTableSpan
		})
		for i, a := range node.Attr {
			if (a.Key == "src" || a.Key == "href") && strings.HasPrefix(a.Val, "data:") {
				node.Attr[i].Val = "data:"
			}
		}
	}
}
