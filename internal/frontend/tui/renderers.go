package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// changesWait is how long a card or a turn's last line waits for its list of files.
const changesWait = 15 * time.Second

// newTranscript returns an empty transcript. Models often give whole paths, so its cards shorten them.
func (a *app) newTranscript() *transcriptview.Transcript {
	t := transcriptview.New(a)
	t.ShortPath = func(path string) string {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path {
			return path
		}
		if rest, ok := strings.CutPrefix(path, a.dir()+"/"); ok && !strings.HasPrefix(rest, "~") {
			return rest
		}
		if a.options.Attached { // The server may have another home.
			return path
		}
		return shortPath(a.config, path)
	}
	return t
}

// RenderCall implements [transcriptview.Renderers].
func (a *app) RenderCall(name, args string, answer func(*ui.Node)) bool {
	if !a.plugins.tool(name).RendersCall {
		return false
	}
	a.render(session.RenderQuery{Tool: name, Args: pijson.Arguments(args)}, answer)
	return true
}

// RenderResult implements [transcriptview.Renderers].
func (a *app) RenderResult(args string, entry *session.Entry, answer func(*ui.Node)) bool {
	message := entry.Message
	if !a.plugins.tool(message.ToolName).RendersResult {
		return false
	}
	result := &session.ShownResult{Content: message.Text(), Details: message.Details, IsError: message.IsError}
	a.render(session.RenderQuery{Tool: message.ToolName, Args: pijson.Arguments(args), Result: result}, answer)
	return true
}

// RenderMessage implements [transcriptview.Renderers].
func (a *app) RenderMessage(entry *session.Entry, answer func(*ui.Node)) bool {
	if !slices.Contains(a.plugins.renderers, entry.Type) {
		return false
	}
	a.render(session.RenderQuery{Entry: entry}, answer)
	return true
}

// render asks a renderer. If it is slow or fails, the default is shown.
func (a *app) render(q session.RenderQuery, answer func(*ui.Node)) {
	l, wait := a.link, limits.RendererWait
	if q.Entry != nil && q.Entry.ID == 0 { // It asks what changed, and comparing files takes longer.
		wait = changesWait
	}
	a.spawn(func() func() {
		ctx, cancel := context.WithTimeout(l.ctx, wait)
		defer cancel()
		node, _, err := askComponent(ctx, l, session.PluginQuery{Render: &q})
		if err == nil {
			return func() { answer(node) }
		}
		if ctx.Err() != nil {
			err = fmt.Errorf("it took more than %s", wait)
		}
		return func() {
			if l == a.link && !l.rendererFailed {
				l.rendererFailed = true
				a.transcript.Notice("warning", "A plugin's renderer failed, so the default is shown: "+err.Error())
			}
			answer(nil)
		}
	})
}
