package limits

const (
	// JobsKept is how many background jobs a session lists, with their output. Finished jobs are dropped first,
	// oldest first.
	JobsKept = 2 * BackgroundWork
	// ScriptBytes is the largest script in code mode, which is more than a model writes in one reply.
	ScriptBytes = 1 << 20
	// ScriptCalls is how many tool calls one script may make, since waiting for them does not count as computing
	// time.
	ScriptCalls = 1000
)
