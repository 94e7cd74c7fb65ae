package undo_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
)

// playTrick is a command that a shell line cannot be.
func playTrick(role string, args []string) error {
	switch role {
	case "undumpable":
		return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), os.Remove(args[0]))
	case "full":
		return playFullDisk(args[0], args[1])
	case "io_uring":
		if _, err := raw(unix.SYS_IO_URING_SETUP, 1, 0); !errors.Is(err, unix.ENOSYS) {
			return fmt.Errorf("io_uring_setup gave %w", err)
		}
		return nil
	}
	return errors.New("no such role: " + role)
}

func smallIsLarge(c *undo.Config) { c.LargeBytes = 1000 }

func TestIgnoredFilesComeBackAndUntouchedOnesAreNeverCopied(t *testing.T) {
	a := monitored(t)
	a.put(".gitignore", "*.sqlite3\ndata\n.env\nbuild\n")
	a.put(".ignore", "vendored\n")
	for name := range strings.FieldsSeq("db.sqlite3 data/raw/a.csv config/.env vendored/work.c build/notes") {
		a.put(name, "the only "+name)
	}
	a.put("other/.env", "hunter2")
	a.roundTrip(`: >db.sqlite3; find data -type f -delete; x=rm; $x -rf config build; sed -i s/only/x/ vendored/work.c`)
	if bytes.Contains(a.stored(), []byte("hunter2")) {
		t.Error("the store has a file that nothing touched")
	}
}

func TestLargeFilesComeBackAndAreCopiedOnlyIfOverwritten(t *testing.T) {
	a := monitored(t, smallIsLarge)
	for _, name := range []string{"deleted", "dir/moved", "renamed", "chmodded"} {
		a.put(name, name+noise(1<<20))
	}
	a.roundTrip("rm deleted; mv dir other; mv renamed x; chmod 600 chmodded; cat x chmodded >new")
	if info, err := os.Stat(a.segment()); err != nil || info.Size() > 50_000 {
		t.Errorf("the segment is %v, %v", info.Size(), err)
	}
	a.roundTrip("mv renamed x; echo >>x; mv dir/moved y; rm y; mv deleted $TMPDIR; chmod 600 chmodded; : >chmodded")
	ids := []string{a.run("mv renamed x"), a.write("x", "by the tool"), a.run("mv dir other"), a.run(": >other/moved")}
	a.whole(a.undo(ids...))
	says(t, a.user("cat renamed dir/moved | wc -c"), fmt.Sprint(2<<20+16))
}

func TestAFileOverFortyMiBComesBack(t *testing.T) {
	a := monitored(t)
	a.user("truncate -s 40M one two; echo end >>one; echo end >>two; cksum one two >$TMPDIR/sums")
	a.whole(a.undo(a.run("rm one; echo x >two")))
	a.user("cksum one two | cmp - $TMPDIR/sums")
}

func TestTheStoreGrowsWithTheChangeAndNotTheFile(t *testing.T) {
	a := monitored(t)
	const size = 3 << 20
	a.put("big", noise(size))
	before := a.disk()
	var ids []string
	for i := range 10 {
		change := fmt.Sprintf("printf xy | dd of=big bs=1 seek=%d conv=notrunc", i*size/10)
		if i%2 == 0 { // which also shifts all that follows
			change = "(echo; cat big) >new; mv new big"
		}
		ids = append(ids, a.run(change))
	}
	a.exit()
	if stored := a.storeSize(); stored > size*3/2 {
		t.Errorf("the store has %d bytes", stored)
	}
	a = a.restarted()
	a.whole(a.undo(ids...))
	a.must(differ("the undo", a.disk(), before))
}

func TestALargeFileDoesNotPushOutASourceEdit(t *testing.T) {
	a := monitored(t, func(c *undo.Config) { c.MaxBytes = 400 << 10 })
	a.put("source", "old")
	a.put("big", noise(1<<20))
	edit := a.write("source", "new")
	a.whole(a.undo(edit, a.run(": >big"), a.run("touch later")))
	says(t, a.user("cat source; wc -c <big"), "old1048576")
}

func TestAMovedFolderGoesBackWhole(t *testing.T) {
	a := monitored(t)
	a.user(`mkdir -p app/node_modules/x app/logs; cd app; git init -q
		echo 'node_modules logs' | tr ' ' '\n' >.gitignore
		echo {} >package.json; echo dependency >node_modules/x/index.js; echo log >logs/today; mkfifo pipe
		git add .; git commit -qm first`)
	a.roundTrip("mv app web; echo more >>web/logs/today")
	if bytes.Contains(a.stored(), []byte("dependency")) {
		t.Error("the dependencies were copied")
	}
}

func TestCallsThatFailChangeNothing(t *testing.T) {
	a := monitored(t)
	for _, name := range []string{"from/a", "to/a", "file"} {
		a.put(name, name)
	}
	id := a.run("! mv -T from to; ! rmdir to file; ! mkdir file; ! ln file to/a; ! mv -T from file; stat -c %h file")
	if result := a.whole(a.undo(id)); len(result.Files) > 0 {
		t.Errorf("undo found %+v", result)
	}
	says(t, a.user("stat -c %h file"), "1")
}

func TestWhatTheUserDoesDuringACommandStays(t *testing.T) {
	a := monitored(t)
	a.put("both", "1\n2\n3\n4\n5\n")
	a.put("theirs", "old")
	id := a.runWhile("sed -i s/1/one/ both; touch made; pause; sed -i s/3/three/ both", func() {
		a.settle()
		a.user("sed -i s/5/five/ both; printf new >theirs; printf mine >mine")
	})
	a.whole(a.undo(id))
	a.has("both=1\n2\n3\n4\nfive\n", "mine=mine", "theirs=new")
}

func TestAnotherSessionsWorkStays(t *testing.T) {
	a := monitored(t)
	otherSmith, sameSmith := a.restarted(), *a
	sameSmith.project = &project{Log: a.Log, t: t, config: a.config}
	var others []string
	id := a.runWhile("echo a >a; pause; echo b >b", func() {
		others = []string{otherSmith.run("printf c >c"), otherSmith.write("d", "d"), sameSmith.run("printf e >e")}
	})
	a.whole(a.undo(id))
	a.has("c=c", "d=d", "e=e")
	a.whole(a.undo(others...))
	a.has()
}

func TestADatabaseThatIsOpenIsLeftAndCanBeUndoneLater(t *testing.T) {
	a := monitored(t)
	a.put("db", "old")
	a.put("db-wal", "old")
	id := a.run("printf new >db; printf new >db-wal; touch other")
	server, err := os.OpenFile(a.path("db-wal"), os.O_RDWR, 0)
	a.must(err)
	result := a.restore(undo.RestoreRequest{Span: undo.Span{Revert: []string{id}}, Force: true})
	says(t, result, "db-wal Action:left Reason:another process has it open",
		"db Action:left Reason:it goes with db-wal")
	a.has("db=new", "db-wal=new")
	closeEverywhere(server)
	a.whole(a.undo(id))
	a.has("db=old", "db-wal=old")
}

// closeEverywhere returns once no child that another test is starting has the file either.
func closeEverywhere(file *os.File) {
	_ = file.Close()
	syscall.ForkLock.Lock()
	syscall.ForkLock.Unlock() //nolint:staticcheck // it only waits
}

func TestAWriteThroughAHardLinkIsUndoneAtEveryName(t *testing.T) {
	a := monitored(t)
	a.user("printf old >../tmp/outside; ln ../tmp/outside a; printf old >b; ln b c")
	a.roundTrip("printf new >a; printf new >b; rm b")
	says(t, a.user("cat ../tmp/outside"), "old")
	a.roundTrip("printf new >$TMPDIR/outside")
	a.roundTrip("truncate -s 9M a")
}

func TestWhatABackgroundProcessWritesBelongsToItsCommand(t *testing.T) {
	a := monitored(t)
	a.put("notes", "precious")
	a.user("mkfifo ../tmp/go ../tmp/done")
	started := a.run(`(setsid sh -c 'exec 3>log; read _ <$TMPDIR/go; rm notes
		echo late >&3; exec 3>&- >$TMPDIR/done' &) >/dev/null 2>&1`)
	later := a.run("echo >$TMPDIR/go; cat $TMPDIR/done; printf later >later")
	a.whole(a.undo(started))
	a.has("later=later", "notes=precious")
	a.whole(a.undo(later))
}

func TestAFolderThatCanBeMadeAgainIsNamedAndNotCopied(t *testing.T) {
	a := monitored(t)
	a.user(`git init -q; printf 'node_modules\n__pycache__\nbuild\ndist\ntarget\n' >.gitignore; echo {} >package.json
		echo '{"compilerOptions": {"outDir": "./dist"}}' >tsconfig.json; touch Cargo.toml
		for d in node_modules dist build target; do mkdir $d; echo "old $d" >$d/file; done; git add -f target`)
	result := a.whole(a.undo(a.run(`rm -r node_modules/* dist/* build/* target/*; printf %sency depend >node_modules/new
		mkdir -p env/bin; touch env/pyvenv.cfg; echo '*' >env/.gitignore; echo python >env/bin/python
		mkdir -p pkg/__pycache__; touch pkg/a.py pkg/__pycache__/a.pyc`)))
	says(t, result, "Rebuildable:[dist/ env/ node_modules/]")
	says(t, a.user("cat build/file target/file env/bin/python; ls . env"),
		"old build\nold target\npython\n", "pyvenv.cfg")
	a.user("test ! -e pkg")
	stored := a.stored()
	if bytes.Contains(stored, []byte("dependency")) || bytes.Contains(stored, []byte("old node")) {
		t.Error("the dependencies were copied")
	}
}

// pip upgrades a package by moving its files aside, and Python then compiles the new ones.
func TestBytecodeThatWasMadeAgainDoesNotMakeAnUndoPartial(t *testing.T) {
	a := monitored(t)
	a.user(`git init -q; echo __pycache__ >.gitignore; mkdir -p __pycache__ pkg/__pycache__
		echo old | tee pkg/a.py pkg/__pycache__/a.pyc __pycache__/b.pyc`)
	upgrade := a.run(`mv pkg aside; mv __pycache__/b.pyc $TMPDIR; mkdir -p pkg/__pycache__
		echo new | tee pkg/a.py pkg/__pycache__/a.pyc __pycache__/b.pyc; rm -r aside $TMPDIR/b.pyc`)
	a.whole(a.undo(upgrade, a.run("echo newer | tee pkg/__pycache__/c.pyc __pycache__/b.pyc")))
	a.sees("cat pkg/a.py", "old\n")
}

func TestWhatCannotBeSavedIsAskedAboutFirst(t *testing.T) {
	a := monitored(t, smallIsLarge, func(c *undo.Config) { c.Reserve = 1 << 60 })
	a.put("big", noise(1<<20))
	for _, line := range []string{": >big", "rm big", "echo >$TMPDIR/x; mv $TMPDIR/x big"} {
		says(t, a.try(t.Context(), shell.Command{Line: line}).Denials,
			"big, which undo cannot save", "--allow run:without-undo")
		says(t, a.user("wc -c <big"), "1048576")
	}
	if size := a.storeSize(); size > 10_000 {
		t.Errorf("the store took %d bytes of a full disk", size)
	}
	a.answer, a.dialogs = policy.AllowOnce, nil
	says(t, a.undo(a.run("rm big")), "big could not be saved: the disk is nearly full")
	says(t, a.dialogs, "`set -e;", "is about to destroy big")
}

func TestIOURingIsRefusedAnd32BitCallsAreSeen(t *testing.T) {
	a := monitored(t)
	a.run("$SELF io_uring")
	a.put("a", "old")
	// An i386 program: unlink("a"), exit(0).
	const base, headers = 0x10000, 84
	code := binary.LittleEndian.AppendUint32([]byte("\xb8\x0a\x00\x00\x00\xbb"), base+headers+21)
	code = append(code, "\xcd\x80\xb8\x01\x00\x00\x00\x31\xdb\xcd\x80a\x00"...)
	size := uint32(headers + len(code))
	program, _ := binary.Append([]byte("\x7fELF\x01\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00"), binary.LittleEndian,
		[]uint32{2 | 3<<16, 1, base + headers, 52, 0, 0, 52 | 32<<16, 1, 0, 1, 0, base, base, size, size, 5, 0x1000})
	a.put("../tmp/unlink", string(append(program, code...)))
	a.user("chmod +x ../tmp/unlink")
	if runtime.GOARCH == "amd64" && exec.Command(a.path("../tmp/unlink")).Run() == nil { // the kernel can run it
		a.roundTrip("$TMPDIR/unlink; test ! -e a")
	}
}

func TestPermissions(t *testing.T) {
	for name, options := range map[string]sandbox.Options{"namespaces": {}, "plain": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAgent(t, options)
			a.put("a", "old")
			a.put("closed/a", "old")
			// Only root may read the memory of such a process, so the walk takes over.
			a.roundTrip("touch first; $SELF undumpable a; touch last")
			a.user("chmod 555 closed")
			a.roundTrip("chmod 755 closed; mv closed/a closed/b; chmod 555 closed")
			a.user("chmod 755 closed; chmod 0 a")
			a.whole(a.undo(a.run("rm -f a")))
			says(t, a.user("stat -c %a a; chmod 600 a; cat a"), "0\nold")

			a.user("mkdir -p ../home/data; chmod 555 ../home/data")
			a.config.Store = a.path("../home/data/undo")
			a = a.restarted()
			a.whole(a.undo(a.write("a", "new"), a.run("rm a")))
			a.has("a=old", "closed/a=old")
		})
	}
}

// After a power cut, a link may be all there is to show of a removal.
func TestWhatOnlyALinkHoldsComesBack(t *testing.T) {
	a := monitored(t)
	a.put("dir/a b%", "precious")
	id := a.run("true")
	a.exit()
	held := strings.TrimSuffix(a.segment(), "log") + "held"
	a.must(os.Mkdir(held, 0o700))
	a.must(os.Rename(a.path("dir/a b%"), fmt.Sprintf("%s/%s %x dir%%2Fa%%20b%%25", held, id, time.Now().UnixNano())))
	a = a.restarted()
	a.whole(a.undo(id))
	a.has("dir/a b%=precious")
	a.user("test ! -e " + held)
}

// Otherwise a kill just after the removal would leave a link that looks like the trace of a lost record.
func TestACommandIsRecordedInASegmentBeforeItsFirstLinkThere(t *testing.T) {
	a := monitored(t)
	a.put("large", noise(10_000))
	a.put("removed", "x")
	a.run(": >large")
	a.exit()
	largest, err := os.Open(a.segment())
	a.must(errors.Join(err, unix.Flock(int(largest.Fd()), unix.LOCK_EX)))
	defer largest.Close()
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	a.must(err)
	defer unix.Close(events)

	a = a.restarted()
	a.runWhile("pause; rm removed", func() {
		a.settle()
		_, err := unix.InotifyAddWatch(events, filepath.Dir(largest.Name()), unix.IN_MODIFY|unix.IN_CREATE)
		a.must(errors.Join(err, unix.Flock(int(largest.Fd()), unix.LOCK_UN)))
	})
	first := make([]byte, 4096)
	_, err = unix.Read(events, first)
	if a.must(err); binary.NativeEndian.Uint32(first[4:]) != unix.IN_MODIFY {
		t.Error("the folder of links was made before the segment was written")
	}
}

func TestCollectWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	p.must(os.Mkdir(p.config.Store, 0o700))
	again := exec.Command("/proc/self/exe", "full", p.config.Store, p.config.Root)
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS, Unshareflags: unix.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		again.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if output, err := again.CombinedOutput(); errors.Is(err, unix.EPERM) || bytes.HasPrefix(output, []byte("mount")) {
		t.Skip("no file system can be mounted here")
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// playFullDisk mounts a small disk as the store, in a mount namespace of its own, and fills it.
func playFullDisk(store, root string) error {
	if err := unix.Mount("small", store, "tmpfs", 0, "size=4m"); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	p := &project{t: exiting{}, config: newConfig(store, root)}
	p.config.Reserve = 1 << 20
	p = p.another()
	p.write("old", noise(1<<20))
	age()
	since := time.Now()
	age()
	kept := p.write("new", "x")
	if _, err := p.tryWrite("too large", noise(5<<19+1)); err == nil || !strings.Contains(err.Error(), "nearly full") {
		return fmt.Errorf("a copy took the reserve: %w", err)
	}
	if err := os.WriteFile(store+"/filler", make([]byte, 4<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("the disk is not full: %w", err)
	}
	usages, err := undo.Collect(context.Background(), store, time.Since(since))
	if err != nil || usages[0].Freed < 1<<20 {
		return fmt.Errorf("gc gave %+v, %w", usages, err)
	}
	p.whole(p.undo(kept))
	return nil
}

func TestALargeFileWithTwoNamesIsRedoneStepByStep(t *testing.T) {
	a := monitored(t, func(c *undo.Config) { c.LargeBytes = 100 })
	made, linked := a.run("seq 1000 >first"), a.run("ln first second")
	want := a.disk()
	unlinked, unmade := a.whole(a.undo(linked)), a.whole(a.undo(made))
	a.whole(a.undo(unmade.Operation))
	a.whole(a.undo(unlinked.Operation))
	a.must(differ("the redo", a.disk(), want))
}

func TestOneNameOfAFileGetsItsModeBackAndAnotherItsContent(t *testing.T) {
	a := monitored(t, func(c *undo.Config) { c.LargeBytes = 100 })
	a.user("seq 1000 >a; echo small >b")
	a.roundTrip("chmod 700 a; ln -f a b")
}
