package ui_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"smith.example/smith/internal/ui"
)

func TestAWrongTreeIsRefusedByItsFault(t *testing.T) {
	for tree, want := range map[string]string{
		`7`:                                    "a string, a list or a table",
		`{"type": "button"}`:                   `unknown component type "button"; choose from text,`,
		`["a", {"colour": "red"}]`:             `no field "colour"`,
		`{"text": 3}`:                          "text cannot be 3",
		`{"style": "bold pink"}`:               `unknown style "pink"`,
		`{"type": "field", "name": "weather"}`: `unknown field "weather"`,
		`{"type": "column", "gap": 1000}`:      "a gap is from 0 to",
		`{"fold": 1e300}`:                      "fold cannot be",
		strings.Repeat("[", 40) + strings.Repeat("]", 40): "nest more than",
	} {
		if err := json.Unmarshal([]byte(tree), new(ui.Node)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", tree, err, want)
		}
	}
}

func TestATreeCrossesAsJSONUnchanged(t *testing.T) {
	node, err := ui.FromValue([]any{"a", map[string]any{"type": "box", "fold": -2.0, "children": "b"}})
	data, _ := json.Marshal(node)
	var again ui.Node
	if err != nil || json.Unmarshal(data, &again) != nil || !reflect.DeepEqual(node, again) || again.Children[1].Children[0].Text != "b" {
		t.Errorf("%+v came back as %+v (%v)", node, again, err)
	}
}

func TestThemes(t *testing.T) {
	light, _ := ui.ThemeFile{Base: "light"}.Theme()
	theme, err := ui.ThemeFile{Base: "light", Colors: map[string]string{"accent": "#0A0b0c", "user_bg": ""}}.Theme()
	if err != nil || theme[ui.Accent] != 0x0a0b0c || theme[ui.UserBg] != ui.NoColor || theme[ui.Error] != light[ui.Error] {
		t.Errorf("got %x, %v", theme, err)
	}
	for _, colors := range []map[string]string{{"accent": "red"}, {"accent": "#fff"}, {"nothing": "#000000"}} {
		if _, err := (ui.ThemeFile{Colors: colors}).Theme(); err == nil {
			t.Errorf("%v was accepted", colors)
		}
	}
}
