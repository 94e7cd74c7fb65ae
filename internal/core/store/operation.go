package store

import (
	"bytes"
	"slices"
	"sort"
	"time"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// An operation's intent is committed about when it begins. A walk of a large project may come in between.
const operationSlack = 2 * time.Minute

// FindOperation returns whether this session made an operation of the undo log that began at a time, and the entry
// that reports it. There is none if the work is unfinished or was not a tool call.
func (l Log) FindOperation(id string, began int64) (result *session.Entry, found bool, err error) {
	last, slack := l.Last().Seq, operationSlack.Milliseconds()
	from := 1 + sort.Search(int(last), func(i int) bool {
		read, err := l.Commit(uint64(i + 1))
		return err != nil || read.Time >= began-slack
	})
	for frame, err := range l.Frames(uint64(from)) {
		if err != nil {
			return nil, found, err
		}
		// Decoding is most of the work, so it is done only for the frames that matter and now and then for the time.
		const timeEvery = 16
		if !bytes.Contains(frame.Payload, []byte(id)) && (found || (frame.Seq-uint64(from))%timeEvery != 0) {
			continue
		}
		read, err := l.decode(frame)
		if err != nil || !found && read.Time > began+slack {
			return nil, found, err
		}
		for intended := range kernel.Each[*kernel.Intended](read.Commit) {
			found = found || intended.Effect.Operation == id
		}
		for appended := range kernel.Each[*kernel.Appended](read.Commit) {
			if found && slices.Contains(appended.Entry.Operations, id) {
				return appended.Entry, true, nil
			}
		}
	}
	return nil, found, nil
}
