package limits

import "time"

// ComponentDepth is how deep a plugin's components may nest. Real ones need a
// handful of levels, and drawing is recursive.
const ComponentDepth = 32

// HighlightLineBytes is the longest line that is highlighted or marked word by
// word. Longer ones are data, and lexers are slow on them.
const HighlightLineBytes = 1000

// PasteLines is the most lines that a paste has and still shows in the editor.
// A larger one is folded into a marker.
const PasteLines = 10

// PasteBytes is the largest paste that still shows in the editor.
const PasteBytes = 1000

// PromptHistoryBytes is how much of the newest prompts Up and Ctrl+R reach. The
// file is cut back to it when it is twice as large.
const PromptHistoryBytes = 1 << 20

// RendererWait is how long a finished tool call waits for a plugin's renderer before it is shown the default
// way. Later output waits too.
const RendererWait = time.Second

// InputHookWait is how long a key waits for plugins' editors and input handlers. After
// that they are switched off until the next reload, so typing never hangs.
const InputHookWait = 3 * time.Second

// CapturedBytes is the most output that a plugin can capture from a program that it hands the terminal to.
const CapturedBytes = 1 << 20
