package entries

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

const editorKind extension.Kind[*EditorSpec] = "editor"

// EditorSpec extends the prompt editor.
type EditorSpec struct {
	OnKey  api.Func `json:"on_key,omitzero" type:"fun(editor: smith.EditorQuery, ctx: smith.Context): smith.EditorChange?" doc:"Takes a key by returning a table, which may be empty. With nil the key goes to the plugin that loaded before, and at last to smith."`
	Render api.Func `json:"render,omitzero" type:"fun(editor: smith.EditorQuery, ctx: smith.Context): smith.EditorLook?" doc:"Called after each key, change, resize and redraw."`
}

// EditorLook is how the editor is drawn.
type EditorLook struct {
	Marks     []session.EditorMark `json:"marks,omitempty" doc:"Styles for parts of the draft."`
	Label     any                  `json:"label,omitempty" type:"string|table" doc:"A short component for the line under the draft."`
	Component any                  `json:"component,omitempty" type:"string|table" doc:"Replaces the whole editor. In it, the slot named editor is the draft."`
}

func setEditor(c *api.Call, spec *EditorSpec) {
	if spec == nil {
		editorKind.Remove(c, c.Plugin.Name)
	} else {
		editorKind.Add(c, c.Plugin.Name, spec)
	}
	if c.Scope != nil {
		c.Scope.Show(session.Display{Slot: ui.EditorSlot, Once: true})
	}
}

// askEditors offers the query's key to each editor, the last first. It draws them
// unless the key is left to the frontend, which then asks again.
func askEditors(c *api.Call, q session.EditorQuery) (*session.EditorView, error) {
	view, editors := &session.EditorView{}, editorKind.All(registryOf(c))
	if q.Key == "" {
		return view, drawEditors(c, editors, q, view)
	}
	for _, editor := range slices.Backward(editors) {
		if !editor.OnKey.Given() {
			continue
		}
		if err := editor.OnKey.Call(c, &view.Change, q); err != nil {
			return nil, err
		}
		change := view.Change
		if change == nil {
			continue
		}
		if change.Action != "" && !strings.HasPrefix(change.Action, "tui.editor.") {
			return nil, api.Blame(editor.OnKey.Plugin,
				fmt.Errorf(`an editor's action begins with "tui.editor.", and %q does not`, change.Action))
		}
		if change.Text != nil {
			q.Text = *change.Text
		}
		if change.Cursor != nil {
			q.Cursor = *change.Cursor
		}
		q.Key, q.Typed, q.Cursor = "", "", min(max(q.Cursor, 0), len(q.Text))
		return view, drawEditors(c, editors, q, view)
	}
	return view, nil
}

// drawEditors gathers all the editors' marks and labels, and the last one's component.
func drawEditors(c *api.Call, editors []*EditorSpec, q session.EditorQuery, view *session.EditorView) (err error) {
	labels := ui.Node{Type: ui.Row, Separator: " · "}
	for _, editor := range editors {
		if !editor.Render.Given() {
			continue
		}
		var look EditorLook
		if err := editor.Render.Call(c, &look, q); err != nil {
			return err
		}
		if err := look.addTo(view, &labels); err != nil {
			return api.Blame(editor.Render.Plugin, err)
		}
	}
	view.Label, err = json.Marshal(labels)
	return err
}

func (look EditorLook) addTo(view *session.EditorView, labels *ui.Node) error {
	for _, mark := range look.Marks {
		if _, err := ui.ParseStyle(mark.Style); err != nil {
			return err
		}
	}
	view.Marks = append(view.Marks, look.Marks...)
	label, err := ui.FromValue(look.Label)
	if err != nil {
		return err
	}
	labels.Children = append(labels.Children, label)
	component, err := optionalNode(look.Component)
	if component != nil && err == nil {
		view.Component, err = json.Marshal(component)
	}
	return err
}
