//go:build live

package provider_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// TestRecordings reads real replies, which the repository does not hold.
func TestRecordings(t *testing.T) {
	recordings := os.Getenv("SMITH_RECORDINGS")
	if recordings == "" {
		t.Skip("set SMITH_RECORDINGS to a folder of recorded replies")
	}
	eachWire(t, func(t *testing.T, w testWire) {
		paths := check.Must(filepath.Glob(filepath.Join(recordings, w.name, "*.json")))
		if len(paths) == 0 {
			t.Fatal("no recordings")
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { w.checkRecording(t, path) })
		}
	})
}

func (w testWire) checkRecording(t *testing.T, path string) {
	type call struct {
		Name      string
		Arguments any
	}
	var want struct {
		Text, Body string
		Calls      []call
		Status     int
		Kind       llm.Fault
	}
	if err := json.Unmarshal(check.Must(os.ReadFile(path)), &want); err != nil {
		t.Fatal(err)
	}
	if want.Status != 0 {
		_, err := w.decode(t, want.Status, strings.NewReader(want.Body))
		got := fault(t, err).Fault
		if got == llm.FaultImage || got == llm.FaultSignature { // finer than the recordings' kinds
			got = llm.FaultOther
		}
		if got != want.Kind {
			t.Errorf("got %s (%v), want %s", got, err, want.Kind)
		}
		return
	}
	stream := check.Must(os.ReadFile(strings.TrimSuffix(path, ".json") + ".sse"))
	reply, err := w.decode(t, http.StatusOK, bytes.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	t.Log(show(reply, nil))
	calls := []call{}
	for _, block := range reply.Calls() {
		c := call{Name: block.Name}
		if err := json.Unmarshal([]byte(block.Text), &c.Arguments); err != nil {
			t.Error(err)
		}
		calls = append(calls, c)
	}
	if reply.Text() != want.Text || !reflect.DeepEqual(calls, want.Calls) {
		t.Errorf("got %q and %v, want %q and %v", reply.Text(), calls, want.Text, want.Calls)
	}
	if trickled := show(
		w.decode(t, http.StatusOK, iotest.OneByteReader(bytes.NewReader(stream))),
	); trickled != show(
		reply,
		nil,
	) {
		t.Errorf("byte by byte it gives %s", trickled)
	}
	if body := w.resend(reply); !json.Valid([]byte(body)) {
		t.Errorf("it goes back as %s", body)
	}
}
