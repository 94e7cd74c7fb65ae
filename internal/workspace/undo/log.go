// Package undo is the undo log: what each write and command did to the
// files, with their contents before and after, and the means to take it back.
//
// A project has one log, which all its sessions and processes share. It holds
// the tree, which is the last known version of every file, and the changes that
// led there. A scan compares the disk with the tree. What differs is put down to
// the commands that are running, and to nobody if none is.
package undo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fxamacker/cbor/v2"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// Config says where a log is kept, and what it covers.
type Config struct {
	// Path is the log's file, beside those of other projects.
	Path string
	// Root is the project, and Dir the working directory in it.
	Root, Dir string
	// Home is too broad to be scanned, as is whatever holds it.
	Home string
	// Excludes returns the path of the user's own ignore file.
	Excludes func() string
	// Hidden reports the paths that are never copied or restored.
	Hidden func(path string) bool
	// Fleeting, if set, reports the paths whose copies stay in memory, and go with this process.
	Fleeting func(path string) bool
	// MaxFiles and MaxBytes default to [limits.UndoFiles] and [limits.UndoProjectBytes].
	MaxFiles, MaxBytes int64
}

// Log is one process's view of a project's undo log. It is safe for concurrent use.
type Log struct {
	config Config
	// turn admits one scan at a time, and guards the two fields that follow.
	turn     chan struct{}
	scans    uint32
	listings map[string]listing // those of the last scan
	// scopes are the directories that may be small enough to scan, widest
	// first. Those before scope have proved not to be.
	scopes []string
	scope  atomic.Int32
	queue  queue
	notice atomic.Pointer[string]
	stop   func()

	mu sync.RWMutex
	state
	pack  pack
	lease *os.File
}

// New touches nothing.
func New(c Config) *Log {
	c.MaxFiles = cmp.Or(c.MaxFiles, limits.UndoFiles)
	c.MaxBytes = cmp.Or(c.MaxBytes, limits.UndoProjectBytes)
	l := &Log{config: c, pack: pack{path: c.Path, held: map[hash][]byte{}}, turn: make(chan struct{}, 1), stop: func() {}}
	l.scopes = slices.DeleteFunc(slices.Compact([]string{c.Root, c.Dir}), func(dir string) bool { return policy.Within(c.Home, dir) })
	if len(l.scopes) == 0 {
		l.tell(c.Dir + " is not a project, so undo covers only the file tools here, not commands")
	}
	return l
}

// WarmUp takes the first snapshot after a delay, and then tidies the store.
func (l *Log) WarmUp(delay time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		// The first command meets any failure again, and reports it.
		if err := l.before(ctx, nil); err == nil || errors.Is(err, errUnwatched) {
			l.tidy(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(limits.UndoFlush):
			l.flush(ctx)
		}
	})
	l.stop = func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}

// Close releases the log. Nothing may be running.
func (l *Log) Close() {
	l.stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stop = func() {}
	l.pack.close()
	if l.lease != nil {
		if !slices.ContainsFunc(l.running, l.owns) {
			_ = os.Remove(l.lease.Name())
		}
		_ = l.lease.Close()
		l.lease = nil
	}
}

// Notice returns, once, news of what undo does not cover.
func (l *Log) Notice() string {
	if text := l.notice.Swap(nil); text != nil {
		return *text
	}
	return ""
}

// tell replaces any notice that has not been taken.
func (l *Log) tell(text string) { l.notice.Store(&text) }

// decoder takes paths that are not UTF-8, and plans of any length.
var decoder = sync.OnceValue(func() cbor.DecMode {
	mode, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 30}.DecMode()
	return mode
})

// lock takes the log from other goroutines and processes, and brings the state up to date.
func (l *Log) lock(ctx context.Context) error {
	l.mu.Lock()
	size, fresh, err := l.pack.lock(ctx)
	if err != nil {
		l.mu.Unlock()
		return err
	}
	if fresh {
		l.state = state{tree: map[string]*entry{}, operations: map[string]*operation{}}
	}
	err = l.pack.catchUp(size, func(data []byte) {
		var r record
		if decoder().Unmarshal(data, &r) == nil {
			l.fold(r)
		} else {
			l.tear()
		}
	})
	if err != nil {
		l.unlock()
	}
	return err
}

func (l *Log) unlock() {
	l.pack.unlock()
	l.mu.Unlock()
}

func (l *Log) locked(ctx context.Context, fn func() error) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	return fn()
}

// recordItems keeps a record small enough to decode in little memory.
const recordItems = 2048

// write appends a record, in pieces if it is large, and passes on each that is written.
func (p *pack) write(r record, written func(record)) error {
	for len(r.Changes)+len(r.Tree)+len(r.Operations) > 0 {
		room := recordItems
		piece := record{Changes: take(&r.Changes, &room), Tree: take(&r.Tree, &room), Operations: take(&r.Operations, &room)}
		data, err := cbor.Marshal(piece)
		if err == nil {
			err = p.append(recordFrame, sha256.Sum256(data), int64(len(data)), bytes.NewReader(data))
		}
		if err != nil {
			return err
		}
		written(piece)
	}
	return nil
}

// take removes items from the front of a list, for as long as there is room.
func take[T any](items *[]T, room *int) []T {
	n := min(len(*items), *room)
	taken := (*items)[:n]
	*items = (*items)[n:]
	*room -= n
	return taken
}

// commit numbers a record's changes and writes it.
func (l *Log) commit(r record) error {
	seq, now := l.seq, time.Now().UnixMilli()
	for i := range r.Changes {
		seq++
		r.Changes[i].Seq, r.Changes[i].Time = seq, now
	}
	for i := range r.Operations {
		r.Operations[i].Seq = seq
	}
	return l.pack.write(r, l.fold)
}

func (l *Log) fleeting(name string) bool {
	return l.config.Fleeting != nil && l.config.Fleeting(l.path(name))
}

// keep saves the content of a path.
func (l *Log) keep(name string, sum hash, length int64, data io.Reader) error {
	if l.fleeting(name) {
		return l.pack.hold(sum, data)
	}
	return l.pack.save(sum, length, data)
}

func (l *Log) keepBytes(name string, data []byte) (hash, error) {
	sum := sha256.Sum256(data)
	return sum, l.keep(name, sum, int64(len(data)), bytes.NewReader(data))
}

// name is how the log spells an absolute path.
func (l *Log) name(path string) string {
	if path == l.config.Root {
		return "."
	}
	if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(l.config.Root, "/")); ok && strings.HasPrefix(rest, "/") {
		return rest[1:]
	}
	return path
}

// path is the reverse of name.
func (l *Log) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.config.Root, name)
}

// flush makes the snapshots so far durable, so that the first command need not wait for that.
func (l *Log) flush(ctx context.Context) {
	_ = l.locked(ctx, func() error { // a command tries again, and reports it
		if !l.pack.unsynced {
			return nil
		}
		return l.pack.sync()
	})
}
