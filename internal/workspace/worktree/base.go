package worktree

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// content is a file or a symlink. The zero value is nothing, which is also what a folder counts as.
type content struct {
	mode uint32
	// text is a text file's bytes or a symlink's target. Any other file has only its hash.
	text []byte
	hash []byte
}

func newContent(mode uint32, data []byte) content {
	if bytes.IndexByte(data, 0) < 0 {
		return content{mode: mode, text: data}
	}
	sum := sha256.Sum256(data)
	return content{mode: mode, hash: sum[:]}
}

func (c content) exists() bool { return c.mode != 0 }
func (c content) isFile() bool { return c.mode&unix.S_IFMT == unix.S_IFREG }
func (c content) isLink() bool { return c.mode&unix.S_IFMT == unix.S_IFLNK }

func (c content) sameData(other content) bool {
	return bytes.Equal(c.text, other.text) && bytes.Equal(c.hash, other.hash)
}

func (c content) equal(other content) bool { return c.mode == other.mode && c.sameData(other) }

// sum is nil for nothing.
func (c content) sum() []byte {
	if c.hash != nil || !c.exists() {
		return c.hash
	}
	sum := sha256.Sum256(c.text)
	return sum[:]
}

// fingerprint sums up the mode too.
func (c content) fingerprint() []byte {
	return binary.BigEndian.AppendUint32(slices.Clone(c.sum()), c.mode)
}

func modeOf(stat *unix.Stat_t) uint32 { return uint32(stat.Mode) } //nolint:unconvert // it is narrower on darwin

// readContent follows no symlink, since a command may have put one anywhere.
func readContent(path string) (content, error) {
	dir, err := files.OpenDir(filepath.Dir(path))
	if files.IsAbsent(err) {
		return content{}, nil
	} else if err != nil {
		return content{}, fmt.Errorf("reading %s: %w", path, err)
	}
	defer dir.Close()
	c, err := readContentIn(int(dir.Fd()), filepath.Base(path))
	if err != nil && !files.IsAbsent(err) {
		return c, fmt.Errorf("reading %s: %w", path, err)
	}
	return c, nil
}

func readContentIn(dir int, name string) (content, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return content{}, err
	}
	switch mode := modeOf(&stat); mode & unix.S_IFMT {
	case unix.S_IFLNK:
		target, err := readLink(dir, name)
		return content{mode: mode, text: []byte(target)}, err
	case unix.S_IFREG:
		file, err := files.OpenIn(dir, name)
		if err != nil {
			return content{}, err
		}
		defer file.Close()
		if stat.Size > limits.WholeFileBytes {
			sum := sha256.New()
			_, err := io.Copy(sum, file)
			return content{mode: mode, hash: sum.Sum(nil)}, err
		}
		data := bytes.NewBuffer(make([]byte, 0, stat.Size+bytes.MinRead))
		_, err = data.ReadFrom(file)
		return newContent(mode, data.Bytes()), err
	}
	return content{}, nil
}

func readLink(dir int, name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(dir, name, target)
	return string(target[:max(0, n)]), err
}

// stored is a content whose text is in the base's file.
type stored struct {
	_            struct{} `cbor:",toarray"`
	Mode         uint32
	Offset, Size int64
	Hash         []byte
}

// pastMerge is what one merge did to one path.
type pastMerge struct {
	_         struct{} `cbor:",toarray"`
	Operation string
	// Tree is what the tree held. Before and After are the fingerprints of the project's file.
	Tree          stored
	Before, After []byte
}

type manifest struct {
	// Files are the tree's source files as it began.
	Files  map[string]stored      `cbor:"1,keyasint"`
	Merges map[string][]pastMerge `cbor:"2,keyasint"`
}

// base is the common ancestor of a tree and its project. It is kept apart from git, which has neither uncommitted
// work nor, without running filters, the bytes of a checkout.
type base struct {
	manifest
	manifestPath string
	file         *os.File

	mu     sync.Mutex
	writer *bufio.Writer
	size   int64
}

func (s *Store) openBase(name string, create bool) (_ *base, err error) {
	b := &base{manifestPath: s.recordPath(name, "manifest")}
	b.Files, b.Merges = map[string]stored{}, map[string][]pastMerge{}
	flags := os.O_RDWR | os.O_APPEND
	if create {
		flags |= os.O_CREATE
	} else if err := b.load(); err != nil {
		return nil, fmt.Errorf("reading what the tree %s began with: %w", name, err)
	}
	if b.file, err = os.OpenFile(s.recordPath(name, "base"), flags, 0o600); err != nil {
		return nil, err
	}
	if b.size, err = b.file.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, b.file.Close())
	}
	b.writer = bufio.NewWriterSize(b.file, 256<<10)
	return b, nil
}

func (b *base) load() error {
	data, err := os.ReadFile(b.manifestPath)
	if err != nil {
		return err
	}
	decoder, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxMapPairs: 1 << 30}.DecMode()
	return decoder.Unmarshal(data, &b.manifest)
}

func (b *base) close() { _ = b.file.Close() }

// store needs b.mu, if others use the base. The writer keeps any error for save.
func (b *base) store(c content) stored {
	at := stored{Mode: c.mode, Offset: b.size, Size: int64(len(c.text)), Hash: c.hash}
	_, _ = b.writer.Write(c.text)
	b.size += at.Size
	return at
}

// set says what a file was as the tree began. A nil base keeps nothing.
func (b *base) set(name string, c content) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Files[name] = b.store(c)
}

func (b *base) get(at stored) (content, error) {
	c := content{mode: at.Mode, hash: at.Hash, text: make([]byte, at.Size)}
	if _, err := b.file.ReadAt(c.text, at.Offset); err != nil {
		return c, fmt.Errorf("%s is damaged: %w", b.file.Name(), err)
	}
	return c, nil
}

func (b *base) save() error {
	data, err := cbor.Marshal(b.manifest)
	if err = cmp.Or(err, b.writer.Flush(), b.file.Sync()); err != nil {
		return err
	}
	return replaceFile(b.manifestPath, data)
}
