package terminal

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// Colors is how many colours a terminal shows.
type Colors int

// The colour depths.
const (
	NoColors Colors = iota
	Colors16
	Colors256
	TrueColor
)

// detectColors reads the colour depth from the environment.
func detectColors(getenv func(string) string) Colors {
	switch term := getenv("TERM"); {
	case getenv("NO_COLOR") != "":
		return NoColors
	case getenv("COLORTERM") == "truecolor", getenv("COLORTERM") == "24bit", strings.HasSuffix(term, "-direct"):
		return TrueColor
	case strings.Contains(term, "256"),
		term == "xterm-kitty",
		term == "xterm-ghostty",
		term == "alacritty",
		term == "foot":
		return Colors256
	}
	return Colors16
}

// palette turns styles into SGR parameters, each after a semicolon.
type palette struct {
	roles  roleCodes
	colors Colors
	// links is set unless the terminal is known to print the codes for them.
	links bool
}

// roleCodes holds each role's parameters.
type roleCodes [len(ui.Theme{})]string

// The first parameter of a colour.
const (
	foreground = 38
	background = 48
)

func newPalette(theme ui.Theme, colors Colors, links bool) palette {
	return palette{themeCodes(theme, colors), colors, links}
}

func themeCodes(theme ui.Theme, colors Colors) roleCodes {
	// The nearest of few colours is rarely a readable one, so these are chosen by role.
	switch colors {
	case NoColors:
		return roleCodes{ui.Dim: ";2", ui.Border: ";2", ui.MatchBg: ";7", ui.AddedWordBg: ";7", ui.RemovedWordBg: ";7"}
	case Colors16: // Many palettes make bright black too faint for text, and blue too on a dark background.
		codes := roleCodes{
			ui.Accent:        ";33",
			ui.Border:        ";90",
			ui.Success:       ";32",
			ui.Warning:       ";33",
			ui.Error:         ";91",
			ui.Link:          ";4",
			ui.Literal:       ";36",
			ui.Keyword:       ";95",
			ui.TypeName:      ";36",
			ui.String:        ";32",
			ui.Number:        ";33",
			ui.Comment:       ";3",
			ui.UserBg:        ";1",
			ui.SelectedBg:    ";1",
			ui.MatchBg:       ";7",
			ui.AddedBg:       ";32",
			ui.AddedWordBg:   ";32;7",
			ui.RemovedBg:     ";91",
			ui.RemovedWordBg: ";91;7",
		}
		if theme.IsLight() { // There only blue, red and magenta are dark enough.
			for code, roles := range map[string][]ui.Role{
				";34":   {ui.Accent, ui.Success, ui.Literal, ui.TypeName, ui.Number, ui.String, ui.AddedBg},
				";31":   {ui.Error, ui.RemovedBg},
				";35":   {ui.Warning, ui.Keyword},
				";34;7": {ui.AddedWordBg},
				";31;7": {ui.RemovedWordBg},
			} {
				for _, role := range roles {
					codes[role] = code
				}
			}
		}
		return codes
	}
	var codes roleCodes
	for role, value := range theme {
		layer := foreground
		if ui.Role(role) >= ui.UserBg {
			layer = background
		}
		codes[role] = colorCode(ui.Role(role), value, layer, colors)
	}
	return codes
}

func colorCode(role ui.Role, value ui.Color, layer int, colors Colors) string {
	rgb := color.RGBA{uint8(value >> 16), uint8(value >> 8), uint8(value), 0xff}
	switch {
	case value == ui.NoColor || colors < Colors256:
		return ""
	case colors == TrueColor:
		return fmt.Sprintf(";%d;2;%d;%d;%d", layer, rgb.R, rgb.G, rgb.B)
	}
	return fmt.Sprintf(";%d;5;%d", layer, indexed(role, rgb))
}

func (p *palette) code(role ui.Role, layer int) string {
	if value, isFixed := role.Fixed(); isFixed {
		return colorCode(role, value, layer, p.colors)
	}
	return p.roles[role]
}

// indexed picks one of 256 colours. A diff's faint tints would all come out grey.
func indexed(role ui.Role, rgb color.RGBA) int {
	tint, isTint := map[ui.Role]struct{ dark, light int }{
		ui.AddedBg: {22, 194}, ui.AddedWordBg: {28, 157}, ui.RemovedBg: {52, 224}, ui.RemovedWordBg: {88, 217},
	}[role]
	switch {
	case !isTint:
		return int(ansi.Convert256(rgb))
	case rgb.G < 0x80:
		return tint.dark
	}
	return tint.light
}

// paint returns the bytes that draw a line on an empty row. A soft cursor is
// drawn as an inverse cell.
func (p *palette) paint(line styled.Line, softCursor bool) string {
	var out strings.Builder
	var current ui.Style
	link := ""
	for _, span := range line {
		if next := p.target(span); next != link {
			out.WriteString(ansi.SetHyperlink(next))
			link = next
		}
		style := span.Style
		if softCursor && style.Attr&styled.Cursor != 0 {
			style.Attr ^= ui.Inverse
		}
		style.Attr &^= styled.Cursor
		if style != current {
			p.writeStyle(&out, style)
			current = style
		}
		out.WriteString(strings.ReplaceAll(plain.Text(span.Text), "\t", styled.Tab))
	}
	if link != "" {
		out.WriteString(ansi.ResetHyperlink())
	}
	if current != (ui.Style{}) || p.roles[ui.Default] != "" {
		out.WriteString(ansi.ResetStyle)
	}
	if p.roles[ui.Default] != "" {
		return "\x1b[0" + p.roles[ui.Default] + "m" + out.String()
	}
	return out.String()
}

func (p *palette) target(span styled.Span) string {
	if span.Link == nil || !p.links {
		return ""
	}
	return span.Link.URL
}

func (p *palette) writeStyle(out *strings.Builder, style ui.Style) {
	out.WriteString("\x1b[0")
	for bit, code := range []string{";1", ";3", ";4", ";9", ";7"} {
		if style.Attr&(1<<bit) != 0 {
			out.WriteString(code)
		}
	}
	out.WriteString(p.code(style.Fg, foreground))
	if style.Bg != ui.Default {
		out.WriteString(p.code(style.Bg, background))
	}
	out.WriteByte('m')
}
