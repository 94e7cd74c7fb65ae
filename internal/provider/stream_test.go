package provider_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rogpeppe/go-internal/txtar"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// show writes a reply and its error as the lines of a fixture.
func show(reply *llm.Message, err error) string {
	var out strings.Builder
	if reply != nil {
		for _, b := range reply.Content {
			fmt.Fprint(&out, strings.Join(strings.Fields(fmt.Sprint(b.Type, " ", b.ID, " ", b.Name)), " "), " ",
				fmt.Sprintf("%#q", b.Text))
			if b.Redacted {
				out.WriteString(" redacted")
			}
			if b.Signature != "" {
				out.WriteString(" signed " + b.Signature)
			}
			out.WriteString("\n")
		}
		if *reply.Usage != (llm.Usage{}) {
			out.WriteString(strings.Replace(fmt.Sprintf("usage %+v\n", *reply.Usage), " CacheWriteLong:0", "", 1))
		}
	}
	if failed, ok := err.(*llm.Error); ok { //nolint:errorlint // it must not be wrapped
		return out.String() + fmt.Sprintf("%s: %v\n", failed.Fault, err)
	}
	return out.String() + string(reply.Stop) + "\n"
}

// fixtures returns a wire's streams, each followed by what it must give.
func (w testWire) fixtures() (path string, archive *txtar.Archive) {
	path = filepath.Join("testdata", w.name+"-streams.txtar")
	return path, check.Must(txtar.ParseFile(path))
}

func TestStreams(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		path, archive := w.fixtures()
		for i := 0; i < len(archive.Files); i += 2 {
			stream, want := archive.Files[i], &archive.Files[i+1]
			got := show(w.decode(t, http.StatusOK, bytes.NewReader(stream.Data)))
			if *update {
				want.Data = []byte(got)
			}
			if got != string(want.Data) {
				t.Errorf("%s: got\n%swant\n%s", stream.Name, got, want.Data)
			}
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestStreamsReadTheSameHoweverTheyArrive(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		_, archive := w.fixtures()
		for i := 0; i < len(archive.Files); i += 2 {
			stream, want := string(archive.Files[i].Data), string(archive.Files[i+1].Data)
			crlf := strings.ReplaceAll(stream, "\n", "\r\n")
			ways := map[string]io.Reader{
				"byte by byte":       iotest.OneByteReader(strings.NewReader(stream)),
				"CRLF, byte by byte": iotest.OneByteReader(strings.NewReader(crlf)),
				"CRLF":               strings.NewReader(crlf),
				"CR":                 strings.NewReader(strings.ReplaceAll(stream, "\n\n", "\r\r")),
				"no last newline":    strings.NewReader(strings.TrimSpace(stream)),
				"no space":           strings.NewReader(strings.ReplaceAll(stream, "data: ", "data:")),
				"byte order mark":    strings.NewReader("\uFEFF" + stream),
			}
			if i == 0 { // the first of each wire is the fullest
				for at := range len(crlf) {
					ways[fmt.Sprint("split at ", at)] = io.MultiReader(strings.NewReader(crlf[:at]),
						strings.NewReader(crlf[at:]))
				}
			}
			for way, body := range ways {
				if got := show(w.decode(t, http.StatusOK, body)); got != want {
					t.Fatalf("%s, %s: got\n%swant\n%s", archive.Files[i].Name, way, got, want)
				}
			}
		}
	})
}

func TestAStreamCutAnywhereIsWholeOrAFailure(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		stream := fmt.Sprintf(w.delta, "one ") + w.says("two")
		for at := range len(stream) {
			for _, end := range []error{io.EOF, io.ErrUnexpectedEOF} {
				reply, err := w.decode(t, http.StatusOK,
					io.MultiReader(strings.NewReader(stream[:at]), iotest.ErrReader(end)))
				if err == nil && (reply.Text() != "one two" || at <= len(stream)-len(w.end)) ||
					err != nil && fault(t, err).Fault != llm.FaultConnection {
					t.Fatalf("cut at %d by %v: got %s", at, end, show(reply, err))
				}
			}
		}
	})
}

func TestAHugeLineIsRead(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		text := strings.Repeat("long ", 60_000)
		if reply, err := w.decode(t, http.StatusOK, strings.NewReader(w.says(text))); err != nil ||
			reply.Text() != text {
			t.Errorf("the text was not kept: %v", err)
		}
	})
}

func TestEndlessCallsAreStopped(t *testing.T) {
	call := event(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"ls"}}]}}]}`)
	reply, err := wireNamed("gemini").
		decode(t, http.StatusOK, strings.NewReader(strings.Repeat(call, 2*limits.ReplyBlocks)))
	check.ErrorContains(t, err, "larger than any model writes")
	if len(reply.Content) > limits.ReplyBlocks+1 {
		t.Errorf("%d calls were read", len(reply.Content))
	}
}

func FuzzStream(f *testing.F) {
	for _, w := range wires() {
		_, archive := w.fixtures()
		for i := 0; i < len(archive.Files); i += 2 {
			f.Add(archive.Files[i].Data)
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, w := range wires() {
			_, err := w.decode(t, http.StatusBadRequest, bytes.NewReader(stream))
			if message := fault(t, err).Message; strings.ContainsAny(message, "\n\r\x1b") {
				t.Errorf("the error is not one plain line: %q", message)
			}
			reply, err := w.decode(t, http.StatusOK, bytes.NewReader(stream))
			if err == nil && !json.Valid([]byte(w.resend(reply))) {
				t.Errorf("%s cannot send this back: %s", w.name, w.resend(reply))
			}
		}
	})
}
