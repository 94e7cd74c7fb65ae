package limits

import "time"

// UndoReserveBytes is how much of its disk undo leaves free. Small copies may use all but a sixteenth of it.
const UndoReserveBytes = 256 << 20

// UndoLargeFileBytes is the size above which undo keeps a deleted file by a hard link, and does not copy one that is
// new or only moved.
const UndoLargeFileBytes = 8 << 20

// UndoLargeFileAge is how long the old content of a large file is kept even if the store is over its size.
const UndoLargeFileAge = 24 * time.Hour

// UndoFiles is the most files and folders in which the walk follows what commands do. Each costs a system call before
// and after a command. The monitor has no such limit.
const UndoFiles = 200_000

// UndoTreeBytes is the most that those files may hold together, since the first walk copies them all. Past either
// limit, the walk does not cover commands.
const UndoTreeBytes = 1 << 30

// UndoIgnoredFileBytes is the largest ignored file that the walk does not count as large.
const UndoIgnoredFileBytes = 1 << 20

// UndoIgnoredFolderBytes is the most that the small files of one ignored folder may hold. Past that, the walk counts
// them all as large.
const UndoIgnoredFolderBytes = 32 << 20

// UndoWalkLargeBytes is the most that the walk copies of a project's large files together, since it reads each again
// whenever it changes. They are those over 32 MiB, and the ignored ones that the two limits before this leave out.
const UndoWalkLargeBytes = 256 << 20

// UndoIgnoredFiles is the most files in an ignored folder that the walk looks into.
const UndoIgnoredFiles = 20_000

// UndoBriefCommand is the longest that a command may run for the walk to take all that changed meanwhile for its
// work. After a longer one, undo asks.
const UndoBriefCommand = 500 * time.Millisecond

// UndoProjectBytes is the size at which a project's undo log drops its oldest operations. The large files that it
// keeps by links may take as much again.
const UndoProjectBytes = 2 << 30

// UndoStoreBytes is the size of all projects' undo logs at which those that have
// gone unused the longest are removed.
const UndoStoreBytes = 5 << 30

// UndoAge is how long an operation is kept. Few take back older work, and the
// copies may hold secrets.
const UndoAge = 30 * 24 * time.Hour

// UndoChanges is how many operations and changes a project's undo log keeps,
// because their outlines are held in memory.
const UndoChanges = 300_000

// UndoJobWatch is how long the walk follows a command in the background. A formatter
// or a generator is done by then, and a server's hours are mostly the user's edits.
const UndoJobWatch = 10 * time.Second

// UndoPatchBytes limits the patches of one diff of operations. Further files are
// only counted.
const UndoPatchBytes = 2 << 20

// RepositoryLog is the most commits that one look at a repository's log returns.
const RepositoryLog = 1000

// Tuning, which the page of limits leaves out.

// UndoHeartbeat is how often smith notes that it is alive while a command runs.
// After a crash, a file that changed later than that is not taken for the command's.
const UndoHeartbeat = 50 * time.Millisecond

// UndoRecoveryWait is how long a restore waits for another smith that is recovering the undo log after a crash.
const UndoRecoveryWait = 30 * time.Second

// UndoMovedFiles is how many small files a command may move or chmod and have them copied all the same, so that a
// later edit can be merged.
const UndoMovedFiles = 1000

// UndoWriters is how many files an undo writes at once, so that they share syncs.
const UndoWriters = 8
