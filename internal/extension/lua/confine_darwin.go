package lua

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
)

// seatbelt lets the program start, and then reach no file of the user's and no network.
const seatbelt = `(version 1)
(deny default)
(allow process-exec file-read* file-map-executable (literal (param "SELF")))
(allow file-read* file-map-executable (subpath "/usr/lib") (subpath "/System/Library") (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/System/Cryptexes"))
(allow file-read* (literal "/") (literal "/dev/urandom"))
(allow file-read-metadata)
(allow sysctl-read)
(allow signal process-info* (target self))`

func helperCommand(args []string) (path string, argv []string, err error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return "/usr/bin/sandbox-exec", append([]string{"sandbox-exec", "-p", seatbelt, "-D", "SELF=" + self, self}, args...), err
}

// confine checks that Seatbelt holds, and bounds memory.
func confine(memory uint64) error {
	if _, err := os.ReadDir("/Users"); err == nil {
		return errors.New("the Seatbelt profile has no effect")
	}
	watchMemory(memory)
	return nil
}

// watchMemory checks the heap after every garbage collection, since macOS
// enforces no memory limit. Near the limit, collections follow each other closely.
func watchMemory(memory uint64) {
	runtime.AddCleanup(new([64]byte), func(memory uint64) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(sample); sample[0].Value.Uint64() > memory {
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
		watchMemory(memory)
	}, memory)
}
