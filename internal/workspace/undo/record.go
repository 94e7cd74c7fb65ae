package undo

import (
	"slices"

	"golang.org/x/sys/unix"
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
		s.changes = append(s.changes, c)
		s.seq = max(s.seq, c.Seq)
	}
	for _, e := range r.Tree {
		if e.Version.exists() {
			s.tree[e.Path] = e
		} else {
			delete(s.tree, e.Path)
		}
	}
	for _, op := range r.Operations {
		old := s.operations[op.ID]
		beginningLost := old == nil && op.Owner == "" && s.torn
		if beginningLost || old != nil && old.Caveat == damaged {
			op.Caveat = damaged
		}
		s.operations[op.ID] = &op
		s.seq = max(s.seq, op.Seq)
		s.running = slices.DeleteFunc(s.running, func(old *operation) bool { return old.ID == op.ID })
		if op.Owner != "" {
			s.running = append(s.running, &op)
		}
	}
}

func (op *operation) isCommand() bool { return op != nil && op.Kind == Exec }
