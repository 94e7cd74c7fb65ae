package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"sort"
	"strings"
	"syscall"
)

// LacksObject reports whether a git directory is sure not to have the object with this full hexadecimal name.
func LacksObject(dir, name string) bool {
	const sha1Bytes, sha256Bytes = 20, 32
	id, err := hex.DecodeString(name)
	if err != nil || len(id) != sha1Bytes && len(id) != sha256Bytes {
		return false
	}
	for _, path := range []string{name[:2] + "/" + name[2:], "info/alternates"} {
		if _, err := os.Lstat(dir + "/objects/" + path); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	packs, err := os.ReadDir(dir + "/objects/pack")
	for _, e := range packs {
		if strings.HasSuffix(e.Name(), ".idx") && !packLacks(dir+"/objects/pack/"+e.Name(), id) {
			return false
		}
	}
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// packLacks searches a pack's index of version 2: a header, 256 running counts, and then the names in order.
func packLacks(path string, id []byte) bool {
	const header, namesAt = "\xfftOc\x00\x00\x00\x02", 8 + 256*4
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	head, name := make([]byte, namesAt), make([]byte, len(id))
	if _, err = io.ReadFull(f, head); err != nil || !bytes.HasPrefix(head, []byte(header)) {
		return false
	}
	_, found := sort.Find(int(binary.BigEndian.Uint32(head[namesAt-4:])), func(i int) int {
		_, readErr := f.ReadAt(name, namesAt+int64(i)*int64(len(id)))
		err = errors.Join(err, readErr)
		return bytes.Compare(id, name)
	})
	return !found && err == nil
}
