package limits

import "time"

// TaskBytes limits a fleet's task with its prompt, which travels in one message
// of at most 1 MiB. It is about 100,000 tokens.
const TaskBytes = 480 << 10

// TaskFileBytes limits a file of tasks, all of which is checked before any is submitted.
const TaskFileBytes = 256 << 20

// TaskChangedBytes limits the files that a task has changed and git does not
// ignore. All of them are replicated, and a node holds them in memory to do so.
const TaskChangedBytes = 256 << 20

// TaskChangedFiles limits the number of those files, each of which is looked at
// after every command.
const TaskChangedFiles = 100_000

// TaskScan is how long git may take to find those files. It would wait for ever
// on a .gitignore that is a pipe.
const TaskScan = 2 * time.Minute

// TaskClients is how many clients may be attached to one task. Readers of its
// replica do not count.
const TaskClients = 128

// TaskAttempts is how often a node may fail to fetch or open a task before the
// task stops with the reason. The fault may be one node's, or pass.
const TaskAttempts = 3

// TaskNodeFailures is how many homes in a row may die under a task before it waits for
// an operator, in case it is what kills them.
const TaskNodeFailures = 20

// FleetLease is how long a home may be silent before its task is offered to
// another node, unless --lease says otherwise. It outlasts the election of a
// new leader among the servers.
const FleetLease = 15 * time.Second

// FleetClientTimeout is how long a client waits for the NATS servers. A home waits for
// as long as it takes, and runs nothing new meanwhile.
const FleetClientTimeout = 30 * time.Second

// FleetTransfer limits the fetching of a repository, a task's log or its result.
const FleetTransfer = 30 * time.Minute

// FleetDrain is how long a node that is told to stop waits for running commands.
// One that is cut off has an unknown outcome.
const FleetDrain = 60 * time.Second

// Tuning, which the page of limits leaves out.

// FleetChunkBytes is the most that one message of a task's log holds. NATS allows
// 1 MiB, but a smaller one holds up the other tasks' for less time.
const FleetChunkBytes = 512 << 10

// FleetIdleTimeout is how long a client or a home waits for the other before it hangs up.
const FleetIdleTimeout = 5 * time.Second
