package files_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

func tempDir(t testing.TB) string { return check.Must(filepath.EvalSymlinks(t.TempDir())) }

func fileWith(t testing.TB, content string) string {
	path := filepath.Join(tempDir(t), "f")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// wantAlone fails unless the file has the content and is all that its directory holds.
func wantAlone(t *testing.T, path, content string) {
	t.Helper()
	if got, entries := string(
		check.Must(os.ReadFile(path)),
	), check.Must(
		os.ReadDir(filepath.Dir(path)),
	); got != content ||
		len(entries) != 1 {
		t.Errorf("the file has %q, want %q; the directory has %v", got, content, entries)
	}
}

// journal records intents. Its meanwhile runs between an intent and its effect.
type journal struct {
	effects   []session.Effect
	meanwhile func() error
}

func (j *journal) Intend(_ context.Context, intent session.Effect) (func(session.Evidence), error) {
	j.effects = append(j.effects, intent)
	var err error
	if j.meanwhile != nil {
		err = j.meanwhile()
	}
	return func(evidence session.Evidence) { j.effects[len(j.effects)-1].Evidence = evidence }, err
}

func (j *journal) write(path, content string) (files.Changed, error) {
	return files.Change(context.Background(), j, path, func(files.Content) (files.Content, error) {
		return files.NewContent([]byte(content)), nil
	})
}

func hash(content string) string { return files.NewContent([]byte(content)).Hash }

func TestEachChangeIsRecordedFirst(t *testing.T) {
	top := filepath.Join(tempDir(t), "a")
	path := filepath.Join(top, "b", "f")
	j := &journal{meanwhile: func() error { return errors.New("no record") }}
	if _, err := j.write(path, "one"); err == nil || unix.Access(top, unix.F_OK) == nil {
		t.Fatalf("a write without a record gave %v, or made a directory", err)
	}
	j = &journal{}
	for _, content := range []string{"one", "", ""} {
		check.Must(j.write(path, content))
		wantAlone(t, path, content)
	}
	check.Must(
		files.Change(t.Context(), j, path, func(files.Content) (files.Content, error) { return files.Content{}, nil }))
	var want []session.Effect
	for _, hashes := range [][2]string{{"", hash("one")}, {hash("one"), hash("")}, {hash(""), ""}} {
		want = append(want,
			session.Effect{Kind: "write", Target: path, Before: hashes[0], After: hashes[1], Evidence: session.Applied})
	}
	if !slices.Equal(j.effects, want) || unix.Access(path, unix.F_OK) == nil {
		t.Errorf("recorded %+v, or the file is still there", j.effects)
	}
}

func TestAWriteKeepsModeOwnerAndAttributes(t *testing.T) {
	for _, mode := range []fs.FileMode{0o755, 0o600, 0o666, 0o750 | fs.ModeSetuid} {
		path := fileWith(t, "old")
		_ = os.Chown(path, 1234, 5678) // as root
		check.NoError(t, os.Chmod(path, mode))
		hasAttribute := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
		before := check.Must(os.Stat(path)).Sys().(*syscall.Stat_t)
		check.Must(new(journal).write(path, "new"))
		after := check.Must(os.Stat(path)).Sys().(*syscall.Stat_t)
		if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid {
			t.Errorf("%+v became %+v", before, after)
		}
		if size, err := unix.Getxattr(path, "user.note", nil); hasAttribute && size != 4 {
			t.Errorf("the attribute is gone: %v", err)
		}
	}
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	if os.Getuid() == 0 {
		// Root may write any file, but not from a user namespace that maps no user.
		if exec.Command("unshare", "-U", "true").Run() != nil {
			t.Skip("cannot give up root's privileges")
		}
		if out, err := exec.Command("unshare", "-U", os.Args[0], "-test.run=^"+t.Name()+"$").
			CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	path := fileWith(t, "old")
	check.NoError(t, os.Chmod(path, 0o444))
	if _, err := new(journal).write(path, "new"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	wantAlone(t, path, "old")
}

func TestAWriteDoesNotPassThroughAHardLink(t *testing.T) {
	elsewhere := fileWith(t, "old")
	path := filepath.Join(tempDir(t), "link")
	check.NoError(t, os.Link(elsewhere, path))
	if changed := check.Must(new(journal).write(path, "new")); changed.OtherLinks != 1 {
		t.Errorf("%d other links", changed.OtherLinks)
	}
	wantAlone(t, elsewhere, "old")
	wantAlone(t, path, "new")
}

func TestASaveDuringTheWriteWins(t *testing.T) {
	for _, path := range []string{fileWith(t, "old"), filepath.Join(tempDir(t), "absent")} {
		j := &journal{meanwhile: func() error { return os.WriteFile(path, []byte("own"), 0o644) }}
		if _, err := j.write(path, "new"); !errors.Is(err, files.ErrChanged) ||
			j.effects[0].Evidence != session.NotApplied {
			t.Errorf("got %v and %+v", err, j.effects)
		}
		wantAlone(t, path, "own")
	}
}

func TestASymlinkSwappedInLeadsNowhere(t *testing.T) {
	outside := fileWith(t, "old")
	for swapped, target := range map[string]string{"dir": filepath.Dir(outside), "dir/f": outside} {
		root := tempDir(t)
		path := root + "/dir/f"
		check.Must(new(journal).write(path, "old"))
		j := &journal{meanwhile: func() error {
			check.NoError(t, os.RemoveAll(filepath.Join(root, swapped)))
			return os.Symlink(target, filepath.Join(root, swapped))
		}}
		if _, err := j.write(path, "new"); err == nil {
			t.Errorf("wrote through %s", swapped)
		}
		if _, err := files.Read(path); err == nil {
			t.Errorf("read through %s", swapped)
		}
		wantAlone(t, outside, "old")
	}
}

func TestParallelChangesAllLand(t *testing.T) {
	path := fileWith(t, "")
	var writers sync.WaitGroup
	for range 16 {
		writers.Go(func() {
			check.Must(files.Change(t.Context(), new(journal), path, func(before files.Content) (files.Content, error) {
				return files.NewContent(append(slices.Clone(before.Data), 'x')), nil
			}))
		})
	}
	writers.Wait()
	wantAlone(t, path, strings.Repeat("x", 16))
}

func TestOnlyRegularFilesOfLimitedSizeAreOpened(t *testing.T) {
	dir, huge := tempDir(t), fileWith(t, "")
	check.NoError(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	check.NoError(t, os.Truncate(huge, limits.WholeFileBytes+1))
	for path, want := range map[string]error{
		dir + "/pipe": files.ErrSpecial, "/dev/null": files.ErrSpecial, dir: files.ErrDirectory,
		huge:            files.ErrTooLarge,
		dir + "/pipe/f": unix.ENOTDIR,
	} {
		if _, err := files.Read(path); !errors.Is(err, want) {
			t.Errorf("reading %s: %v", path, err)
		}
		if _, err := files.Change(
			t.Context(), new(journal), path, func(same files.Content) (files.Content, error) { return same, nil },
		); !errors.Is(
			err,
			want,
		) {
			t.Errorf("changing %s: %v", path, err)
		}
	}
}

func TestAFullDiskLeavesTheOldContent(t *testing.T) {
	dir := os.Getenv("SMALL_DISK")
	if dir == "" {
		const mount = `mount -t tmpfs -o size=64k tmpfs "$SMALL_DISK" && exec "$@"`
		onSmallDisk := func(command ...string) ([]byte, error) {
			cmd := exec.Command("unshare", append([]string{"-Urm", "sh", "-c", mount, "sh"}, command...)...)
			cmd.Env = append(os.Environ(), "SMALL_DISK="+tempDir(t))
			return cmd.CombinedOutput()
		}
		if _, err := onSmallDisk("true"); err != nil {
			t.Skip("cannot mount a small disk in a user namespace")
		}
		if out, err := onSmallDisk(os.Args[0], "-test.run=^"+t.Name()+"$"); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	old := strings.Repeat("o", 40<<10)
	check.Must(new(journal).write(dir+"/f", old))
	for _, path := range []string{dir + "/f", dir + "/new/dir/f"} {
		j := new(journal)
		if _, err := j.write(path, old+"!"); !errors.Is(err, unix.ENOSPC) ||
			j.effects[0].Evidence != session.NotApplied {
			t.Errorf("got %v and %+v", err, j.effects)
		}
		wantAlone(t, dir+"/f", old)
	}
}

func TestReconcile(t *testing.T) {
	for now, want := range map[string]session.Evidence{"old": session.NotApplied, "new": session.Applied,
		"other": session.Unknown} {
		intent := session.Effect{
			Kind:   files.EffectKind,
			Target: fileWith(t, now),
			Before: hash("old"),
			After:  hash("new"),
		}
		leftover := filepath.Join(filepath.Dir(intent.Target), files.TemporaryPrefix(intent)+"ABCDEFGH")
		check.NoError(t, os.WriteFile(leftover, []byte("ne"), 0o600))
		if got := files.Reconcile(intent); got != want {
			t.Errorf("with %q in the file: %s", now, got)
		}
		wantAlone(t, intent.Target, now)
	}
	intent := session.Effect{Kind: files.EffectKind, Target: tempDir(t) + "/never/made", After: hash("new")}
	if got := files.Reconcile(intent); got != session.NotApplied {
		t.Errorf("a file that was never made: %s", got)
	}
	if intent.Kind = "exec"; files.Reconcile(intent) != session.Unknown {
		t.Error("a command was reconciled")
	}
}
