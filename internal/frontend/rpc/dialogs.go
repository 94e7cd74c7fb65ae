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

func (p *peer) request(id, method string, fields ...any) {
	p.send(append(object{"type", "extension_ui_request", "id", id, "method", method}, fields...))
}

// greet tells of what a session was showing before the client came.
func (p *peer) greet(st *stream) {
	for _, warning := range st.First.Warnings {
		p.announce("notify", "message", warning, "notifyType", "warning")
	}
	for i := range st.First.Displays {
		p.display(&st.First.Displays[i])
	}
	for _, dialog := range st.First.Dialogs {
		p.dialog(openDialog{dialog, st})
	}
}

func (p *peer) show(st *stream, update *session.Update) {
	switch {
	case update.Dialog != nil:
		p.dialog(openDialog{*update.Dialog, st})
	case update.Display != nil:
		p.display(update.Display)
	case update.Progress == nil || !p.bashProgress(update.Progress):
		st.update(update)
	}
}

// dialog tells of a dialog that has opened or closed. One that needs a screen is
// left to the client that has one.
func (p *peer) dialog(d openDialog) {
	if d.NeedsScreen() {
		return
	}
	id := fmt.Sprintf("%s-%d", d.in.First.Info.ID, d.ID)
	p.mu.Lock()
	_, asked := p.dialogs[id]
	deaf := p.deaf
	if d.Closed || deaf {
		delete(p.dialogs, id)
	} else {
		p.dialogs[id] = d
	}
	p.mu.Unlock()
	switch {
	case d.Closed && asked:
		p.send(object{"type", "extension_ui_closed", "id", id})
	case d.Closed || asked:
	case deaf:
		d.cancel(context.Background())
	default:
		p.ask(id, d.Dialog)
	}
}

func (p *peer) ask(id string, d session.Dialog) {
	var data ui.DialogData
	_ = json.Unmarshal(d.Data, &data) // all of it is optional
	// Only a confirmation has a message in Pi, and nobody should decide without seeing it.
	message := strings.TrimSpace(d.Message + "\n" + textOf(data.Body))
	title := strings.TrimSpace(d.Title + "\n" + message)
	switch d.Kind {
	case "confirm":
		p.request(id, "confirm", "title", d.Title, "message", message)
	case "input":
		p.request(id, "input", "title", title, "placeholder", jsonenc.NonZero(d.Text))
	case "editor":
		p.request(id, "editor", "title", title, "prefill", jsonenc.NonZero(d.Text))
	default:
		p.request(id, "select", "title", title, "options", d.Options, "kind", d.Kind)
	}
}

// reply takes an extension_ui_response. As in Pi, one that comes too late is passed over.
func (p *peer) reply(ctx context.Context, call *protocol.Call) error {
	var response struct {
		ID, Value            string
		Confirmed, Cancelled bool
	}
	if err := call.Decode(&response); err != nil {
		return err
	}
	p.mu.Lock()
	d, open := p.dialogs[response.ID]
	valid := response.Cancelled || len(d.Options) == 0 || slices.Contains(d.Options, response.Value)
	if valid {
		delete(p.dialogs, response.ID)
	}
	p.mu.Unlock()
	if !valid {
		return session.Errorf(session.ErrInvalid, "the value must be one of %q", d.Options)
	}
	call.Silent = true
	if !open {
		return nil
	}
	answer := session.Answer{Dialog: d.ID, Value: response.Value, Cancelled: response.Cancelled}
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

// deafen cancels the dialogs, now and from now on, since no answer can come.
func (p *peer) deafen(ctx context.Context) {
	p.mu.Lock()
	p.deaf = true
	open := slices.Collect(maps.Values(p.dialogs))
	p.mu.Unlock()
	for _, d := range open {
		d.cancel(ctx)
	}
}
