package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"smith.example/smith/internal/limits"
)

// Writer is the one appender of a file. It is safe for concurrent use.
type Writer struct {
	fs     FS
	path   string
	file   File
	salt   salt
	reader *Reader // also holds the last frame

	syncing sync.Mutex // held through a sync, taken before mu; guards the next four
	named   bool       // the file's name is durable
	durable uint64
	marked  bool  // a mark for durable has been written
	synced  int64 // the size of the file when it was last synced

	mu     sync.Mutex
	size   int64
	buf    []byte
	broken error
	closed bool
}

func newWriter(fs FS, path string, file File, h header, last item, size int64) *Writer {
	w := &Writer{fs: fs, path: path, file: file, salt: h.salt, reader: newReader(file, h, last), size: size}
	w.reader.borrowed = true
	return w
}

// maxHeaderBytes is the largest description at the start of a session file. It holds an id and a few paths, and
// every listing reads it.
const maxHeaderBytes = 64 << 10

// Create starts a new file that carries meta, and locks it. Nothing is durable
// before the first Sync. It takes over a file that is [ErrEmpty]; for any other
// that exists, the error matches [fs.ErrExist].
func Create(fsys FS, path string, meta []byte) (*Writer, error) {
	if len(meta) > maxHeaderBytes {
		return nil, fmt.Errorf("a session header of %d bytes is past the limit of %d", len(meta), maxHeaderBytes)
	}
	file, err := fsys.Create(path)
	if errors.Is(err, fs.ErrExist) {
		file, err = fsys.Open(path, true)
	}
	if err != nil {
		return nil, err
	}
	encoded := encodeHeader(newSalt(), meta)
	if err = claim(file); err == nil {
		if _, err = file.WriteAt(encoded, 0); err != nil {
			_ = fsys.Remove(path)
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	h, _ := parseHeader(encoded)
	return newWriter(fsys, path, file, h, h.origin(), int64(len(encoded))), nil
}

// claim locks a file in which nothing was ever saved, and empties it. Of two
// creators the lock picks one, whichever of them made the name.
func claim(file File) error {
	err := lock(file)
	if _, locked := errors.AsType[*LockedError](err); locked {
		return fmt.Errorf("%w: %w", fs.ErrExist, err)
	} else if err != nil {
		return err
	}
	if size, err := file.Size(); size == 0 {
		return err
	}
	if _, _, _, err := readEnds(file); !errors.Is(err, ErrEmpty) {
		return fs.ErrExist
	}
	return file.Truncate(0)
}

func lock(file File) error {
	pid, err := file.Lock()
	if err == nil && pid != 0 {
		return &LockedError{PID: pid}
	}
	return err
}

// Reader returns a reader that sees every frame appended so far, synced or
// not. It works until the writer is closed.
func (w *Writer) Reader() *Reader { return w.reader }

// Append adds a frame with one write and no sync. Its error is [ErrRejected] or
// [ErrPoisoned], wrapping the cause.
func (w *Writer) Append(payload []byte, checkpoint bool) (Frame, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken != nil {
		return Frame{}, w.broken
	}
	if len(payload) > limits.FrameBytes {
		return Frame{}, fmt.Errorf("%w: %w: %d bytes, and the limit is %d",
			ErrRejected, ErrTooLarge, len(payload), limits.FrameBytes)
	}
	last := w.reader.last.Load()
	f := Frame{Seq: last.Seq + 1, Checkpoint: last.Checkpoint, Offset: w.size, Payload: payload}
	if checkpoint {
		f.Checkpoint = f.Seq
	}
	var encoded []byte
	encoded, f.Hash = w.salt.appendFrame(w.buf[:0], f, last.Hash)
	if cap(encoded) <= 4*bulk { // one huge frame must not pin its buffer permanently
		w.buf = encoded
	}
	if err := w.write(encoded); err != nil {
		return Frame{}, err
	}
	w.reader.last.Store(new(item{Frame: f, end: w.size}.position()))
	return f, nil
}

// write appends b, or takes back the part of it that was written.
func (w *Writer) write(b []byte) error {
	n, err := w.file.WriteAt(b, w.size)
	if err == nil {
		w.size += int64(n)
		return nil
	}
	// Truncation is not durable at once. A part of b that comes back after a
	// crash is only a torn tail, but the whole of it would be a frame.
	if w.file.Truncate(w.size) != nil || n == len(b) {
		return w.poison(err)
	}
	return fmt.Errorf("%w: %w", ErrRejected, err)
}

func (w *Writer) poison(cause error) error {
	if w.broken == nil {
		w.broken = fmt.Errorf("%w: %w", ErrPoisoned, cause)
	}
	return w.broken
}

// Sync makes every frame appended before the call durable, marks the file, and
// returns the last durable seq. Appends continue meanwhile. A failure poisons the
// writer, because a failed sync may drop its data and let the next one succeed.
func (w *Writer) Sync() (durable uint64, err error) {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	err = w.syncAndMark()
	return w.durable, err
}

func (w *Writer) syncAndMark() error {
	w.mu.Lock()
	seq, size, err := w.reader.last.Load().Seq, w.size, w.broken
	w.mu.Unlock()
	if err != nil {
		return err
	}
	if seq > w.durable || !w.named {
		if err = w.flush(); err == nil {
			w.named, w.durable, w.synced, w.marked = true, seq, size, false
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		return w.poison(err)
	}
	// The frames are durable with or without a mark. If there is no room for
	// one, the next Sync tries again.
	if !w.marked && w.broken == nil {
		w.marked = w.write(w.salt.mark(w.durable)) == nil
	}
	return nil
}

// flush syncs the file and, the first time, its directory.
func (w *Writer) flush() error {
	if w.named {
		return w.file.Sync()
	}
	directory := make(chan error)
	go func() { directory <- w.fs.SyncDir(filepath.Dir(w.path)) }()
	err := w.file.Sync()
	return errors.Join(err, <-directory)
}

// Close syncs the frames and their mark, and releases the file and its lock
// even if that fails. Closing again does nothing.
func (w *Writer) Close() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	err := w.syncAndMark()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	if err == nil && w.size > w.synced {
		if err = w.file.Sync(); err != nil {
			err = w.poison(err)
		}
	}
	w.closed = true
	_ = w.poison(fs.ErrClosed)
	return errors.Join(err, w.file.Close())
}
