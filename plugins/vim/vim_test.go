package vim_test

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

func open(t *testing.T) *testrig.Rig {
	t.Parallel()
	r := testrig.New(t, "")
	r.Write(r.Home+"/.config/smith/settings.json", testdocs.Example(t, "vim.md", "editorMode"))
	return r.Open()
}

// press sends keys as a frontend does, and inserts the text of those that the plugin leaves.
func press(r *testrig.Rig, e *session.EditorQuery, keys string) (last *session.EditorView) {
	names := map[string]string{"<esc>": "escape", "<cr>": "enter", "<c-r>": "ctrl+r", "<a-b>": "alt+b"}
	for _, key := range regexp.MustCompile(`<[a-z-]+>|.`).FindAllString(keys, -1) {
		e.Key, e.Typed = key, key
		if name, isNamed := names[key]; isNamed {
			e.Key, e.Typed = name, ""
		}
		view, err := session.AskPlugins(r.Context(), r.Session, session.PluginQuery{Editor: e})
		if err != nil {
			r.Errorf("%s in %s: %v", key, keys, err)
			return &session.EditorView{}
		}
		if last = view.Editor; last.Change != nil {
			e.Text, e.Cursor = *last.Change.Text, *last.Change.Cursor
		} else {
			e.Text, e.Cursor = e.Text[:e.Cursor]+e.Typed+e.Text[e.Cursor:], e.Cursor+len(e.Typed)
		}
	}
	return last
}

// edit starts a prompt in normal mode, and returns it after some keys, with a | at the cursor.
func edit(r *testrig.Rig, text, keys string) string {
	e := &session.EditorQuery{Text: text}
	press(r, e, "<cr><esc>yl"+keys+"<esc>")
	return e.Text[:e.Cursor] + "|" + e.Text[e.Cursor:]
}

func TestKeysDoWhatTheyDoInVim(t *testing.T) {
	r := open(t)
	var text string
	for line := range strings.Lines(string(check.Must(os.ReadFile("testdata/cases.txt")))) {
		keys, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		if keys == "#" {
			continue
		}
		if want := check.Must(strconv.Unquote(quoted)); keys == "text" {
			text = want
		} else if got := edit(r, text, keys); got != want {
			t.Errorf("%s\n got %q\nwant %q", keys, got, want)
		}
	}
}

func TestWhatAPromptNeeds(t *testing.T) {
	r := open(t)
	for _, c := range [][3]string{
		{"a [paste #1, 20 lines] b", "wx", "a | b"},
		{"[image #1]", "yl$p", "[image #1]|[image #1]"},
		{"one two", "A<a-b>x", "one |wo"},
		{"", "/new", "/ne|w"},
		{"", "dwdddiwdapx~J}{%*nvd.", "|"},
	} {
		if got := edit(r, c[0], c[1]); got != c[2] {
			t.Errorf("%s on %q gives %q, want %q", c[1], c[0], got, c[2])
		}
	}
	e := &session.EditorQuery{Text: "one two"}
	check.Contains(t, string(press(r, e, "<cr><esc>2d").Label), "NORMAL", "2d")
	if marks := press(r, e, "<esc>ve").Marks; len(marks) != 1 || marks[0].From != 1 || marks[0].To != 3 {
		t.Errorf("the selection is %v", marks)
	}
	if action := press(r, e, "<esc>k").Change.Action; action != "tui.editor.cursorUp" {
		t.Errorf("k on the first line does %q", action)
	}
	e.Busy = true
	if press(r, e, "i<esc>").Change == nil || press(r, e, "<esc>").Change != nil {
		t.Error("Esc must leave insert mode first, and then stop the agent")
	}
}

func TestItIsNotLoadedUnlessItIsOn(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, "").Open()
	view := check.Must(session.AskPlugins(t.Context(), r.Session, session.PluginQuery{Plugins: true, UI: true}))
	isVim := func(p session.PluginInfo) bool { return p.Name == "vim" }
	if view.UI.HasEditor || slices.ContainsFunc(view.Plugins, isVim) {
		t.Errorf("the plugins are %v", view.Plugins)
	}
}
