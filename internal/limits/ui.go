package limits

import "time"

// ComponentDepth is how deep a plugin's components may nest. Real ones need a
// handful of levels, and drawing is recursive.
const ComponentDepth = 32

// HighlightLineBytes is the longest line that is highlighted or marked word by
// word. Longer ones are data, and lexers are slow on them.
const HighlightLineBytes = 1000

// HighlightBytes is the most code that is highlighted at once, between two
// keys. The rest is shown plain.
const HighlightBytes = 64 << 10

// PasteLines is the most lines that a paste has and still shows in the editor.
// A larger one is folded into a marker.
const PasteLines = 10

// PasteBytes is the largest paste that still shows in the editor.
const PasteBytes = 1000

// EditorUndoSteps is how many edits, and how many killed texts, the editor keeps.
const EditorUndoSteps = 200

// PromptHistoryBytes is how much of the newest prompts Up and Ctrl+R reach. The
// file is cut back to it when it is twice as large.
const PromptHistoryBytes = 1 << 20

// CompletionFiles is the most paths that @ completion lists, and holds in memory.
const CompletionFiles = 500_000

// CompletionItems is how many of the best matches a completion offers.
const CompletionItems = 50

// RendererWait is how long a finished tool call waits for a plugin's renderer before it is shown the default
// way. Later output waits too.
const RendererWait = time.Second

// InputHookWait is how long a key waits for plugins' raw input handlers. After
// that they are switched off until the next reload, so typing never hangs.
const InputHookWait = 500 * time.Millisecond

// DialogQuiet is how long the keyboard must be idle before an unexpected dialog accepts keys, so that typing
// cannot answer it by accident.
const DialogQuiet = 500 * time.Millisecond

// CompletionWalk is how long @ completion lists a tree before it offers what it has.
const CompletionWalk = 2 * time.Second

// Tuning, which the page of limits leaves out.

// ComponentGap is the most empty lines between a column's children: more would
// push everything else off the screen.
const ComponentGap = 8

// MarkdownPartBytes is how large a paragraph or table grows before it is shown
// as two. The unfinished one is parsed again for every frame.
const MarkdownPartBytes = 16 << 10

// CodePartLines is how many lines of a streaming code block wait for an open
// comment or string to close before they are highlighted as they are.
const CodePartLines = 60

// EditorBytes is the largest prompt that comes back to the editor unfolded, from
// the history, the queue or a draft. The editor lays out all its text at every key.
const EditorBytes = 32 << 10

// TranscriptPage is how many entries the terminal UI reads at a time: when a
// session opens, and as the full-screen view scrolls back.
const TranscriptPage = 100

// TranscriptBlocks is how many printed blocks stay in memory. Older ones are
// read from the session again when the user scrolls to them.
const TranscriptBlocks = 2000

// SearchRows is how many rows of a wrapped line one match of a search can span.
const SearchRows = 4

// FuzzyCandidates is how many of the likeliest texts are scored in full for one
// key. Scoring is a hundred times slower than ruling a text out.
const FuzzyCandidates = 2000

// TerminalReplyWait is how long smith waits, as it exits, for the answer to a
// terminal query that would otherwise be typed into the shell.
const TerminalReplyWait = 500 * time.Millisecond

// ServerSilence is how long an attached terminal UI waits for the server before
// it says so. A slow link answers sooner.
const ServerSilence = 2 * time.Second

// ExitWait is how long the terminal UI waits, as it exits, for aborted work to
// end. What has not ended by then is found unfinished at the next start.
const ExitWait = 3 * time.Second
