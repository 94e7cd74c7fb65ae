// Package fleet runs tasks on many machines, over NATS JetStream.
//
// [Connect] returns a [Fleet], with which a program submits tasks and follows
// them, or runs them as a node with [Fleet.RunNode]. A node calls
// smith.RunHelper first in main, like any program that opens sessions.
//
// # How it works
//
// A task is two subjects. Its tickets, in one stream, say what is to be done;
// the nodes share a consumer of them, whose wait for an acknowledgement is the
// lease. Its log, in another, holds all that has happened: the session's
// frames, the changed files, the git commits and the results.
//
//	submit ──► smith.ticket.ID ──► a node ──► smith.log.ID ──► ls, result, replicas
//	attach ──► smith.home.ID.EPOCH ──┘
//
// Every message of a log is published with the sequence of the one before, so a
// log has one writer and never forks. Whoever appends a new epoch is the home,
// and the old one finds out at its next publish. A lease that runs out only
// offers the ticket to another node.
//
// Every message also carries the task's [Status] in a header, so the last one
// is the task's status. A ticket is acknowledged only once the log says that
// the task is at rest and has no home; until then some node is responsible for it.
//
// The format: a ticket's data is a [Task] in JSON, and a log's is a batch in CBOR,
// in numbered parts if it is large. The header Smith holds a ticketHeader or a taskStatus, in
// JSON. A field may be added, and left out while it is zero; none ever changes its
// name, number or meaning. A node runs no task that has a field which it lacks.
package fleet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

const (
	ticketStream, ticketSubjects = "SMITH_TICKETS", "smith.ticket."
	logStream, logSubjects       = "SMITH_LOGS", "smith.log."
	pluginBucket                 = "SMITH_PLUGINS"
	nodeConsumer                 = "nodes"

	homeSubjects = "smith.home."
	linkSubjects = "smith.link."
	// canRunSubject is answered by each node that could run the task in the request.
	canRunSubject = "smith.fit"
	// visitSubject tells one node that a client waits for the task in the message.
	visitSubject = "smith.visit"
	// nodesSubject is answered by each node, with its [NodeInfo].
	nodesSubject = "smith.nodes"
	// settingsSubject is answered by each server, if the account imports it.
	settingsSubject = "$SYS.REQ.SERVER.PING.JSZ"

	safeReplicas = 3
)

// Config says how to reach a fleet's NATS servers.
type Config struct {
	// URL is one nats:// or tls:// URL, or several with commas between. It may
	// hold a user and a password.
	URL string
	// Credentials is the path of a NATS .creds file.
	Credentials string
	// TLS says whom to trust, and which certificate to show.
	TLS *tls.Config
	// Plaintext allows a connection to another machine without TLS.
	Plaintext bool
	// MaxBytes limits what the fleet stores, if its streams are yet to be made. Some accounts require a limit.
	MaxBytes int64
	// Log receives warnings, connection errors and the progress of a node's tasks.
	Log func(format string, args ...any)
}

// Fleet is a connection to a queue of tasks and the nodes that run them. Its
// methods take a task's id or the start of it, and are safe for concurrent use.
type Fleet struct {
	conn          *nats.Conn
	js            jetstream.JetStream
	tickets, logs stream
	log           func(format string, args ...any)
	maxBytes      int64
	// lastReconnect is when a server was last left for another, in Unix seconds.
	lastReconnect atomic.Int64
}

// Connect connects, and makes the fleet's streams if they do not exist yet.
func Connect(ctx context.Context, c Config) (*Fleet, error) {
	f := &Fleet{log: c.Log, maxBytes: c.MaxBytes}
	if f.log == nil {
		f.log = func(string, ...any) {}
	}
	options, hosts, err := c.options(f.log)
	if err != nil {
		return nil, err
	}
	switch f.conn, err = nats.Connect(c.URL, options...); {
	case errors.Is(err, nats.ErrSecureConnWanted):
		return nil, fmt.Errorf(
			"the NATS server at %s has no TLS; set that up, or on a network that you trust, pass --no-tls", hosts)
	case err != nil:
		return nil, fmt.Errorf(
			"cannot connect to NATS at %s: %w; check the URL, the credentials and that nats-server runs", hosts, err)
	}
	if version := f.conn.ConnectedServerVersion(); isTooOld(version) {
		f.conn.Close()
		return nil, fmt.Errorf("the NATS server at %s is version %s, and a fleet needs 2.%d or later; upgrade it",
			hosts, version, oldestMinor)
	}
	if err = f.openStreams(ctx); err != nil {
		if f.conn.Close(); errors.Is(err, errRefused) {
			return nil, err
		}
		return nil, fmt.Errorf("cannot use JetStream at %s: %w; it must be on, and have a majority of its servers",
			hosts, err)
	}
	return f, nil
}

const oldestMinor = 12

func isTooOld(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < oldestMinor)
}

// options also returns the servers' addresses, which unlike the URL hold no password.
func (c Config) options(log func(string, ...any)) (_ []nats.Option, hosts string, _ error) {
	const pingEvery, reconnectAfter = 2 * time.Second, 250 * time.Millisecond
	options := []nats.Option{
		nats.Name("smith"), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectAfter), nats.PingInterval(pingEvery),
		nats.ReconnectBufSize(-1), // what cannot be sent now must fail now, and not arrive late
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log("lost the connection to NATS (%v); trying again",
				cmp.Or(err, errors.New("its server has lost the others")))
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { log("connected to NATS again, at %s", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log("%v", err) }),
	}
	var addresses []string
	secure := c.TLS != nil
	for server := range strings.SplitSeq(c.URL, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		address, err := url.Parse(server)
		// A password that holds a slash or a comma would pass for a host, and be printed.
		cutOff := err == nil && address.User == nil && strings.Contains(c.URL, "@") &&
			(strings.Contains(server, "@") || addresses == nil)
		if err != nil || cutOff || address.Host == "" ||
			!slices.Contains([]string{"nats", "tls", "ws", "wss"}, address.Scheme) {
			return nil, "", session.Errorf(session.ErrInvalid,
				"a NATS URL looks like nats://HOST:4222 or tls://USER:PASSWORD@HOST:4222, "+
					"with commas between several; "+
					"percent-encode any punctuation in a password")
		}
		addresses = append(addresses, address.Host)
		secure = secure || !c.Plaintext && !protocol.IsLoopback(address.Hostname())
	}
	if secure {
		options = append(options, nats.Secure(cmp.Or(c.TLS, &tls.Config{MinVersion: tls.VersionTLS12})))
	}
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	return options, strings.Join(addresses, ", "), nil
}

func (f *Fleet) openStreams(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.FleetClientTimeout)
	defer cancel()
	if !f.conn.HeadersSupported() || !f.hasJetStream() {
		return jetstream.ErrJetStreamNotEnabled
	}
	if f.js, err = jetstream.New(f.conn, jetstream.WithPublishAsyncTimeout(requestTimeout)); err != nil {
		return err
	}
	// The larger comes first, so that a limit which is too large for the account leaves nothing behind.
	if f.logs, err = f.openStream(ctx, logStream, logSubjects); err == nil {
		f.tickets, err = f.openStream(ctx, ticketStream, ticketSubjects)
	}
	return err
}

// hasJetStream assumes that a cluster has it, since it may run on the other servers.
func (f *Fleet) hasJetStream() bool {
	has, _ := f.conn.ConnectedServerJetStream()
	return has || f.conn.ConnectedClusterName() != ""
}

// reconnectIfPartitioned goes to another server if this one says that it has lost the others.
func (f *Fleet) reconnectIfPartitioned(err error) {
	const clusterUnavailable, staySeconds = 10008, 3
	now, lastReconnect := time.Now().Unix(), f.lastReconnect.Load()
	if refusal := new(jetstream.APIError); errors.As(err, &refusal) && refusal.ErrorCode == clusterUnavailable &&
		len(f.conn.Servers()) > 1 && now-lastReconnect > staySeconds &&
		f.lastReconnect.CompareAndSwap(lastReconnect, now) {
		_ = f.conn.ForceReconnect() // it fails only once the connection is closed
	}
}

func (f *Fleet) replicas() int {
	if f.conn.ConnectedClusterName() == "" {
		return 1
	}
	return safeReplicas
}

// Close ends the connection. Tasks keep running.
func (f *Fleet) Close() error {
	f.conn.Close()
	return nil
}

// unsubscribe fails only if the connection has closed, which ends the subscription too.
func unsubscribe(s *nats.Subscription) { _ = s.Unsubscribe() }
