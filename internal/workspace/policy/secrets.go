package policy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/search"
	"smith.example/smith/internal/workspace/secrets"
)

// HoldsSecrets reports whether a file holds secrets. Its name decides, or for such a name as .npmrc its content.
func HoldsSecrets(path string) bool { return secrets.Holds(path) }

// The search for files of secrets is repeated after searchPause times its own duration. So it takes a thousandth of
// the time, unless the project is so large that a new file would stay unknown for longer than longestPause.
const (
	searchPause  = 1000
	longestPause = 30 * time.Second
)

// shortestPause is the least time between two searches, since each also looks at the user's own credential files.
const shortestPause = 100 * time.Millisecond

// secretFiles are the files that may hold secrets, as far as they are known.
type secretFiles struct {
	// searching is held through a search, so that no result is masked before the first one ends.
	searching  sync.Mutex
	nextSearch time.Time
	found      []string
	// early is the first search of the project, if that was begun ahead of need and has not been waited for.
	early func() (found []string, next time.Time)
	// listed has the stamps of the project's top and the working directory.
	listed [2]filestamp.Stamp

	mu sync.Mutex
	// noted are those that were met between searches, the latest last.
	noted []string
}

// NoteFile has a file's secrets masked from now on, if its name says that it may hold some.
func (p *Policy) NoteFile(path string) {
	if secrets.NamingOf(path) == secrets.Ordinary {
		return
	}
	s := &p.secrets
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.noted, path) {
		s.noted = append(s.noted[max(0, len(s.noted)+1-limits.SecretFiles):], path)
	}
}

// A project with fewer than fewFolders takes a millisecond to search. It is searched again for the first tool result,
// which finds what was added since the launch.
const fewFolders = 100

// SearchEarly begins the search for files of secrets, which the first tool result has to wait for.
// stop ends the search, and waits for that.
func (p *Policy) SearchEarly() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	urgent, done := make(chan struct{}), make(chan struct{})
	var found []string
	var next time.Time
	var folders int
	go func() {
		defer close(done)
		if found, next, folders = p.searchProject(ctx, urgent); ctx.Err() != nil || folders < fewFolders {
			next = time.Time{}
		}
	}()
	s := &p.secrets
	s.searching.Lock()
	defer s.searching.Unlock()
	s.early = func() ([]string, time.Time) {
		close(urgent)
		<-done
		return found, next
	}
	return func() {
		cancel()
		<-done
	}
}

// SecretFiles lists the files whose secrets are masked, or are shown to work by a grant.
func (p *Policy) SecretFiles(work Asker) []string {
	s := &p.secrets
	s.searching.Lock()
	defer s.searching.Unlock()
	if time.Now().After(s.nextSearch) {
		credentials := p.credentialFiles()
		if s.early != nil {
			s.found, s.nextSearch = s.early()
			s.early = nil
		}
		if time.Now().After(s.nextSearch) {
			s.found, s.nextSearch, _ = p.searchProject(context.Background(), nil)
		}
		s.found = append(s.found, credentials...)
	}
	for i, dir := range slices.Compact([]string{p.config.Root, p.config.Dir}) {
		if stamp, _ := secrets.Stamp(dir); !stamp.Matches(s.listed[i]) {
			s.listed[i] = stamp
			for _, path := range secretFilesIn(dir, 0) {
				p.NoteFile(realPath(path))
			}
		}
	}
	paths := slices.Clone(s.found)
	s.mu.Lock()
	paths = append(paths, s.noted...)
	s.mu.Unlock()
	p.mu.RLock()
	defer p.mu.RUnlock()
	for rule := range p.rules(work) {
		if kind, path := rule.Split(); kind == string(Read) || kind == "token" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// secretFilesIn looks at the names of a folder's first entries, or of all if their number is zero.
func secretFilesIn(dir string, entries int) (paths []string) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(entries)
	for _, name := range names {
		if secrets.NamingOf(name) != secrets.Ordinary {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// ShowsSecrets reports whether the user lets work see the values in a file of secrets.
func (p *Policy) ShowsSecrets(work Asker, path string) bool {
	at, guard := deepest(place{}, p.places(), path), path
	if at.kind == credential {
		guard = at.path
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	return at.kind != smithSecret && (p.config.Off || p.grantCovers(work, Read, path, guard))
}

// topLevels of a project are searched whatever its size, and ignoredEntries is how much of an ignored folder is.
const topLevels, ignoredEntries = 4, 1000

// searchProject also says when the next search is due, and how many folders it has found.
func (p *Policy) searchProject(ctx context.Context, urgent <-chan struct{}) (
	paths []string, next time.Time, folders int,
) {
	began := time.Now()
	if p.holdsHome(p.config.Root) {
		return nil, began.Add(shortestPause), 0
	}
	wanted := func(name string) bool { return secrets.NamingOf(name) != secrets.Ordinary }
	var mu sync.Mutex
	visit := func(entry search.Entry) (enter bool) {
		mu.Lock()
		defer mu.Unlock()
		if entry.Type.IsDir() {
			folders++
		} else if wanted(entry.Name) {
			paths = append(paths, entry.Path)
		}
		return entry.Depth < topLevels || folders < limits.SecretFolders
	}
	// Secrets are often kept in an ignored folder. Below its top lie only dependencies and build output, as a rule.
	skipped := func(entry search.Entry) {
		if visit(entry) && entry.Type.IsDir() {
			for _, path := range secretFilesIn(entry.Path, ignoredEntries) {
				visit(search.Entry{Path: path, Name: filepath.Base(path)})
			}
		}
	}
	tree := search.Tree{Root: p.config.Root, Skipped: skipped, Wanted: wanted, Urgent: urgent}
	// What cannot be listed, a command cannot list either.
	_ = search.Walk(ctx, tree, func() search.Visitor { return visit })
	// A folder of certificates must not crowd out .env.
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(int(secrets.NamingOf(b)-secrets.NamingOf(a)), strings.Count(a, "/")-strings.Count(b, "/"),
			strings.Compare(a, b))
	})
	paths = paths[:min(len(paths), limits.SecretFiles)]
	for i, path := range paths {
		paths[i] = realPath(path)
	}
	return paths, time.Now().Add(min(max(searchPause*time.Since(began), shortestPause), longestPause)), folders
}

// credentialFiles are the user's own. Commands cannot read them, but a log or a start-up file may have their values.
func (p *Policy) credentialFiles() (paths []string) {
	var candidates []string
	for _, s := range p.settings() {
		candidates = append(candidates, s.Path)
	}
	for _, at := range p.places() {
		if at.kind >= credential && !Within(at.path, "/etc") && filepath.Ext(at.path) != ".smith" {
			candidates = append(candidates, at.path)
		}
		if file := map[string]string{".aws": "/credentials", "gh": "/hosts.yml"}[filepath.Base(at.path)]; file != "" {
			candidates = append(candidates, at.path+file)
		}
	}
	return slices.DeleteFunc(candidates, func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}
