package undo

import (
	"slices"

	"smith.example/smith/internal/workspace/monitor"
)

// A write through an open descriptor is not reported. So a path has to keep a touch for as long as any command may
// have its file open, also after another command has used it in between.

// writer is a command that may still have a file open, though another has taken over its touch.
type writer struct {
	command *monitoredCommand
	// call is any one of the command's.
	call     *monitor.Call
	doubtful bool
}

// writersBefore lists the commands that a touch is to go back to, once the next one is done with the file.
func (t *touch) writersBefore(next *monitoredCommand, f *statResult) []writer {
	if open, known := f.hasWriter(); !open && known || len(t.calls) == 0 {
		return nil
	}
	writers := append(slices.Clone(t.earlier), writer{t.command, t.calls[0], t.Doubtful})
	return slices.DeleteFunc(writers, func(w writer) bool { return w.command == next || !w.call.CommandAlive() })
}

// findNextOwner keeps open a touch whose command is gone, if an earlier writer still lives.
func (o *outcome) findNextOwner() {
	for i, w := range slices.Backward(o.earlier) {
		if o.link == "" && w.call.CommandAlive() {
			o.open, o.nextOwner, o.earlier = true, &w, o.earlier[:i]
			return
		}
	}
}

// next is what is left of an open touch once its change so far is recorded.
func (o *outcome) next() change {
	next := o.change
	next.Before, next.After = o.After, version{}
	if o.nextOwner != nil {
		next.By, next.Doubtful = []string{o.nextOwner.command.op.ID}, o.nextOwner.doubtful
	}
	return next
}

// handOver gives a touch to its next owner. The caller holds the tracker's mutex.
func (o *outcome) handOver() {
	t := o.original
	t.change, t.command, t.earlier = o.next(), o.nextOwner.command, o.earlier
	t.calls, t.generation = []*monitor.Call{o.nextOwner.call}, t.generation+1
}

// noteReplacement doubts a change if the file that the command had open has been replaced with no call of its own,
// as when the user saves it in an editor. The caller holds the tracker's mutex.
func (o *outcome) noteReplacement(f *statResult) {
	t := o.original
	if t.openInode != 0 && t.openInode != f.Ino {
		t.Doubtful, o.Doubtful = true, true
	}
	t.openInode = f.Ino
}
