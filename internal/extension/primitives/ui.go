package primitives

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// The kinds of what the UI entries register.
const (
	uiLayout    = "ui.layout"
	uiCompleter = "ui.completer"
	uiInput     = "ui.input"
	uiDialog    = "ui.dialog"
)

// uiComponent is the LuaLS type of a component.
const uiComponent = "string|table"

// UI lists the entries for dialogs and displays. Those that act in a session
// are in both smith.ui and ctx.ui.
func UI() []api.Entry {
	entries := append(uiDialogs(), uiDisplays()...)
	for _, entry := range entries {
		entry.Name, entry.Doc = "ctx."+entry.Name, "The same as `"+entry.Title()+"`."
		entries = append(entries, entry)
	}
	return append(entries,
		api.Entry{
			Name: "ui.set_layout", Params: []string{"layout table"}, Phase: api.Registers, Func: uiSetLayout,
			Doc: "Replaces the layout: a column of components and slots, with the transcript and then the editor among them.",
		},
		api.Entry{
			Name: "ui.add_autocomplete", Params: []string{"provider"}, Phase: api.Registers, Func: uiAddCompleter,
			Doc: "Completes the words in the editor that begin with a trigger.",
		},
		api.Entry{
			Name: "ui.on_terminal_input", Params: []string{"handler fun(key: string, ctx: smith.Context): boolean?"}, Phase: api.Registers,
			Doc:  "Sees each key, by name, before the editor does, and takes it by returning true.",
			Func: func(c *api.Call, handler api.Func) { c.Host.Register(c, uiInput, "", handler) },
		})
}

// WidgetOptions says where a widget goes.
type WidgetOptions struct {
	Placement string `json:"placement,omitempty" type:"\"above_editor\"|\"below_editor\"" doc:"The default is above."`
}

func uiDisplays() []api.Entry {
	component := "component? " + uiComponent
	text := func(slot string, once bool) func(*api.Call, string) error {
		return func(c *api.Call, text string) error {
			if text == "" && !once {
				return uiShow(c, session.Display{Slot: slot}, nil)
			}
			return uiShow(c, session.Display{Slot: slot, Once: once}, text)
		}
	}
	tree := func(slot string) func(*api.Call, any) error {
		return func(c *api.Call, tree any) error { return uiShowTree(c, slot, "", tree) }
	}
	return []api.Entry{
		{Name: "ui.notify", Doc: "Shows a message in the transcript. No model sees it.", Params: []string{"text", `level? "info"|"warning"|"error"`}, Func: uiNotify},
		{
			Name: "ui.set_status", Doc: "Shows a short status in the footer, under a key; nil removes it.", Params: []string{"key", component},
			Func: func(c *api.Call, key string, tree any) error { return uiShowTree(c, ui.StatusSlot, key, tree) },
		},
		{Name: "ui.set_widget", Doc: "Shows a component beside the editor, under a key; nil removes it.", Params: []string{"key", component, "options?"}, Func: uiSetWidget},
		{Name: "ui.set_header", Doc: "Replaces the header; nil restores it.", Params: []string{component}, Func: tree(ui.HeaderSlot)},
		{Name: "ui.set_footer", Doc: "Replaces the footer; nil restores it.", Params: []string{component}, Func: tree(ui.FooterSlot)},
		{Name: "ui.set_working_message", Doc: "Replaces the word that shows while the agent works; nil restores it.", Params: []string{"text?"}, Func: text(ui.WorkingSlot, false)},
		{Name: "ui.set_title", Doc: "Sets the window's title; nil restores it.", Params: []string{"text?"}, Func: text(ui.TitleSlot, false)},
		{Name: "ui.set_theme", Doc: "Switches to a theme, without saving the choice.", Params: []string{"name"}, Func: text(ui.ThemeSlot, false)},
		{Name: "ui.set_editor_text", Doc: "Replaces the editor's text. The user's undo key brings the old text back.", Params: []string{"text"}, Func: text(ui.EditorTextSlot, true)},
		{Name: "ui.paste_to_editor", Doc: "Inserts text in the editor, as a paste would.", Params: []string{"text"}, Func: text(ui.PasteSlot, true)},
		{
			Name: "ui.redraw", Doc: "Has the open custom component rendered again, for a change that no key made.",
			Func: func(c *api.Call) error { return uiShow(c, session.Display{Slot: ui.RedrawSlot, Once: true}, nil) },
		},
	}
}

// uiShow sends a display with a value, or with none if that is nil.
func uiShow(c *api.Call, display session.Display, value any) (err error) {
	if value != nil {
		if display.Value, err = json.Marshal(value); err != nil {
			return err
		}
	}
	c.Scope.Show(display)
	return nil
}

func uiShowTree(c *api.Call, slot, key string, tree any) error {
	node, err := uiNode(tree)
	if err != nil {
		return err
	}
	if node == nil {
		return uiShow(c, session.Display{Slot: slot, Key: key}, nil)
	}
	return uiShow(c, session.Display{Slot: slot, Key: key}, node)
}

// uiNode checks a component that may be absent.
func uiNode(tree any) (*ui.Node, error) {
	if tree == nil {
		return nil, nil
	}
	node, err := ui.FromValue(tree)
	return &node, err
}

func uiNotify(c *api.Call, text, level string) error {
	switch level {
	case "", "info", "warning", "error":
		return uiShow(c, session.Display{Slot: ui.NoticeSlot, Once: true}, ui.Notice{Text: text, Level: level})
	}
	return fmt.Errorf("the level is info, warning or error, not %q", level)
}

func uiSetWidget(c *api.Call, key string, tree any, options WidgetOptions) error {
	slot, other := ui.WidgetSlot, ui.WidgetBelowSlot
	switch options.Placement {
	case "", "above_editor":
	case "below_editor":
		slot, other = other, slot
	default:
		return fmt.Errorf("the placement is above_editor or below_editor, not %q", options.Placement)
	}
	return errors.Join(uiShowTree(c, slot, key, tree), uiShowTree(c, other, key, nil))
}

func uiSetLayout(c *api.Call, tree any) error {
	layout, err := ui.FromValue(tree)
	if err != nil {
		return err
	}
	if _, _, err := layout.Split(); err != nil {
		return err
	}
	c.Host.Register(c, uiLayout, "layout", &layout)
	return nil
}

// Autocomplete completes words in the editor.
type Autocomplete struct {
	Trigger  string   `json:"trigger" doc:"How the words begin, such as \"#\"."`
	Complete api.Func `json:"complete" type:"fun(rest: string, ctx: smith.Context): (string|smith.Choice)[]?" doc:"Gets the word without its trigger. The chosen value replaces the whole word."`
}

func uiAddCompleter(c *api.Call, provider Autocomplete) error {
	if provider.Trigger == "" || strings.ContainsAny(provider.Trigger, " \t\n") {
		return errors.New(`a trigger is the start of a word, such as "#"`)
	}
	c.Host.Register(c, uiCompleter, "", provider)
	return nil
}

// UIQueries lists the plugin queries that frontends make to draw and drive what
// plugins show. Each takes the query's params as its one parameter.
func UIQueries() []api.Entry {
	call := []string{"call"}
	return []api.Entry{
		{Name: ui.Describe, Func: uiDescribe},
		{Name: ui.Complete, Params: call, Func: uiComplete},
		{Name: ui.Input, Params: call, Func: uiOfferKey},
		{Name: ui.Preview, Params: call, Func: uiPreview},
		{Name: ui.Component, Params: call, Func: uiFrame},
	}
}

func uiDescribe(c *api.Call) ui.Description {
	description := ui.Description{Input: len(c.Host.Registered(uiInput)) > 0}
	for _, layout := range c.Host.Registered(uiLayout) {
		description.Layout = layout.Value.(*ui.Node)
	}
	for _, completer := range c.Host.Registered(uiCompleter) {
		description.Triggers = append(description.Triggers, completer.Value.(Autocomplete).Trigger)
	}
	return description
}

func uiComplete(c *api.Call, call ui.Call) ([]ui.Item, error) {
	var all []Choice
	for _, completer := range c.Host.Registered(uiCompleter) {
		provider := completer.Value.(Autocomplete)
		if rest, ok := strings.CutPrefix(call.Value, provider.Trigger); ok {
			var choices []Choice
			if err := provider.Complete.Call(c, &choices, rest); err != nil {
				return nil, err
			}
			all = append(all, choices...)
		}
	}
	return uiItems(all)
}

func uiOfferKey(c *api.Call, call ui.Call) (taken bool, err error) {
	for _, handler := range c.Host.Registered(uiInput) {
		if err := handler.Value.(api.Func).Call(c, &taken, call.Key); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}
