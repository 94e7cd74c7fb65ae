package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Access is a request's credentials.
type Access struct {
	Key string
	// Header overrides the wire's own headers.
	Header http.Header
	// Renewable is set if credentials that are refused can be replaced without the user.
	Renewable bool
	// Finish, if set, gives a complete request a cloud's path and signature, which may add these Secrets.
	Finish  func(request *http.Request, body [][]byte) error
	Secrets []string
}

// Server is where a client sends its requests.
type Server struct {
	BaseURL   string
	Transport func() (*http.Transport, error)
	// Access is asked before each request. Refused says that the provider rejected the last credentials.
	Access func(ctx context.Context, refused bool) (Access, error)
	// Idle is how long the server may stay silent.
	Idle time.Duration
}

// client is an [llm.Provider] and [llm.Warmer] for one conversation.
type client struct {
	target  *Target
	format  Format
	server  Server
	url     *url.URL
	refused atomic.Bool
	lastUse atomic.Pointer[time.Time]

	mu           sync.Mutex
	conversation *transcript
	// affordable, if set, limits replies to what the account's credit covers.
	affordable int
}

// NewClient returns a client that speaks format to a server.
func NewClient(target *Target, format Format, server Server) (llm.Provider, error) {
	route := format.Route()
	if target.Compat.CloudVersion != "" {
		route = Route{} // [Access.Finish] adds the path, which depends on the credentials
	}
	endpoint, err := route.URL(server.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target.Provider, err)
	}
	return &client{
		target:       target,
		format:       format,
		server:       server,
		url:          endpoint,
		conversation: newTranscript(target, format),
	}, nil
}

// Stream implements [llm.Provider].
func (c *client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	body, tokens, limit := c.encode(req)
	if req.OnPayload != nil {
		changed, err := req.OnPayload(bytes.Join(body, nil))
		if err != nil {
			return nil, err
		}
		body = [][]byte{changed}
	}
	refused := c.refused.Swap(false)
	request, access, err := c.authorized(ctx, refused, req, body)
	if err != nil {
		return nil, cancelledOr(ctx, err)
	}
	if emit == nil {
		emit = func(llm.Delta) {}
	}
	reply := &Reply{
		emit: emit, onEvent: req.OnEvent, history: req.Messages, limit: limit, window: c.target.ContextWindow,
	}
	failed := c.attempt(ctx, req, request, reply)
	if failed != nil && c.dropSummary(failed) {
		return c.Stream(ctx, req, emit)
	}
	if failed != nil && failed.fault == llm.FaultAuth && failed.status != 0 && access.Renewable && !refused {
		c.refused.Store(true)
		return c.Stream(ctx, req, emit)
	}
	message := reply.message(c.target.Model, failed == nil)
	// A limit on cost must hold on a server that counts nothing, and for a reply that broke off before its count.
	if usage := message.Usage; usage.Tokens() == 0 && usage.Cost == 0 && (failed == nil || len(message.Content) > 0) {
		usage.Cost = c.target.Price.Cost(llm.Usage{Input: tokens, Output: session.EstimateTokens(message)})
	}
	if failed == nil {
		if message.Stop == llm.StopLength {
			c.forgetCredit()
		}
		return message, nil
	}
	c.adaptToFailure(req, failed)
	if len(message.Content) == 0 && message.Usage.Tokens() == 0 {
		message = nil
	}
	return message, cancelledOr(ctx, failed.explain(c.target, c.secrets(access)))
}

// authorized returns a request that is ready to send.
func (c *client) authorized(
	ctx context.Context, refused bool, req *llm.Request, body [][]byte,
) (request *http.Request, access Access, err error) {
	if access, err = c.server.Access(ctx, refused); err == nil {
		request = c.newRequest(access, req.CacheKey, body)
		for name, value := range req.Headers {
			if request.Header.Set(name, value); value == "" {
				request.Header.Del(name)
			}
		}
		if access.Finish != nil {
			err = access.Finish(request, body)
		}
	}
	if _, classified := errors.AsType[*llm.Error](err); err != nil && !classified {
		err = &llm.Error{Fault: llm.FaultAuth, Message: err.Error()}
	}
	return request, access, err
}

// minAffordableTokens is the shortest reply worth asking for when an account's credit does not cover a full one.
const minAffordableTokens = 200

// adaptToFailure makes the next request avoid a failure, where it can: with fresh
// credentials, fewer images, or a reply that the account can pay for.
func (c *client) adaptToFailure(req *llm.Request, failed *failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if req.CacheKey != "" && c.conversation.fewerImages(failed) {
		failed.fault = llm.FaultOverloaded
		failed.detail += "; the next request holds fewer images"
	}
	if n := failed.affordable; n >= minAffordableTokens && n != c.affordable {
		c.affordable = n
		failed.fault, failed.retryAfter = llm.FaultOverloaded, time.Millisecond
	}
	c.refused.Store(failed.fault == llm.FaultAuth)
}

// forgetCredit lifts the limit on replies once it has cut one off, in case credit was added.
func (c *client) forgetCredit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.affordable = 0
}

func cancelledOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// encode returns the pieces of a request's body, a guess at its tokens, and its limit on the reply's.
func (c *client) encode(req *llm.Request) (body [][]byte, tokens, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conversation := c.conversation
	if req.CacheKey == "" { // a one-off request must not evict the conversation's encoded bytes
		conversation = newTranscript(c.target, c.format)
	}
	sent, stale := conversation.withChanges(req)
	// A short one-off request has no room to think.
	if sent.Thinking == "" && (req.CacheKey != "" || req.MaxTokens == 0) {
		sent.Thinking = c.target.Thinking
	}
	sent.Tools = conversation.tools(sent.Tools)
	conversation.update(sent.Messages, stale)
	preamble := len(req.System)
	for _, tool := range req.Tools {
		preamble += len(tool.Description) + len(tool.Parameters)
	}
	// Both terms err on the high side, as code takes more tokens than prose.
	tokens = conversation.last().tokens*3/2 + preamble/2
	sent.MaxTokens = c.replyLimit(req, tokens)
	if c.affordable > 0 && (sent.MaxTokens == 0 || sent.MaxTokens > c.affordable) {
		sent.MaxTokens = c.affordable
	}
	return conversation.body(c.format.Head(&sent)), tokens, sent.MaxTokens
}

// replyLimit returns the limit to send. Many servers refuse a request whose
// prompt and limit together pass the context window, so it shrinks to fit.
func (c *client) replyLimit(req *llm.Request, promptTokens int) int {
	if c.target.Compat.Plan {
		return 0
	}
	if req.MaxTokens > 0 {
		return min(req.MaxTokens, c.target.MaxTokens)
	}
	if !c.target.SendLimit {
		return 0
	}
	room := c.target.ContextWindow - promptTokens
	// In a small window, compaction keeps only a quarter free.
	least := max(min(limits.MinReplyTokens, c.target.ContextWindow/4), 1)
	return min(c.target.MaxTokens, max(room-room%least, least))
}

func (c *client) newRequest(access Access, cacheKey string, body [][]byte) *http.Request {
	request := &http.Request{Method: http.MethodPost, URL: c.url, Header: http.Header{
		"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {"smith"},
	}}
	if password, ok := c.url.User.Password(); ok {
		request.SetBasicAuth(c.url.User.Username(), password)
	}
	if name := c.target.Compat.SessionHeader; name != "" && cacheKey != "" {
		request.Header.Set(name, url.QueryEscape(cacheKey))
	}
	c.format.Authorize(request.Header, access.Key)
	const betas = "Anthropic-Beta" // a list, which the user's adds to
	needed := request.Header.Get(betas)
	maps.Copy(request.Header, access.Header)
	if given := access.Header.Get(betas); needed != "" && given != "" {
		request.Header.Set(betas, given+","+needed)
	}
	for _, piece := range body {
		request.ContentLength += int64(len(piece))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		pieces := net.Buffers(slices.Clone(body))
		return io.NopCloser(&pieces), nil
	}
	request.Body, _ = request.GetBody()
	return request
}

// secrets lists what an error must not repeat, the longest first.
func (c *client) secrets(access Access) []string {
	password, _ := c.url.User.Password()
	secrets := append([]string{access.Key, password, c.url.Query().Get("key")}, access.Secrets...)
	for name := range access.Header {
		secrets = append(secrets, strings.Fields(access.Header.Get(name))...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// rewarmInterval is how long after its last use a connection is assumed to be open, so that typing does not send
// a probe for every key.
const rewarmInterval = 30 * time.Second

// Warm implements [llm.Warmer], with a HEAD request that carries no key. Without
// TLS there is too little to save.
func (c *client) Warm(ctx context.Context) {
	if last := c.lastUse.Load(); c.url.Scheme != "https" || last != nil && time.Since(*last) < rewarmInterval {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limits.ProviderConnect)
	defer cancel()
	request := &http.Request{
		Method: http.MethodHead,
		URL:    &url.URL{Scheme: "https", Host: c.url.Host, Path: "/"},
		Header: http.Header{"User-Agent": {"smith"}},
	}
	if response, err := c.roundTrip(request.WithContext(ctx)); err == nil {
		_ = response.Body.Close()
	}
}
