package ui_test

import (
	"math"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/ui"
)

// luminance and contrast are as WCAG 2 defines them.
func luminance(c ui.Color) (sum float64) {
	for i, weight := range []float64{0.0722, 0.7152, 0.2126} {
		if channel := float64(c>>(8*i)&0xff) / 255; channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func contrast(a, b ui.Color) float64 {
	x, y := luminance(a)+0.05, luminance(b)+0.05
	return max(x, y) / min(x, y)
}

func TestAllTextIsReadableOnEveryBackground(t *testing.T) {
	check.Equal(t, math.Round(contrast(0x767676, 0xffffff)*100), 454)
	for name, terminals := range map[string][]ui.Color{
		"dark":  {0x000000, 0x1e1e1e, 0x300a24, 0x002b36, 0x282a36, 0x2e3440},
		"light": {0xffffff, 0xfdf6e3, 0xeeeeec},
	} {
		theme := check.Must(ui.ThemeFile{Base: name}.Theme())
		for role := ui.Accent; role < ui.UserBg; role++ {
			for _, background := range append(terminals, theme[ui.UserBg:]...) {
				if got := contrast(theme[role], background); got < 4.5 && role != ui.Border {
					t.Errorf("%s: #%06x on #%06x has a contrast of %.2f", name, theme[role], background, got)
				}
			}
		}
	}
}
