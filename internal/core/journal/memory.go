package journal

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory returns an empty file system that lasts as long as the process. A
// directory exists in it while a file lies beneath.
func Memory() FS { return &memoryFS{files: map[string]*memoryNode{}} }

type memoryFS struct {
	mu    sync.Mutex // guards nodes and openings too
	files map[string]*memoryNode
}

type memoryNode struct {
	data     []byte
	modified time.Time
	holder   *memoryFile
}

func pathError(op, path string, err error) error { return &fs.PathError{Op: op, Path: path, Err: err} }

func (m *memoryFS) Create(path string) (File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	path = filepath.Clean(path)
	if m.files[path] != nil {
		return nil, pathError("create", path, fs.ErrExist)
	}
	m.files[path] = &memoryNode{modified: time.Now()}
	return &memoryFile{fs: m, node: m.files[path]}, nil
}

// with runs use on an existing file, under the lock.
func (m *memoryFS) with(op, path string, use func(path string, node *memoryNode)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	path = filepath.Clean(path)
	if m.files[path] == nil {
		return pathError(op, path, fs.ErrNotExist)
	}
	use(path, m.files[path])
	return nil
}

func (m *memoryFS) Open(path string, _ bool) (file File, err error) {
	err = m.with("open", path, func(_ string, node *memoryNode) { file = &memoryFile{fs: m, node: node} })
	return file, err
}

func (m *memoryFS) SyncDir(string) error { return nil }

func (m *memoryFS) Rename(from, to string) error {
	return m.with("rename", from, func(from string, node *memoryNode) {
		delete(m.files, from)
		m.files[filepath.Clean(to)] = node
	})
}

func (m *memoryFS) Remove(path string) error {
	return m.with("remove", path, func(path string, _ *memoryNode) { delete(m.files, path) })
}

func (m *memoryFS) Stat(path string) (info fs.FileInfo, err error) {
	if m.with("stat", path, func(path string, node *memoryNode) { info = node.info(filepath.Base(path)) }) == nil {
		return info, nil
	}
	if _, err = m.ReadDir(path); err != nil {
		return nil, err
	}
	return memoryInfo{name: filepath.Base(path), mode: fs.ModeDir | 0o700}, nil
}

func (m *memoryFS) ReadDir(dir string) ([]fs.DirEntry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]fs.DirEntry{}
	for path, node := range m.files {
		if below, err := filepath.Rel(dir, path); err == nil && below != "." && filepath.IsLocal(below) {
			name, _, nested := strings.Cut(below, "/")
			info := node.info(name)
			if nested {
				info = memoryInfo{name: name, mode: fs.ModeDir | 0o700}
			}
			found[name] = fs.FileInfoToDirEntry(info)
		}
	}
	if len(found) == 0 {
		return nil, pathError("open", dir, fs.ErrNotExist)
	}
	return slices.SortedFunc(maps.Values(found),
		func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), nil
}

func (n *memoryNode) info(name string) memoryInfo {
	return memoryInfo{name: name, size: int64(len(n.data)), mode: 0o600, modified: n.modified}
}

func (n *memoryNode) resize(size int64) {
	n.data = append(n.data, make([]byte, max(0, size-int64(len(n.data))))...)[:size]
	n.modified = time.Now()
}

type memoryFile struct {
	fs     *memoryFS
	node   *memoryNode
	closed bool
}

// with runs use on the content, under the lock, unless the file is closed.
func (f *memoryFile) with(use func(*memoryNode)) error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	use(f.node)
	return nil
}

func (f *memoryFile) ReadAt(b []byte, offset int64) (n int, err error) {
	closed := f.with(func(node *memoryNode) { n, err = bytes.NewReader(node.data).ReadAt(b, offset) })
	if closed != nil {
		return 0, closed
	}
	return n, err
}

func (f *memoryFile) WriteAt(b []byte, offset int64) (n int, err error) {
	err = f.with(func(node *memoryNode) {
		node.resize(max(int64(len(node.data)), offset+int64(len(b))))
		n = copy(node.data[offset:], b)
	})
	return n, err
}

func (f *memoryFile) Size() (size int64, err error) {
	err = f.with(func(node *memoryNode) { size = int64(len(node.data)) })
	return size, err
}

func (f *memoryFile) Truncate(size int64) error {
	return f.with(func(node *memoryNode) { node.resize(size) })
}

func (f *memoryFile) Sync() error { return f.with(func(*memoryNode) {}) }

func (f *memoryFile) Lock() (holder int, err error) {
	err = f.with(func(node *memoryNode) {
		if holder = f.otherHolder(); holder == 0 {
			node.holder = f
		}
	})
	return holder, err
}

func (f *memoryFile) Holder() (pid int, err error) {
	err = f.with(func(*memoryNode) { pid = f.otherHolder() })
	return pid, err
}

func (f *memoryFile) otherHolder() int {
	if f.node.holder == nil || f.node.holder == f {
		return 0
	}
	return os.Getpid()
}

func (f *memoryFile) Close() error {
	return f.with(func(node *memoryNode) {
		f.closed = true
		if node.holder == f {
			node.holder = nil
		}
	})
}

type memoryInfo struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

func (i memoryInfo) Name() string       { return i.name }
func (i memoryInfo) Size() int64        { return i.size }
func (i memoryInfo) Mode() fs.FileMode  { return i.mode }
func (i memoryInfo) ModTime() time.Time { return i.modified }
func (i memoryInfo) IsDir() bool        { return i.mode.IsDir() }
func (i memoryInfo) Sys() any           { return nil }
