package llm

import (
	"context"
	"net/http"
	"time"
)

// Provider streams a model's reply to a request.
type Provider interface {
	// Stream makes one attempt, and reports each delta to emit as it arrives,
	// on the calling goroutine. It returns the whole reply or an error, which
	// is an [*Error] wherever the provider can tell the cause. With an error it may also return what had arrived. The
	// caller does any retrying.
	Stream(ctx context.Context, req *Request, emit func(Delta)) (*Message, error)
}

// Warmer is a [Provider] that can connect before its first request.
type Warmer interface {
	// Warm opens a connection for the next request to use.
	Warm(ctx context.Context)
}

// Prober is a [Provider] whose server can be asked for a model's real limits.
type Prober interface {
	// Probe asks, unless the server has answered already. The model then resolves with the answer.
	Probe(ctx context.Context)
}

// Request is all that a model is sent. In Messages every tool call is followed
// directly by its result, in call order, and no message is empty.
type Request struct {
	Model     Model         `json:"model"`
	System    string        `json:"system"`
	Tools     []Tool        `json:"tools,omitempty"`
	Messages  []*Message    `json:"messages"`
	Thinking  ThinkingLevel `json:"thinking,omitempty"`
	MaxTokens int           `json:"max_tokens,omitzero"` // zero: the model's own limit
	// CacheKey is the same for requests that share a prefix, and empty for a
	// request that will not be continued.
	CacheKey string `json:"cache_key,omitempty"`
	// LongCache asks for a cache that outlasts a person's pauses, at a higher price.
	LongCache bool `json:"long_cache,omitzero"`
	// WebSearch offers the provider's own search, in place of Tools.
	WebSearch bool `json:"web_search,omitzero"`
	// Prefix, if set, may be sent in place of System and Tools.
	Prefix *Prefix `json:"-"`

	// Headers are set on the HTTP request. An empty value removes its header.
	Headers map[string]string `json:"-"`
	// OnEvent, if set, sees each event of the reply, as JSON, before it is decoded.
	OnEvent func(name, data string) `json:"-"`
	// OnPayload, if set, sees the encoded body and returns the one to send.
	OnPayload func(body []byte) ([]byte, error) `json:"-"`
	// OnResponse, if set, sees the response before its body is read.
	OnResponse func(status int, header http.Header) `json:"-"`
}

// Delta adds to one block of a reply. Blocks are numbered from 0 in the order
// of their first delta, which is also their order in the finished reply. Text
// may turn out to be reasoning there, if only its end was marked.
type Delta struct {
	Block int       `json:"block" cbor:"1,keyasint,omitempty"`
	Type  BlockType `json:"type" cbor:"2,keyasint"`
	Text  string    `json:"text" cbor:"3,keyasint,omitempty"`
	// ID and Name come with a tool call's first delta.
	ID   string `json:"id,omitempty" cbor:"4,keyasint,omitempty"`
	Name string `json:"name,omitempty" cbor:"5,keyasint,omitempty"`
}

// Fault is the kind of a provider's failure, which decides what happens next.
type Fault string

// The faults.
const (
	FaultAuth      Fault = "auth"
	FaultRateLimit Fault = "rate limit"
	// FaultQuota is a refusal that waiting will not end: no credit, a spent or
	// zero quota, or a request larger than the allowance for a whole minute.
	FaultQuota Fault = "quota"
	// FaultCostLimit is a request that smith did not send, because the limit on cost was reached.
	FaultCostLimit Fault = "cost limit"
	// FaultOverloaded is any temporary failure on the provider's side.
	FaultOverloaded Fault = "overloaded"
	// FaultConnection is a connection or stream that broke or went silent.
	FaultConnection Fault = "connection"
	// FaultOverflow is a request too large for the model's context.
	FaultOverflow Fault = "overflow"
	// FaultImage and FaultSignature are refusals of a stored image, and of
	// stored reasoning. The request can succeed without the item.
	FaultImage     Fault = "image"
	FaultSignature Fault = "signature"
	FaultOther     Fault = "other"
)

// Retryable reports whether the same request may succeed later.
func (f Fault) Retryable() bool {
	return f == FaultRateLimit || f == FaultOverloaded || f == FaultConnection
}

// Error is a failed request.
type Error struct {
	Fault  Fault `json:"fault" cbor:"1,keyasint"`
	Status int   `json:"status,omitzero" cbor:"2,keyasint,omitempty"`
	// Message is one line for the user, with the cause and the next step. It
	// never holds a credential.
	Message    string        `json:"message" cbor:"3,keyasint"`
	RetryAfter time.Duration `json:"-" cbor:"4,keyasint,omitempty"`
}

func (e *Error) Error() string { return e.Message }
