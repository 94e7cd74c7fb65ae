package limits

// LoadedTools is how many tools loaded on demand stay available on a branch. The oldest are dropped, since some
// providers refuse a request with over 128 tools.
const LoadedTools = 64

// Tuning, which the page of limits leaves out.

// ToolSummaryChars is how much of that list one source's summary may take.
const ToolSummaryChars = 120
