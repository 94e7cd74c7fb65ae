package limits

// SymlinkDepth is how many symlinks one path may pass through. Linux stops at
// the same number.
const SymlinkDepth = 40

// GitFileBytes is how much of a repository's config is searched for its hooks
// directory. The file is read before every command.
const GitFileBytes = 1 << 20

// OnceGrants is how many "allow once" answers are remembered. Each serves one
// tool call, and far fewer calls run at a time.
const OnceGrants = 64
