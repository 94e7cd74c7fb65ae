package git

import (
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"smith.example/smith/internal/limits"
)

// PackedRef returns the value that a git directory's packed-refs gives a ref, or "".
func PackedRef(dir, ref string) string {
	for line := range strings.Lines(readUpTo(dir+"/packed-refs", limits.WholeFileBytes)) {
		if value, found := strings.CutSuffix(strings.TrimSpace(line), " "+ref); found {
			return value
		}
	}
	return ""
}

// ReflogLine says that a ref was set to a commit.
type ReflogLine struct {
	Commit string
	// Time is in Unix seconds.
	Time    int64
	Message string
}

// ParseReflog passes over lines that are not "OLD NEW NAME <EMAIL> TIME ZONE", a tab and a message.
func ParseReflog(text string) (lines []ReflogLine) {
	for line := range strings.Lines(text) {
		head, message, _ := strings.Cut(strings.TrimRight(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) >= 4 {
			seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
			lines = append(lines, ReflogLine{fields[1], seconds, message})
		}
	}
	return lines
}

// Pushes lists the pushes that the logs of a git directory's remote-tracking branches record.
func Pushes(dir string) (pushes []ReflogLine) {
	_ = filepath.WalkDir(dir+"/logs/refs/remotes", func(path string, _ fs.DirEntry, _ error) error {
		for _, line := range ParseReflog(readUpTo(path, limits.WholeFileBytes)) {
			if line.Message == "update by push" {
				pushes = append(pushes, line)
			}
		}
		return nil
	})
	return pushes
}
