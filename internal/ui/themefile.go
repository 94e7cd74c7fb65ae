package ui

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// ThemeFile is a theme as it is saved, in smith's form or in Pi's.
type ThemeFile struct {
	// Base is the built-in theme that it starts from, which Pi calls Appearance.
	Base       string `json:"base"`
	Appearance string `json:"appearance"`
	// Vars name colours, and Colors give them to roles.
	Vars   map[string]any `json:"vars"`
	Colors map[string]any `json:"colors"`
}

// piTokens are Pi's names for the roles that it has under another name.
func piTokens() map[Role]string {
	return map[Role]string{
		Border:     "borderMuted",
		Heading:    "mdHeading",
		Link:       "mdLink",
		Literal:    "mdCode",
		UserText:   "userMessageText",
		Keyword:    "syntaxKeyword",
		Function:   "syntaxFunction",
		TypeName:   "syntaxType",
		String:     "syntaxString",
		Number:     "syntaxNumber",
		Comment:    "syntaxComment",
		UserBg:     "userMessageBg",
		SelectedBg: "selectedBg",
		MatchBg:    "searchMatchBg",
	}
}

// piMark is a token that all of Pi's themes have, and none of smith's.
const piMark = "userMessageBg"

// Theme returns the theme that the file describes.
func (f ThemeFile) Theme() (theme Theme, err error) {
	names, err := f.roleNames()
	if err != nil {
		return theme, err
	}
	base := f.base()
	if err := oneOf("base theme", base, BuiltinThemes()); err != nil {
		return theme, err
	}
	for role, name := range names {
		theme[role] = palette[role].dark
		if base == "light" {
			theme[role] = palette[role].light
		}
		if value, set := f.Colors[name]; set {
			if theme[role], err = f.color(value); err != nil {
				return theme, fmt.Errorf("%s %w", name, err)
			}
		}
	}
	return theme, nil
}

// roleNames lists what the file calls each role. Pi's tokens that have no role
// are ignored, but in smith's form an unknown name is a mistake.
func (f ThemeFile) roleNames() ([]string, error) {
	names := roleNames()
	if _, isPi := f.Colors[piMark]; isPi {
		for role, token := range piTokens() {
			names[role] = token
		}
		return names, nil
	}
	for _, name := range slices.Sorted(maps.Keys(f.Colors)) {
		if err := oneOf("colour role", name, names); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// base is the built-in theme that the file names, or else the one that its background suggests.
func (f ThemeFile) base() string {
	suggested := "dark"
	if bg, err := f.color(f.Colors[piMark]); err == nil && bg != NoColor && uint8(bg>>8) > 0x80 { // by its green
		suggested = "light"
	}
	return cmp.Or(f.Base, f.Appearance, suggested)
}

func (f ThemeFile) color(value any) (Color, error) {
	for range f.Vars { // A chain that is longer has a loop.
		if name, ok := value.(string); ok && f.Vars[name] != nil {
			value = f.Vars[name]
		}
	}
	if value == "" {
		return NoColor, nil
	}
	var c color.Color
	switch value := value.(type) {
	case float64:
		if float64(uint8(value)) == value {
			c = ansi.IndexedColor(value)
		}
	case string:
		c = parseColor(strings.ToLower(strings.TrimSpace(value)))
	}
	if c == nil {
		return 0, fmt.Errorf(
			`is %#v; write a colour as "#rrggbb", "oklch(L C H)", "okhsl(H S L)", a number up to 255, or one of "vars"`,
			value)
	}
	r, g, b, _ := c.RGBA()
	return Color(r>>8<<16|g>>8<<8|b>>8) & 0xffffff, nil
}
