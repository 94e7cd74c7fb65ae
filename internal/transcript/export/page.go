package export

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// The policy lets the page load nothing, and run nothing but its own script.
const pageHead = `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src '%s'; ` +
	`script-src '%s'; base-uri 'none'; form-action 'none'">
<meta name="referrer" content="no-referrer"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title><style>%s</style></head><body>
`

// page is the HTML being written. All text from the session passes through escape.
type page struct {
	*bufio.Writer
	*renderer
	// current holds the entries of the leaf's branch, and paths the file of each call.
	current map[session.EntryID]bool
	paths   map[string]string
}

func escape(text string) string { return html.EscapeString(plain.Text(text)) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func stamp(millis int64) string { return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04 UTC") }

// webPage writes every branch as one page that needs no other file.
func webPage(out *bufio.Writer, s *source) error {
	p := &page{Writer: out, renderer: newRenderer(), current: map[session.EntryID]bool{}, paths: map[string]string{}}
	wanted := s.Leaf
	for _, node := range slices.Backward(s.tree) {
		if node.ID == wanted {
			p.current[node.ID] = true
			wanted = node.Parent
		}
	}
	fmt.Fprintf(p, pageHead, digest(pageStyle), digest(pageScript), escape(s.title()), pageStyle)
	p.outline(s.tree)
	fmt.Fprintf(p, "<main><header><h1>%s</h1><p>%s · %d entries · %d tokens · $%.2f</p></header>\n",
		escape(s.title()), escape(cmp.Or(s.Settings.Model, "no model")), len(s.tree), s.Usage.Tokens(), s.Usage.Cost)
	for entry, err := range s.all {
		if err != nil {
			return err
		}
		p.entry(entry)
	}
	fmt.Fprintf(p, "</main><script>%s</script></body></html>\n", pageScript)
	return nil
}

// outline writes the tree: prompts, summaries, labels, and where branches begin and end.
func (p *page) outline(nodes []session.Node) {
	children := map[session.EntryID][]*session.Node{}
	for i := range nodes {
		children[nodes[i].Parent] = append(children[nodes[i].Parent], &nodes[i])
	}
	var below func(session.EntryID, int)
	below = func(id session.EntryID, depth int) {
		for len(children[id]) == 1 {
			only := children[id][0]
			id = only.ID
			p.link(only, len(children[id]) != 1)
		}
		for _, child := range children[id] {
			const deepest = 8 // further indentation would leave no room for the text
			class := "branch"
			if depth >= deepest {
				class = "branch flat"
			}
			fmt.Fprintf(p, `<div class="%s">`, class)
			p.link(child, true)
			below(child.ID, depth+1)
			p.WriteString("</div>")
		}
	}
	p.WriteString(`<nav aria-label="Tree">`)
	below(0, 0)
	p.WriteString("</nav>\n")
}

func (p *page) link(node *session.Node, always bool) {
	isPrompt := node.Role == llm.User && !node.Hidden && node.Kind != session.EditEntry
	if !always && !isPrompt && node.Label == "" {
		return
	}
	class := ""
	if p.current[node.ID] {
		class = ` class="on"`
	}
	fmt.Fprintf(p, `<a href="#e%s"%s>`, node.ID, class)
	if node.Label != "" {
		fmt.Fprintf(p, "<mark>%s</mark> ", escape(node.Label))
	}
	fmt.Fprintf(p, "<b>%s</b> ", escape(kindName(node.Kind, node.Role)))
	if node.Kind == session.MessageEntry || node.Kind == session.NoteEntry && !node.Hidden {
		p.WriteString(escape(node.Preview))
	}
	p.WriteString("</a>\n")
}

// entry writes even one that shows nothing, since branches pass through it.
func (p *page) entry(e *session.Entry) {
	hidden := " hidden"
	if p.current[e.ID] {
		hidden = ""
	}
	fmt.Fprintf(p, `<article id="e%s" data-parent="e%s"%s>`, e.ID, e.Parent, hidden)
	switch m := e.Message; {
	case e.Type == session.ShellType && gjson.GetBytes(e.Data, "command").Exists():
		fmt.Fprintf(
			p,
			`<section class="user"><h2>Command <time>%s</time></h2>%s%s</section>`,
			stamp(e.Time),
			p.code(gjson.GetBytes(e.Data, "command").Str, "bash"),
			p.code(gjson.GetBytes(e.Data, "output").Str, ""),
		)
	case e.Checks() != nil:
		fmt.Fprintf(p, `<section class="note"><h2>Checked <time>%s</time></h2>`, stamp(e.Time))
		for _, check := range e.Checks() {
			p.WriteString("<p>" + escape(check.String()) + "</p>")
		}
		p.WriteString("</section>")
	case !shown(e):
	case m.Role == llm.ToolResult:
		p.result(e)
	default:
		p.message(e)
	}
	p.WriteString("</article>\n")
}

func (p *page) message(e *session.Entry) {
	m := e.Message
	fmt.Fprintf(p, `<section class="%s"><h2>%s <time>%s %s</time></h2>`, escape(cmp.Or(string(e.Kind), string(m.Role))),
		escape(heading(e)), escape(m.Model), stamp(e.Time))
	for _, block := range m.Content {
		switch {
		case block.Type == llm.Image:
			p.image(block)
		case block.Type == llm.ToolCall:
			p.call(block)
		case block.Type == llm.Thinking:
			fmt.Fprintf(p, `<details><summary>Thinking</summary><div class="text">%s</div></details>`,
				escape(block.Text))
		case e.Kind == session.CompactionEntry || e.Kind == session.BranchSummaryEntry:
			p.prose(p.Writer, e.Summary())
		case m.Role == llm.Assistant:
			p.prose(p.Writer, block.Text)
		default:
			fmt.Fprintf(p, `<div class="text">%s</div>`, escape(block.Text))
		}
	}
	if m.Stop.BrokeOff() {
		fmt.Fprintf(p, `<div class="text failed">%s</div>`, escape(cmp.Or(m.Error, string(m.Stop))))
	}
	p.WriteString("</section>")
}

func (p *page) image(block llm.Block) {
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, block.MIMEType) {
		fmt.Fprintf(p, `<img alt="An attached image" src="data:%s;base64,%s">`, block.MIMEType,
			base64.StdEncoding.EncodeToString(block.Data))
	} else {
		fmt.Fprintf(p, "<p>(an image of type %s)</p>", escape(block.MIMEType))
	}
}

func (p *page) call(block llm.Block) {
	var args struct{ Command, Pattern, Path, Content, Input string }
	_ = json.Unmarshal([]byte(block.Text), &args) // other arguments are shown as they came
	fmt.Fprintf(
		p,
		`<details class="call"><summary><b>%s</b> <code>%s</code></summary>`,
		escape(block.Name),
		escape(plain.Excerpt(cmp.Or(args.Command, args.Pattern, args.Path, plain.PatchPaths(args.Input)), 200)),
	)
	switch {
	case block.Name == "bash" && args.Command != "":
		p.WriteString(p.code(args.Command, "bash"))
	case block.Name == "apply_patch" && args.Input != "":
		p.WriteString(p.code(args.Input, "diff"))
	case block.Name == "write" && args.Content != "":
		p.WriteString(p.code(args.Content, args.Path))
	default:
		p.WriteString(p.code(gjson.Get(block.Text, "@pretty").Raw, "json"))
	}
	p.WriteString("</details>")
	p.paths[block.ID] = args.Path
}

func (p *page) result(e *session.Entry) {
	m := e.Message
	path := p.paths[m.CallID]
	diff := gjson.GetBytes(m.Details, "diff").Str
	var attributes, language string
	switch {
	case m.IsError:
		attributes = ` class="failed" open`
		diff = ""
	case diff != "":
		attributes = " open"
	case m.ToolName == "read":
		language = path
	}
	fmt.Fprintf(p, "<details%s><summary>%s <code>%s</code></summary>", attributes, escape(heading(e)),
		escape(cmp.Or(path, plain.Excerpt(m.Text(), 100))))
	for _, block := range m.Content {
		if block.Type == llm.Image {
			p.image(block)
		} else {
			p.WriteString(p.code(block.Text, language))
		}
	}
	p.WriteString(p.diff(diff, path) + "</details>")
}
