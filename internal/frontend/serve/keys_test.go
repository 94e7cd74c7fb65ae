package serve_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

// countedStorage counts the bytes that are read from it.
type countedStorage struct {
	smith.Storage
	read *atomic.Int64
}

func (s countedStorage) Open(path string, write bool) (smith.StorageFile, error) {
	file, err := s.Storage.Open(path, write)
	if err != nil {
		return nil, err
	}
	return countedFile{file, s.read}, nil
}

type countedFile struct {
	smith.StorageFile
	read *atomic.Int64
}

func (f countedFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.StorageFile.ReadAt(into, offset)
	f.read.Add(int64(n))
	return n, err
}

func TestAPromptDoesNotReadTheWholeFile(t *testing.T) {
	var read atomic.Int64
	r := newRig(t, "times 0\nsay Done.", func(o *smith.Options) {
		o.Storage = countedStorage{smith.MemoryStorage(), &read}
	})
	const entries, entryBytes = 400, 20 << 10
	o := r.Options
	o.SessionID = "long"
	local := check.Must(smith.Open(t.Context(), o))
	for range entries {
		note := session.Entry{
			Kind: session.CustomEntry,
			Type: "note",
			Data: []byte(`"` + strings.Repeat("x", entryBytes) + `"`),
		}
		check.Must(
			session.Act(t.Context(), local, session.Action{Kind: session.Append, Entries: []session.Entry{note}}))
	}
	check.Must(session.Act(t.Context(), local, session.Action{Kind: session.Move, Entry: session.Root}))
	check.Must(0, local.Close())

	s := r.attach("long")
	read.Store(0)
	check.Must(session.Do(t.Context(), s, session.Submission{Text: "Hello."}))
	if n := read.Load(); n > entries*entryBytes/4 {
		t.Errorf("a prompt read %d bytes of a file of %d", n, entries*entryBytes)
	}
}

func TestAPromptThatIsSentAgainToARestartedServerRunsOnce(t *testing.T) {
	r := newRig(t, "times 0\nsay Done.")
	var lost atomic.Pointer[[]byte]
	s := r.attachThrough("once", func(message []byte) bool {
		if !bytes.Contains(message, []byte(`"command":"submit"`)) ||
			!lost.CompareAndSwap(nil, new(bytes.Clone(message))) {
			return false
		}
		r.stop()
		r.start()
		return true
	})
	receipt := check.Must(s.Submit(t.Context(), session.Submission{Text: "Hello."}))
	var first struct{ Data session.Receipt }
	check.Must(0, json.Unmarshal(*lost.Load(), &first))
	if receipt.ID != first.Data.ID {
		t.Errorf("the prompt was admitted as %v, and again as %v", first.Data.ID, receipt.ID)
	}
}
