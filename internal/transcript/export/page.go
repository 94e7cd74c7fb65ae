package export

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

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
	// current holds the entries of the leaf's branch.
	current map[session.EntryID]bool
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// webPage writes every branch as one page that needs no other file.
func webPage(out *bufio.Writer, s *source) error {
	p := &page{Writer: out, current: map[session.EntryID]bool{}}
	wanted := s.Leaf
	for _, node := range slices.Backward(s.tree) {
		if node.ID == wanted {
			p.current[node.ID] = true
			wanted = node.Parent
		}
	}
	style := TranscriptStyle + pageStyle
	fmt.Fprintf(p, pageHead, digest(style), digest(pageScript), escape(s.title()), style)
	p.outline(s.tree)
	fmt.Fprintf(p, "<main><header><h1>%s</h1><p>%s · %d entries · %d tokens · $%.2f</p></header>\n",
		escape(s.title()), escape(cmp.Or(s.Settings.Model, "no model")), len(s.tree), s.Usage.Tokens(), s.Usage.Cost)
	if err := p.entries(s.all); err != nil {
		return err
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
	p.WriteString(`<nav aria-label="Tree"><search><input type="search" aria-label="Search every branch" ` +
		`placeholder="Search every branch"><output></output></search>`)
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

// entries writes even those that show nothing, since branches pass through them. A reply is held back until the
// next, for it shows the calls that have got no result by then.
func (p *page) entries(all iter.Seq2[*session.Entry, error]) error {
	r := NewRenderer()
	var reply, rest strings.Builder
	flush := func() {
		if reply.Len() > 0 {
			fmt.Fprintf(p, "%s%s</article>\n", &reply, r.Unanswered())
		}
		p.WriteString(rest.String())
		reply.Reset()
		rest.Reset()
	}
	for e, err := range all {
		if err != nil {
			return err
		}
		start := Format(`<article id="e%s" data-parent="e%s"%s>`, e.ID, e.Parent, If(!p.current[e.ID], " hidden"))
		if IsReply(e) {
			flush()
			reply.WriteString(string(start + r.Entry(e)))
		} else {
			rest.WriteString(string(start + r.Entry(e) + "</article>\n"))
		}
	}
	flush()
	return nil
}
