package primitives

import (
	"errors"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"smith.example/smith/internal/extension/api"
)

func htmlEntry() api.Entry {
	return api.Entry{
		Name: "html.to_markdown", Params: []string{"html", "url?"}, Phase: api.Pure, Fails: true, Func: htmlToMarkdown,
		Doc: "Turns a page into Markdown, with its links resolved against url. A few bytes of HTML can take any time and memory, " +
			"so this works only in a confined process: in a user's Lua plugin, or under smith.run_script.",
	}
}

func htmlToMarkdown(c *api.Call, html, address string) (string, error) {
	if c.Surroundings != nil { // only smith's own process has them
		return "", errors.New("smith.html.to_markdown needs a confined process; call it under smith.run_script")
	}
	tables := table.NewTablePlugin(
		table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))
	convert := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables))
	convert.Register.TagType("svg", converter.TagTypeRemove, converter.PriorityStandard)
	return convert.ConvertString(html, converter.WithDomain(address))
}
