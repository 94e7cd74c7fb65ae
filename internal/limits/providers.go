package limits

import "time"

// StreamStallFactor is how many times httpIdleTimeoutMs a provider may send only
// keep-alives before the attempt fails and is retried. They are all that arrives
// while a model reasons in private, and also all that a stuck gateway sends.
const StreamStallFactor = 6

// ProviderConnect is how long connecting to a provider may take, and then its TLS handshake, so that an
// unreachable host fails long before a silent stream would.
const ProviderConnect = 20 * time.Second

// StreamEventBytes is the largest event in a reply's stream. The largest repeat the whole reply or carry an
// image.
const StreamEventBytes = 32 << 20

// ReplyBytes is the most text in one reply. It is many times what any model can write, and stops a server that
// never ends.
const ReplyBytes = 64 << 20

// ReplyBlocks is the most blocks of text, reasoning and tool calls in one reply. It also stops a server that
// never ends.
const ReplyBlocks = 4096

// SecretCommand is how long a "!command" that prints a key may run. It leaves time to unlock a password manager.
const SecretCommand = time.Minute

// SecretBytes is the longest key that can be typed, piped or printed by a command. Servers refuse longer
// headers.
const SecretBytes = 16 << 10

// RequestImages is the most images in one request, which is all that Anthropic accepts. Beyond it, the oldest
// are left out.
const RequestImages = 100

// RequestImageBytes is the total size of the images in one request. In base64 it leaves room for the text within
// the 20 MB that Gemini accepts.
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

// ProviderRewarm is how long after its last use a connection is assumed to be open, so that typing does not send
// a probe for every key.
const ProviderRewarm = 30 * time.Second

// ProviderErrorBytes is how much of an error response is read to find its cause.
const ProviderErrorBytes = 64 << 10

// ProviderErrorRunes is how much of a provider's message an error shows: enough for the cause, but not a whole
// page of HTML.
const ProviderErrorRunes = 400

// MinReplyTokens is the least room that a request asks for its reply, however
// full the context seems: with less, a model cannot finish an edit.
const MinReplyTokens = 8192

// ModelList is how long a local server may take to list its models.
const ModelList = 5 * time.Second

// ModelLoad is how long a local server may take to load a model and report its
// context size. A large one is read from disk first.
const ModelLoad = 5 * time.Minute

// CatalogueBytes is the largest download for `smith models --update`. A real one is under 1 MiB.
const CatalogueBytes = 16 << 20

// CatalogueDownload is how long that download may take.
const CatalogueDownload = time.Minute

// ModelListBytes is how much is read of a local server's list of models.
const ModelListBytes = 4 << 20
