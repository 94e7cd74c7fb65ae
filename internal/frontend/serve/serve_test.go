package serve_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"smith.example/smith"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestAttachedSessionHasEveryOperation(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say one\n---\ngate stuck")
	s, ctx := r.attach("main"), t.Context()
	r.say(s, "first", "one")
	forked := check.Must(s.Fork(ctx, 0))
	defer forked.Close()
	if info := testrig.Wrap(r, forked).Snapshot().Info; info.ForkOf != "main" || info.Entries != 2 {
		t.Errorf("the fork is %+v", info)
	}
	receipt := check.Must(s.Submit(ctx, session.Submission{Text: "second"}))
	<-r.Model.Reached("stuck")
	_, err := s.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Move, Entry: session.Root}})
	r.wantKind(err, session.ErrBusy)
	if err := s.Abort(ctx); err != nil || check.Must(session.Wait(ctx, s, receipt)).Result != session.Aborted {
		t.Errorf("the prompt was not aborted: %v", err)
	}
	_, _, err = s.Observe(ctx, session.Watch{From: session.Cursor{Session: "other", Seq: 1}})
	r.wantKind(err, session.ErrForeignCursor)
	_, err = s.Submit(ctx, session.Submission{})
	r.wantKind(err, session.ErrInvalid)
	if infos := check.Must(r.server.Sessions(ctx)); len(infos) != 2 {
		t.Errorf("listed %+v", infos)
	}
	_ = s.Close()
	_, err = s.Inspect(ctx, session.Query{})
	r.wantKind(err, session.ErrClosed)
}

func TestClientsReachOnlyTheServersSessions(t *testing.T) {
	t.Parallel()
	other, r := newRig(t, "say one"), newRig(t, "")
	s := other.attach("private")
	other.say(s, "first", "one")
	_, err := smith.Attach(t.Context(), r.server, smith.Target{Session: testrig.Wrap(other, s).Snapshot().Info.Path})
	r.wantKind(err, session.ErrNoSession)
	_, err = smith.Attach(t.Context(), r.server, smith.Target{SessionID: "../private"})
	r.wantKind(err, session.ErrInvalid)
}

func TestLostConnectionsMissAndDoubleNothing(t *testing.T) {
	t.Parallel()
	const prompts = 12
	r := newRig(t, "times 0\nsay a b c")
	var mu sync.Mutex
	random, receipts := rand.New(rand.NewPCG(1, 2)), 0
	s := r.attachThrough("main", func(message []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		if bytes.Contains(message, []byte(`"command":"submit"`)) { // each prompt's first receipt
			receipts++
			return receipts%2 == 1
		}
		return receipts > 0 && random.IntN(12) == 0
	})
	read := r.everyCommit(s, "main")
	var reading sync.WaitGroup
	reading.Go(func() { read(prompts) })
	for i := range prompts {
		r.say(s, fmt.Sprint("prompt ", i), "a b c")
	}
	reading.Wait()
	if got := len(r.Model.Requests()); got != prompts {
		t.Errorf("%d prompts made %d requests", prompts, got)
	}
}

func TestClientOutlastsItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, "times 0\nsay fine")
	s := r.attach("main")
	read := r.everyCommit(s, "main")
	r.say(s, "before", "fine")
	r.stop()
	r.start()
	r.say(s, "after", "fine")
	read(2)
}

func TestStalledReadersSlowNothingAndLoseNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say done", func(o *smith.Options) { o.Storage = smith.MemoryStorage() })
	s := r.attach("main")
	stalled := check.Must(net.Dial("unix", r.server.Address))
	defer stalled.Close()
	fmt.Fprintln(stalled,
		`{"type":"open_session","sessionId":"main"}`+"\n"+`{"id":1,"type":"observe","watch":{"live":true}}`)
	read := r.everyCommit(s, "main") // not read until the end, while its connection carries on
	for i := range limits.ClientBacklog + limits.ObserverBacklog {
		check.Must(
			s.Submit(t.Context(),
				session.Submission{Action: &session.Action{Kind: session.Name, Text: fmt.Sprintf("%500d.", i)}}),
		)
	}
	r.say(s, "go", "done")
	read(1)
}

const asking = `return function(smith)
  smith.register_command { name = "ask", description = "Ask", handler = function() return tostring(smith.ui.input("Who?")) end }
  smith.register_command { name = "draw", description = "Draw", handler = function()
    return tostring(smith.ui.custom { render = function() return "art" end, on_key = function(key) return key end })
  end }
  smith.on("session_before_switch", function() return { cancel = not smith.ui.confirm("Leave?") } end)
end`

func withPlugin(t *testing.T) func(*smith.Options) {
	path := filepath.Join(t.TempDir(), "ask.lua")
	if err := os.WriteFile(path, []byte(asking), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(o *smith.Options) { o.Plugins.Paths = []string{path} }
}

// dialogs observes as one who answers, and returns a function that waits for the next dialog.
func (r *rig) dialogs(s session.Session) (next func() session.Dialog) {
	snapshot, updates, err := s.Observe(r.Context(), session.Watch{Answers: true})
	if err != nil {
		r.Fatal(err)
	}
	seen := make(chan session.Dialog, 16)
	for _, dialog := range snapshot.Dialogs {
		seen <- dialog
	}
	go func() {
		for update := range updates {
			if update.Dialog != nil {
				seen <- *update.Dialog
			}
		}
	}()
	return func() session.Dialog { return <-seen }
}

func reply(s session.Session, d session.Dialog, value string) error {
	_, err := s.Submit(
		context.Background(),
		session.Submission{
			Action: &session.Action{Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Value: value}},
		},
	)
	return err
}

func TestDialogWaitsForItsUserAndTheFirstAnswerWins(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", withPlugin(t))
	// A lease straight from the pool is known to have gone once it is closed.
	laptop := check.Must(r.service.Open(t.Context(), smith.Target{SessionID: "main"}))
	_, updates, _ := laptop.Observe(t.Context(), session.Watch{Answers: true})
	receipt := check.Must(laptop.Submit(t.Context(), session.Submission{Text: "/ask"}))
	for update := range updates {
		if update.Dialog != nil {
			break
		}
	}
	_ = laptop.Close()

	var missed atomic.Bool
	first := r.attach("main")
	second := r.attachThrough("main",
		func(m []byte) bool { return bytes.Contains(m, []byte(`"closed":true`)) && !missed.Swap(true) })
	nextOfFirst, nextOfSecond := r.dialogs(first), r.dialogs(second)
	dialog := nextOfFirst()
	if other := nextOfSecond(); dialog.Title != "Who?" || other.ID != dialog.ID {
		t.Fatalf("the clients were asked %+v and %+v", dialog, other)
	}
	if err := reply(first, dialog, "first"); err != nil {
		t.Fatal(err)
	}
	if !nextOfSecond().Closed {
		t.Error("a client that reconnected was not told that the dialog had closed")
	}
	r.wantKind(reply(second, dialog, "second"), session.ErrInvalid)
	if outcome := check.Must(session.Wait(t.Context(), second, receipt)); outcome.Text != "first" {
		t.Errorf("the plugin heard %+v", outcome)
	}
}

func TestScriptDoesNotWaitForAUserWhoHasGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say one", withPlugin(t))
	script, user := r.attach("main"), check.Must(r.service.Open(t.Context(), smith.Target{SessionID: "main"}))
	r.say(script, "first", "one")
	_, updates, _ := user.Observe(t.Context(), session.Watch{Answers: true, From: session.Cursor{Session: "main"}})
	for range updates {
		break
	}
	_ = user.Close()
	r.say(script, "/ask", "nil")
}

func TestWebSocketOverTLS(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, "say one"), t.Context()
	issuer := httptest.NewTLSServer(nil) // for its certificate
	issuer.Close()
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(issuer.Certificate())
	url, main := r.webSocket(&issuer.TLS.Certificates[0]).Address, smith.Target{SessionID: "main"}
	as := func(token string) smith.Server { return smith.Server{Address: url, Token: token, TLS: trust} }

	for _, refused := range []smith.Server{as("stranger"), as(""), {Address: url, Token: "writer"}} {
		_, err := smith.Attach(ctx, refused, main)
		r.wantKind(err, session.ErrInvalid)
	}
	_, err := smith.Attach(ctx, as("reader"), main)
	r.wantKind(err, session.ErrNoSession)
	writer := check.Must(smith.Attach(ctx, as("writer"), main))
	defer writer.Close()
	reader := check.Must(smith.Attach(ctx, as("reader"), main))
	defer reader.Close()
	read := r.everyCommit(reader, "main")
	r.say(writer, "first", "one")
	read(1)
	_, err = writer.Submit(ctx, session.Submission{Text: "/nonesuch"})
	r.wantKind(err, session.ErrNoCommand)
	r.wantKind(err, session.ErrInvalid)
	_, submitErr := reader.Submit(ctx, session.Submission{Text: "more"})
	_, forkErr := reader.Fork(ctx, 0)
	_, pluginErr := reader.Inspect(ctx, session.Query{Plugins: &session.PluginQuery{Shortcut: "ctrl+k"}})
	_, modelErr := smith.Attach(ctx, as("reader"), smith.Target{Session: "main", Model: "other"})
	for _, err := range []error{submitErr, forkErr, pluginErr, modelErr, reader.Abort(ctx)} {
		r.wantKind(err, session.ErrReadOnly)
	}

	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	dial := func(header http.Header) (*websocket.Conn, int) {
		options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}
		conn, response, _ := websocket.Dial(ctx, url, options) //nolint:bodyclose // the library closes it
		return conn, response.StatusCode
	}
	if _, status := dial(
		http.Header{"Authorization": {"Bearer writer"}, "Origin": {"https://elsewhere.example"}},
	); status != http.StatusForbidden {
		t.Errorf("a foreign origin got status %d", status)
	}
	if _, status := dial(nil); status != http.StatusUnauthorized {
		t.Errorf("no token got status %d", status)
	}
}
