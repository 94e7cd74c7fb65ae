package entries

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

const dialogKind extension.Kind[*openDialog] = "dialog"

// Question is what every dialog has. A string stands for its title.
type Question struct {
	Title   string `json:"title" shorthand:"true"`
	Message string `json:"message,omitempty"`
	Body    any    `json:"body,omitempty" type:"string|table" doc:"A component to show under the title."`
	Timeout int    `json:"timeout,omitzero" doc:"Milliseconds until the dialog closes with no answer."`
}

// Choice is one option of a dialog, or one completion. A string stands for its value.
type Choice struct {
	Value       string `json:"value" shorthand:"true"`
	Label       string `json:"label,omitempty" doc:"What is shown; the default is the value."`
	Description string `json:"description,omitempty"`
	Key         string `json:"key,omitempty" doc:"The letter that selects it in a permission dialog."`
	Preview     any    `json:"preview,omitempty" type:"string|table" doc:"A component to show while it is selected."`
}

// TextDialog asks for text.
type TextDialog struct {
	Question
	Placeholder string `json:"placeholder,omitempty" doc:"For input: shown while it is empty."`
	Text        string `json:"text,omitempty" doc:"Its initial content."`
}

// CustomDialog is a component that takes the keyboard.
type CustomDialog struct {
	Title   string      `json:"title,omitempty"`
	Render  api.Func    `json:"render" type:"fun(width: integer, ctx: smith.Context): string|table" doc:"Called at first, and after each key, resize and redraw."`
	OnKey   api.Func    `json:"on_key" type:"fun(key: string, ctx: smith.Context): any" doc:"Gets a key's name, such as \"a\", \"up\" or \"ctrl+x\". Any value but nil closes the component, and is its result."`
	OnText  api.Func    `json:"on_text,omitzero" type:"fun(text: string, input: string?, ctx: smith.Context): any" doc:"Gets the new content of the input of that name, or with no input, pasted text. It returns as on_key does."`
	Overlay *ui.Overlay `json:"overlay,omitempty" doc:"Floats it over the screen. An empty table puts it in the centre."`
}

// openDialog is the functions behind a custom dialog that is open.
type openDialog struct {
	CustomDialog
	result atomic.Pointer[any]
}

func dialogEntries() []api.Entry {
	choose := func(kind string) func(*api.Call, SelectDialog, []Choice) (*string, error) {
		return func(c *api.Call, d SelectDialog, options []Choice) (*string, error) {
			d.Options = append(d.Options, options...)
			return askChoice(c, kind, d)
		}
	}
	text := func(kind string) func(*api.Call, TextDialog, string) (*string, error) {
		return func(c *api.Call, d TextDialog, text string) (*string, error) {
			field, data := d.Text, ui.DialogData{}
			if kind == "input" {
				field, data.Text = d.Placeholder, d.Text
			}
			return ask(c, d.Question, session.Dialog{Kind: kind, Text: cmp.Or(text, field)}, data)
		}
	}
	withOptions := []string{"dialog", "options?"}
	return []api.Entry{
		{
			Name: "ui.select", Params: withOptions, Untrusted: api.UI, Func: choose("select"),
			Doc: "Offers a list that can be filtered, and returns the chosen value. " +
				"Like every dialog, it returns nil if the user cancels, and at once if there is no UI.",
		},
		{
			Name: "ui.permission", Params: withOptions, Func: choose("permission"),
			Doc: "Asks for a decision, and returns the chosen value. Keys that were already being typed do not " +
				"answer it. Ctrl+A takes the first option, so put the narrowest approval first.",
		},
		{
			Name: "ui.confirm", Params: []string{"question", "message?"}, Untrusted: api.UI, Func: askConfirm,
			Doc: "Asks a question, and returns true for yes and false for no.",
		},
		{
			Name: "ui.input", Params: []string{"dialog", "placeholder?"}, Untrusted: api.UI, Func: text("input"),
			Doc: "Asks for one line.",
		},
		{
			Name: "ui.editor", Params: []string{"dialog", "text?"}, Untrusted: api.UI, Func: text("editor"),
			Doc: "Asks the user to write or edit several lines.",
		},
		{
			Name: "ui.custom", Params: []string{"dialog"}, Untrusted: api.UI, Func: askCustom,
			Doc: "Shows a component in the editor's place or as an overlay, until it has a result or the user " +
				"presses Esc.",
		},
		{
			Name: "ui.get_editor_text", Func: fromScreen(func(s session.Screen) string { return s.EditorText }),
			Doc: "Returns the editor's text, or nil if there is no UI.",
		},
		{
			Name: "ui.get_theme", Untrusted: api.UI, Func: fromScreen(func(s session.Screen) string { return s.Theme }),
			Doc: "Returns the theme's name, or nil if there is no UI.",
		},
	}
}

// fromScreen makes an entry that reads the terminal UI, and returns nil if there is none.
func fromScreen(read func(session.Screen) string) func(*api.Call) (*string, error) {
	return func(c *api.Call) (*string, error) {
		if screen, ok := extension.ReadScreen(c); ok {
			return new(read(screen)), nil
		}
		return nil, c.Ctx.Err()
	}
}

// ask shows the user a dialog. The value is nil if there was no answer.
func ask(c *api.Call, q Question, dialog session.Dialog, data ui.DialogData) (value *string, err error) {
	if data.Body, err = optionalNode(q.Body); err != nil {
		return nil, err
	}
	if dialog.Data, err = json.Marshal(data); err != nil {
		return nil, err
	}
	dialog.Title, dialog.Message, dialog.Client = q.Title, q.Message, c.Client
	ctx := c.Ctx
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(q.Timeout)*time.Millisecond)
		defer cancel()
	}
	if answer, ok := c.Scope.Ask(ctx, dialog); ok && !answer.Cancelled {
		return &answer.Value, nil
	}
	return nil, c.Ctx.Err()
}

func askConfirm(c *api.Call, q Question, message string) (*bool, error) {
	q.Message = cmp.Or(message, q.Message)
	value, err := ask(c, q, session.Dialog{Kind: "confirm"}, ui.DialogData{})
	if value == nil {
		return nil, err
	}
	return new(*value == "yes"), nil
}

func askCustom(c *api.Call, d CustomDialog) (any, error) {
	if d.Overlay != nil {
		anchors := strings.Fields("center top bottom left right top_left top_right bottom_left bottom_right")
		if err := api.CheckOneOf("anchor", d.Overlay.Anchor, anchors...); err != nil {
			return nil, err
		}
	}
	open, handle := &openDialog{CustomDialog: d}, rand.Text()
	dialogKind.Add(c, handle, open)
	defer dialogKind.Remove(c, handle)
	data := ui.DialogData{Handle: handle, Overlay: d.Overlay}
	_, err := ask(c, Question{Title: d.Title}, session.Dialog{Kind: "custom"}, data)
	if result := open.result.Load(); result != nil {
		return *result, err
	}
	return nil, err
}

// drawWith calls a function that returns a component, and checks the component.
func drawWith(c *api.Call, render api.Func, arg any) (json.RawMessage, error) {
	var tree any
	if err := render.Call(c, &tree, arg); err != nil {
		return nil, err
	}
	node, err := optionalNode(tree)
	if node == nil || err != nil {
		return nil, api.Blame(render.Plugin, err)
	}
	return json.Marshal(node)
}

func nextFrame(c *api.Call, q *session.FrameQuery) (component json.RawMessage, done bool, err error) {
	open := dialogKind.Find(registryOf(c), q.Handle)
	if open == nil {
		return nil, true, nil
	}
	var result any
	switch {
	case q.Key != "" && open.OnKey.Given():
		err = open.OnKey.Call(c, &result, q.Key)
	case q.Text != nil && open.OnText.Given():
		var input *string
		if q.Input != "" {
			input = &q.Input
		}
		err = open.OnText.Call(c, &result, *q.Text, input)
	}
	if err != nil {
		return nil, false, err
	}
	if err := api.CheckData(result); err != nil {
		return nil, false, fmt.Errorf("the component's result: %w", err)
	}
	if result != nil {
		open.result.Store(&result)
		return nil, true, nil
	}
	component, err = drawWith(c, open.Render, q.Width)
	return component, false, err
}
