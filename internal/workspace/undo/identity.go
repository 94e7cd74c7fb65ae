package undo

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// identity stands in for the hash of a file that has not been read. It survives a rename, a link and a chmod, and not
// a write. A folder's does not depend on what is in it.
func identity(stat *unix.Stat_t, born int64) (id hash) {
	fields := []int64{int64(stat.Ino), born, stat.Size, stat.Mtim.Nano()}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		fields = fields[:2]
	}
	for i, field := range fields {
		binary.BigEndian.PutUint64(id[8*i:], uint64(field))
	}
	return id
}

func inodeOf(id hash) uint64 { return binary.BigEndian.Uint64(id[:]) }

func identityAt(path string) (id hash, ok bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return id, false
	}
	return identity(&stat, born(unix.AT_FDCWD, path, &stat)), true
}

const identitySuffix = ".id"

// FolderIdentity returns a name for a folder that survives a move within its file system. It is empty where that keeps
// no creation times, since an inode's number alone is used again.
func FolderIdentity(dir string) string {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return ""
	}
	if made := born(unix.AT_FDCWD, dir, &stat); made != 0 {
		return fmt.Sprintf("%x-%x", stat.Ino, made)
	}
	return ""
}

// identityLink is empty if the project has no identity.
func (l *Log) identityLink() string {
	if id := FolderIdentity(l.config.Root); id != "" {
		return filepath.Join(l.config.Store, id+identitySuffix)
	}
	return ""
}

const objectsDir = "objects"

func (l *Log) objectPath(id hash) string {
	return filepath.Join(l.folder(), objectsDir, hex.EncodeToString(id[:]))
}

// keepObject keeps a file whole, by giving it a name in the store.
func (l *Log) keepObject(path string, id hash) error {
	object := l.objectPath(id)
	err := link(path, object)
	if os.IsExist(err) {
		return nil
	}
	return err
}

// link makes a hard link, and the folder that is to hold it.
func link(path, to string) error {
	err := files.Link(path, to)
	if os.IsNotExist(err) && os.Mkdir(filepath.Dir(to), 0o700) == nil {
		err = files.Link(path, to)
	}
	return err
}

// resolve returns the copied form of a version, if it has got one. The caller holds l.mu.
func (l *Log) resolve(v version) version {
	if v.Gap == byIdentity {
		for _, s := range l.segments {
			if sum, found := s.copies[v.Hash]; found {
				return version{Mode: v.Mode, Hash: sum}
			}
		}
	}
	return v
}

// knowsInode reports whether some version may be known by the identity of a file. The caller holds l.mu.
func (l *Log) knowsInode(inode uint64) bool {
	for _, s := range l.segments {
		if s.identities[inode] {
			return true
		}
	}
	return l.only != "" // a recovery has not read the other segments
}
