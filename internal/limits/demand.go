package limits

// LoadedTools is how many tools loaded on demand stay available on a branch. The oldest are dropped, since some
// providers refuse a request with over 128 tools.
const LoadedTools = 64

// Tuning, which the page of limits leaves out.

// ToolIndexChars is how much of the search tool's description lists what can be
// found, so that any number of tools adds under 500 tokens to a request.
const ToolIndexChars = 900

// ToolSummaryChars is how much of that list one source's summary may take.
const ToolSummaryChars = 120
