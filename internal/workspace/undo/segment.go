package undo

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

const (
	segmentSuffix = ".log"
	heldSuffix    = ".held"
)

// segment is a pack, and what its records fold into. The log's mutex guards all but the pack.
type segment struct {
	pack
	lock *flock.Flock
	history
	// tree is the last version of every file that a walk has seen. It is empty if there has been none.
	tree    map[string]*entry
	running []*operation // oldest first
	touches map[string]change
	// identities has the inodes of the versions that are known by identity, and copies maps the identities of those
	// that have been copied since to their hashes.
	identities map[uint64]bool
	copies     map[hash]hash
	// hasHeld is set if its folder of links was there at the last look.
	hasHeld bool
}

func emptySegment() *segment {
	return &segment{
		history: history{operations: map[string]*operation{}},
		tree:    map[string]*entry{}, touches: map[string]change{},
		identities: map[uint64]bool{}, copies: map[hash]hash{},
	}
}

func newSegment(file *os.File, reserve int64) (*segment, error) {
	s := emptySegment()
	s.lock = flock.New(file.Name(), flock.SetFlag(os.O_RDONLY))
	return s, s.attach(file, reserve)
}

func cannotWrite(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}

func openSegment(path string, reserve int64) (*segment, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	readOnly := cannotWrite(err)
	if readOnly {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	s, err := newSegment(file, reserve)
	s.readOnly = readOnly
	return s, err
}

func (s *segment) close() {
	s.unlock()
	_ = s.file.Close()
}

func (s *segment) heldDir() string { return strings.TrimSuffix(s.path, segmentSuffix) + heldSuffix }

// currentSize fails if the file has been removed or replaced, as by a trim.
func (s *segment) currentSize() (size int64, ok bool) {
	if s.temporary {
		return s.size(), true
	}
	info, err := os.Stat(s.path)
	if err != nil || !os.SameFile(info, s.identity) || info.Size() < s.size() {
		return 0, false
	}
	return info.Size(), true
}

func (s *segment) load(size int64) error {
	return s.catchUp(size, func(raw rawRecord) {
		if r, err := raw.decode(); err == nil {
			s.fold(r)
		} else {
			s.markTorn()
		}
	})
}

// tryLock takes the segment if nobody has it, and brings it up to date. It never waits.
func (s *segment) tryLock() bool {
	if s.temporary || s.readOnly {
		return s.temporary
	}
	// Where the file system has no locks, one smith at a time still works.
	if locked, err := s.lock.TryLock(); !locked && (err == nil || files.IsAbsent(err)) {
		return false
	}
	size, ok := s.currentSize()
	if !ok || s.load(size) != nil || s.cutTornTail(size) != nil {
		s.unlock()
		return false
	}
	s.hasHeld = !isAbsent(s.heldDir())
	return true
}

func (s *segment) unlock() { _ = s.lock.Unlock() }

// unfinished reports whether a writer is at work in the segment, or died there.
func (s *segment) unfinished() bool { return len(s.running)+len(s.touches) > 0 || s.hasHeld }

const damaged = "the undo log is damaged, so some of its changes may be missing"

// markTorn notes a lost record, which may have held changes of any operation that was running.
func (s *segment) markTorn() {
	if s.torn && s.intact == 0 {
		return
	}
	s.torn, s.intact = true, 0
	for _, op := range s.operations {
		if op.Owner != "" || op.Monitored && !op.Exited {
			op.Caveat = damaged
		}
	}
	for _, touched := range s.touches {
		for _, id := range touched.By {
			if op := s.operations[id]; op != nil {
				op.Caveat = damaged
			}
		}
	}
}

func (s *segment) noteIdentities(c *change) {
	for _, v := range [...]*version{&c.Before, &c.After} {
		if v.Gap == byIdentity {
			s.identities[inodeOf(v.Hash)] = true
		}
	}
}

func (s *segment) fold(r record) {
	s.intact++
	for _, c := range r.Copies {
		s.copies[c.Identity] = c.Hash
	}
	for _, c := range r.Changes {
		s.add(c)
		s.noteIdentities(&c)
		if c.Monitored && c.After.Gap != rebuildable {
			delete(s.touches, c.Path)
		}
	}
	for _, name := range r.Unchanged {
		delete(s.touches, name)
	}
	for _, c := range r.Touches {
		s.touches[c.Path] = c
		s.noteIdentities(&c)
	}
	for _, e := range r.Tree {
		if e != nil && e.Version.exists() {
			s.tree[e.Path] = e
		} else if e != nil {
			delete(s.tree, e.Path)
		}
	}
	for _, op := range r.Operations {
		old := s.operations[op.ID]
		ended := op.Owner == "" && (op.Exited || !op.Monitored)
		if ended && old == nil && s.torn { // its beginning is lost
			op.Caveat = damaged
		}
		s.operations[op.ID] = old.updatedBy(op)
		s.last = max(s.last, op.Seq)
		s.running = slices.DeleteFunc(s.running, func(old *operation) bool { return old.ID == op.ID })
		if op.Owner != "" {
			s.running = append(s.running, s.operations[op.ID])
		}
		for i := range op.Plan {
			s.noteIdentities(&op.Plan[i])
		}
	}
}
