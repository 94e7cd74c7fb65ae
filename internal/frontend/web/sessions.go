package web

import (
	"cmp"
	"slices"
	"time"

	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

const (
	// listInterval is how often the page hears of the other sessions. From silence it learns that it is cut off.
	listInterval = 2 * time.Second
	// listedSessions keeps the first load small. /resume finds the older ones.
	listedSessions = 100
)

// status is how a session is doing. Those that need the user most come first.
type status int

const (
	asking status = iota
	working
	unfinished
	idle
)

// watchSessions keeps the page's list current.
func (c *connection) watchSessions() {
	shown := regions{}
	for {
		var m message
		if c.sessions.List != nil {
			m.Regions = shown.change(regions{"sessions": c.drawSessions()})
		}
		c.send(m)
		if wait.Sleep(c.ctx, listInterval) != nil {
			return
		}
	}
}

func (c *connection) drawSessions() (items []export.HTML) {
	infos, err := c.sessions.List(c.ctx)
	if err != nil {
		return []export.HTML{export.Format(`<li class="error">%s</li>`, err)}
	}
	statuses := map[string]status{}
	for _, info := range infos {
		if statuses[info.ID] = idle; info.Unfinished {
			statuses[info.ID] = unfinished
		}
	}
	for _, now := range c.sessions.Running(c.ctx) {
		switch {
		case slices.ContainsFunc(now.Dialogs, func(d session.Dialog) bool { return d.Client == "" }):
			statuses[now.Info.ID] = asking
		case now.Busy():
			statuses[now.Info.ID] = working
		case !now.CutOff():
			statuses[now.Info.ID] = idle
		}
	}
	slices.SortStableFunc(infos, func(a, b session.Info) int { return cmp.Compare(statuses[a.ID], statuses[b.ID]) })
	for _, info := range infos[:min(len(infos), listedSessions)] {
		badge := map[status]export.HTML{
			asking: `<b class="asking">Waits for you</b>`, working: `<b class="working">Working</b>`,
			unfinished: `<b class="warning">Unfinished</b>`,
		}[statuses[info.ID]]
		tree := c.sessions.Tree(info)
		items = append(items, export.Format(`<li><a href="#session=%s" data-session="%[1]s"><span>%s</span>`+
			`<small>%s<time datetime="%s"></time><span>$%.2f</span>%s</small></a></li>`,
			info.ID, title(info), badge, time.UnixMilli(info.Modified).UTC().Truncate(time.Minute).Format(time.RFC3339),
			info.Cost, export.If(tree != "", export.Format("<span>tree %s</span>", tree))))
	}
	return items
}
