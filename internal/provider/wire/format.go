// Package wire is what the providers' HTTP formats share: one attempt at a
// request, its event stream, the reply that grows from it, the meaning of a
// failure, and a conversation's encoded bytes. A [Format] supplies the rest.
package wire

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/llm"
)

// Format is one wire, set up for one [Target].
type Format interface {
	// Route says where requests go.
	Route() Route
	// Authorize sets the headers of a request. The key may be empty.
	Authorize(header http.Header, key string)
	// Head returns all of a request but the conversation. Its MaxTokens is zero
	// when no limit is to be sent, and its tools' schemas are fit to send.
	Head(req *llm.Request) Head
	// Turn returns the list items for one turn. A turn is a reply, the results
	// of its calls, or what the user said. Its messages hold only what the
	// model can be sent, and none is empty.
	Turn(turn []llm.Message, previous llm.Role) []jsonenc.Object
	// Decoder returns a function that adds each event of one stream to reply.
	Decoder(reply *Reply) func(name string, event gjson.Result)
}

// Head is the part of a request that comes before the conversation.
type Head struct {
	Fields jsonenc.Object
	// List names the conversation's field, and First is an item to open it with.
	List  string
	First jsonenc.Object
	// Mark, if set, is the value of cache markers. The last item of a turn that
	// is not a reply must then end with its list of content blocks.
	Mark jsonenc.Raw
}

// Target is a model, with all that decides how requests to it are written.
type Target struct {
	llm.Model
	// Guessed is set when nothing but the id is known of the model.
	Guessed bool
	// SendLimit makes every request state the most tokens that the reply may take.
	SendLimit bool
	// Efforts are the levels of reasoning that the model accepts, if known, and
	// EffortMap is the user's own choice of them. Nil rules a level out.
	Efforts   []string
	EffortMap map[llm.ThinkingLevel]*string
	// Extra fields override those of each request.
	Extra  map[string]json.RawMessage
	Compat Compat
}

// Compat lists the ways in which a server departs from its wire, by the names
// that models.json gives them.
type Compat struct {
	DeveloperRole        bool   `json:"supportsDeveloperRole"`
	ReasoningEffort      bool   `json:"supportsReasoningEffort"`
	StreamUsage          bool   `json:"supportsUsageInStreaming"`
	EagerToolInput       bool   `json:"supportsEagerToolInputStreaming"`
	AdaptiveThinking     bool   `json:"forceAdaptiveThinking"`
	EmptySignature       bool   `json:"allowEmptySignature"`
	ToolResultName       bool   `json:"requiresToolResultName"`
	AssistantAfterResult bool   `json:"requiresAssistantAfterToolResult"`
	ReasoningContent     bool   `json:"requiresReasoningContentOnAssistantMessages"`
	AlternatingRoles     bool   `json:"requiresAlternatingRoles"`
	ShortCallIDs         bool   `json:"requiresShortToolCallIds"`
	GrammarTools         bool   `json:"supportsOpenAIGrammarTools"`
	ToolChanges          bool   `json:"supportsMidConvoToolChanges"`
	AdditionalTools      bool   `json:"supportsAdditionalTools"`
	LongCache            bool   `json:"supportsLongCacheRetention"`
	WebSearch            bool   `json:"supportsWebSearch"`
	MaxTokensField       string `json:"maxTokensField"`
	ThinkingFormat       string `json:"thinkingFormat"`
	CacheControlFormat   string `json:"cacheControlFormat"`
	PromptCacheKeyMode   string `json:"promptCacheKeyMode"`
	// CloudVersion is set for a cloud, which has the model in its path. On Messages the body then states this version.
	// StreamsByPath says that the path asks for a stream too.
	CloudVersion  string `json:"-"`
	StreamsByPath bool   `json:"-"`
	// Plan marks a ChatGPT plan, which takes no limit on a reply, and tools only as an item of the conversation.
	Plan bool `json:"-"`
	// BoundThinking says that the model refuses reasoning once anything before it has changed.
	BoundThinking bool `json:"-"`
	// NoSummary leaves out the request for a summary of the reasoning, once the server has refused it.
	NoSummary bool `json:"-"`
	// SessionHeader names a header by which a conversation is kept on the
	// machine that has its cache.
	SessionHeader string `json:"-"`
}

// Bearer sets the Authorization header, if there is a key.
func Bearer(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// maxCacheKeyLen is the longest prompt_cache_key that OpenAI accepts.
const maxCacheKeyLen = 64

// CacheKey returns the value of prompt_cache_key, or nil if none is to be sent.
func (t *Target) CacheKey(req *llm.Request) any {
	return jsonenc.If(t.Compat.PromptCacheKeyMode == "enabled",
		jsonenc.NonZero(req.CacheKey[:min(len(req.CacheKey), maxCacheKeyLen)]))
}
