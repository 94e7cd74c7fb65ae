package entries

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

const selectKind extension.Kind[*openSelect] = "list"

// SelectDialog offers options.
type SelectDialog struct {
	Question
	SelectList
	Preview api.Func    `json:"preview,omitzero" type:"fun(value: string, ctx: smith.Context): string|table|nil" doc:"Makes an option's preview when it is first selected."`
	Keys    []SelectKey `json:"keys,omitempty" doc:"More keys that work while the list is open in the terminal UI."`
}

// SelectList is what a select dialog lists.
type SelectList struct {
	Options  []Choice     `json:"options,omitempty" type:"(string|smith.Choice)[]"`
	Entries  *EntryFilter `json:"entries,omitempty" doc:"In place of options: lists the history tree, with each entry's id as its value."`
	Current  string       `json:"current,omitempty" doc:"The value in use, which gets a tick."`
	Selected string       `json:"selected,omitempty" doc:"The value to select. The default is current, or the end of the current branch."`
}

// EntryFilter chooses the entries that a select dialog lists. An empty one lists the usual entries.
type EntryFilter struct {
	Hidden   bool `json:"hidden,omitzero" doc:"Also hidden entries, custom entries and edits."`
	NoTools  bool `json:"no_tools,omitzero" doc:"No tool results, nor the replies that asked for them."`
	Prompts  bool `json:"prompts,omitzero" doc:"Only prompts."`
	Labelled bool `json:"labelled,omitzero" doc:"Only entries with a label."`
	Branch   bool `json:"branch,omitzero" doc:"Only entries of the current branch."`
}

// SelectKey is a key that acts on an open select dialog.
type SelectKey struct {
	Key     string   `json:"key" doc:"Such as ctrl+d, or the name of an action in keybindings.json."`
	Hint    string   `json:"hint,omitempty" doc:"A word or two to show beside the key, under the list."`
	Handler api.Func `json:"handler" type:"fun(selection: smith.Selection, ctx: smith.Context): smith.SelectChange?, string?" doc:"May open other dialogs. Returns how the list changes, if it does."`
}

// Selection is what is selected when a select dialog's key is pressed.
type Selection struct {
	Value string        `json:"value,omitempty" doc:"Absent if nothing matches the filter."`
	Entry *session.Node `json:"entry,omitempty" doc:"The entry, in a list of entries."`
}

// SelectChange changes an open select dialog. What it leaves out stays the same.
type SelectChange struct {
	Title string `json:"title,omitempty"`
	SelectList
}

// openSelect is a select dialog that is open.
type openSelect struct {
	preview api.Func
	keys    []SelectKey

	mu   sync.Mutex
	list SelectList
	// The tree stays in Go: a long history would be slow to pass through a plugin.
	// It is read again only after a commit.
	nodes  []session.Node
	readAt session.Cursor
}

func askChoice(c *api.Call, kind string, d SelectDialog) (*string, error) {
	if len(d.Options) == 0 && d.Entries == nil {
		return nil, errors.New("there are no options to choose from")
	}
	open := &openSelect{preview: d.Preview, keys: d.Keys}
	list, err := open.change(c, c.Plugin, d.SelectList)
	if err != nil {
		return nil, err
	}
	dialog := session.Dialog{
		Kind:    kind,
		Options: api.Collect(list.Items, func(item session.ListItem) string { return item.Value }),
	}
	data := ui.DialogData{Items: list.Items, ListStyle: list.ListStyle, HasPreviews: d.Preview.Given()}
	for _, key := range d.Keys {
		data.Keys = append(data.Keys, ui.ListKey{Key: key.Key, Hint: key.Hint})
	}
	if data.HasPreviews || len(d.Keys) > 0 {
		data.Handle = rand.Text()
		selectKind.Add(c, data.Handle, open)
		defer selectKind.Remove(c, data.Handle)
	}
	return ask(c, d.Question, dialog, data)
}

// change applies a plugin's change to the list, and returns the whole list.
func (o *openSelect) change(c *api.Call, by *api.Plugin, to SelectList) (list session.List, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case to.Entries != nil && len(to.Options) > 0:
		return list, errors.New(`give either "options" or "entries"`)
	case to.Entries != nil && !by.Granted(api.History):
		return list, api.MissingCapability("a list of entries", api.History)
	case to.Entries == nil && to.Options == nil:
		to.Options, to.Entries = o.list.Options, o.list.Entries
	}
	to.Current = cmp.Or(to.Current, o.list.Current)
	o.list = to
	if to.Entries == nil {
		list.Items, err = choiceItems(to.Options)
	} else {
		list, err = o.entryList(c, *to.Entries)
	}
	list.Current, list.Selected = to.Current, cmp.Or(to.Selected, list.Selected)
	return list, err
}

func choiceItems(choices []Choice) ([]session.ListItem, error) {
	items := make([]session.ListItem, len(choices))
	for i, choice := range choices {
		var preview json.RawMessage
		node, err := optionalNode(choice.Preview)
		if node != nil && err == nil {
			preview, err = json.Marshal(node)
		}
		if err != nil {
			return nil, fmt.Errorf("the preview of %q: %w", choice.Value, err)
		}
		items[i] = session.ListItem{
			Value:       choice.Value,
			Label:       choice.Label,
			Description: choice.Description,
			Key:         choice.Key,
			Preview:     preview,
		}
	}
	return items, nil
}

// entryList lists the history tree.
func (o *openSelect) entryList(c *api.Call, filter EntryFilter) (list session.List, err error) {
	now, err := session.Now(c.Ctx, c.Scope.Session())
	if err != nil {
		return list, err
	}
	if o.nodes == nil || o.readAt != now.Cursor {
		if o.nodes, err = tree(c); err != nil {
			return list, err
		}
		o.readAt = now.Cursor
	}
	return transcript.TreeList(o.nodes, now.Leaf, transcript.Filter(filter)), nil
}

func (o *openSelect) selection(value string) Selection {
	o.mu.Lock()
	defer o.mu.Unlock()
	selection := Selection{Value: value}
	var id session.EntryID
	if o.list.Entries == nil || id.UnmarshalText([]byte(value)) != nil {
		return selection
	}
	if at := slices.IndexFunc(o.nodes, func(n session.Node) bool { return n.ID == id }); at >= 0 {
		selection.Entry = &o.nodes[at]
	}
	return selection
}

func previewOption(c *api.Call, q *session.PreviewQuery) (json.RawMessage, error) {
	if open := selectKind.Find(registryOf(c), q.Handle); open != nil && open.preview.Given() {
		return drawWith(c, open.preview, q.Option)
	}
	return nil, nil
}

// pressListKey runs the handler of a select dialog's key, and returns the list if that has changed.
func pressListKey(c *api.Call, q *session.ListKeyQuery) (*session.List, error) {
	open := selectKind.Find(registryOf(c), q.Handle)
	if open == nil {
		return nil, nil
	}
	at := slices.IndexFunc(open.keys, func(key SelectKey) bool { return key.Key == q.Key })
	if at < 0 {
		return nil, fmt.Errorf("the dialog has no key %q", q.Key)
	}
	handler := open.keys[at].Handler
	var change *SelectChange
	if err := handler.Call(c, &change, open.selection(q.Option)); err != nil || change == nil {
		return nil, err
	}
	list, err := open.change(c, handler.Plugin, change.SelectList)
	if err != nil {
		return nil, api.Blame(handler.Plugin, err)
	}
	list.Title = change.Title
	return &list, nil
}
