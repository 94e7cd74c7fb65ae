package undo_test

import (
	"os"
	"testing"

	"smith.example/smith/internal/workspace/undo"
)

func (p *project) move(from, to string) { p.must(os.Rename(p.path(from), p.path(to))) }

func TestWhatWasMovedInStaysWhereverItWent(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("../a", "first")
	p.put("../b", "second")
	p.put("over", "old")
	age()
	ids := []string{
		p.command(func() { p.move("../a", "over"); p.move("../b", "x") }),
		p.command(func() { p.move("x", "y") }),
		p.write("y", "second, edited"),
	}
	says(t, p.undo(ids...), "over Action:conflict Reason:it was moved here", "y Action:conflict")
	p.has("over=first", "y=second, edited")
	p.restore(undo.RestoreRequest{Span: undo.Span{Revert: ids}, Force: true})
	p.has("over=old")
}

func TestTheAgentsOwnTemporaryFileIsUndone(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "old")
	made := p.command(func() { p.put("../scratch", "new") })
	age()
	p.undo(made, p.command(func() { p.move("../scratch", "a") }))
	p.has("a=old")
}

func TestHalfOfAMoveIsNotUndone(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "mine")
	id := p.command(func() { p.move("a", "b") })
	only := func(name string) undo.Restored {
		return p.restore(undo.RestoreRequest{Span: undo.Span{Revert: []string{id}, Path: p.path(name)}})
	}
	says(t, only("b"), "b Action:conflict Reason:it holds what a held")
	p.has("b=mine")
	only("a")
	only("b")
	p.has("a=mine")
}

func TestAChainOfMovesStaysIfItsFirstCannotGoBack(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "first")
	p.put("b", "second")
	id := p.command(func() { p.move("b", "c"); p.move("a", "b") })
	p.put("a", "later")
	p.undo(id)
	p.has("a=later", "b=first", "c=second")
}

func TestAMovedFileIsPutBackIfWritingItFails(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("dir/a", "mine")
	id := p.command(func() { p.put("new/other", "x"); p.move("dir/a", "new/b") })
	p.must(os.Remove(p.path("dir")))
	p.put("dir", "in the way")
	says(t, p.undo(id), "dir/a Action:left", "new/b Action:left Reason:it holds what dir/a held", "new/ Action:left")
	p.has("dir=in the way", "new/b=mine")
}

// This has teeth where the temporary folder ignores letter case, as on macOS.
func TestARenameToOtherLetterCase(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("readme", "file")
	p.put("src/a", "below")
	undone := p.undo(p.command(func() { p.move("readme", "README"); p.move("src", "Src") }))
	p.has("readme=file", "src/a=below")
	p.undo(undone.Operation)
	p.has("README=file", "Src/a=below")
}
