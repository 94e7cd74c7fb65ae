package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"smith.example/smith/client"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// request is what the page asks for. Type says which fields it uses.
type request struct {
	ID   int
	Type string
	// Session, if set, is the one that the request is meant for. The connection may have moved to another.
	Session string
	// Text, Images, Delivery and Key are a submission's. Again says that it may have been sent before.
	Text     string
	Images   [][]byte
	Delivery session.Delivery
	Key      string
	Again    bool
	// Entry is the one to read, or else the leaf that a submission is meant for.
	Entry   session.EntryID
	Action  session.Action
	Preview session.PreviewQuery
}

// answerRequests returns when the connection has ended. Requests run side by side, since one may wait for a dialog.
func (c *connection) answerRequests() {
	var running errgroup.Group
	running.SetLimit(limits.RPCCommandsInFlight)
	for {
		var r request
		if c.read(c.ctx, &r) != nil {
			c.end()
			_ = running.Wait() // they report to the page
			return
		}
		running.Go(func() error {
			value, err := c.answer(&r)
			if err != nil {
				c.send(message{Reply: r.ID, Error: err.Error()})
			} else {
				c.send(message{Reply: r.ID, Value: value})
			}
			return nil
		})
	}
}

func (c *connection) answer(r *request) (any, error) {
	if c.client == nil {
		return nil, errors.New("no session is open")
	}
	f, err := c.client.Current(c.ctx)
	switch {
	case err != nil:
		return nil, err
	case r.Session != "" && r.Session != f.First.Info.ID:
		return nil, errors.New("the page has moved to another session, so this was not sent")
	case r.Type == "earlier":
		return readPage(c.ctx, f, r.Entry)
	case r.Type == "entry":
		return readWhole(c.ctx, f, r.Entry)
	case c.readOnly:
		return nil, errors.New("this page can only watch")
	}
	switch r.Type {
	case "submit":
		return nil, c.submit(f, r)
	case "shell":
		return nil, c.runShell(f, r.Text)
	case "abort":
		now, err := f.Now(c.ctx)
		if err != nil {
			return nil, errors.Join(err, f.Abort(c.ctx))
		}
		return nil, client.Interrupt(c.ctx, f, now.Work)
	case "act":
		return nil, c.act(f, r.Action)
	case "commands":
		view, err := session.AskPlugins(c.ctx, f, session.PluginQuery{Commands: true})
		return view.Commands, err
	case "pick":
		view, err := session.AskPlugins(c.ctx, f, session.PluginQuery{Pick: r.Text, Client: c.name})
		return view.Picked, err
	case "preview":
		return c.component(f, session.PluginQuery{Preview: &r.Preview})
	case "review":
		return c.review(f, r.Entry)
	}
	return nil, fmt.Errorf("there is no request %q; load the page again", r.Type)
}

func (c *connection) submit(f *client.Follower, r *request) error {
	s := session.Submission{Text: r.Text, Delivery: r.Delivery, Key: r.Key, KeyIsNew: !r.Again}
	for i, data := range r.Images {
		image, err := files.ImageBlock(data)
		if err != nil {
			return fmt.Errorf("cannot attach image %d: %w", i+1, err)
		}
		s.Images = append(s.Images, image)
	}
	if r.Entry != 0 {
		if now, err := f.Now(c.ctx); err != nil {
			return err
		} else if now.Leaf != r.Entry {
			return errors.New("the session has changed since; review its changes again")
		}
	}
	receipt, err := f.Submit(c.ctx, s)
	if err == nil && strings.HasPrefix(r.Text, "/") {
		c.tasks.Go(func() { c.followCommand(f, receipt) })
	}
	return err
}

// runShell runs "!command", or "!!command", whose output no model sees. It outlasts the connection.
func (c *connection) runShell(f *client.Follower, text string) error {
	command, hidden := strings.CutPrefix(strings.TrimPrefix(text, "!"), "!")
	shell := &session.ShellCommand{Command: strings.TrimSpace(command), ExcludeFromContext: hidden}
	_, err := f.Act(c.life, session.Action{Kind: session.RunShell, Shell: shell})
	return err
}

// followCommand waits for a command, and moves the page to the session that it names, if any.
func (c *connection) followCommand(f *client.Follower, receipt session.Receipt) {
	if _, err := f.Wait(c.ctx, receipt); err != nil {
		return // the view shows the same
	}
	f, err := c.client.Current(c.ctx)
	c.switching.Store(false)
	if err != nil {
		c.send(message{Notices: []notice{newNotice("", "error", err.Error())}})
	}
	select {
	case <-f.Done():
		c.end()
	default:
	}
}

// act performs one of the actions that the page has buttons for.
func (c *connection) act(f *client.Follower, a session.Action) error {
	clears := a.Kind == session.Decide || a.Kind == session.Rebind
	others := []session.ActionKind{session.Reply, session.Withdraw, session.Resume, session.Abandon, session.Stop}
	if !clears && !slices.Contains(others, a.Kind) {
		return fmt.Errorf("the page has no action %q", a.Kind)
	}
	if _, err := f.Act(c.ctx, a); err != nil || !clears {
		return err
	}
	now, err := f.Now(c.ctx)
	if err == nil && now.Blocked == "" {
		_, err = f.Act(c.ctx, session.Action{Kind: session.Resume})
	}
	return err
}

// review has the undo plugin show what the turn that ends at an entry changed.
func (c *connection) review(f *client.Follower, last session.EntryID) (export.HTML, error) {
	if _, err := transcript.Entry(c.ctx, f, last); err != nil {
		return "", err
	}
	entry := &session.Entry{ID: last, Kind: session.CustomEntry, Type: "turn_changes"}
	changes, err := c.component(f, session.PluginQuery{Render: &session.RenderQuery{Entry: entry}})
	if err == nil && changes == "" {
		err = errors.New("the undo plugin is disabled, so there is no record of the changes")
	}
	return changes, err
}

func (c *connection) component(f *client.Follower, q session.PluginQuery) (export.HTML, error) {
	view, err := session.AskPlugins(c.ctx, f, q)
	return drawComponent(export.NewRenderer(), view.Component), err
}
