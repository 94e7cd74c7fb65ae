package web

import (
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func FuzzParagraphs(f *testing.F) {
	for _, want := range [][]string{
		{"one\n\n", "two"},
		{"````\n```\n\nstill code\n````\n\n", "after"},
		{"- item\n\n  more of it\r\n\r\n", "~~~\nopen\n\nto the end"},
	} {
		text := strings.Join(want, "")
		check.DeepEqual(f, paragraphs(text), want)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { check.Equal(t, strings.Join(paragraphs(text), ""), text) })
}
