// Package snapshot is the undo log: what each write and command did to the
// files, with their contents before and after, and the means to take it back.
//
// A project has one log, which all its sessions and processes share. It holds
// the tree, which is the last known version of every file, and the changes that
// led there. A scan compares the disk with the tree. What differs is put down to
// the commands that are running, and to nobody if none is.
package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// The kinds of operation, which are also the kinds of their intents.
const (
	Write   = "write"
	Exec    = "exec"
	Restore = "restore"
)

// gap is why a version's content is not saved.
type gap uint8

const (
	ignored gap = iota + 1
	oversized
	unreadable
	special
	repository
	movedIn
)

func (g gap) String() string {
	return [...]string{
		"", "it is ignored, so no copy is kept", "it is too large for a copy to be kept", "it could not be read",
		"it is a pipe, socket or device", "commits and other changes to the repository stay",
		"it was moved here from a place that undo does not cover",
	}[g]
}

// version is what is at a path. The zero value is nothing.
type version struct {
	_    struct{} `cbor:",toarray"`
	Mode uint32   // type and permissions
	Hash hash     // of a file's content or a symlink's target
	Gap  gap
}

func (v version) exists() bool     { return v != version{} }
func (v version) isDir() bool      { return v.Mode&unix.S_IFMT == unix.S_IFDIR }
func (v version) isFile() bool     { return v.Mode&unix.S_IFMT == unix.S_IFREG }
func (v version) hasContent() bool { return v.Hash != hash{} }

// entry is a path in the tree.
type entry struct {
	_       struct{} `cbor:",toarray"`
	Path    string   // from the project's root; absolute if outside it
	Version version
	// Stamp sums up the file's metadata. It is zero if the file could change again
	// without changing that.
	Stamp, Inode uint64
	seen         uint32 // the last scan that came across it
}

// change is one step in the life of a path.
type change struct {
	_             struct{} `cbor:",toarray"`
	Seq           uint64
	Time          int64
	Path          string
	Before, After version
	// By lists the operations that made it. Of commands that ran side by side, any may have.
	By []string
	// Born is when After was made, if it was moved over Before from a place that is not covered.
	Born int64
}

// Operation is a write, a command or a restore.
type Operation struct {
	ID     string `json:"id" cbor:"1,keyasint"`
	Kind   string `json:"kind" cbor:"2,keyasint" type:"\"write\"|\"exec\"|\"restore\""`
	Target string `json:"target" cbor:"3,keyasint" doc:"The path, the start of the command, or what a restore was for."`
	Time   int64  `json:"time" cbor:"4,keyasint" doc:"When it began, in Unix milliseconds."`
	Key    string `json:"key,omitempty" cbor:"5,keyasint,omitempty" doc:"The key that a restore was given."`
	Caveat string `json:"caveat,omitempty" cbor:"6,keyasint,omitempty" doc:"Why its changes may not all be known."`
}

// operation is an [Operation] with what only the log needs.
type operation struct {
	Operation
	// Seq is that of the last change before it ended.
	Seq uint64 `cbor:"7,keyasint"`
	// Owner names the lease of the process that runs it, until it has ended.
	Owner string `cbor:"8,keyasint,omitempty"`
	// Scope is the directory that was scanned before a command.
	Scope string `cbor:"9,keyasint,omitempty"`
	// Plan is what a write or a restore is about to do.
	Plan []change `cbor:"10,keyasint,omitempty"`
	// Start is the Seq of the last change before it began.
	Start uint64 `cbor:"11,keyasint,omitempty"`
}

// record is the unit that is written. An operation replaces the one of its id.
type record struct {
	Changes    []change    `cbor:"1,keyasint,omitempty"`
	Tree       []*entry    `cbor:"2,keyasint,omitempty"`
	Operations []operation `cbor:"3,keyasint,omitempty"`
}

// state is what the records fold into.
type state struct {
	tree       map[string]*entry
	changes    []change
	operations map[string]*operation
	running    []*operation // oldest first
	seq        uint64
	// torn is set once a part of the log could not be read.
	torn bool
}

const damaged = "the undo log is damaged, so some of its changes may be missing"

// tear notes a lost record, which may have held changes of any operation that was running.
func (s *state) tear() {
	s.torn = true
	for _, op := range s.running {
		op.Caveat = damaged
	}
}

func (s *state) fold(r record) {
	for _, c := range r.Changes {
		s.changes, s.seq = append(s.changes, c), max(s.seq, c.Seq)
	}
	for _, e := range r.Tree {
		if e.Version.exists() {
			s.tree[e.Path] = e
		} else {
			delete(s.tree, e.Path)
		}
	}
	for _, op := range r.Operations {
		if old := s.operations[op.ID]; old != nil && old.Caveat == damaged || old == nil && op.Owner == "" && s.torn {
			op.Caveat = damaged
		}
		s.operations[op.ID], s.seq = &op, max(s.seq, op.Seq)
		s.running = slices.DeleteFunc(s.running, func(old *operation) bool { return old.ID == op.ID })
		if op.Owner != "" {
			s.running = append(s.running, &op)
		}
	}
}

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
	// MaxFiles and MaxBytes default to [limits.UndoFiles] and [limits.UndoProjectBytes].
	MaxFiles, MaxBytes int64
}

// Log is one process's view of a project's undo log. It is safe for concurrent use.
type Log struct {
	config Config
	// turn admits one scan at a time, and guards the three fields that follow.
	turn     chan struct{}
	scans    uint32
	listings map[string]listing // those of the last scan
	// scopes are the directories that may be small enough to scan, widest first.
	scopes []string
	notice chan string
	stop   func()

	mu sync.RWMutex
	state
	pack  pack
	lease *os.File
}

// New touches nothing.
func New(c Config) *Log {
	if c.MaxFiles == 0 {
		c.MaxFiles = limits.UndoFiles
	}
	if c.MaxBytes == 0 {
		c.MaxBytes = limits.UndoProjectBytes
	}
	l := &Log{config: c, pack: pack{path: c.Path}, turn: make(chan struct{}, 1), notice: make(chan string, 1), stop: func() {}}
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
			l.flush()
		}
	})
	l.stop = func() {
		if cancel(); !timer.Stop() {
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
	select {
	case text := <-l.notice:
		return text
	default:
		return ""
	}
}

func (l *Log) tell(text string) {
	l.Notice()
	select {
	case l.notice <- text:
	default:
	}
}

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

func take[T any](items *[]T, room *int) []T {
	n := min(len(*items), *room)
	taken := (*items)[:n]
	*items, *room = (*items)[n:], *room-n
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

// name is how the log spells an absolute path.
func (l *Log) name(path string) string {
	if path == l.config.Root {
		return "."
	}
	if root := strings.TrimSuffix(l.config.Root, "/"); len(path) > len(root) && path[len(root)] == '/' && path[:len(root)] == root {
		return path[len(root)+1:]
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
