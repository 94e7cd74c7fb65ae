package policy

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/search"
)

// HoldsSecrets reports whether a file's name suggests that it holds secrets.
func HoldsSecrets(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist":
		return false
	case ".env", ".p12", ".pfx", ".tfstate":
		return true
	}
	switch name {
	case ".envrc", ".netrc", ".pgpass", ".dev.vars", "id_rsa", "id_ecdsa", "id_ed25519":
		return true
	}
	return strings.HasPrefix(name, ".env.")
}

// SecretFiles lists the files of secrets that a command can read, and that work
// would have to ask for. The project is searched once; its top and the working
// directory are looked at each time.
func (p *Policy) SecretFiles(work Asker) (found []Decision) {
	if p.config.Off {
		return nil
	}
	paths := slices.Clone(p.secrets())
	for _, dir := range slices.Compact([]string{p.config.Root, p.config.Dir}) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if HoldsSecrets(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if d := p.CheckFor(work, Read, path); d.Verdict == Ask && len(found) < limits.SecretFiles {
			found = append(found, d)
		}
	}
	return found
}

func (p *Policy) findSecrets() (paths []string) {
	if p.holdsHome(p.config.Root) {
		return nil
	}
	var mu sync.Mutex
	note := func(entry search.Entry) {
		if !entry.Type.IsDir() && HoldsSecrets(entry.Name) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, entry.Path)
		}
	}
	tree := search.Tree{Root: p.config.Root, MaxDepth: limits.SecretDepth, Skipped: note}
	// What cannot be listed, a command cannot list either.
	_ = search.Walk(context.Background(), tree, func() search.Visitor {
		return func(entry search.Entry) bool { note(entry); return true }
	})
	return paths
}
