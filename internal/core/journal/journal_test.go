package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/crashfs"
)

const path = "/sessions/one.smith"

func create(t testing.TB, fs journal.FS, path string) *journal.Writer {
	t.Helper()
	w, err := journal.Create(fs, path, []byte("meta"))
	check.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func observe(t testing.TB, fs journal.FS, path string) *journal.Reader {
	t.Helper()
	r, err := journal.Open(fs, path)
	check.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func add(t testing.TB, w *journal.Writer, payload string) journal.Frame {
	t.Helper()
	f, err := w.Append([]byte(payload), false)
	check.NoError(t, err)
	return f
}

func commit(t testing.TB, w *journal.Writer, payload string) journal.Frame {
	t.Helper()
	f := add(t, w, payload)
	if durable, err := w.Sync(); err != nil || durable != f.Seq {
		t.Fatalf("Sync() = %d, %v; want %d", durable, err, f.Seq)
	}
	return f
}

func collect(frames iter.Seq2[journal.Frame, error]) (all []journal.Frame, _ error) {
	for f, err := range frames {
		if err != nil {
			return all, err
		}
		all = append(all, f)
	}
	return all, nil
}

func same(a, b journal.Frame) bool {
	return a.Seq == b.Seq && a.Hash == b.Hash && a.Checkpoint == b.Checkpoint && bytes.Equal(a.Payload, b.Payload)
}

func expect(t testing.TB, frames iter.Seq2[journal.Frame, error], want ...journal.Frame) {
	t.Helper()
	got, err := collect(frames)
	if err != nil || !slices.EqualFunc(got, want, same) {
		t.Fatalf("got %d frames and %v, which differ from the %d wanted", len(got), err, len(want))
	}
}

func content(t testing.TB, fs journal.FS, path string) []byte {
	t.Helper()
	file, err := fs.Open(path, false)
	check.NoError(t, err)
	defer file.Close()
	b, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<40))
	check.NoError(t, err)
	return b
}

// holding returns a file system with one file.
func holding(t testing.TB, b []byte) journal.FS {
	t.Helper()
	fs := journal.Memory()
	file, err := fs.Create(path)
	check.NoError(t, err)
	_, err = file.WriteAt(b, 0)
	check.NoError(t, err)
	return fs
}

func TestFramesOfEverySizeComeBackInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fs := journal.Memory()
	w := create(t, fs, path)
	var frames []journal.Frame
	var checkpoint uint64
	for i := range uint64(2 * journal.MaxFramePositions) {
		size := random.IntN(200)
		if random.IntN(300) == 0 {
			size = random.IntN(100_000)
		}
		if i%1000 == 999 {
			checkpoint = i + 1
		}
		f, err := w.Append(bytes.Repeat([]byte{byte(i)}, size), checkpoint == i+1)
		if err != nil || f.Seq != i+1 || f.Checkpoint != checkpoint {
			t.Fatalf("frame %d is %d with checkpoint %d: %v", i+1, f.Seq, f.Checkpoint, err)
		}
		if frames = append(frames, f); random.IntN(2) == 0 {
			_, _ = w.Sync()
		}
	}
	check.NoError(t, w.Close())

	r := observe(t, fs, path)
	if string(r.Meta()) != "meta" || r.Last().Hash != frames[len(frames)-1].Hash || r.Last().Checkpoint != checkpoint {
		t.Errorf("meta %q, last %+v", r.Meta(), r.Last())
	}
	for _, i := range random.Perm(len(frames)) {
		if f, err := r.Get(uint64(i + 1)); err != nil || !same(f, frames[i]) || f.Offset != frames[i].Offset {
			t.Fatalf("Get(%d) = frame %d, %v", i+1, f.Seq, err)
		}
	}
	for _, from := range []int{1, 2, 5000, len(frames), len(frames) + 1} {
		expect(t, observe(t, fs, path).Frames(uint64(from)), frames[from-1:]...)
	}
	for _, seq := range []uint64{0, uint64(len(frames) + 1)} {
		if _, err := r.Get(seq); !errors.Is(err, journal.ErrNoFrame) {
			t.Errorf("Get(%d): %v", seq, err)
		}
	}
}

// A model can read the session's own file, which then lands inside it.
func TestACopyOfTheFileInsideAPayloadIsOnlyAPayload(t *testing.T) {
	fs := journal.Memory()
	w := create(t, fs, path)
	frames := []journal.Frame{commit(t, w, "first")}
	for range 3 {
		frames = append(frames, commit(t, w, string(content(t, fs, path))))
	}
	last := add(t, w, string(content(t, fs, path)))
	whole := content(t, fs, path)
	expect(t, observe(t, holding(t, whole), path).Frames(1), append(frames, last)...)
	expect(t, observe(t, holding(t, whole[:len(whole)-1]), path).Frames(1), frames...)
}

func TestAnObserverSeesOnlyMarkedFramesWhileTheWriterLives(t *testing.T) {
	disk := crashfs.New(1)
	writer := disk.Start(nil)
	w := create(t, writer, path)
	first, second := commit(t, w, "synced"), add(t, w, "not yet")
	r := observe(t, disk.Start(nil), path)
	expect(t, r.Frames(1), first)
	expect(t, w.Reader().Frames(1), first, second)

	third, fourth := commit(t, w, "synced too"), add(t, w, "never marked")
	check.NoError(t, r.Refresh())
	expect(t, r.Frames(2), second, third)

	writer.Kill()
	check.NoError(t, r.Refresh())
	expect(t, r.Frames(4), fourth)
	if r.Writing() {
		t.Error("a dead writer is still writing")
	}
}

func TestASyncNeitherBlocksNorCoversLaterAppends(t *testing.T) {
	var w *journal.Writer
	var during sync.Once
	disk := crashfs.New(1)
	w = create(t, disk.Start(func(op crashfs.Op, _ string) {
		if op == crashfs.Sync {
			during.Do(func() { add(t, w, "late") })
		}
	}), path)
	first := commit(t, w, "early")
	expect(t, observe(t, disk.Start(nil), path).Frames(1), first)
	expect(t, observe(t, disk.Durable(), path).Frames(1), first)
}

func TestOnlyNewFramesCostASync(t *testing.T) {
	var mu sync.Mutex
	calls := map[crashfs.Op]int{}
	w := create(t, crashfs.New(1).Start(func(op crashfs.Op, _ string) {
		mu.Lock()
		defer mu.Unlock()
		calls[op]++
	}), path)
	for range 3 {
		commit(t, w, "new")
		_, _ = w.Sync()
	}
	if calls[crashfs.Sync] != 3 || calls[crashfs.SyncDir] != 1 || calls[crashfs.Write] != 1+3+3 {
		t.Errorf("calls: %v", calls)
	}
}

func TestRejectionLeavesTheWriterGoingAndPoisonDoesNot(t *testing.T) {
	disk := crashfs.New(1)
	w := create(t, disk.Start(nil), path)
	first := commit(t, w, "first")
	if _, err := w.Append(make([]byte, limits.FrameBytes+1), false); !errors.Is(err, journal.ErrRejected) ||
		!errors.Is(err, journal.ErrTooLarge) {
		t.Errorf("too large: %v", err)
	}
	disk.SetFaults(crashfs.Faults{Write: 1})
	if _, err := w.Append([]byte("lost"), true); !errors.Is(err, journal.ErrRejected) {
		t.Errorf("failed write: %v", err)
	}
	disk.SetFaults(crashfs.Faults{})
	expect(t, w.Reader().Frames(1), first, commit(t, w, "second"))

	add(t, w, "in doubt")
	disk.SetFaults(crashfs.Faults{Sync: 1})
	_, failed := w.Sync()
	disk.SetFaults(crashfs.Faults{})
	durable, again := w.Sync()
	_, appended := w.Append(nil, false)
	for _, err := range []error{failed, again, appended, w.Close()} {
		if !errors.Is(err, journal.ErrPoisoned) || durable != 2 {
			t.Errorf("durable %d, error %v", durable, err)
		}
	}
}

func TestAppendSyncAndReadRunTogether(t *testing.T) {
	fs, path := journal.OS(), t.TempDir()+"/one.smith"
	w := create(t, fs, path)
	commit(t, w, "1")
	var group sync.WaitGroup
	const total = 300
	for _, r := range []*journal.Reader{w.Reader(), observe(t, fs, path)} {
		group.Go(func() {
			for seen := uint64(0); seen < total; {
				_, err := w.Sync()
				frames, failed := collect(r.Frames(seen + 1))
				if err = errors.Join(err, failed, r.Refresh()); err != nil {
					t.Error(err)
					return
				}
				for _, f := range frames {
					if seen++; string(f.Payload) != fmt.Sprint(seen) {
						t.Errorf("frame %d holds %q", seen, f.Payload)
					}
				}
			}
		})
	}
	for i := 2; i <= total; i++ {
		add(t, w, fmt.Sprint(i))
	}
	group.Wait()
}

// metered counts the bytes read from a file system.
type metered struct {
	journal.FS
	bytes *int
}

type meteredFile struct {
	journal.File
	bytes *int
}

func (m metered) Open(path string, write bool) (journal.File, error) {
	file, err := m.FS.Open(path, write)
	return meteredFile{file, m.bytes}, err
}

func (m meteredFile) ReadAt(b []byte, offset int64) (int, error) {
	*m.bytes += len(b)
	return m.File.ReadAt(b, offset)
}

func TestReadsFollowWhatIsWantedAndNotTheFile(t *testing.T) {
	const frames, size, run = 20_000, 500, 1000
	fs := metered{journal.Memory(), new(int)}
	w := create(t, fs, path)
	for range frames {
		commit(t, w, string(make([]byte, size)))
	}
	check.NoError(t, w.Close())
	within := func(what string, most int) {
		if *fs.bytes > most {
			t.Errorf("%s read %d bytes, want at most %d", what, *fs.bytes, most)
		}
		*fs.bytes = 0
	}
	_, _, err := journal.OpenWriter(fs, path)
	check.NoError(t, err)
	within("opening", 16<<10)
	for _, step := range []int{1, 3, -1, -3} {
		r := observe(t, fs, path)
		for i := 0; i*i < run*run; i += step {
			_, err := r.Get(uint64(frames/2 + i))
			check.NoError(t, err)
		}
		within(fmt.Sprint("a run in steps of ", step), 8*run*size)
	}
}

func BenchmarkAppendAndSync(b *testing.B) {
	w := create(b, journal.OS(), b.TempDir()+"/one.smith")
	payload := string(make([]byte, 500))
	for b.Loop() {
		commit(b, w, payload)
	}
}

func BenchmarkRead1000Of100000(b *testing.B) {
	fs, path := journal.OS(), b.TempDir()+"/one.smith"
	w := create(b, fs, path)
	for range 100_000 {
		add(b, w, string(make([]byte, 500)))
	}
	check.NoError(b, w.Close())
	for name, step := range map[string]int{"open": 0, "ascending": 1, "descending": -1} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r, err := journal.Open(fs, path)
				for i := 0; i < 1000*step*step && err == nil; i++ {
					_, err = r.Get(uint64(50_000 + i*step))
				}
				check.NoError(b, errors.Join(err, r.Close()))
			}
		})
	}
}
