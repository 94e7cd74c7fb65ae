package undo

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/plain"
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
	// rebuildable is a folder of dependencies, build output or a cache.
	rebuildable
	// byIdentity is a file that needed no copy, since it was only moved, made or given another mode, or is kept whole
	// by a link. Its Hash is its [identity], and it is restored by moving it.
	byIdentity
)

func (g gap) String() string {
	reasons := [...]string{
		"", "it is ignored, so no copy is kept", "it is too large for a copy to be kept", "it could not be read",
		"it is a pipe, socket or device", "commits and other changes to the repository stay",
		"it was moved here from a place that undo does not cover", "it can be made again, so no copy is kept",
		"it is large or was moved, so its content is not shown",
	}
	return reasons[min(int(g), len(reasons)-1)]
}

// version is what is at a path. The zero value is nothing.
type version struct {
	_    struct{} `cbor:",toarray"`
	Mode uint32   // type and permissions
	Hash hash     // of a file's content or a symlink's target
	Gap  gap
}

func (v version) exists() bool   { return v != version{} }
func (v version) kind() uint32   { return v.Mode & unix.S_IFMT }
func (v version) isFile() bool   { return v.kind() == unix.S_IFREG }
func (v version) isCopied() bool { return v.Hash != hash{} && v.Gap == 0 }

// isDir is false for a folder that is moved as one piece.
func (v version) isDir() bool { return v.kind() == unix.S_IFDIR && v.Gap != byIdentity }

// missing says why a version cannot be restored, or is zero.
func (v version) missing() gap {
	if v.Gap == byIdentity {
		return 0
	}
	return v.Gap
}

// entry is a path in a walk's tree.
type entry struct {
	_       struct{} `cbor:",toarray"`
	Path    string   // from the project's root; absolute if outside it
	Version version
	// Stamp sums up the file's metadata. It is zero if the file could change again without changing that.
	Stamp, Inode uint64
	seen         uint32 // the last scan that came across it
}

// change is one step in the life of a path.
type change struct {
	// Seq orders changes across segments. It is the time in nanoseconds, unless the clock has gone back.
	Seq    uint64  `cbor:"1,keyasint,omitzero"`
	Time   int64   `cbor:"2,keyasint,omitzero"`
	Path   string  `cbor:"3,keyasint"`
	Before version `cbor:"4,keyasint,omitzero"`
	After  version `cbor:"5,keyasint,omitzero"`
	// By lists the operations that made it. Of walked commands that ran side by side, any may have.
	By []string `cbor:"6,keyasint,omitempty"`
	// Born is when After was made, if it was moved here from a place that is not covered.
	Born int64 `cbor:"7,keyasint,omitzero"`
	// Shared is the inode of a file that was written in place, and has hard links outside the project.
	Shared uint64 `cbor:"8,keyasint,omitzero"`
	// Monitored is set if a command was seen to make it, and Doubtful if the user may have had a part in it.
	Monitored bool `cbor:"9,keyasint,omitzero"`
	Doubtful  bool `cbor:"10,keyasint,omitzero"`
}

// arrayChange is a change as the first format has it.
type arrayChange struct {
	_             struct{} `cbor:",toarray"`
	Seq           uint64
	Time          int64
	Path          string
	Before, After version
	By            []string
	Born          int64
}

func fromArrays(old []arrayChange) (changes []change) {
	for _, c := range old {
		changes = append(changes, change{
			Seq: c.Seq, Time: c.Time, Path: c.Path, Before: c.Before, After: c.After, By: c.By, Born: c.Born,
		})
	}
	return changes
}

// Operation is a write, a command or a restore.
type Operation struct {
	ID     string `json:"id" cbor:"1,keyasint"`
	Kind   string `json:"kind" cbor:"2,keyasint" type:"\"write\"|\"exec\"|\"restore\""`
	Target string `json:"target" cbor:"3,keyasint" doc:"The path, the start of the command, or what a restore was for."`
	Time   int64  `json:"time" cbor:"4,keyasint" doc:"When it began, in Unix milliseconds."`
	Key    string `json:"key,omitempty" cbor:"5,keyasint,omitempty" doc:"The key that a restore was given."`
	Caveat string `json:"caveat,omitempty" cbor:"6,keyasint,omitempty" doc:"Why its changes may not all be known."`
	Job    string `json:"job,omitempty" cbor:"12,keyasint,omitempty" doc:"The id that stands for all of its job."`
}

// operation is an [Operation] with what only the log needs.
type operation struct {
	Operation
	// Seq is that of the last change before it ended.
	Seq uint64 `cbor:"7,keyasint"`
	// Owner is set until it has ended. A monitored command never has one, since its touches say what is unfinished.
	Owner string `cbor:"8,keyasint,omitempty"`
	// Scope is the directory that was scanned before a command.
	Scope string `cbor:"9,keyasint,omitempty"`
	// Plan is what a write or a restore is about to do.
	Plan      []change      `cbor:"13,keyasint,omitempty"`
	ArrayPlan []arrayChange `cbor:"10,keyasint,omitempty"`
	// Start is the Seq of the last change before it began.
	Start uint64 `cbor:"11,keyasint,omitempty"`
	// Monitored is set for a command that ran under the monitor, and Exited once its first process has.
	Monitored bool `cbor:"14,keyasint,omitzero"`
	Exited    bool `cbor:"15,keyasint,omitzero"`
	// Tree is the root of the separate tree whose work it brought in.
	Tree string `cbor:"16,keyasint,omitempty"`
}

func (op *operation) isCommand() bool { return op != nil && op.Kind == Exec }

// newID gives an id of letters alone, which cannot be taken for an entry's.
func newID() string {
	id := make([]byte, 10)
	_, _ = rand.Read(id)
	for i := range id {
		id[i] = 'a' + id[i]%26
	}
	return string(id)
}

type jobKey struct{}

func newOperation(ctx context.Context, kind, target string) *operation {
	const targetChars = 200
	job, _ := ctx.Value(jobKey{}).(string)
	target = plain.Excerpt(target, targetChars)
	return &operation{Operation: Operation{ID: newID(), Kind: kind, Target: target, Job: job}}
}

// copied says that the file with an identity has been copied after all.
type copied struct {
	_              struct{} `cbor:",toarray"`
	Identity, Hash hash
}

// record is the unit that is written. Its parts take effect in this order.
type record struct {
	ArrayChanges []arrayChange `cbor:"1,keyasint,omitempty"`
	Copies       []copied      `cbor:"7,keyasint,omitempty"`
	// A change ends the touch of its path, and Unchanged lists the touches that led to none.
	Changes   []change `cbor:"4,keyasint,omitempty"`
	Unchanged []string `cbor:"6,keyasint,omitempty"`
	// Touches are changes that a command is about to make, so they have no After.
	Touches []change `cbor:"5,keyasint,omitempty"`
	Tree    []*entry `cbor:"2,keyasint,omitempty"`
	// An operation replaces the one of its id.
	Operations []operation `cbor:"3,keyasint,omitempty"`
}

func (r *record) size() int {
	return len(r.Copies) + len(r.Changes) + len(r.Unchanged) + len(r.Touches) + len(r.Tree) + len(r.Operations)
}

// cut removes from a record a first part that is small enough to decode in little memory.
func (r *record) cut() record {
	room := 2048
	return record{
		Copies: take(&r.Copies, &room), Changes: take(&r.Changes, &room), Unchanged: take(&r.Unchanged, &room),
		Touches: take(&r.Touches, &room), Tree: take(&r.Tree, &room), Operations: take(&r.Operations, &room),
	}
}

// take removes items from the front of a list, for as long as there is room.
func take[T any](items *[]T, room *int) []T {
	n := min(len(*items), *room)
	taken := (*items)[:n]
	*items = (*items)[n:]
	*room -= n
	return taken
}

// decoder takes paths that are not UTF-8, and plans of any length.
var decoder = sync.OnceValue(func() cbor.DecMode {
	mode, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 30}.DecMode()
	return mode
})

func decodeRecord(data []byte) (r record, err error) {
	err = decoder().Unmarshal(data, &r)
	r.Changes, r.ArrayChanges = append(r.Changes, fromArrays(r.ArrayChanges)...), nil
	for i := range r.Operations {
		op := &r.Operations[i]
		op.Plan, op.ArrayPlan = append(op.Plan, fromArrays(op.ArrayPlan)...), nil
	}
	return r, err
}

// updatedBy returns what is known of an operation that has a second record. No caveat is ever withdrawn.
func (op *operation) updatedBy(next operation) *operation {
	if op != nil {
		next.Caveat, next.Seq = cmp.Or(next.Caveat, op.Caveat), max(next.Seq, op.Seq)
	}
	return &next
}
