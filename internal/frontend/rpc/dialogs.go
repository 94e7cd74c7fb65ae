package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// dialogAnswer is the command that answers a dialog. It overtakes the others,
// which may be waiting for it.
const dialogAnswer = "extension_ui_response"

type openDialog struct {
	session.Dialog
	in *stream
}

// cancel gives the dialog no answer. Another client may have been first.
func (d openDialog) cancel(ctx context.Context) {
	_ = d.in.Reply(ctx, session.Answer{Dialog: d.ID, Cancelled: true})
}

func (c *connection) request(id, method string, fields ...any) {
	c.send(append(object{"type", "extension_ui_request", "id", id, "method", method}, fields...))
}

// sendCurrentState sends what a session was showing before the client connected.
func (c *connection) sendCurrentState(st *stream) {
	for _, warning := range st.First.Warnings {
		c.notify("notify", "message", warning, "notifyType", "warning")
	}
	for i := range st.First.Displays {
		c.display(&st.First.Displays[i])
	}
	for _, dialog := range st.First.Dialogs {
		c.dialog(openDialog{dialog, st})
	}
}

func (c *connection) show(st *stream, update *session.Update) {
	switch {
	case update.Dialog != nil:
		c.dialog(openDialog{*update.Dialog, st})
	case update.Display != nil:
		c.display(update.Display)
	case update.Progress == nil || !c.bashProgress(update.Progress):
		st.update(update)
	}
}

// dialog reports a dialog that has opened or closed. One that needs a screen, or
// that another client opened, is left to that client.
func (c *connection) dialog(d openDialog) {
	if d.NeedsScreen() || d.Client != "" {
		return
	}
	id := fmt.Sprintf("%s-%d", d.in.First.Info.ID, d.ID)
	c.mu.Lock()
	_, asked := c.dialogs[id]
	inputEnded := c.inputEnded
	if d.Closed || inputEnded {
		delete(c.dialogs, id)
	} else {
		c.dialogs[id] = d
	}
	c.mu.Unlock()
	switch {
	case d.Closed && asked:
		c.send(object{"type", "extension_ui_closed", "id", id})
	case d.Closed || asked:
	case inputEnded:
		d.cancel(context.Background())
	default:
		c.ask(id, d.Dialog)
	}
}

func (c *connection) ask(id string, d session.Dialog) {
	var data ui.DialogData
	_ = json.Unmarshal(d.Data, &data) // all of it is optional
	// Only a confirmation has a message in Pi, and nobody should decide without seeing it.
	message := strings.TrimSpace(d.Message + "\n" + textOf(data.Body))
	title := strings.TrimSpace(d.Title + "\n" + message)
	switch d.Kind {
	case "confirm":
		c.request(id, "confirm", "title", d.Title, "message", message)
	case "input":
		c.request(id, "input", "title", title, "placeholder", jsonenc.NonZero(d.Text))
	case "editor":
		c.request(id, "editor", "title", title, "prefill", jsonenc.NonZero(d.Text))
	default:
		c.request(id, "select", "title", title, "options", d.Options, "kind", d.Kind,
			"headline", jsonenc.NonZero(strings.TrimPrefix(data.Headline(&d), d.Title)))
	}
}

// reply handles an extension_ui_response. As in Pi, one that comes too late is ignored.
func (c *connection) reply(ctx context.Context, call *protocol.Call) error {
	var response struct {
		ID, Value, Reason    string
		Confirmed, Cancelled bool
	}
	if err := call.Decode(&response); err != nil {
		return err
	}
	c.mu.Lock()
	d, open := c.dialogs[response.ID]
	valid := response.Cancelled || len(d.Options) == 0 || slices.Contains(d.Options, response.Value)
	if valid {
		delete(c.dialogs, response.ID)
	}
	c.mu.Unlock()
	if !valid {
		return session.Errorf(session.ErrInvalid, "the value must be one of %q", d.Options)
	}
	call.Silent = true
	if !open {
		return nil
	}
	answer := session.Answer{
		Dialog: d.ID, Value: response.Value, Cancelled: response.Cancelled, Reason: response.Reason,
	}
	if d.Kind == "confirm" {
		answer.Value = "no"
		if response.Confirmed {
			answer.Value = "yes"
		}
	}
	if err := d.in.Reply(ctx, answer); errors.Is(err, session.ErrReadOnly) {
		return err
	}
	return nil
}

// cancelDialogs cancels the dialogs, now and from now on, since no answer can come.
func (c *connection) cancelDialogs(ctx context.Context) {
	c.mu.Lock()
	c.inputEnded = true
	open := slices.Collect(maps.Values(c.dialogs))
	c.mu.Unlock()
	for _, d := range open {
		d.cancel(ctx)
	}
}
