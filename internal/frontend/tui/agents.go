package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/client"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// agentView is a sub-agent's transcript, which the pager shows in place of the session's.
type agentView struct {
	all        []session.ChildInfo
	at         int // which of them is shown
	transcript *transcriptview.Transcript
	stop       context.CancelFunc
	model      string
	paging     bool // earlier history is being read
}

func (v *agentView) info() session.ChildInfo { return v.all[v.at] }

func agentName(name string) string { return cmp.Or(name, "sub-agent") }

// runningAgents returns the names of the session's sub-agents that are at work.
func runningAgents(s *session.Snapshot) (names []string) {
	for _, work := range s.Work {
		if work.Kind == session.ChildWork && work.Status == session.Running {
			names = append(names, agentName(work.Name))
		}
	}
	slices.Sort(names) // They start side by side, in no fixed order.
	return names
}

// pickAgent lists the session's sub-agents, or opens the only one. It does not wait for the
// outbox, which a command such as /race holds for as long as it runs.
func (a *app) pickAgent() {
	list := func(l *link) (session.View, error) { return l.session.Inspect(l.ctx, session.Query{Children: true}) }
	a.spawn(request(a, list, func(view session.View) {
		switch all := view.Children; len(all) {
		case 0:
			a.view.flash = "this session has had no sub-agent"
		case 1:
			a.openAgent(all, 0)
		default:
			a.focus.show(a.agentChooser(all))
		}
	}))
}

func (a *app) agentChooser(all []session.ChildInfo) *panel.Chooser {
	items := make([]picker.Item, len(all))
	for i, info := range all {
		mark, about := styled.Space(2), info.Task
		if info.Cost > 0 {
			about = fmt.Sprintf("$%.3f · %s", info.Cost, about)
		}
		if info.Running {
			mark, about = styled.In(ui.Accent, "● "), "working · "+about
		}
		items[i] = picker.Item{
			Value: info.Path, Label: agentName(info.Name), Description: about,
			Lead: styled.Join(styled.Space(2*max(info.Depth-1, 0)), mark),
		}
	}
	chooser := panel.NewChooser(a.panelFrame("Sub-agents"), items, func(path string) {
		a.openAgent(all, slices.IndexFunc(all, func(info session.ChildInfo) bool { return info.Path == path }))
	})
	selected := len(all) - 1
	if at := slices.IndexFunc(all, func(info session.ChildInfo) bool { return info.Running }); at >= 0 {
		selected = at
	}
	chooser.List.Select(all[selected].Path)
	return chooser
}

// openAgent shows one of the sub-agents, and follows it until the user closes the pager.
func (a *app) openAgent(all []session.ChildInfo, at int) {
	if a.agent != nil {
		a.agent.stop()
	}
	l := a.link
	ctx, stop := context.WithCancel(l.ctx)
	v := &agentView{all: all, at: at, transcript: a.newTranscript(), stop: stop}
	v.transcript.OfSubAgent = true
	a.agent, a.pager.reading = v, true
	a.pager.reset(v.transcript)
	path := v.info().Path
	a.spawn(func() func() {
		err := a.followAgent(ctx, l, v, path)
		return func() {
			v.finish()
			if err != nil && !errors.Is(err, context.Canceled) {
				v.transcript.Notice("error", err.Error())
			}
		}
	})
}

// followAgent feeds a view, off the UI's goroutine.
func (a *app) followAgent(ctx context.Context, l *link, v *agentView, path string) error {
	snapshot, updates, err := l.session.Observe(ctx, session.Watch{Child: path, Live: true})
	if err != nil {
		return err
	}
	entries, err := readPageOf(l, path, snapshot.Leaf)
	if err != nil {
		return err
	}
	a.post(func() {
		v.model = cmp.Or(snapshot.Model.ID, snapshot.Settings.Model)
		v.transcript.Load(entries)
		showPartial(v.transcript, snapshot.Partial)
		if !snapshot.Busy() && (snapshot.ReadOnly || snapshot.Leaf != 0) {
			v.finish()
		}
	})
	for update, err := range client.Paced(updates) {
		if err != nil {
			return err
		}
		a.post(func() { v.apply(&update) })
		if update.Delta != nil {
			_ = wait.Sleep(ctx, deltaInterval)
		}
	}
	return nil
}

// showPartial shows the reply so far.
func showPartial(t *transcriptview.Transcript, blocks []llm.Block) {
	for i, block := range blocks {
		t.Delta(llm.Delta{Block: i, Type: block.Type, Text: block.Text, ID: block.ID, Name: block.Name})
	}
}

func (v *agentView) apply(update *session.Update) {
	t := v.transcript
	if update.Delta != nil {
		t.Delta(*update.Delta)
	} else if update.Progress != nil {
		t.Progress(update.Progress.CallID, update.Progress.Text)
	}
	for _, event := range update.Events {
		switch {
		case event.Type == session.EntryAdded:
			t.Add(event.Entry)
		case event.Type == session.Retrying:
			t.Discard()
		case event.Type == session.WorkClosed && event.Work.Kind == session.PromptWork:
			if err := event.Work.Outcome.Err(); err != nil {
				t.Notice("error", err.Error())
			}
		}
	}
}

func (v *agentView) finish() {
	v.all[v.at].Running = false
	v.transcript.Settle()
}

// closeAgent returns to the session's own transcript.
func (a *app) closeAgent() {
	if a.agent != nil {
		a.agent.stop()
		a.agent = nil
		a.pager.close()
		a.pager.reset(a.transcript)
	}
}

// leaveClosedAgent does that if a key has closed the pager.
func (a *app) leaveClosedAgent() {
	if !a.pager.reading {
		a.closeAgent()
	}
}

// agentKey steps to the next or the previous sub-agent, and reports whether the key was for that.
func (a *app) agentKey(key keymap.Key) bool {
	v := a.agent
	if v == nil || a.pager.query != nil {
		return false
	}
	step := func(by int) func() { return func() { a.openAgent(v.all, (v.at+len(v.all)+by)%len(v.all)) } }
	return a.keys.Run(key, map[string]func(){
		"app.agents.next": step(1), "app.agents.previous": step(-1), "app.agents.open": a.closeAgent,
	})
}

// agentLines say whose transcript the pager shows.
func (a *app) agentLines(width int) []styled.Line {
	v := a.agent
	mark, about := styled.In(ui.Dim, "○ "), []string{"", "ended"}
	if v.info().Running {
		mark, about[1] = styled.In(ui.Accent, "● "), "working"
	}
	if len(v.all) > 1 {
		about = append(about, fmt.Sprintf("%d of %d", v.at+1, len(v.all)), a.keys.Hints("app.agents.next", "next"))
	}
	line := styled.Join(mark, styled.Bold(ui.Accent, "Sub-agent "+v.info().Name),
		styled.In(ui.Muted, strings.Join(about, " · ")))
	if withModel := styled.Join(line, styled.In(ui.Dim, " · "+v.model)); v.model != "" && withModel.Width() < width {
		line = withModel
	}
	return []styled.Line{nil, line.Clip(width)}
}

// readEarlierShown reads the page of history before the transcript that the pager shows.
func (a *app) readEarlierShown() {
	v := a.agent
	if v == nil {
		a.readEarlier()
		return
	}
	path, last := v.info().Path, v.transcript.Earlier
	if last == 0 || v.paging {
		return
	}
	v.paging = true // It stays set after a failure, which would only repeat.
	read := func(l *link) ([]*session.Entry, error) { return readPageOf(l, path, last) }
	a.spawn(request(a, read, func(entries []*session.Entry) {
		if v.paging = false; v == a.agent && v.transcript.Earlier == last {
			v.transcript.Prepend(entries)
			a.pager.retrySeek()
		}
	}))
}
