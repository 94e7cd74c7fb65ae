package entries

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

const (
	layoutKind     extension.Kind[*ui.Node]     = "layout"
	completerKind  extension.Kind[Autocomplete] = "completer"
	keyHandlerKind extension.Kind[api.Func]     = "key handler"
)

func uiEntries() []api.Entry {
	return append(alsoOnContext(slices.Concat(dialogEntries(), displayEntries(), terminalEntries())),
		api.Entry{
			Name: "log", Params: []string{"text"}, Untrusted: api.Open, Phase: api.Reads, Func: logLine,
			Doc: "Shows the user a line, as print does.",
		},
		api.Entry{
			Name: "ui.set_layout", Params: []string{"layout table"}, Phase: api.Registers, Func: setLayout,
			Doc: "Replaces the layout: a column of components and slots, with the transcript and then the editor " +
				"among them.",
		},
		api.Entry{
			Name: "ui.set_editor", Params: []string{"editor?"}, Phase: api.Registers, Func: setEditor,
			Doc: "Wraps or replaces the prompt editor: its keys, its look or both. Several plugins can; nil removes " +
				"this one's.",
		},
		api.Entry{
			Name: "ui.set_tool_renderer", Params: []string{"renderer"}, Phase: api.Registers,
			Doc:  "Restyles the card of any tool, without replacing the tool.",
			Func: func(c *api.Call, r ToolRenderer) { cardKind.Add(c, r.Name, &r) },
		},
		api.Entry{
			Name: "ui.add_autocomplete", Params: []string{"provider"}, Phase: api.Registers, Func: addCompleter,
			Doc: "Completes the words in the editor that begin with a trigger.",
		},
		api.Entry{
			Name: "ui.on_terminal_input", Params: []string{"handler fun(key: string, ctx: smith.Context): boolean?"},
			Phase: api.Registers,
			Doc:   "Sees each key, by name, before the editor does, and consumes it by returning true.",
			Func:  func(c *api.Call, handler api.Func) { keyHandlerKind.Add(c, "", handler) },
		})
}

// WidgetOptions says where a widget goes.
type WidgetOptions struct {
	Placement string `json:"placement,omitempty" type:"\"above_editor\"|\"below_editor\"|\"side\"|\"header\"" doc:"The default is above. side floats over the top right of a wide full screen, and is otherwise above. header goes under the header, so set it at session_start."`
}

func displayEntries() []api.Entry {
	const component = "component? string|table"
	lasting := func(slot string) func(*api.Call, string) {
		return func(c *api.Call, text string) {
			if text == "" {
				c.Scope.Show(session.Display{Slot: slot})
			} else {
				c.Show(session.Display{Slot: slot}, text)
			}
		}
	}
	once := func(slot string) func(*api.Call, string) {
		return func(c *api.Call, text string) { c.Show(session.Display{Slot: slot, Once: true}, text) }
	}
	tree := func(slot string) func(*api.Call, any) error {
		return func(c *api.Call, tree any) error { return showTree(c, slot, "", tree) }
	}
	return []api.Entry{
		{
			Name: "ui.notify", Params: []string{"text", `level? "info"|"warning"|"error"`}, Untrusted: api.UI,
			Func: notify,
			Doc:  "Shows a message in the transcript. No model sees it.",
		},
		{
			Name: "ui.set_status", Params: []string{"key", component}, Untrusted: api.UI,
			Doc:  "Shows a short status in the footer, under a key; nil removes it.",
			Func: func(c *api.Call, key string, tree any) error { return showTree(c, ui.StatusSlot, key, tree) },
		},
		{
			Name: "ui.set_widget", Params: []string{"key", component, "options?"}, Untrusted: api.UI, Func: setWidget,
			Doc: "Shows a component beside the editor, under a key; nil removes it.",
		},
		{
			Name: "ui.set_header", Params: []string{component}, Func: tree(ui.HeaderSlot),
			Doc: "Replaces the header; nil restores it.",
		},
		{
			Name: "ui.set_footer", Params: []string{component}, Func: tree(ui.FooterSlot),
			Doc: "Replaces the footer; nil restores it.",
		},
		{
			Name: "ui.set_working_message", Params: []string{"text?"}, Untrusted: api.UI, Func: lasting(ui.WorkingSlot),
			Doc: "Replaces the word that shows while the agent works; nil restores it.",
		},
		{
			Name: "ui.set_working_indicator", Params: []string{"frames? (string|table)[]"}, Untrusted: api.UI,
			Func: setIndicator,
			Doc:  "Replaces the spinner with components that show for 100 ms each. No frames hide it; nil restores it.",
		},
		{
			Name: "ui.set_title", Params: []string{"text?"}, Func: lasting(ui.TitleSlot),
			Doc: "Sets the window's title; nil restores it.",
		},
		{
			Name: "ui.set_theme", Params: []string{"name"}, Func: lasting(ui.ThemeSlot),
			Doc: "Switches to a theme, without saving the choice.",
		},
		{
			Name: "ui.set_editor_text", Params: []string{"text"}, Func: once(ui.EditorTextSlot),
			Doc: "Replaces the editor's text. The user's undo key brings the old text back.",
		},
		{
			Name: "ui.edit_prompt", Params: []string{"entry"},
			Doc:  "Puts an earlier prompt in the editor, with its images, before any draft.",
			Func: func(c *api.Call, id session.EntryID) { once(ui.PromptSlot)(c, id.String()) },
		},
		{
			Name: "ui.paste_to_editor", Params: []string{"text"}, Func: once(ui.PasteSlot),
			Doc: "Inserts text in the editor, as a paste would.",
		},
		{
			Name: "ui.redraw", Untrusted: api.UI,
			Doc:  "Renders the open custom component and the editor again, after a change that no key caused.",
			Func: func(c *api.Call) { c.Scope.Show(session.Display{Slot: ui.RedrawSlot, Once: true}) },
		},
	}
}

// showTree shows a component, or for nil removes the one that is there.
func showTree(c *api.Call, slot, key string, tree any) error {
	node, err := optionalNode(tree)
	if err != nil {
		return err
	}
	display := session.Display{Slot: slot, Key: key}
	if node != nil {
		if display.Value, err = json.Marshal(node); err != nil {
			return err
		}
	}
	c.Scope.Show(display)
	return nil
}

// optionalNode checks a component that may be absent.
func optionalNode(tree any) (*ui.Node, error) {
	if tree == nil {
		return nil, nil
	}
	node, err := ui.FromValue(tree)
	return &node, err
}

func setIndicator(c *api.Call, frames any) error {
	if frames != nil {
		frames = map[string]any{"type": "column", "children": frames}
	}
	return showTree(c, ui.IndicatorSlot, "", frames)
}

func notify(c *api.Call, text, level string) error {
	if err := api.CheckOneOf("level", level, "info", "warning", "error"); err != nil {
		return err
	}
	c.Notify(ui.Notice{Text: text, Level: level})
	return nil
}

func setWidget(c *api.Call, key string, tree any, options WidgetOptions) error {
	placements := []string{"above_editor", "below_editor", "side", "header"}
	if err := api.CheckOneOf("placement", options.Placement, placements...); err != nil {
		return err
	}
	slots := []string{ui.WidgetSlot, ui.WidgetBelowSlot, ui.WidgetSideSlot, ui.WidgetHeaderSlot}
	chosen := slots[max(slices.Index(placements, options.Placement), 0)]
	err := showTree(c, chosen, key, tree)
	for _, slot := range slots {
		if slot != chosen {
			err = errors.Join(err, showTree(c, slot, key, nil))
		}
	}
	return err
}

func setLayout(c *api.Call, tree any) error {
	layout, err := ui.FromValue(tree)
	if err != nil {
		return err
	}
	if _, _, err := layout.Split(); err != nil {
		return err
	}
	layoutKind.Add(c, "layout", &layout)
	return nil
}

// Autocomplete completes words in the editor.
type Autocomplete struct {
	Trigger  string   `json:"trigger" doc:"How the words begin, such as \"#\"."`
	Complete api.Func `json:"complete" type:"fun(rest: string, ctx: smith.Context): (string|smith.Choice)[]?" doc:"Gets the word without its trigger. The chosen value replaces the whole word."`
}

func addCompleter(c *api.Call, completer Autocomplete) error {
	if completer.Trigger == "" || strings.ContainsAny(completer.Trigger, " \t\n") {
		return errors.New(`a trigger is the start of a word, such as "#"`)
	}
	completerKind.Add(c, "", completer)
	return nil
}

func logLine(c *api.Call, text string) {
	text = c.Plugin.Name + ": " + api.LimitText(text)
	if c.Scope == nil {
		c.Config.Warn("%s", plain.Line(text))
	} else {
		c.Notify(ui.Notice{Text: text, Level: "info", Printed: true})
	}
}
