package install

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
)

// moduleFile is what makes a folder a WASM plugin.
const moduleFile = "plugin.wasm"

func isWASM(name string) bool { return strings.EqualFold(filepath.Ext(name), ".wasm") }

// module is a WASM plugin's code, which is read only when it is needed.
type module struct {
	path, hash string
	data       []byte
}

// Sandboxed reports whether it is a WASM plugin, which need not be trusted.
func (p *Package) Sandboxed() bool { return p.module != nil }

// readModule finds the module's hash. Hashing megabytes would slow every launch,
// so with a configuration it is cached for as long as the file is untouched.
func (p *Package) readModule(c *config.Config, path string) error {
	var stat unix.Stat_t
	switch err := unix.Stat(path, &stat); {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return fmt.Errorf("%s is not a regular file", path)
	case stat.Size > limits.WASMModuleBytes:
		return fmt.Errorf("%s is over %d MiB, which is the limit for a plugin", path, limits.WASMModuleBytes>>20)
	}
	p.module = &module{path: path}
	if c == nil {
		return p.module.load()
	}
	stamp, cache := filestamp.Of(&stat), p.cache(c, "hash")
	cache.key = fmt.Sprintln(stamp)
	if hash, found := cache.Get(); found {
		p.module.hash = string(hash)
		return nil
	}
	err := p.module.load()
	p.module.data = nil // it is read again if it is ever compiled
	if err == nil && !stamp.IsZero() {
		cache.Put([]byte(p.module.hash))
	}
	return err
}

func (m *module) load() error {
	file, err := os.Open(m.path)
	if err != nil {
		return err
	}
	defer file.Close()
	m.data, err = io.ReadAll(io.LimitReader(file, limits.WASMModuleBytes))
	sum := sha256.Sum256(m.data)
	m.hash = hex.EncodeToString(sum[:])
	return err
}

// read returns the bytes that were hashed.
func (m *module) read() ([]byte, error) {
	if m.data != nil {
		return m.data, nil
	}
	again := module{path: m.path}
	err := again.load()
	if err == nil && again.hash != m.hash {
		err = errors.New("its module has changed since smith started; run /reload")
	}
	return again.data, err
}

// moduleSource caches compiled code under the plugin's name and not its path, so
// that what was tried with -e need not be compiled again once it is installed.
func (p *Package) moduleSource(c *config.Config) *wasm.Source {
	place := filepath.Join(c.CacheDir, "plugins", p.Name)
	return &wasm.Source{
		Hash: p.module.hash, Read: p.module.read,
		Instrumented: cacheFile{place + ".metered", wasm.Version + p.module.hash}, NativeDir: place + ".native",
	}
}

// checkGranted lets a module that is named by its path have what it was granted
// when it was installed from there, or approved in place, and no more.
func (p *Package) checkGranted(c *config.Config) error {
	if !p.Sandboxed() || len(p.Capabilities) == 0 {
		return nil
	}
	records, err := readRecords(c)
	if err != nil {
		return err
	}
	granted := records[recordKey(c, p.Path)]
	for _, record := range records {
		if record.Source == p.Path && len(record.missingGrants(p)) == 0 {
			return nil
		}
	}
	return granted.check(p)
}
