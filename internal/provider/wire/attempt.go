package wire

import (
	"bufio"
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/smithy-go/eventstream"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// drainTimeout is how long smith waits, after a reply's last event, for the response to end so that its
// connection can be used again.
const drainTimeout = 250 * time.Millisecond

// attempt sends a request and reads its reply. It returns nil if the reply is complete.
func (c *client) attempt(ctx context.Context, req *llm.Request, request *http.Request, reply *Reply) *failure {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := &watchdog{timer: time.AfterFunc(c.server.Idle, cancel), idle: c.server.Idle, reply: reply}
	defer watch.timer.Stop()
	broken := func(err error) *failure {
		if watch.stalled {
			detail := fmt.Sprintf("%s sent only keep-alives for %v; if the model needs longer, raise httpIdleTimeoutMs",
				c.url.Host, c.server.Idle*limits.StreamStallFactor)
			return &failure{fault: llm.FaultConnection, detail: detail}
		}
		if ctx.Err() != nil { // if it was the caller who cancelled, Stream says so instead
			detail := fmt.Sprintf("%s sent nothing for %v; if the model needs longer, raise httpIdleTimeoutMs",
				c.url.Host, c.server.Idle)
			return &failure{fault: llm.FaultConnection, detail: detail}
		}
		return connectionFailure(c.url.Host, err)
	}
	response, err := c.roundTrip(request.WithContext(ctx))
	if err != nil {
		return broken(err)
	}
	defer response.Body.Close()
	watch.body = response.Body
	if req.OnResponse != nil {
		watch.timer.Stop()
		req.OnResponse(response.StatusCode, response.Header)
	}
	if response.StatusCode/100 != 2 {
		return readErrorResponse(response, watch)
	}
	reply.tagged, reply.tools, reply.messages = readsMarkup(c.url.Hostname()), req.Tools, req.Messages
	var events io.Reader = &pacedReader{ctx: ctx, body: watch}
	if strings.HasPrefix(response.Header.Get("Content-Type"), eventStreamType) {
		events = &unframed{frames: bufio.NewReaderSize(events, readBuffer), decoder: eventstream.NewDecoder()}
	}
	read(events, c.format, reply)
	finished := reply.whole()
	reply.closeTexts(finished && reply.failure == nil)
	switch {
	case reply.failure != nil && reply.failure.fault == llm.FaultConnection && watch.err != nil:
		return broken(watch.err) // which is why an event broke off
	case reply.failure != nil:
		return reply.failure
	case finished:
		// Only a response that was read to its end leaves its connection open.
		watch.timer.Reset(drainTimeout)
		_, _ = io.Copy(io.Discard, response.Body)
		return nil
	case watch.err != nil:
		return broken(watch.err)
	}
	return &failure{fault: llm.FaultConnection, detail: "the stream ended before the reply was finished"}
}

func (c *client) roundTrip(request *http.Request) (*http.Response, error) {
	isFirst := c.lastUse.Swap(new(time.Now())) == nil
	if isFirst && c.url.Scheme == "https" {
		// The system's roots take milliseconds to load: do it while connecting.
		var loading sync.WaitGroup
		loading.Go(func() { _, _ = x509.SystemCertPool() })
		defer loading.Wait()
	}
	transport, err := c.server.Transport()
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

// maxErrorBytes is how much of an error response is read to find its cause.
const maxErrorBytes = 64 << 10

func readErrorResponse(response *http.Response, body io.Reader) *failure {
	if location, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		location.RawQuery, location.User = "", nil
		return &failure{
			fault:  llm.FaultOther,
			status: response.StatusCode,
			detail: "the server redirects to " + location.String() + "; correct the base URL",
		}
	}
	text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // a part of it is better than none
	return readFailure(response.StatusCode, response.Header, string(text))
}

// A watchdog runs its timer while a read waits, and remembers why reading failed.
type watchdog struct {
	body  io.Reader
	timer *time.Timer
	idle  time.Duration
	reply *Reply
	err   error
	// progress is the reply's when it last grew, and waited is how long reads have taken since.
	progress int
	waited   time.Duration
	stalled  bool
}

// streamTailTimeout is how long a stream may stay open and silent once it has given its finish reason and usage.
// Some gateways never close it.
const streamTailTimeout = 2 * time.Second

func (w *watchdog) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.reply.Stop != "" && w.reply.Usage.Output > 0 { // nothing is still to come but the end
		w.idle = min(w.idle, streamTailTimeout)
	}
	if progress := w.reply.progress(); progress != w.progress {
		w.progress, w.waited = progress, 0
	}
	if w.waited/limits.StreamStallFactor > w.idle {
		w.stalled, w.err = true, os.ErrDeadlineExceeded
		return 0, w.err
	}
	w.timer.Reset(w.idle)
	start := time.Now()
	n, err := w.body.Read(p)
	w.waited += time.Since(start)
	w.timer.Stop()
	if err != io.EOF {
		w.err = err
	}
	return n, err
}
