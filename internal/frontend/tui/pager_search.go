package tui

import (
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// startSearch expands everything, so that what is folded can be found.
func (p *pager) startSearch() {
	p.expanded = true
	p.noMatch = false
	p.query = editor.New(p.keys)
	p.query.Placeholder = "Search the history"
	p.open()
	p.measure()
}

func (p *pager) closeSearch() {
	p.query, p.seeking = nil, nil
	p.viewport.Search("")
}

func (p *pager) searchKey(key keymap.Key) {
	actions := map[string]func(){
		"tui.altScreen.searchNext":     p.findEarlier,
		"tui.altScreen.searchPrevious": p.findLater,
		"tui.altScreen.searchClose":    p.closeSearch,
	}
	if p.keys.Run(key, actions) {
		return
	}
	before := p.query.Text()
	p.query.Key(key)
	if p.query.Text() != before {
		p.restartSearch()
	}
}

func (p *pager) restartSearch() {
	p.viewport.Search(plain.Line(p.query.Text()))
	p.findEarlier()
}

func (p *pager) findEarlier() {
	p.seek(func() bool {
		p.noMatch = p.query.Text() != "" && !p.viewport.Find(-1)
		return !p.noMatch
	})
}

func (p *pager) findLater() {
	p.seeking = nil
	p.noMatch = !p.viewport.Find(1)
}

func (p *pager) searchBar(width int) styled.Line {
	status := styled.In(ui.Dim,
		p.keys.Hints("tui.altScreen.searchNext", "earlier", "tui.altScreen.searchClose", "close"))
	if p.seeking != nil {
		status = styled.In(ui.Dim, "searching…")
	} else if p.noMatch {
		status = styled.In(ui.Warning, "no more matches")
	}
	status = status.Clip(width / 2)
	room := width - status.Width() - 4
	query, _, _ := p.query.Lines(room, 1)
	bar := styled.Join(styled.Bold(ui.Accent, "/ "), query[0].On(ui.Style{Fg: ui.UserText}).Pad(room+1), status)
	return bar.Fill(width, ui.UserBg)
}
