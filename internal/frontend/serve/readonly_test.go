package serve_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/session"
)

// changing are the commands that could change something, and reading the others.
const (
	changing = `"submit","submission":{"text":"more"}
"submit","submission":{"action":{"kind":"name","text":"x"}}
"submit","submission":{"action":{"kind":"shell","shell":{"command":"touch x"}}}
"inspect","query":{"plugins":{"commands":true,"shortcut":"ctrl+k"}}
"inspect","query":{"plugins":{"render":{"tool":"edit"}}}
"abort_session"
"fork_session"
"prompt","message":"more"
"prompt","message":"/undo"
"steer","message":"more"
"follow_up","message":"more"
"abort"
"compact"
"bash","command":"touch x"
"set_model","modelId":"custom/other"
"set_thinking_level","level":"high"
"set_session_name","name":"x"
"set_steering_mode","mode":"all"
"set_follow_up_mode","mode":"all"
"set_auto_compaction","enabled":false
"set_auto_retry","enabled":false
"new_session"
"switch_session","sessionPath":"main"
"fork","entryId":"$PROMPT"
"clone"
"export_html","outputPath":"x.html"`
	reading = `"inspect","query":{"snapshot":true,"context":true,"tree":true,"models":true,"instructions":true}
"observe","watch":{"answers":true}
"list_sessions"
"inspect","query":{"plugins":{"commands":true,"tools":true,"plugins":true}}
"get_commands"
"get_state"
"get_messages"
"get_entries"
"get_tree"
"get_session_stats"
"get_fork_messages"
"get_last_assistant_text"
"get_available_models"
"get_available_thinking_levels"
"clear_queue"
"abort_retry"
"abort_bash"`
)

// contents lists the files under some folders, with their hashes and times.
func contents(dirs ...string) map[string]string {
	files := map[string]string{}
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry.Type().IsRegular() {
				files[path] = fmt.Sprintf("%.4x %v",
					sha256.Sum256(check.Must(os.ReadFile(path))), check.Must(entry.Info()).ModTime())
			}
			return nil
		})
	}
	return files
}

func TestAReadOnlyTokenChangesNothing(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	r := newRig(t, "say one", func(o *smith.Options) { o.SessionDir = sessions })
	reader := r.webSocket(nil)
	reader.Token = "reader"
	for _, target := range []smith.Target{{}, {Continue: true}} {
		_, err := smith.Attach(t.Context(), reader, target)
		r.wantKind(err, session.ErrReadOnly)
	}
	writer := check.Must(r.service.Open(t.Context(), smith.Target{SessionID: "main"}))
	r.say(writer, "first", "one")
	prompt := check.Must(writer.Inspect(t.Context(), session.Query{Context: true})).Context[0].ID
	_ = writer.Close()
	files := func() map[string]string {
		found := contents(sessions, r.Options.Dir)
		delete(found, filepath.Join(sessions, ".index")) // a cache
		// Opening a session writes its last bytes again, so only the content counts.
		main := filepath.Join(sessions, "main.smith")
		found[main], _, _ = strings.Cut(found[main], " ")
		return found
	}
	before := files()

	conn := check.Must(protocol.DialAddress(t.Context(), reader.Address, reader.Token, nil))
	defer conn.Close()
	exchange(conn, `{"type":"open_session","continue":true}`)
	for commands, want := range map[string]string{changing: `"errorKind":"read_only"`, reading: `"success":true`} {
		for command := range strings.SplitSeq(strings.ReplaceAll(commands, "$PROMPT", prompt.String()), "\n") {
			if response := exchange(conn, `{"type":`+command+`}`); !bytes.Contains(response, []byte(want)) {
				t.Errorf("%s got %s", command, response)
			}
		}
	}
	r.stop()
	if after := files(); !maps.Equal(before, after) {
		t.Errorf("the files were\n%v, and are\n%v", before, after)
	}
}

func TestAReadOnlyTokenAnswersNoDialog(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", withPlugin(t))
	user := r.attach("fix")
	next := r.dialogs(user)
	receipt := check.Must(user.Submit(t.Context(), session.Submission{Text: "/ask"}))
	dialog := next()
	conn := check.Must(protocol.DialAddress(t.Context(), r.webSocket(nil).Address, "reader", nil))
	defer conn.Close()
	exchange(conn, testdocs.Example(t, "remote.md", "open_session"))
	exchange(conn, `{"type":"get_state"}`)
	if said := exchange(
		conn, fmt.Sprintf(`{"type":"extension_ui_response","id":"fix-%d","value":"reader"}`, dialog.ID),
	); !bytes.Contains(
		said,
		[]byte("read_only"),
	) {
		t.Errorf("the reader was told %s", said)
	}
	if err := reply(user, dialog, "user"); err != nil ||
		check.Must(session.Wait(t.Context(), user, receipt)).Text != "user" {
		t.Errorf("the user's answer did not count: %v", err)
	}
}
