package limits

import "time"

// StreamStallFactor is how many times httpIdleTimeoutMs a provider may send only
// keep-alives before the attempt fails and is retried. They are all that arrives
// while a model reasons in private, and also all that a stuck gateway sends.
const StreamStallFactor = 6

// ProviderConnect bounds connecting to a provider, and again its TLS handshake,
// so that an unreachable host fails long before a silent stream would.
const ProviderConnect = 20 * time.Second

// StreamEventBytes bounds one event of a reply. The largest repeat the whole
// reply or carry an image.
const StreamEventBytes = 32 << 20

// ReplyBytes bounds the text of one reply. It is many times what any model can
// write, and stops a server that never ends.
const ReplyBytes = 64 << 20

// ReplyBlocks bounds the texts, thoughts and tool calls of one reply, for the
// same reason.
const ReplyBlocks = 4096

// SecretCommand bounds a "!command" that prints a key. It leaves time to unlock
// a password manager.
const SecretCommand = time.Minute

// SecretBytes bounds a key that is typed, piped or printed by a command. Servers
// refuse longer headers.
const SecretBytes = 16 << 10

// RequestImages is the most images in one request, which is all that Anthropic
// takes. Past it the oldest are left out.
const RequestImages = 100

// RequestImageBytes is the same bound for their size. In base64 it leaves room
// for the text within the 20 MB that Gemini takes.
const RequestImageBytes = 12 << 20

// Tuning, which the page of limits leaves out.

// StreamTail is how long a stream may stay open and silent once it has given
// its finish reason and usage. Some gateways never close it.
const StreamTail = 2 * time.Second

// StreamDrain is how long smith waits, after a reply's last event, for the
// response to end so that its connection can be used again.
const StreamDrain = 250 * time.Millisecond

// ProviderKeepAlive is how long an unused connection to a provider stays open:
// longer than most commands run, and shorter than most routers remember it.
const ProviderKeepAlive = 4 * time.Minute

// ProviderRewarm is how long after its last use a connection is taken to be
// open still, so that typing does not send a probe for every key.
const ProviderRewarm = 30 * time.Second

// ProviderErrorBytes is how much of a refusal's body is read to find its cause.
const ProviderErrorBytes = 64 << 10

// ProviderErrorRunes is how much of a provider's own words an error shows:
// enough for the cause, and not a whole page of HTML.
const ProviderErrorRunes = 400

// MinReplyTokens is the least room that a request asks for its reply, however
// full the context seems: with less, a model cannot finish an edit.
const MinReplyTokens = 8192

// ModelList is how long a local server may take to list its models.
const ModelList = 5 * time.Second

// ModelLoad is how long a local server may take to load a model and report its
// context size. A large one is read from disk first.
const ModelLoad = 5 * time.Minute

// CatalogueBytes limits the answer to `smith models --update`, which has under 1 MiB.
const CatalogueBytes = 16 << 20

// CatalogueDownload is how long that answer may take.
const CatalogueDownload = time.Minute

// ModelListBytes bounds the answer of a local server that is asked for its
// models.
const ModelListBytes = 4 << 20
