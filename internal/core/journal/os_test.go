package journal_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/crashfs"
)

func TestEveryFileSystemKeepsTheContract(t *testing.T) {
	for name, fsys := range map[string]journal.FS{"os": journal.OS(), "memory": journal.Memory(),
		"crashfs": crashfs.New(1).Start(nil)} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			dir := filepath.Join(root, "new", "deeper")
			path := filepath.Join(dir, "b")
			w := create(t, fsys, path)
			commit(t, w, "one")
			if _, err := journal.Create(fsys, path, nil); !errors.Is(err, fs.ErrExist) {
				t.Errorf("creating twice: %v", err)
			}
			for path, want := range map[string]fs.FileMode{path: 0o600, dir: fs.ModeDir | 0o700} {
				if info, err := fsys.Stat(path); err != nil || info.Mode() != want {
					t.Errorf("Stat(%s) = %v, %v", path, info, err)
				}
			}
			check.NoError(t, observe(t, fsys, path).Close()) // which must not drop the lock
			expectLocked(t, fsys, path, os.Getpid())
			check.NoError(t, w.Close())
			expectFree(t, fsys, path)

			check.NoError(t, fsys.Rename(path, filepath.Join(root, "new", "a")))
			create(t, fsys, filepath.Join(dir, "c"))
			entries, err := fsys.ReadDir(filepath.Dir(dir))
			if got := fmt.Sprint(entries); err != nil || got != "[- a d deeper/]" {
				t.Errorf("ReadDir = %s, %v", got, err)
			}
			check.NoError(t, fsys.Remove(filepath.Join(root, "new", "a")))
			if _, err := journal.Open(fsys, filepath.Join(root, "new", "a")); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("opening a removed file: %v", err)
			}
		})
	}
}

func expectLocked(t *testing.T, fsys journal.FS, path string, pid int) {
	t.Helper()
	_, _, err := journal.OpenWriter(fsys, path)
	if locked, ok := errors.AsType[*journal.LockedError](err); !ok || locked.PID != pid ||
		!observe(t, fsys, path).Writing() {
		t.Errorf("a second writer got %v, want a refusal naming %d", err, pid)
	}
}

func expectFree(t *testing.T, fsys journal.FS, path string) {
	t.Helper()
	if observe(t, fsys, path).Writing() {
		t.Error("the file is still being written")
	}
	w, _, err := journal.OpenWriter(fsys, path)
	check.NoError(t, err)
	check.NoError(t, w.Close())
}

// childDir holds the directory to work in when a test runs again as its own child.
const childDir = "JOURNAL_TEST_DIR"

func TestTheLockNamesItsProcessAndDiesWithIt(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		commit(t, create(t, journal.OS(), dir+"/one"), "held")
		fmt.Println("locked")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childDir+"="+dir)
	_, err := child.StdinPipe()
	check.NoError(t, err)
	out, err := child.StdoutPipe()
	check.NoError(t, err)
	check.NoError(t, child.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "locked\n" {
		t.Fatalf("the child said %q", line)
	}
	expectLocked(t, journal.OS(), dir+"/one", child.Process.Pid)
	check.NoError(t, child.Process.Kill())
	_ = child.Wait()
	expectFree(t, journal.OS(), dir+"/one")
}

func TestAFullDiskRejectsAndTheWriterContinuesOnceThereIsRoom(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		dir = t.TempDir()
		onSmallDisk := []string{"-rm", "sh", "-c", `mount -t tmpfs -o size=256k tmpfs "$0" && exec "$@"`, dir}
		if out, err := exec.Command("unshare", append(onSmallDisk, "true")...).CombinedOutput(); err != nil {
			t.Skipf("no small disk can be mounted in a user namespace: %v %s", err, out)
		}
		child := exec.Command("unshare", append(onSmallDisk, os.Args[0], "-test.run=^"+t.Name()+"$")...)
		child.Env = append(os.Environ(), childDir+"="+dir)
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	check.NoError(t, os.WriteFile(dir+"/filler", make([]byte, 128<<10), 0o600))
	w := create(t, journal.OS(), dir+"/one")
	var frames []journal.Frame
	payload := strings.Repeat("x", 5000)
	for {
		f, err := w.Append([]byte(payload), false)
		if errors.Is(err, journal.ErrRejected) && errors.Is(err, syscall.ENOSPC) {
			break
		}
		check.NoError(t, err)
		frames = append(frames, f)
	}
	check.NoError(t, os.Remove(dir+"/filler"))
	frames = append(frames, commit(t, w, payload))
	expect(t, observe(t, journal.OS(), dir+"/one").Frames(1), frames...)
}
