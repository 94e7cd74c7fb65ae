package isolate

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"smith.example/smith/internal/subprocess"
)

// seatbelt lets the program start, and then reach no file of the user's and no network.
const seatbelt = `(version 1)
(deny default)
(allow process-exec file-read* file-map-executable (literal (param "SELF")))
(allow file-read* file-map-executable (subpath "/usr/lib") (subpath "/System/Library")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/System/Cryptexes"))
(allow file-read* (literal "/") (literal "/dev/urandom"))
(allow file-read-metadata)
(allow sysctl-read)
(allow signal process-info* (target self))`

// maxRSSUnit is how many bytes getrusage counts as one.
const maxRSSUnit = 1

// confineCommand has the process start under Seatbelt.
func confineCommand(cmd *exec.Cmd) error {
	self, err := filepath.EvalSymlinks(cmd.Path)
	cmd.Path = "/usr/bin/sandbox-exec"
	cmd.Args = append([]string{"sandbox-exec", "-p", seatbelt, "-D", "SELF=" + self, self}, cmd.Args[1:]...)
	return err
}

// confine checks that Seatbelt holds, and limits memory.
func confine(memory uint64) error {
	if _, err := os.ReadDir("/Users"); err == nil {
		return errors.New("the Seatbelt profile has no effect")
	}
	subprocess.WatchMemory(memory, "out of memory") // macOS enforces no limit
	return nil
}
