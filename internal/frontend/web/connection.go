package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"

	"smith.example/smith/client"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// hello is a connection's first message.
type hello struct {
	Token string
	// Session is empty for the list alone. Child says that it is a sub-agent's, and Create that it may not exist yet.
	Session       string
	Child, Create bool
	Tree          string
	// Cursor is set if the page shows this session already, up to Leaf.
	Cursor session.Cursor
	Leaf   session.EntryID
}

// message is what the server sends. page/link.js has the same types.
type message struct {
	// Access answers the hello, and is "none" if its token is not known.
	Access Access `json:"access,omitempty"`
	Single bool   `json:"single,omitzero"`
	// Reply is the id of the request that Value or Error answers. An Error alone says why the session did not open.
	Reply int    `json:"reply,omitzero"`
	Value any    `json:"value,omitempty"`
	Error string `json:"error,omitempty"`

	State   *state           `json:"state,omitempty"`
	Entries *batch           `json:"entries,omitempty"`
	Notices []notice         `json:"notices,omitempty"`
	Draft   string           `json:"draft,omitempty"`
	Regions map[string][]any `json:"regions,omitempty"`
}

// connection is one page's WebSocket.
type connection struct {
	sessions Sessions
	socket   *websocket.Conn
	// life is the server's, and ctx ends with the connection.
	life, ctx context.Context
	end       context.CancelFunc
	// name tells the dialogs of this page's pickers from those of other clients.
	name     string
	readOnly bool
	// client is nil if no session is shown.
	client *client.Client
	// switching is set while a command moves the page to another session, which may close the one that it leaves.
	switching atomic.Bool
	tasks     sync.WaitGroup
}

func (p *Page) connect(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil) // which writes its own error response
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // how a connection ended is its page's concern
	c := &connection{sessions: p.sessions, socket: socket, life: r.Context(), name: rand.Text()}
	c.ctx, c.end = context.WithCancel(c.life)
	defer c.end()

	var h hello
	socket.SetReadLimit(shortMessage)
	greeting, cancel := context.WithTimeout(c.ctx, limits.StalledClient)
	defer cancel()
	if c.read(greeting, &h) != nil {
		return
	}
	access := p.logins.access(h.Token)
	if access == "" {
		c.send(message{Access: "none"})
		return
	}
	c.readOnly = access == Watch || h.Child
	c.send(message{Access: access, Single: c.sessions.List == nil})
	if !c.readOnly {
		socket.SetReadLimit(limits.RPCCommandBytes)
	}
	c.tasks.Go(c.watchSessions)
	if err := c.open(h); err != nil {
		c.send(message{Error: err.Error()})
	}
	c.answerRequests()
	c.end()
	c.tasks.Wait()
	if c.client != nil {
		_ = c.client.Close() // nobody is left to tell
	}
}

func (c *connection) read(ctx context.Context, into any) error {
	_, data, err := c.socket.Read(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// send ends the connection if it fails, and the page then makes another.
func (c *connection) send(m message) {
	writer, err := c.socket.Writer(c.ctx, websocket.MessageText)
	if err == nil {
		encoder := json.NewEncoder(writer)
		encoder.SetEscapeHTML(false)
		err = errors.Join(encoder.Encode(m), writer.Close())
	}
	if err != nil {
		c.end()
	}
}

// open begins to show the session that the page has asked for, if any.
func (c *connection) open(h hello) (err error) {
	var s session.Session
	switch {
	case h.Child:
		s, err = c.sessions.Child(h.Session)
	case h.Session == "" && c.sessions.List != nil:
		return nil
	case h.Create && !c.readOnly:
		s, err = c.sessions.Open(c.ctx, app.Target{SessionID: h.Session, Worktree: h.Tree})
	default:
		s, err = c.sessions.Open(c.ctx, app.Target{Session: h.Session})
	}
	if err != nil {
		return err
	}
	if c.readOnly {
		s = serve.ReadOnly(s)
	}
	first := &resumed{Session: s, from: h.Cursor}
	c.client, err = client.New(c.ctx, first, client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			c.switching.Store(true)
			return c.sessions.Switch(ctx, path)
		},
		Watch: session.Watch{Answers: true, TextOnly: true, Wakes: true}, Shared: true, Warm: !c.readOnly,
		Follow: func(f *client.Follower) client.Handler {
			v := newView(c, f)
			if f.Session == first && first.from.Session != "" {
				v.cursor, v.leaf, v.shown = first.from, h.Leaf, true
			}
			return v.handler()
		},
	})
	return err
}

// resumed is a session that is observed from the page's cursor, so that the page learns how the commands ended
// while it was away. A cursor from another history is dropped.
type resumed struct {
	session.Session
	from session.Cursor
}

func (r *resumed) Observe(
	ctx context.Context, w session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	w.From = r.from
	snapshot, updates, err := r.Session.Observe(ctx, w)
	if errors.Is(err, session.ErrForeignCursor) && r.from != (session.Cursor{}) {
		r.from = session.Cursor{}
		return r.Observe(ctx, w)
	}
	return snapshot, updates, err
}
