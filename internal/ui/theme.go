package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Role is what a colour is for. Components name roles, and a [Theme] gives
// each its colour. The zero role is the frontend's own text or background.
type Role uint32

// The roles. Those from UserBg on are backgrounds.
const (
	Default Role = iota
	Accent
	Muted
	Dim
	Border
	Success
	Warning
	Error
	Heading
	Link
	Literal
	UserText
	Keyword
	Function
	TypeName
	String
	Number
	Comment
	UserBg
	SelectedBg
	MatchBg
	AddedBg
	AddedWordBg
	RemovedBg
	RemovedWordBg
	roleCount
)

// fixed is the bit of a Role that is in no theme, and has its colour in the bits below.
const fixed Role = 1 << 24

// Fixed returns the colour of a role that was written as one, such as "#ff8800".
func (r Role) Fixed() (color Color, isFixed bool) { return Color(r &^ fixed), r&fixed != 0 }

// Color is 0xRRGGBB, or [NoColor].
type Color int32

// NoColor leaves the frontend's own colour.
const NoColor Color = -1

var palette = [roleCount]struct {
	name        string
	dark, light Color
}{
	Default:       {"text", NoColor, NoColor},
	Accent:        {"accent", 0xf2a260, 0x9c4509},
	Muted:         {"muted", 0xbcc1ca, 0x484e59},
	Dim:           {"dim", 0xa2a7b1, 0x59606a},
	Border:        {"border", 0x454c59, 0xc3c8d0},
	Success:       {"success", 0x8ccf8a, 0x206d34},
	Warning:       {"warning", 0xe8c872, 0x7e5800},
	Error:         {"error", 0xf18a93, 0xb42a38},
	Heading:       {"heading", 0xf2a260, 0x9c4509},
	Link:          {"link", 0x7db8f0, 0x195db7},
	Literal:       {"code", 0x86cfd4, 0x0c6973},
	UserText:      {"user_text", 0xe8eaee, 0x1e2228},
	Keyword:       {"keyword", 0xc9a0f0, 0x7d3cc0},
	Function:      {"function", 0x7db8f0, 0x195db7},
	TypeName:      {"type", 0x86cfd4, 0x0c6973},
	String:        {"string", 0xa9d48f, 0x366c1e},
	Number:        {"number", 0xf0b880, 0x964b0e},
	Comment:       {"comment", 0xa1a7b3, 0x5a606b},
	UserBg:        {"user_bg", 0x282c34, 0xeeeff2},
	SelectedBg:    {"selected_bg", 0x323843, 0xdfe2e8},
	MatchBg:       {"match_bg", 0x47370a, 0xfbe596},
	AddedBg:       {"added_bg", 0x14291c, 0xe2f6e5},
	AddedWordBg:   {"added_word_bg", 0x17452a, 0xbbedc4},
	RemovedBg:     {"removed_bg", 0x341b20, 0xfde8e9},
	RemovedWordBg: {"removed_word_bg", 0x62242e, 0xfbd0d3},
}

// roleNames lists the roles' names, indexed by [Role].
func roleNames() []string {
	names := make([]string, roleCount)
	for role := range palette {
		names[role] = palette[role].name
	}
	return names
}

// Theme is a colour for each [Role].
type Theme [roleCount]Color

// IsLight reports whether the theme is for a light background, as dark muted text shows.
func (t Theme) IsLight() bool {
	const midGrey = 3 * 0x78
	c := t[Muted]
	return c != NoColor && c>>16&0xff+c>>8&0xff+c&0xff < midGrey
}

// Colors returns the colours by their roles' names, as #rrggbb, without those that are [NoColor].
func (t Theme) Colors() map[string]string {
	colors := map[string]string{}
	for role, name := range roleNames() {
		if t[role] != NoColor {
			colors[name] = fmt.Sprintf("#%06x", int32(t[role]))
		}
	}
	return colors
}

// BuiltinThemes lists the themes that need no file.
func BuiltinThemes() []string { return []string{"dark", "light"} }

// Attr is a set of text attributes.
type Attr uint8

// The attributes.
const (
	Bold Attr = 1 << iota
	Italic
	Underline
	Strike
	Inverse
	// Cursor marks the one span that the cursor stands on.
	Cursor
)

// Style is how text looks, in any theme.
type Style struct {
	Fg, Bg Role
	Attr   Attr
}

// Over returns s with what it leaves open taken from base.
func (s Style) Over(base Style) Style {
	if s.Fg == Default {
		s.Fg = base.Fg
	}
	if s.Bg == Default {
		s.Bg = base.Bg
	}
	s.Attr |= base.Attr
	return s
}

// ParseStyle reads role names and the words bold, italic, underline, strike, inverse
// and cursor, and colours as #rrggbb or for a background bg#rrggbb, with spaces between them.
func ParseStyle(words string) (Style, error) {
	var style Style
	for word := range strings.FieldsSeq(words) {
		if layer, hex, isColor := strings.Cut(word, "#"); isColor {
			rgb, err := strconv.ParseUint(hex, 16, 24)
			switch {
			case err != nil || len(hex) != 6 || layer != "" && layer != "bg":
				return style, fmt.Errorf("unknown style %q; a colour is #rrggbb or bg#rrggbb", word)
			case layer == "bg":
				style.Bg = fixed | Role(rgb)
			default:
				style.Fg = fixed | Role(rgb)
			}
			continue
		}
		names := append(roleNames(), "bold", "italic", "underline", "strike", "inverse", "cursor")
		switch at := slices.Index(names, word); {
		case at < 0:
			return style, oneOf("style", word, names)
		case at >= int(roleCount):
			style.Attr |= 1 << (at - int(roleCount))
		case at >= int(UserBg):
			style.Bg = Role(at)
		default:
			style.Fg = Role(at)
		}
	}
	return style, nil
}
