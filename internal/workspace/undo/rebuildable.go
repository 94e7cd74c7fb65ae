package undo

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

// cacheTag begins the file CACHEDIR.TAG in a cache (https://bford.info/cachedir/).
const cacheTag = "Signature: 8a477f597d28d172789f06886806bc55"

// markers returns the names that tools put in the folders that they generate.
func markers() []string {
	return []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "meson-private"}
}

// manifestTable pairs the names of folders with the files that, beside one, show that a tool generates it.
var manifestTable = sync.OnceValue(func() []struct{ folders, files []string } {
	list := strings.Fields
	return []struct{ folders, files []string }{
		{list("node_modules .next .nuxt .svelte-kit .turbo .parcel-cache .angular"), list("package.json")},
		{list("target"), list("Cargo.toml pom.xml build.sbt")},
		{list("build .gradle"), list("build.gradle build.gradle.kts settings.gradle settings.gradle.kts")},
		{list("vendor"), list("composer.lock vendor/modules.txt")},
		{list("_build deps"), list("mix.exs dune-project")},
		{list(".build"), list("Package.swift")},
		{list("Pods"), list("Podfile.lock")},
		{list(".dart_tool"), list("pubspec.yaml")},
		{list(".zig-cache zig-out"), list("build.zig")},
		{list("obj"), list("obj/project.assets.json")},
	}
})

func manifests(folder string) []string {
	for _, row := range manifestTable() {
		if slices.Contains(row.folders, folder) {
			return row.files
		}
	}
	return nil
}

// isGenerated reports whether a marker or a manifest shows a folder to be dependencies, build output or a cache.
func isGenerated(dir string) bool {
	parent, name := filepath.Split(dir)
	isBeside := func(manifest string) bool { return !isAbsent(parent + manifest) }
	if name == "__pycache__" || slices.ContainsFunc(manifests(name), isBeside) {
		return true
	}
	for _, marker := range markers() {
		if statPath("", dir+"/"+marker).exists() {
			isValid := marker != "CACHEDIR.TAG" || files.Head(dir+"/"+marker, int64(len(cacheTag))) == cacheTag
			return isValid && !predatesMarker(dir, marker)
		}
	}
	return isOutDir(files.Head(parent+"tsconfig.json", limits.IgnoreFileBytes), name)
}

// isOutDir reports whether the text of a tsconfig.json sends output to a folder beside it.
func isOutDir(config, name string) bool {
	if !strings.Contains(config, name) {
		return false
	}
	matched, _ := regexp.MatchString(`(?m)^[^/\n]*"outDir"\s*:\s*"(\./)?`+regexp.QuoteMeta(name)+`/?"`, config)
	return matched
}

// markerDelay is how long a tool may take to write its marker, once it has begun to fill a folder.
const markerDelay = 5 * time.Second

// predatesMarker reports whether a folder held something before the tool came, as after `python -m venv .` or
// `cmake .` among someone's files. The marker says nothing about those.
func predatesMarker(dir, marker string) bool {
	since := func(name string) int64 {
		f := statPath("", dir+"/"+name)
		if !f.exists() {
			return math.MaxInt64
		}
		return min(f.Mtim.Nano(), cmp.Or(f.born(), math.MaxInt64)) // a copy may keep only the first
	}
	// CMake writes its marker last, and replaces it at each run.
	began := min(since(marker), since("CMakeFiles")) - int64(markerDelay)
	// An edit can make an old file look new, so the folder's own age counts. Not so a build folder's: people make
	// and empty that themselves.
	if marker != "CMakeCache.txt" && marker != "meson-private" && since(".") < began {
		return true
	}
	entries, _ := readDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return since(e.Name()) < began })
}

// isRebuildable reports whether a folder looks so through no doing of the agent's. The caller does not hold l.mu. It
// passes the tracker's touches, unless it has just flushed them.
func (l *Log) isRebuildable(dir string, pending map[string]*touch) bool {
	return l.looksRebuildable(dir) && !l.agentMadeRebuildable(dir, pending)
}

// looksRebuildable reports whether a folder is generated, is ignored, and has no tracked file.
func (l *Log) looksRebuildable(dir string) bool {
	if dir == l.config.Root || !policy.Within(dir, l.config.Root) || strings.Contains(dir, "/.git/") ||
		!isGenerated(dir) {
		return false
	}
	return l.isIgnored(dir, nil) && !l.folders.isTracked(l.config.Root, dir)
}

// isIgnored reports whether a folder would be ignored if some ignore files held other texts.
func (l *Log) isIgnored(dir string, texts map[string]string) bool {
	tree := search.Tree{Root: l.config.Root, Project: l.config.Root, Excludes: l.config.Excludes(), IgnoreTexts: texts}
	return tree.IgnoresAllIn(dir)
}

// rebuildCache remembers which paths have tracked files, for as long as their index stays the same.
type rebuildCache struct {
	mu      sync.Mutex
	indexes map[string]*trackedPaths
	// untracked maps the two hashes of a change to an index to the folders that it left with no tracked file.
	untracked sync.Map
}

type trackedPaths struct {
	stamp uint64
	// names are those of the index, in order, each after a NUL. A list of strings would take twice the memory.
	names string
}

// isTracked reports whether git tracks a file, or any file in a folder.
func (c *rebuildCache) isTracked(root, path string) bool {
	top := filepath.Dir(path)
	for isAbsent(top + "/.git") {
		if len(top) <= len(root) {
			return false
		}
		top = filepath.Dir(top)
	}
	own, _ := git.Dirs(top + "/.git")
	index := statPath("", realPath(own)+"/index")
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.indexes[top]
	if known == nil || known.stamp != stamp(&index.Stat_t) {
		known = &trackedPaths{stamp: stamp(&index.Stat_t)}
		if file, err := index.openFile(); err == nil {
			known.names = "\x00" + git.IndexNames(file)
			_ = file.Close()
		}
		if c.indexes == nil {
			c.indexes = map[string]*trackedPaths{}
		}
		c.indexes[top] = known
	}
	name := "\x00" + path[len(top)+1:]
	return strings.Contains(known.names, name+"/") || strings.Contains(known.names, name+"\x00")
}

// rebuildFolders is what one command has found out about the folders that it changes.
type rebuildFolders struct {
	// holders maps a folder to the rebuildable one that is or holds it, or to nothing.
	holders map[string]string
	// stale is set if the last call may have made a folder rebuildable.
	stale bool
}

func (f *rebuildFolders) holding(t *tracker, dir string) string {
	if len(dir) <= len(t.log.config.Root) {
		return ""
	}
	holder, known := f.holders[dir]
	if !known {
		if holder = f.holding(t, filepath.Dir(dir)); holder == "" && t.log.isRebuildable(dir, t.touches) {
			holder = dir
		}
		if f.holders == nil {
			f.holders = map[string]string{}
		}
		f.holders[dir] = holder
	}
	return holder
}

func isMarker(path string) bool {
	name := filepath.Base(path)
	return name == ".gitignore" || slices.Contains(markers(), name)
}

// expire is called before each call. A folder that was rebuildable stays so, or removing it would save what comes
// after its marker.
func (f *rebuildFolders) expire(next monitor.Change) {
	if f.stale {
		f.expireAt(".gitignore")
	}
	f.stale = isMarker(next.Path) && next.Kind != monitor.Remove || isMarker(next.To)
}

func (f *rebuildFolders) expireAt(changed string) {
	if !isMarker(changed) {
		return
	}
	for dir, holder := range f.holders {
		if holder == "" {
			delete(f.holders, dir)
		}
	}
}

// readDir lists a folder, following no symlink.
func readDir(path string) ([]fs.DirEntry, error) {
	dir, err := files.OpenDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// eachEntry visits what is in a folder, ignored or not, and in those of its folders that visit enters.
func (l *Log) eachEntry(ctx context.Context, dir string, visit func(*statResult) (enter bool)) error {
	entries, err := readDir(dir)
	if err != nil && !os.IsPermission(err) && !files.IsAbsent(err) {
		return err
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if f := statPath(l.name(path), path); f.exists() && visit(f) && f.isDir() {
			if err := l.eachEntry(ctx, path, visit); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
