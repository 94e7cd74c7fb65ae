package editor

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// fold is a large paste or an image, which a marker stands for in the text.
type fold struct {
	marker, text string
	image        *llm.Block
}

// Paste inserts pasted text, folded into a marker if it is large.
func (e *Editor) Paste(text string) {
	size := fmt.Sprintf("%d lines", strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1)
	switch {
	case strings.Count(text, "\n") > limits.PasteLines:
	case len(text) > limits.PasteBytes:
		size = fmt.Sprintf("%d bytes", len(text))
	default:
		e.Insert(text)
		return
	}
	marker := fmt.Sprintf("[paste #%d, %s]", len(e.folds)+1, size)
	e.folds = append(e.folds, fold{marker: marker, text: text})
	e.Insert(marker)
}

// Attach inserts a marker for an image, which is sent if the marker stays.
func (e *Editor) Attach(image llm.Block) { e.Insert(e.foldImage(image)) }

func (e *Editor) foldImage(image llm.Block) (marker string) {
	marker = fmt.Sprintf("[image #%d]", len(e.folds)+1)
	e.folds = append(e.folds, fold{marker: marker, text: marker, image: &image})
	return marker
}

// Prepend puts what [Editor.Content] once returned before the text. Its images
// take their markers' places again, and any that has none gets one.
func (e *Editor) Prepend(text string, images []llm.Block) {
	old := regexp.MustCompile(`\[image #\d+\]`).FindAllString(text, -1)
	slices.SortFunc(old, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	old = slices.Compact(old)
	var pairs []string
	unmarked := []string{""}
	for i, image := range images {
		if marker := e.foldImage(image); i < len(old) {
			pairs = append(pairs, old[i], marker)
		} else {
			unmarked = append(unmarked, marker)
		}
	}
	rest := strings.Join(unmarked, " ")
	if e.text != "" {
		rest += "\n" + e.text
	}
	e.SetText(strings.NewReplacer(pairs...).Replace(text) + rest)
}

// Content is the text with its pastes unfolded, and the images that it has markers for.
func (e *Editor) Content() (text string, images []llm.Block) {
	var pairs []string
	for _, f := range e.folds {
		if pairs = append(pairs, f.marker, f.text); f.image != nil && strings.Contains(e.text, f.marker) {
			images = append(images, *f.image)
		}
	}
	return strings.NewReplacer(pairs...).Replace(e.text), images
}

// Reset empties the editor, and forgets its pastes, images and undo steps.
func (e *Editor) Reset() { e.state, e.folds, e.undo, e.this = state{}, nil, nil, other }

// markers yields the start and end of each marker in the text.
func (e *Editor) markers() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, f := range e.folds {
			if at := strings.Index(e.text, f.marker); at >= 0 && !yield(at, at+len(f.marker)) {
				return
			}
		}
	}
}

// around returns the ends of the marker that an offset is inside, or else the offset twice.
func (e *Editor) around(at int) (start, end int) {
	for start, end := range e.markers() {
		if start < at && at < end {
			return start, end
		}
	}
	return at, at
}
