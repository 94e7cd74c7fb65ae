package ui_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/testdocs"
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
	if err != nil || json.Unmarshal(data, &again) != nil || !reflect.DeepEqual(node, again) ||
		again.Children[1].Children[0].Text != "b" {
		t.Errorf("%+v came back as %+v (%v)", node, again, err)
	}
}

func theme(t *testing.T, text string) (ui.Theme, error) {
	var file ui.ThemeFile
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	return file.Theme()
}

func TestThemes(t *testing.T) {
	light, _ := theme(t, `{"base": "light"}`)
	for text, want := range map[string]map[ui.Role]ui.Color{
		testdocs.Example(t, "tui.md", `"user_bg"`): {ui.Accent: 0x7db8f0,
			ui.UserBg: ui.NoColor},
		`{"base": "light", "colors": {"accent": "#0Af", "dim": 196}}`: {ui.Accent: 0x00aaff, ui.Dim: 0xff0000,
			ui.Error: light[ui.Error]},
		`{"colors": {"link": "oklch(100% 0 0)", "code": "okhsl(0 0% 50%)"}}`: {ui.Link: 0xffffff, ui.Literal: 0x777777},
		`{"name": "from-pi", "vars": {"a": "b", "b": "#010203"},
			"colors": {"userMessageBg": "#eeeeee", "syntaxString": "a", "accent": "b", "bashMode": "a"}}`: {ui.String: 0x010203, ui.Accent: 0x010203, ui.UserBg: 0xeeeeee, ui.AddedBg: light[ui.AddedBg]},
	} {
		got, err := theme(t, text)
		for role, color := range want {
			if err != nil || got[role] != color {
				t.Errorf("%s: role %d is %06x, want %06x (%v)", text, role, got[role], color, err)
			}
		}
	}
	for _, colors := range []string{`"accent": "red"`, `"accent": 256`, `"accent": "oklch(1 2)"`, `"accent": "loop"`,
		`"accent": []`, `"nothing": "#000000"`} {
		if _, err := theme(t, `{"vars": {"loop": "loop"}, "colors": {`+colors+`}}`); err == nil {
			t.Errorf("%s was accepted", colors)
		}
	}
}

func FuzzColor(f *testing.F) {
	f.Add("okhsl(250 60% 55%)")
	f.Add("oklch(NaN 1e99 -5)")
	f.Fuzz(func(t *testing.T, text string) {
		if theme, err := (ui.ThemeFile{Colors: map[string]any{"accent": text}}).Theme(); err == nil &&
			(theme[ui.Accent] < ui.NoColor || theme[ui.Accent] > 0xffffff) {
			t.Errorf("%q is %x", text, theme[ui.Accent])
		}
	})
}
