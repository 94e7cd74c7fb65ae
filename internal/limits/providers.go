package limits

import "time"

// StreamStallFactor is how many times httpIdleTimeoutMs a provider may send only
// keep-alives before the attempt fails and is retried. They are all that arrives
// while a model reasons in private, and also all that a stuck gateway sends.
const StreamStallFactor = 6

// LocalServerIdle is how long a local server may be silent, unless httpIdleTimeoutMs is set. On a CPU it
// sends nothing while it reads a long prompt, or while it writes a call.
const LocalServerIdle = time.Hour

// ProviderConnect is how long connecting to a provider may take, and then its TLS handshake, so that an
// unreachable host fails long before a silent stream would.
const ProviderConnect = 20 * time.Second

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

// MinReplyTokens is the least room that a request asks for its reply, however
// full the context seems: with less, a model cannot finish an edit.
const MinReplyTokens = 8192

// CatalogueBytes is the largest download for `smith models --update`. A real one is under 1 MiB.
const CatalogueBytes = 16 << 20

// SignIn is how long a sign-in waits for the user's browser.
const SignIn = 5 * time.Minute

// TokenRequest is how long a provider has to answer a request for a token.
const TokenRequest = 30 * time.Second
