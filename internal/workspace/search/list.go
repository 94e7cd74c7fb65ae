package search

import (
	"io/fs"
	"slices"
	"strings"
)

// Listed is a name in a directory.
type Listed struct {
	Name string
	// Type has the type bits alone.
	Type fs.FileMode
}

// List reads the entries of a directory that has just been opened, in the order of their names.
func List(dir int) ([]Listed, error) { return listSome(dir, nil) }

// listSome leaves out the files that wanted refuses. It keeps those that begin with a dot, since the walk needs them.
func listSome(dir int, wanted func(name string) bool) ([]Listed, error) {
	entries, err := readDir(dir, func(name string, kind fs.FileMode) bool {
		return wanted == nil || kind.IsDir() || name[0] == '.' || wanted(name)
	})
	slices.SortFunc(entries, func(a, b Listed) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}
