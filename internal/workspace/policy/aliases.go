package policy

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// mounted says that the folder root of a device shows at point.
type mounted struct{ device, root, point string }

// mountTable is in the order of mounting.
type mountTable []mounted

func readMounts() mountTable {
	if runtime.GOOS == "darwin" { // its firmlinks show the data volume twice
		return mountTable{{"data", "/", "/"}, {"data", "/", "/System/Volumes/Data"}}
	}
	data, _ := os.ReadFile("/proc/self/mountinfo")
	var table mountTable
	for line := range strings.Lines(string(data)) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
			table = append(table, mounted{fields[2], unescapeOctal(fields[3]), unescapeOctal(fields[4])})
		}
	}
	return table
}

// unescapeOctal reads a path in which the kernel has written spaces and the like as \040.
func unescapeOctal(text string) string {
	before, after, found := strings.Cut(text, `\`)
	if !found || len(after) < 3 {
		return text
	}
	code, _ := strconv.ParseUint(after[:3], 8, 8)
	return before + string([]byte{byte(code)}) + unescapeOctal(after[3:])
}

// holding returns the mount that shows at a path.
func (t mountTable) holding(path string) (best mounted) {
	for _, m := range t {
		if len(m.point) >= len(best.point) && Within(path, m.point) {
			best = m
		}
	}
	return best
}

// aliases lists the other paths at which a file, or a part of a folder, shows.
func (t mountTable) aliases(path string) (found []string) {
	own := t.holding(path)
	onDevice := filepath.Join(own.root, path[len(own.point):])
	for _, m := range t {
		alias := m.point
		switch {
		case m.device != own.device || m == own:
			continue
		case Within(onDevice, m.root):
			alias = filepath.Join(m.point, onDevice[len(m.root):])
		case !Within(m.root, onDevice):
			continue
		}
		if t.holding(alias) == m && !Within(alias, path) {
			found = append(found, alias)
		}
	}
	return found
}

// aliasPlaces hides what is hidden under every other mount of it too, such as the one that WSL makes of its disk.
func aliasPlaces(known []place) (places []place) {
	table := readMounts()
	for _, at := range known {
		if at.kind < sockets || at.path == "/proc" || at.path == "/dev" {
			continue
		}
		for _, alias := range table.aliases(at.path) {
			// What was opened inside a hidden place stays open, and so does a plain file such as resolv.conf.
			opened := slices.ContainsFunc(known, func(o place) bool { return o.kind < sockets && o.path == alias })
			// A file that is masked by /dev/null does not make that device secret.
			if kind := typeOf(alias); !opened && kind&os.ModeDevice == 0 && (at.kind != sockets || !kind.IsRegular()) {
				places = append(places, place{path: alias, kind: at.kind})
			}
		}
	}
	return places
}

func typeOf(path string) os.FileMode {
	info, err := os.Lstat(path)
	if err != nil {
		return os.ModeIrregular
	}
	return info.Mode().Type()
}

// programPlaces keeps readable the programs on PATH that lie among sockets, where version managers such as fnm put
// them. The same goes for the symlinks there that lead to programs.
func (p *Policy) programPlaces(known []place) (places []place) {
	amongSockets := func(path string) bool { return deepest(place{}, known, path).kind == sockets }
	for _, entry := range filepath.SplitList(p.Getenv("PATH")) {
		if !filepath.IsAbs(entry) || !amongSockets(filepath.Clean(entry)) {
			continue
		}
		dir := "/"
		for name := range strings.SplitSeq(entry, "/") {
			next := filepath.Join(dir, name)
			if dir = realPath(next); dir != next && amongSockets(next) {
				places = append(places, place{path: next, kind: outside, link: true})
			}
		}
		if amongSockets(dir) {
			places = append(places, place{path: dir, kind: outside})
			if filepath.Base(dir) == "bin" {
				places = append(places, place{path: filepath.Dir(dir) + "/lib", kind: outside})
			}
		}
	}
	return places
}
