package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// EffectKind is the kind of the intent that precedes every change to a file.
const EffectKind = "write"

// Recorder makes an intent durable. A plugin's scope is one.
type Recorder interface {
	Intend(ctx context.Context, intent session.Effect) (settle func(session.Evidence), err error)
}

// Content is what a file holds. The zero value stands for an absent file.
type Content struct {
	Data []byte
	Hash string
	// Mode has the permissions, which count only where the content makes a new
	// file. Zero leaves them to the umask.
	Mode fs.FileMode
}

// NewContent returns the content of a file that holds data.
func NewContent(data []byte) Content {
	sum := sha256.Sum256(data)
	return Content{Data: data, Hash: hex.EncodeToString(sum[:])}
}

// With returns other data with the same mode.
func (c Content) With(data []byte) Content {
	next := NewContent(data)
	next.Mode = c.Mode
	return next
}

// Load returns a file's content as it is now. An absent file is no error.
func Load(path string) (Content, error) {
	data, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Content{}, nil
	} else if err != nil {
		return Content{}, err
	}
	info, err := Stat(path)
	return Content{Mode: info.Mode}.With(data), err
}

// CheckChange says why a [Change] from one content to another would be refused.
func CheckChange(path string, before, after Content) error {
	if len(after.Data) > limits.WholeFileBytes {
		return ErrTooLarge
	}
	// A rename would get past a read-only mode, which is there for a reason.
	if before.Exists() && after.Exists() {
		return unix.Access(path, unix.W_OK)
	}
	return nil
}

// Exists reports whether there is a file, even an empty one.
func (c Content) Exists() bool { return c.Hash != "" }

// Changed is the outcome of a [Change].
type Changed struct {
	Before, After Content
	// OtherLinks counts hard links that still lead to the old content. Writing
	// through them could be neither atomic nor checked by the policy.
	OtherLinks int

	made madeDirs
}

// RemoveNewDirs removes the directories that the change made, if they are empty again.
func (c Changed) RemoveNewDirs() { c.made.remove() }

// Change is the one way in which a file is changed. It locks the file, asks
// decide what should replace its content, records the intent, and puts the new
// content in place atomically and durably, with any missing directories. If
// decide fails or changes nothing, nothing is recorded or touched.
func Change(
	ctx context.Context, recorder Recorder, path string, decide func(before Content) (after Content, err error),
) (Changed, error) {
	old, err := lock(ctx, path)
	if err != nil {
		return Changed{}, err
	}
	defer old.unlock()
	after, err := decide(old.Content)
	if err != nil {
		return Changed{}, err
	}
	changed := Changed{Before: old.Content, After: after}
	if after.Hash == old.Hash {
		return changed, nil
	}
	if err := CheckChange(path, old.Content, after); err != nil {
		return Changed{}, err
	}
	if old.Exists() && after.Exists() {
		changed.OtherLinks = int(old.stat.Nlink) - 1
	}
	intent := session.Effect{Kind: EffectKind, Target: path, Before: old.Hash, After: after.Hash}
	settle, err := recorder.Intend(ctx, intent)
	if err != nil {
		// Not wrapped, so that an error of the session's file is not mistaken for one of this file.
		return Changed{}, errors.New("cannot be changed without a record in the session: " + err.Error())
	}
	evidence, err := install(intent, old, after, &changed.made)
	settle(evidence)
	return changed, err
}

// locked is a file as it was when its lock was taken.
type locked struct {
	Content
	file *os.File // nil if the file is absent
	stat unix.Stat_t
}

// lock takes the file's advisory lock, which other smiths honour too. An absent
// file has no lock; of two writers that create it, the second fails.
func lock(ctx context.Context, path string) (*locked, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.FileLockWait, ErrLocked)
	defer cancel()
	for {
		file, err := Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return &locked{}, nil
		} else if err != nil {
			return nil, err
		}
		old := &locked{file: file}
		// Where the file system has no locks, the check before the rename remains.
		busy := errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
		if !busy && old.isAt(path) {
			data, err := readAll(file)
			if err != nil {
				old.unlock()
				return nil, err
			}
			old.Content = NewContent(data)
			return old, nil
		}
		old.unlock()
		if wait.Sleep(ctx, time.Millisecond) != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// isAt reports whether the open file is still the one at path, which the lock's
// last holder may have replaced.
func (l *locked) isAt(path string) bool {
	var now unix.Stat_t
	return unix.Fstat(int(l.file.Fd()), &l.stat) == nil && unix.Lstat(path, &now) == nil &&
		now.Ino == l.stat.Ino && now.Dev == l.stat.Dev
}

func (l *locked) unlock() {
	if l.file != nil {
		_ = l.file.Close()
	}
}

// verify fails if an editor, which takes no lock, has saved the file since.
func (l *locked) verify(dir int, name string) error {
	file, err := OpenIn(dir, name)
	if err != nil {
		return ErrChanged
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, int64(len(l.Data))+1)); err != nil ||
		hex.EncodeToString(hash.Sum(nil)) != l.Hash {
		return ErrChanged
	}
	return nil
}

// Reconcile finds out, from the file as it is now, what became of a write that a
// crash cut off, and removes the write's temporary file. Effects of other kinds
// are unknown to it.
func Reconcile(intent session.Effect) session.Evidence {
	if intent.Kind != EffectKind || !filepath.IsAbs(intent.Target) {
		return session.Unknown
	}
	removeTemporaries(intent)
	now, err := Load(intent.Target)
	if err != nil {
		return session.Unknown
	}
	switch now.Hash {
	case intent.After:
		return session.Applied
	case intent.Before:
		return session.NotApplied
	}
	return session.Unknown
}
