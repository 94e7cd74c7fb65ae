package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/ui"
)

// drawComponent draws what a plugin shows.
func drawComponent(r *export.Renderer, encoded json.RawMessage) export.HTML {
	var node ui.Node
	if len(encoded) == 0 {
		return ""
	} else if err := json.Unmarshal(encoded, &node); err != nil {
		return export.Format(`<p class="error">A plugin's component cannot be shown: %s</p>`, err)
	}
	return drawNode(r, &node)
}

func drawNode(r *export.Renderer, n *ui.Node) export.HTML {
	children := make([]export.HTML, len(n.Children))
	for i := range n.Children {
		children[i] = drawNode(r, &n.Children[i])
	}
	inside := export.Join(children)
	switch n.Type {
	case ui.Markdown:
		return export.Format("<div>%s</div>", r.Prose(n.Text))
	case ui.Code:
		return r.Code(n.Text, cmp.Or(n.Language, n.Path))
	case ui.Diff:
		return r.Patch(n.Text, n.Path)
	case ui.Column:
		return export.Format(`<div class="column">%s</div>`, inside)
	case ui.Row:
		return export.Format(`<div class="row">%s</div>`, inside)
	case ui.Box:
		return export.Format(`<fieldset class="column"><legend>%s</legend>%s</fieldset>`, n.Text, inside)
	case ui.Rule:
		return export.Format(`<div class="rule">%s</div>`, n.Text)
	case ui.Progress:
		return export.Format(`<progress value="%f"></progress>`, n.Value)
	case ui.Spacer, ui.Field, ui.Slot:
		return ""
	}
	return export.Format(`<span class="text %s">%s%s</span>`, styleClass(n.Style), n.Text, inside)
}

// styleClass keeps those words of a style that the stylesheet knows, so that a plugin cannot use its other classes.
func styleClass(style string) string {
	known := strings.Fields("bold accent dim muted success warning error")
	return strings.Join(slices.DeleteFunc(strings.Fields(style),
		func(word string) bool { return !slices.Contains(known, word) }), " ")
}
