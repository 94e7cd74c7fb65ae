package store

import (
	"cmp"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
)

// decodeBatch is how many frames are worth a goroutine.
const decodeBatch = 48

// sizedCommit is a commit and the size of its payload.
type sizedCommit struct {
	*kernel.Commit
	bytes int
}

// decodeAll decodes frames on other cores while it reads the next ones. That is most of the time that resuming takes.
func (l Log) decodeAll(frames iter.Seq2[journal.Frame, error]) ([]sizedCommit, error) {
	var batches [][]sizedCommit
	decoder := func(batch []journal.Frame) func() error {
		commits := make([]sizedCommit, len(batch))
		batches = append(batches, commits)
		return func() error {
			for i, frame := range batch {
				read, err := l.decode(frame)
				if err != nil {
					return err
				}
				commits[i] = sizedCommit{read.Commit, len(frame.Payload)}
			}
			return nil
		}
	}
	var decoding errgroup.Group
	decoding.SetLimit(runtime.GOMAXPROCS(0))
	var batch []journal.Frame
	for frame, err := range frames {
		if err != nil {
			return nil, cmp.Or(decoding.Wait(), err)
		}
		if batch = append(batch, frame); len(batch) == decodeBatch {
			decoding.Go(decoder(batch))
			batch = make([]journal.Frame, 0, decodeBatch)
		}
	}
	err := decoder(batch)()
	if err = cmp.Or(decoding.Wait(), err); err != nil {
		return nil, err
	}
	return slices.Concat(batches...), nil
}
