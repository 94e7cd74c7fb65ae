package gitguard

import (
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/monitor"
)

// hasWriter reports whether a file that a call has opened may still be written through a descriptor.
func hasWriter(path string, call *monitor.Call) bool {
	file, err := files.Open(path)
	if err != nil {
		return read(path).isFile() && call.CommandAlive()
	}
	defer file.Close()
	writer, known := files.HasWriter(int(file.Fd()))
	return writer || !known && call.CommandAlive()
}
