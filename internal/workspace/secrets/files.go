package secrets

import (
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// Naming is what a file's name says of its content.
type Naming int

// The namings.
const (
	Ordinary Naming = iota
	// Sometimes is for such names as .npmrc and server.pem, where the content decides.
	Sometimes
	Always
)

// NamingOf judges a file by its name alone. A walk calls it for every file.
func NamingOf(path string) Naming {
	name := strings.ToLower(filepath.Base(path))
	switch name {
	case ".envrc", ".netrc", "_netrc", ".pgpass", ".dev.vars", ".git-credentials",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519":
		return Always
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".bunfig.toml", ".pypirc", "pip.conf", "uv.toml",
		"settings.xml", "nuget.config", "gradle.properties", "local.properties", "keystore.properties",
		"key.properties", "auth.json", "auth.toml", "local.settings.json", "kubeconfig", ".my.cnf", ".s3cfg",
		".dockercfg", ".vault-token":
		return Sometimes
	}
	extension := filepath.Ext(name)
	switch extension {
	case ".example", ".sample", ".template", ".dist":
		return Ordinary
	case ".env", ".p12", ".pfx", ".tfstate":
		return Always
	}
	if strings.HasPrefix(name, ".env.") {
		return Always
	}
	switch extension {
	case ".pem", ".key", ".p8", ".tfvars", ".secret", ".secrets", ".credentials":
		return Sometimes
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml":
		if isNamedForSecrets(strings.TrimSuffix(name, extension)) {
			return Sometimes
		}
	}
	return Ordinary
}

func isNamedForSecrets(stem string) bool {
	has := func(part string) bool { return strings.Contains(stem, part) }
	return (has("secret") || has("credential") || has("service") && has("account")) &&
		!has("example") && !has("sample") && !has("schema")
}

// Holds reports whether a file holds secrets. It reads the file only if the name leaves that open.
func Holds(path string) bool {
	naming := NamingOf(path)
	return naming == Always || naming == Sometimes && len(InFile(path, files.Head(path, limits.SecretFileBytes))) > 0
}

// Stamp returns a file's stamp, and whether there is such a file.
func Stamp(path string) (filestamp.Stamp, bool) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return filestamp.Stamp{}, false
	}
	return filestamp.Of(&stat), true
}

// Store keeps the index of some variables and files current. It is safe for concurrent use.
type Store struct {
	// Variables returns the secrets of the environment. It is called once.
	Variables func() []Value

	mu    sync.Mutex
	files map[string]storedFile
	// values only grows: a log or a diff may still have a secret that its file has lost.
	values []Value
	known  map[Value]bool
	index  *Index
}

type storedFile struct {
	stamp filestamp.Stamp
	text  string
}

// Index returns the index, with what the files hold now. It costs one stat for a file that has not changed.
func (s *Store) Index(paths []string) *Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil {
		s.files, s.known, s.values = map[string]storedFile{}, map[Value]bool{}, s.Variables()
		s.index = NewIndex(maphash.MakeSeed(), s.values)
	}
	count := len(s.values)
	for _, path := range paths {
		old := s.files[path]
		stamp, exists := Stamp(path)
		if !exists || stamp.Matches(old.stamp) {
			continue
		}
		text := files.Head(path, limits.SecretFileBytes)
		if s.files[path] = (storedFile{stamp, text}); text == old.text {
			continue
		}
		for _, v := range InFile(path, text) {
			if !s.known[v] {
				s.values, s.known[v] = append(s.values, v), true
			}
		}
	}
	if len(s.values) > count {
		s.index = NewIndex(s.index.seed, slices.Clip(s.values))
	}
	return s.index
}
