package tui

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/terminal"
	"smith.example/smith/internal/ui"
)

// autoTheme is dark or light, as the terminal's background is.
const autoTheme = "system"

// backgroundWait is how long printing waits for a terminal that answers no query.
const backgroundWait = 500 * time.Millisecond

// themePair reads a setting that follows the terminal's background: "LIGHT/DARK".
func themePair(name string) (light, dark string, isPair bool) {
	if name == autoTheme {
		return "light", "dark", true
	}
	light, dark, isPair = strings.Cut(name, "/")
	return light, dark, isPair && !strings.HasSuffix(name, ".json")
}

// themes finds themes, and applies one to the terminal.
type themes struct {
	term   *terminal.Terminal
	config *config.Config
	// extraPaths lists the theme files and folders that settings and plugins add.
	extraPaths func() []string

	current string
	colors  ui.Theme
	light   bool // the terminal has reported a light background
	// undecided is set while the theme waits for that report. Nothing is printed, since it could not be recoloured.
	undecided bool
	// deferred is set while the setting names a theme that only a plugin could supply.
	deferred bool
}

// files maps the names of the user's themes to their files.
func (t *themes) files() map[string]string {
	var places []string
	for _, root := range t.config.Roots() {
		places = append(places, filepath.Join(root, "themes"))
	}
	found := map[string]string{}
	add := func(path string) {
		if extension := filepath.Ext(path); strings.EqualFold(extension, ".json") {
			found[strings.TrimSuffix(filepath.Base(path), extension)] = path
		}
	}
	for _, place := range append(places, t.extraPaths()...) {
		place = t.config.Path(place)
		add(place)
		entries, _ := os.ReadDir(place) // It may be a file, or absent.
		for _, entry := range entries {
			add(filepath.Join(place, entry.Name()))
		}
	}
	return found
}

func (t *themes) names() []string {
	return slices.Concat([]string{autoTheme}, ui.BuiltinThemes(), slices.Sorted(maps.Keys(t.files())))
}

// startTheme uses the setting's theme. One that fails is tried again, and only
// then reported, once the plugins have said where theirs are.
func (a *app) startTheme() {
	if a.themes.current == "" && a.term.AskBackground() {
		_, _, a.themes.undecided = themePair(a.settings.Theme)
		a.after(backgroundWait, func() { a.themes.undecided = false })
	}
	err := a.themes.use(a.settings.Theme)
	a.themes.deferred = err != nil && !a.loaded
	if err == nil {
		return
	}
	_ = a.themes.use(autoTheme) // A built-in theme cannot fail.
	if a.loaded {
		a.warn(err.Error())
	}
}

// use switches to a theme, or to the one of a pair that suits the terminal.
func (t *themes) use(name string) error {
	if light, dark, isPair := themePair(name); isPair {
		name = dark
		if t.light {
			name = light
		}
	}
	theme, err := t.read(name)
	if err != nil {
		return err
	}
	t.term.SetTheme(theme)
	t.current, t.colors = name, theme
	return nil
}

// read finds a theme by its name, or by its file's path.
func (t *themes) read(name string) (ui.Theme, error) {
	if slices.Contains(ui.BuiltinThemes(), name) {
		return ui.ThemeFile{Base: name}.Theme()
	}
	path := t.files()[name]
	if strings.HasSuffix(name, ".json") {
		path = t.config.Path(name)
	}
	if path == "" {
		return ui.Theme{}, fmt.Errorf("there is no theme %q; choose from %s", name, strings.Join(t.names(), ", "))
	}
	var file ui.ThemeFile
	if err := config.ReadJSON(path, &file); err != nil {
		return ui.Theme{}, err
	}
	theme, err := file.Theme()
	if err != nil {
		return theme, fmt.Errorf("%s: %w", shortPath(t.config, path), err)
	}
	return theme, nil
}

const themeSample = `@@ -1,3 +1,3 @@
 // greet says hello.
-func greet() string { return "hello" }
+func greet(times int) string { return "hello" }
 const answer = 42
`

func (a *app) pickTheme(name string) {
	before := a.themes.current
	choose := func(name string) {
		if a.report(a.themes.use(name)) {
			_ = a.themes.use(before) // It was in use a moment ago.
		} else if a.saveSetting("theme", name) {
			a.settings.Theme = name
			a.options.Theme = "" // The flag would override it at the next reload.
		}
	}
	if name != "" {
		choose(name)
		return
	}
	var items []picker.Item
	for _, name := range a.themes.names() {
		items = append(items, picker.Item{Value: name, Label: name})
	}
	chooser := panel.NewChooser(a.panelFrame("Theme"), items, choose)
	chooser.List.Select(a.settings.Theme)
	chooser.Cancel = func() { a.report(a.themes.use(before)) }
	var tried string
	var preview *ui.Node
	chooser.Preview = func(name string) *ui.Node {
		if name != tried {
			tried = name
			preview = &ui.Node{Type: ui.Diff, Path: "sample.go", Text: themeSample}
			if err := a.themes.use(name); err != nil {
				preview = &ui.Node{Type: ui.Text, Text: err.Error(), Style: "error"}
			}
		}
		return preview
	}
	a.focus.show(chooser)
}
