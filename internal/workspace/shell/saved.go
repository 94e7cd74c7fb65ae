package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"smith.example/smith/internal/limits"
)

// savedOutput is the file for the start of a long output. It is made at the
// first write. If the disk is full it holds less, and the command continues.
type savedOutput struct {
	dir    string
	file   *os.File
	size   int64
	failed bool
}

func (s *savedOutput) hasRoom() bool {
	return s != nil && s.dir != "" && !s.failed && s.size < limits.SavedOutputBytes
}

func (s *savedOutput) write(data []byte) {
	if !s.hasRoom() {
		return
	}
	var err error
	if s.file == nil {
		prune(s.dir)
		if err = os.MkdirAll(s.dir, 0o700); err == nil {
			s.file, err = os.CreateTemp(s.dir, "*.log")
		}
	}
	if err == nil {
		var n int
		n, err = s.file.Write(data[:min(int64(len(data)), limits.SavedOutputBytes-s.size)])
		s.size += int64(n)
	}
	s.failed = err != nil
}

func (s *savedOutput) close() (path string, size int64) {
	if s.file == nil || s.file.Close() != nil {
		return "", 0
	}
	return s.file.Name(), s.size
}

// prune deletes old outputs, and makes room for one more.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	total := int64(limits.SavedOutputBytes)
	for _, file := range files {
		total += file.Size()
		if total > limits.SavedOutputTotalBytes || time.Since(file.ModTime()) > limits.SavedOutputAge {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// Save keeps data among the saved outputs in dir, and returns its path, or "" if it cannot.
func Save(dir string, data []byte) string {
	saved := savedOutput{dir: dir}
	saved.write(data)
	if path, _ := saved.close(); !saved.failed {
		return path
	}
	return ""
}
