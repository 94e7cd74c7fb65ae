// Package storage declares the file system that holds session files. Implement
// it to keep sessions somewhere other than the machine's disk.
package storage

import (
	"io"
	"io/fs"
)

// FS is where session files live. Errors match [fs.ErrExist] and
// [fs.ErrNotExist] where those apply. It must be safe for concurrent use.
type FS interface {
	// Create makes a file that only its owner can use, and fails if it exists.
	// Missing parents are made private and durable; the file's own name is not
	// durable until SyncDir.
	Create(path string) (File, error)
	// Open opens an existing file.
	Open(path string, write bool) (File, error)
	// SyncDir makes the names in a directory durable.
	SyncDir(dir string) error
	Rename(from, to string) error
	Remove(path string) error
	// ReadDir lists a directory, sorted by name.
	ReadDir(dir string) ([]fs.DirEntry, error)
	Stat(path string) (fs.FileInfo, error)
}

// File is an open file. It must be safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	// Sync makes the content and size durable.
	Sync() error
	// Lock takes the writer's lock until this File is closed or its process
	// dies, and returns 0. If another File has it, even in this process,
	// Lock returns the holder's process id instead of waiting.
	Lock() (holder int, err error)
	// Holder returns the process id of another File that has the lock, or 0.
	Holder() (pid int, err error)
}
