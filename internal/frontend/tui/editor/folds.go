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
	if strings.Count(text, "\n") > limits.PasteLines || len(text) > limits.PasteBytes {
		text = e.foldText(text)
	}
	e.Insert(text)
}

// maxUnfoldedBytes is the largest prompt that comes back to the editor unfolded, from the history, the queue or
// a draft. The editor lays out all its text at every key.
const maxUnfoldedBytes = 32 << 10

// foldIfLarge folds a text that is too large to lay out on every key press.
func (e *Editor) foldIfLarge(text string) string {
	if len(text) > maxUnfoldedBytes {
		return e.foldText(e.unfolded(text))
	}
	return text
}

func (e *Editor) foldText(text string) (marker string) {
	size := fmt.Sprintf("%d bytes", len(text))
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > limits.PasteLines {
		size = fmt.Sprintf("%d lines", lines)
	}
	marker = fmt.Sprintf("[paste #%d, %s]", len(e.folds)+1, size)
	e.folds = append(e.folds, fold{marker: marker, text: text})
	return marker
}

// Attach inserts a marker for an image, which is sent if the marker stays.
func (e *Editor) Attach(image llm.Block) { e.Insert(e.foldImage(image)) }

func (e *Editor) foldImage(image llm.Block) (marker string) {
	marker = fmt.Sprintf("[image #%d]", len(e.folds)+1)
	e.folds = append(e.folds, fold{marker: marker, text: marker, image: &image})
	return marker
}

// Prepend puts what [Editor.Content] once returned before the text. Its images
// get their markers back, and an image with no marker gets a new one.
func (e *Editor) Prepend(text string, images []llm.Block) {
	old := regexp.MustCompile(`\[image #\d+\]`).FindAllString(text, -1)
	slices.SortFunc(old, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) // by number
	old = slices.Compact(old)
	var renumbered []string // pairs of an old marker and a new
	var rest strings.Builder
	for i, image := range images {
		marker := e.foldImage(image)
		if i < len(old) {
			renumbered = append(renumbered, old[i], marker)
		} else {
			rest.WriteString(" " + marker)
		}
	}
	if e.text != "" {
		rest.WriteString("\n" + e.text)
	}
	e.replace(0, len(e.text), e.foldIfLarge(strings.NewReplacer(renumbered...).Replace(text))+rest.String())
}

// Content is the text with its pastes unfolded, and the images that it has markers for.
func (e *Editor) Content() (text string, images []llm.Block) {
	text = e.unfolded(e.text)
	for _, f := range e.folds {
		if f.image != nil && strings.Contains(text, f.marker) {
			images = append(images, *f.image)
		}
	}
	return text, images
}

func (e *Editor) unfolded(text string) string {
	var pairs []string
	for _, f := range e.folds {
		pairs = append(pairs, f.marker, f.text)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Reset empties the editor, and forgets its pastes, images and undo steps.
func (e *Editor) Reset() {
	e.state = state{}
	e.folds, e.undo = nil, nil
	e.this = other
}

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
