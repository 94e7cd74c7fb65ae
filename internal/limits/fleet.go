package limits

import "time"

// TaskBytes is the largest task, with its prompt: about 100,000 tokens. It travels in one message of at most 1
// MiB.
const TaskBytes = 480 << 10

// TaskFileBytes is the largest file of tasks. All of it is checked before any task is submitted.
const TaskFileBytes = 256 << 20

// TaskChangedBytes is the total size of the files that a task has changed and git does not ignore. A node holds
// them in memory to replicate them. Its commits may have as much again.
const TaskChangedBytes = 256 << 20

// TaskChangedFiles is how many such files a task may change. Each is checked after every command.
const TaskChangedFiles = 100_000

// TaskSetup is how long a task's set-up command may take.
const TaskSetup = 30 * time.Minute

// FleetFullPercent is how full, in percent, a fleet's stream, account or server may be before smith warns.
const FleetFullPercent = 80

// TaskClients is how many clients may be attached to one task. Readers of its
// replica do not count.
const TaskClients = 128

// TaskAttempts is how often a node may fail to fetch or open a task before the task stops with the reason. The
// problem may be temporary, or limited to one node.
const TaskAttempts = 3

// TaskNodeFailures is how many nodes in a row may die while running a task before it waits for an operator, in
// case the task is what kills them.
const TaskNodeFailures = 20

// FleetLease is how long a task's node may be silent before the task is offered to another, unless --lease says
// otherwise. It is longer than the NATS servers take to elect a new leader.
const FleetLease = 15 * time.Second

// FleetClientTimeout is how long a client waits for the NATS servers. A node waits as long as it takes, and runs
// nothing new meanwhile.
const FleetClientTimeout = 30 * time.Second

// FleetTransfer is how long fetching a repository, a task's log or its result may take.
const FleetTransfer = 30 * time.Minute

// FleetDrain is how long a node that is told to stop waits for running commands. A command that is cut off has
// an unknown outcome.
const FleetDrain = 60 * time.Second

// Tuning, which the page of limits leaves out.

// FleetIdleTimeout is how long a client or a node waits for the other before it disconnects.
const FleetIdleTimeout = 5 * time.Second
