// Package editor is a multi-line text editor with Emacs keys. It moves and
// deletes by whole graphemes, and treats a folded paste as one.
package editor

import (
	"strings"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/plain"
)

// state is what undo restores. The cursor is a byte offset.
type state struct {
	text   string
	cursor int
}

// edit is the kind of a key's change. Typing and killing extend the previous key's change.
type edit int

const (
	other edit = iota
	typed
	killed
	yanked
	movedRow
	jumpForward
	jumpBackward
)

// Editor holds a text and a cursor.
type Editor struct {
	// Placeholder shows while the text is empty.
	Placeholder string
	// Secret hides the text.
	Secret bool
	// Marks style parts of the text.
	Marks []Mark
	// Edge, if set, is called for a move past the first (-1) or last (1) row.
	Edge func(direction int)

	state
	keys       *keymap.Map
	actions    map[string]func()
	undo       []state
	ring       []string // killed texts, the newest last
	last, this edit     // what the key before did, and this one
	folds      []fold
	width      int // as last drawn
	top        int // the first row drawn
	column     int // kept from one move between rows to the next
}

// New returns an empty editor.
func New(keys *keymap.Map) *Editor {
	e := &Editor{keys: keys, width: 80}
	e.actions = map[string]func(){
		"tui.input.newLine":             func() { e.Insert("\n") },
		"tui.editor.cursorUp":           func() { e.moveRow(-1) },
		"tui.editor.cursorDown":         func() { e.moveRow(1) },
		"tui.editor.cursorLeft":         func() { e.cursor = e.left() },
		"tui.editor.cursorRight":        func() { e.cursor = e.right() },
		"tui.editor.cursorWordLeft":     func() { e.cursor = e.wordLeft() },
		"tui.editor.cursorWordRight":    func() { e.cursor = e.wordRight() },
		"tui.editor.cursorLineStart":    func() { e.cursor = e.lineStart() },
		"tui.editor.cursorLineEnd":      func() { e.cursor = e.lineEnd() },
		"tui.editor.jumpForward":        func() { e.this = jumpForward },
		"tui.editor.jumpBackward":       func() { e.this = jumpBackward },
		"tui.editor.deleteCharBackward": func() { e.replace(e.left(), e.cursor, "") },
		"tui.editor.deleteCharForward":  func() { e.replace(e.cursor, e.right(), "") },
		"tui.editor.deleteWordBackward": func() { e.kill(e.wordLeft(), e.cursor) },
		"tui.editor.deleteWordForward":  func() { e.kill(e.cursor, e.wordRight()) },
		"tui.editor.deleteToLineStart":  func() { e.kill(min(e.lineStart(), e.left()), e.cursor) },
		"tui.editor.deleteToLineEnd":    func() { e.kill(e.cursor, max(e.lineEnd(), e.right())) },
		"tui.editor.yank":               e.yank,
		"tui.editor.yankPop":            e.yankPop,
		"tui.editor.undo":               e.revert,
	}
	return e
}

// Key handles a key, and reports whether it was an editing key.
func (e *Editor) Key(key keymap.Key) bool {
	e.last, e.this = e.this, other
	switch {
	case e.last == jumpForward && key.Text != "":
		if at := strings.Index(e.text[e.right():], key.Text); at >= 0 {
			_, e.cursor = e.around(e.right() + at)
		}
	case e.last == jumpBackward && key.Text != "":
		if at := strings.LastIndex(e.text[:e.cursor], key.Text); at >= 0 {
			e.cursor, _ = e.around(at)
		}
	case e.keys.Run(key, e.actions):
	case key.Text != "":
		steps := e.undo
		e.Insert(key.Text)
		e.this = typed
		if e.last == typed && key.Text != " " { // A word is undone whole.
			e.undo = steps
		}
	default:
		return false
	}
	return true
}

// Text is the text as it is shown, with markers for pastes and images.
func (e *Editor) Text() string { return e.text }

// SetText replaces the text, as one step of undo.
func (e *Editor) SetText(text string) { e.replace(0, len(e.text), e.foldIfLarge(text)) }

// Insert adds text at the cursor.
func (e *Editor) Insert(text string) { e.replace(e.cursor, e.cursor, text) }

// Before is the text before the cursor.
func (e *Editor) Before() string { return e.text[:e.cursor] }

// ReplaceBefore puts text in place of some bytes before the cursor.
func (e *Editor) ReplaceBefore(bytes int, text string) { e.replace(e.cursor-bytes, e.cursor, text) }

func (e *Editor) replace(from, to int, text string) {
	text = plain.Text(text)
	e.this = other
	if e.text[from:to] == text {
		return
	}
	e.undo = newest(append(e.undo, e.state))
	e.state = state{text: e.text[:from] + text + e.text[to:], cursor: from + len(text)}
}

// maxUndoSteps is how many edits, and how many killed texts, the editor keeps.
const maxUndoSteps = 200

// newest drops the oldest of too many undo steps or killed texts.
func newest[T any](list []T) []T { return list[max(len(list)-maxUndoSteps, 0):] }

func (e *Editor) revert() {
	if last := len(e.undo) - 1; last >= 0 {
		e.state, e.undo = e.undo[last], e.undo[:last]
	}
}

// kill moves text to the ring. Kills that follow one another make one text.
func (e *Editor) kill(from, to int) {
	text, last := e.text[from:to], len(e.ring)-1
	switch {
	case text == "":
		return
	case e.last != killed:
		e.ring = newest(append(e.ring, text))
	case from < e.cursor:
		e.ring[last] = text + e.ring[last]
	default:
		e.ring[last] += text
	}
	e.replace(from, to, "")
	e.this = killed
}

func (e *Editor) yank() {
	if len(e.ring) > 0 {
		e.Insert(e.ring[len(e.ring)-1])
		e.this = yanked
	}
}

func (e *Editor) yankPop() {
	if last := len(e.ring) - 1; e.last == yanked && last > 0 {
		previous := e.ring[last]
		e.ring = append([]string{previous}, e.ring[:last]...)
		e.ReplaceBefore(len(previous), e.ring[last])
		e.this = yanked
	}
}
