package links

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"smith.example/smith/internal/frontend/tui/styled"
)

// maxAddress is the longest address that terminals take in a link.
const maxAddress = 2000

// web returns a link to a page, unless the address is cut short or could be read as another host's.
func web(address string) *styled.Link {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil ||
		strings.ContainsAny(address, `\…`) || escape(u.Host) != u.Host || len(escape(address)) > maxAddress {
		return nil
	}
	return &styled.Link{Address: address, URL: escape(address)}
}

// escape leaves only printable ASCII.
func escape(address string) string {
	var out strings.Builder
	for _, b := range []byte(address) {
		if b <= ' ' || b > '~' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// file returns a link to a regular file of the project. Its name may end in :LINE or #LLINE.
func (f *Finder) file(address string) *styled.Link {
	path, place, _ := strings.Cut(strings.Replace(address, "#L", ":", 1), ":")
	if f.Project == "" || path == "" || len(address) > maxAddress || isCode(path) {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Dir, path)
	}
	path = filepath.Clean(path)
	if !within(f.Project, path) {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !staysWithin(f.Project, path) {
		return nil
	}
	link := &styled.Link{Address: address, Path: path}
	link.Line, _ = strconv.Atoi(place[:len(place)-len(strings.TrimLeft(place, "0123456789"))]) // Zero is no line.
	if info.Mode()&0o111 == 0 && f.isDocument(filepath.Ext(path)) {
		link.URL = escape((&url.URL{Scheme: "file", Host: f.Host, Path: path}).String())
	}
	return link
}

// isCode spares the disk a look for most of the words in source code that have a dot.
func isCode(word string) bool {
	return strings.ContainsAny(word, "=,;{}|*") || strings.Contains(word, "(") && !hasExtension(word)
}

func within(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// staysWithin reports whether no symbolic link takes a path out of a folder.
func staysWithin(dir, path string) bool {
	dir, dirErr := filepath.EvalSymlinks(dir)
	path, err := filepath.EvalSymlinks(path)
	return dirErr == nil && err == nil && within(dir, path)
}

// isDocument reports whether desktops only show a file with this extension. A terminal hands a link to the
// desktop, which would run a launcher, an installer, or the scripts of a page.
func (f *Finder) isDocument(extension string) bool {
	switch strings.ToLower(strings.TrimPrefix(extension, ".")) {
	case "c", "cc", "cpp", "cs", "css", "dart", "diff", "ex", "exs", "gif", "go", "h", "hpp", "hs", "ini", "java",
		"jpeg", "jpg", "json", "jsonl", "kt", "lock", "log", "md", "ml", "mod", "patch", "png", "proto", "rs", "rst",
		"scala", "scss", "sql", "sum", "svelte", "swift", "tex", "tf", "toml", "ts", "tsx", "txt", "vue", "yaml",
		"yml", "zig":
		return true
	case "js", "jsx", "lua", "mjs", "php", "py", "rb":
		return !f.RunsScripts
	}
	return false
}

func hasExtension(name string) bool {
	extension := filepath.Ext(name)
	return len(extension) > 1 && !strings.ContainsFunc(extension[1:], func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
