package crashfs

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"smith.example/smith/internal/core/journal"
)

// ErrDead is what every call of a killed process returns.
var ErrDead = errors.New("the simulated process is dead")

// Op names a call that changes the disk.
type Op string

// The calls.
const (
	Create   Op = "create"
	Write    Op = "write"
	Truncate Op = "truncate"
	Sync     Op = "sync"
	SyncDir  Op = "sync directory"
	Rename   Op = "rename"
	Remove   Op = "remove"
)

// Process is one program's use of a disk. It is a [journal.FS].
type Process struct {
	disk   *Disk
	before func(Op, string)
	dead   bool
	files  []journal.File
}

// Start returns a new process. Before, if not nil, runs ahead of each call that
// changes the disk, with no lock held: it may wait, kill or cut the power. A
// sync covers only what was written before its call to before.
func (d *Disk) Start(before func(op Op, path string)) *Process {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &Process{disk: d, before: before}
	d.processes = append(d.processes, p)
	return p
}

// Kill ends the process as kill -9 would: its locks go, and its writes stay in
// the page cache.
func (p *Process) Kill() {
	p.disk.mu.Lock()
	defer p.disk.mu.Unlock()
	p.die()
}

func (p *Process) die() {
	for _, file := range p.files {
		_ = file.Close()
	}
	p.dead, p.files = true, nil
}

// do runs a call under the disk's lock. An empty op changes nothing.
func (p *Process) do(op Op, path string, call func(d *Disk) error) error {
	if op != "" && p.before != nil {
		p.before(op, path)
	}
	p.disk.mu.Lock()
	defer p.disk.mu.Unlock()
	if p.dead {
		return ErrDead
	}
	return call(p.disk)
}

// rename records a change of names, if the cache took it.
func (d *Disk) rename(err error, r renaming) error {
	if err == nil {
		r.apply(d.names)
		d.renamed = append(d.renamed, r)
	}
	return err
}

// Create implements [journal.FS].
func (p *Process) Create(path string) (journal.File, error) {
	path = filepath.Clean(path)
	err := p.do(Create, path, func(d *Disk) error {
		_, err := d.cache.Create(path)
		return d.rename(err, renaming{to: path, inode: &inode{}})
	})
	if err != nil {
		return nil, err
	}
	return p.Open(path, true)
}

// Open implements [journal.FS].
func (p *Process) Open(path string, write bool) (opened journal.File, err error) {
	err = p.do("", path, func(d *Disk) error {
		cached, err := d.cache.Open(path, write)
		if err == nil {
			p.files = append(p.files, cached)
			opened = &file{File: cached, process: p, path: path, inode: d.names[filepath.Clean(path)]}
		}
		return err
	})
	return opened, err
}

// SyncDir implements [journal.FS].
func (p *Process) SyncDir(dir string) error {
	return p.do(SyncDir, dir, func(d *Disk) error {
		if d.chance(d.faults.Sync) {
			return syscall.EIO
		}
		d.renamed = slices.DeleteFunc(d.renamed, func(r renaming) bool {
			inside := slices.Contains([]string{filepath.Dir(r.from), filepath.Dir(r.to)}, filepath.Clean(dir))
			if inside {
				r.apply(d.stored)
			}
			return inside
		})
		return nil
	})
}

// Rename implements [journal.FS].
func (p *Process) Rename(from, to string) error {
	from, to = filepath.Clean(from), filepath.Clean(to)
	return p.do(Rename, from,
		func(d *Disk) error { return d.rename(d.cache.Rename(from, to), renaming{from, to, d.names[from]}) })
}

// Remove implements [journal.FS].
func (p *Process) Remove(path string) error {
	return p.do(Remove, path,
		func(d *Disk) error { return d.rename(d.cache.Remove(path), renaming{from: filepath.Clean(path)}) })
}

// ReadDir implements [journal.FS].
func (p *Process) ReadDir(dir string) (entries []fs.DirEntry, err error) {
	err = p.do("", dir, func(d *Disk) error {
		entries, err = d.cache.ReadDir(dir)
		return err
	})
	return entries, err
}

// Stat implements [journal.FS].
func (p *Process) Stat(path string) (info fs.FileInfo, err error) {
	err = p.do("", path, func(d *Disk) error {
		info, err = d.cache.Stat(path)
		return err
	})
	return info, err
}

// file reads and locks through the cache, and notes what it changes.
type file struct {
	journal.File
	process *Process
	path    string
	inode   *inode
}

func (f *file) WriteAt(b []byte, offset int64) (n int, err error) {
	err = f.process.do(Write, f.path, func(d *Disk) error {
		var fault error
		if len(b) > 0 && d.chance(d.faults.Write) {
			b, fault = b[:d.random.IntN(len(b))], syscall.EIO
		}
		room := f.inode.size - offset + max(0, d.faults.Capacity-d.used())
		if d.faults.Capacity > 0 && room < int64(len(b)) {
			b, fault = b[:max(0, room)], syscall.ENOSPC
		}
		if n, err = f.File.WriteAt(b, offset); err != nil {
			return err
		}
		if n > 0 {
			f.inode.size = max(f.inode.size, offset+int64(n))
			f.inode.pending = append(f.inode.pending, change{offset, slices.Clone(b)})
		}
		return fault
	})
	return n, err
}

func (f *file) Truncate(size int64) error {
	return f.process.do(Truncate, f.path, func(d *Disk) error {
		if d.chance(d.faults.Truncate) {
			return syscall.EIO
		}
		err := f.File.Truncate(size)
		if err == nil {
			f.inode.size, f.inode.pending = size, append(f.inode.pending, change{offset: size})
		}
		return err
	})
}

func (f *file) Sync() error {
	f.process.disk.mu.Lock()
	covered := f.inode.settled + len(f.inode.pending)
	f.process.disk.mu.Unlock()
	return f.process.do(Sync, f.path, func(d *Disk) error {
		if err := f.File.Sync(); err != nil || d.chance(d.faults.SkipSync) {
			return err
		}
		n := max(0, covered-f.inode.settled)
		if d.chance(d.faults.Sync) {
			// The data is dropped, but the size is not: it is synced with the next change.
			d.scatter(f.inode, n)
			f.inode.pending = append(f.inode.pending, change{offset: f.inode.size})
			return syscall.EIO
		}
		for _, c := range f.inode.take(n) {
			f.inode.store(c)
		}
		return nil
	})
}
