package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/lua/interp"
)

// cacheFile holds one thing derived from one plugin: a checksum, the key that
// it was made for, and the data. A new version takes the old one's place. Any error is a miss, so the cache may be
// deleted or read-only.
type cacheFile struct{ path, key string }

func (p *Package) cache(c *config.Config, kind string) cacheFile {
	place := sha256.Sum256([]byte(p.Path))
	name := fmt.Sprintf("%s-%x.%s", p.Name, place[:6], kind)
	return cacheFile{filepath.Join(c.CacheDir, "plugins", name), interp.Version + p.Hash}
}

func (f cacheFile) Get() ([]byte, bool) {
	data, err := os.ReadFile(f.path)
	if err != nil || len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil, false
	}
	return bytes.CutPrefix(data[crc32.Size:], []byte(f.key))
}

// maxCacheAge is how long compiled code and registrations are kept, so that those of plugins that are gone do
// not pile up.
const maxCacheAge = 30 * 24 * time.Hour

// write needs no sync or rename, since the checksum catches a torn write.
func (f cacheFile) write(data []byte) bool {
	content := append(append(make([]byte, crc32.Size), f.key...), data...)
	binary.BigEndian.PutUint32(content, crc32.ChecksumIEEE(content[crc32.Size:]))
	return os.MkdirAll(filepath.Dir(f.path), 0o700) == nil && os.WriteFile(f.path, content, 0o600) == nil
}

// Put also deletes the folder's old files.
func (f cacheFile) Put(data []byte) {
	if !f.write(data) {
		return
	}
	dir := filepath.Dir(f.path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxCacheAge {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// builtInCache is a cacheFile of a built-in plugin. Their names are fixed, so they do not pile up.
type builtInCache struct{ cacheFile }

func (f builtInCache) Put(data []byte) { f.write(data) }
