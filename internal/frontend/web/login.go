package web

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"rsc.io/qr"

	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
)

// Access is what the holder of an address may do.
type Access string

// The kinds of access.
const (
	Full  Access = "full"
	Watch Access = "watch"
)

// logins holds the codes and tokens. They are only in memory, so that what a browser keeps is worthless to whatever
// listens on the port next. They are found by their hashes, so that the time a search takes says nothing.
type logins struct {
	mu     sync.Mutex
	codes  map[[sha256.Size]byte]code
	tokens map[[sha256.Size]byte]Access
}

type code struct {
	access  Access
	expires time.Time
}

// Address returns an address with a new code, which logs one browser in.
func (p *Page) Address(access Access) string {
	l, secret := &p.logins, rand.Text()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.codes == nil {
		l.codes, l.tokens = map[[sha256.Size]byte]code{}, map[[sha256.Size]byte]Access{}
	}
	now := time.Now().Round(0) // the wall clock, which also runs while the machine sleeps
	maps.DeleteFunc(l.codes, func(_ [sha256.Size]byte, c code) bool { return now.After(c.expires) })
	l.codes[sha256.Sum256([]byte(secret))] = code{access, now.Add(limits.WebCodeLife)}
	return p.origin.String() + "/#code=" + secret
}

// exchange uses up a code, and returns a token or "".
func (l *logins) exchange(secret []byte) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := sha256.Sum256(secret)
	c, found := l.codes[key]
	delete(l.codes, key)
	if !found || time.Now().After(c.expires) {
		return ""
	}
	token := rand.Text()
	l.tokens[sha256.Sum256([]byte(token))] = c.access
	return token
}

// access is empty for a token that is not known.
func (l *logins) access(token string) Access {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tokens[sha256.Sum256([]byte(token))]
}

// shortMessage is the most that is read from someone who has not logged in.
const shortMessage = 4 << 10

func (p *Page) login(w http.ResponseWriter, r *http.Request) {
	secret, _ := io.ReadAll(io.LimitReader(r.Body, shortMessage)) // part of a code is a wrong code
	token := p.logins.exchange(secret)
	if token == "" {
		http.Error(w, "the code is wrong, used or expired", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, token) // if it is lost, the user gets another code
}

// GiveAddresses hands out addresses on a Unix socket until ctx ends. Its mode is what keeps others out.
func (p *Page) GiveAddresses(ctx context.Context, listener net.Listener) {
	serve.Accept(ctx, listener, func(conn net.Conn) {
		_ = conn.SetDeadline(time.Now().Add(time.Second)) // it fails only if the read will
		line, _ := bufio.NewReader(io.LimitReader(conn, shortMessage)).ReadString('\n')
		if access := Access(strings.TrimSpace(line)); access == Full || access == Watch {
			fmt.Fprint(conn, p.Address(access))
		}
		_ = conn.Close()
	})
}

// AskAddress gets an address from the socket of [Page.GiveAddresses].
func AskAddress(ctx context.Context, socket string, access Access) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return "", fmt.Errorf("no server has a page here (%w); start one with `smith serve --web`", err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(limits.StalledClient)) // it fails only if the read will
	fmt.Fprintln(conn, access)
	address, err := io.ReadAll(io.LimitReader(conn, shortMessage))
	if err == nil && len(address) == 0 {
		err = errors.New("the server gave no address; try again")
	}
	return string(address), err
}

// Warning says what an address gives.
func Warning(access Access) string {
	gives := "Whoever opens it can do all that you can on this machine."
	if access == Watch {
		gives = "Whoever opens it can read and watch, and nothing more."
	}
	return fmt.Sprintf("The address works once, within %.0f minutes. %s", limits.WebCodeLife.Minutes(), gives)
}

// QRCode draws an address as lines of text, to be shown black on white. It returns none for an address that only
// this machine can reach.
func QRCode(address string) (lines []string) {
	parsed, err := url.Parse(address)
	if err != nil || protocol.IsLoopback(parsed.Hostname()) {
		return nil
	}
	code, err := qr.Encode(address, qr.L)
	if err != nil { // no host's name is long enough for that
		return nil
	}
	const margin = 4 // which the standard asks for
	blocks := map[[2]bool]string{{false, false}: " ", {true, false}: "▀", {false, true}: "▄", {true, true}: "█"}
	for y := -margin; y < code.Size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			line.WriteString(blocks[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		lines = append(lines, line.String())
	}
	return lines
}
