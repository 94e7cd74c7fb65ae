package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

// piClient speaks Pi's commands to the session "main".
type piClient struct {
	protocol.Conn
}

func (r *rig) piClient() piClient {
	c := piClient{check.Must(protocol.DialAddress(r.Context(), r.server.Address, "", nil))}
	r.Cleanup(func() { _ = c.Close() })
	exchange(c, `{"type":"open_session","sessionId":"main"}`)
	exchange(c, `{"type":"get_state"}`) // its events begin here
	return c
}

func (c piClient) send(command string) { check.Must(0, c.Write([]byte(command))) }

// await returns the next record that holds some text.
func (c piClient) await(text string) gjson.Result {
	for {
		if record := string(check.Must(c.Read())); strings.Contains(record, text) {
			return gjson.Parse(record)
		}
	}
}

func TestAnAnswerOvertakesTheCommandsThatWaitForIt(t *testing.T) {
	t.Parallel()
	const waiting = 3 * limits.RPCCommandsInFlight
	c := newRig(t, "", withPlugin(t)).piClient()
	c.send(`{"type":"new_session"}`)
	dialog := c.await("Leave?")
	for id := range waiting {
		c.send(fmt.Sprintf(`{"id":%d,"type":"get_state"}`, id))
	}
	c.send(`{"type":"extension_ui_response","id":` + dialog.Get("id").Raw + `,"confirmed":false}`)
	for id := range waiting {
		if response := c.await(`"command":"get_state"`); response.Get("id").Int() != int64(id) ||
			!response.Get("success").Bool() {
			t.Fatalf("response %d is %s", id, response)
		}
	}
}

func TestAPiClientLeavesACustomDialogToAScreen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", withPlugin(t))
	c := r.piClient()
	c.send(`{"type":"prompt","message":"/draw"}`)
	if text := c.await("command_end").Get("text").Str; text != "nil" {
		t.Errorf("with no screen, the plugin heard %q", text)
	}

	screen := r.attach("main")
	next := r.dialogs(screen)
	c.send(`{"type":"prompt","message":"/draw"}`)
	dialog := next()
	c.send(`{"type":"set_session_name","name":"seen"}`) // its event comes after the dialog
	c.await("session_info_changed")
	if err := reply(screen, dialog, ""); err != nil {
		t.Errorf("the screen could not answer: %v", err)
	}
}

func TestAbortedWorkSaysThatItWasAborted(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say one\n---\nsummary\ngate summary", withPlugin(t))
	r.say(r.attach("main"), "first", "one")
	c := r.piClient()
	c.send(`{"type":"compact"}`)
	<-r.Model.Reached("summary")
	c.send(`{"type":"abort"}`)
	if end := c.await("compaction_end"); !end.Get("aborted").Bool() || end.Get("errorMessage").Exists() {
		t.Errorf("the compaction ended with %s", end)
	}
	if why := c.await(`"command":"compact"`).Get("error").Str; !strings.Contains(why, "the compaction was aborted") {
		t.Errorf("compact failed with %q", why)
	}

	c.send(`{"type":"prompt","message":"/ask"}`)
	c.await("Who?")
	c.send(`{"type":"abort"}`)
	if end := c.await("command_end"); end.Get("result").Str != string(session.Aborted) ||
		end.Get("error").Str != "/ask was aborted" {
		t.Errorf("the command ended with %s", end)
	}
}

func TestALargeRunEndsInOneRecord(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("x", jsonenc.PieceBytes)
	r := newRig(t, "say "+text+"\u2028y")
	c := r.piClient()
	c.send(`{"type":"prompt","message":"` + text + `"}`)
	end := c.await(`"agent_end"`)
	if got := end.Get("messages.#.content.0.text").
		Array(); !gjson.Valid(end.Raw) || len(got) != 3 || got[1].Str != text ||
		got[2].Str != text+"\u2028y" {
		t.Errorf("the record has %d bytes and %d messages", len(end.Raw), len(got))
	}
}
