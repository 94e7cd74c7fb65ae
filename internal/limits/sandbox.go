package limits

import "time"

// GitFileBytes is how much of a repository's config is searched for its hooks
// directory. The file is read before every command.
const GitFileBytes = 1 << 20

// SecretFolders is how many folders of a project are searched for .env and the like, whose values are masked in
// output. The top four levels are always searched. The first result waits for the search.
const SecretFolders = 100_000

// SecretFiles is how many such files are taken from that search, and how many
// more from those met since. Each costs one stat for each result.
const SecretFiles = 64

// SecretFileBytes is how much of each is read. It holds some hundred variables,
// or any private key.
const SecretFileBytes = 32 << 10

// ToolSettingsBytes is how much of a file such as ~/.npmrc or Maven's settings.xml
// is copied for commands. Such files have a few kilobytes.
const ToolSettingsBytes = 1 << 20

// RefusalBytes is how much of a command, or of the rule that would allow it, a
// refusal repeats. The model has just written it, and a longer rule is too long
// to paste.
const RefusalBytes = 2 << 10

// KillGrace is how long a command has to clean up between SIGTERM and SIGKILL.
// An abort should still feel prompt.
const KillGrace = time.Second

// CommandTimeout ends a command that was given no timeout of its own. Most
// builds and test runs fit, and a forgotten server does not hold a run for long.
const CommandTimeout = 5 * time.Minute

// CommandTimeoutMax is the longest timeout that can be asked for. A greater
// number is a mistake of units.
const CommandTimeoutMax = 24 * time.Hour

// CommandBytes is the longest command line. Linux takes no longer argument.
const CommandBytes = 128<<10 - 1

// CommandOutputBytes is how much of the end of a command's output the model
// gets: about 12,000 tokens.
const CommandOutputBytes = 50 << 10

// CommandOutputLines is the limit on the same output in lines.
const CommandOutputLines = 2000

// ExecOutputBytes is how much of the end of each stream a plugin can get from
// smith.exec. It has to fit the plugin's memory; more can be streamed.
const ExecOutputBytes = 4 << 20

// SavedOutputBytes is how much of the start of a cut output is saved in a file.
// An endless command must not fill the disk.
const SavedOutputBytes = 64 << 20

// SavedOutputTotalBytes is what saved outputs may take together before the oldest
// are deleted.
const SavedOutputTotalBytes = 256 << 20

// SavedOutputAge is how long a saved output is kept. It serves the task at hand.
const SavedOutputAge = 7 * 24 * time.Hour

// ShellNesting is how deep commands may be handed from one program to the next,
// as in sudo env sh -c, and still be judged. A deeper line is asked about.
const ShellNesting = 16

// ShellBrackets is how many brackets a command line may have open at once and
// still be judged. The parser takes stack for each.
const ShellBrackets = 1000

// HTTPBodyBytes is the largest response that smith.http returns. It has to fit
// the plugin's memory.
const HTTPBodyBytes = 8 << 20

// HTTPTimeout ends a plugin's request that was given no timeout of its own.
const HTTPTimeout = time.Minute

// HTTPRedirects is how many redirects a plugin's request follows, as in Go.
const HTTPRedirects = 10

// Tuning, which the page of limits leaves out.

// SymlinkDepth is how many symlinks one path may pass through. Linux stops at
// the same number.
const SymlinkDepth = 40

// OnceGrants is how many "allow once" answers are remembered. Each serves one
// tool call, and far fewer calls run at a time.
const OnceGrants = 64

// HelperWarmUp is how long after launch the helper that starts commands is
// itself started: behind the first request, and well before a model's reply.
const HelperWarmUp = 200 * time.Millisecond

// HelperStart is how long the helper may take to prove its sandbox. It needs a
// few milliseconds; the rest is for a machine under heavy load.
const HelperStart = 20 * time.Second

// HelperIdle is how long the helper stays with nothing running. Starting it
// again costs less than a user can notice.
const HelperIdle = 5 * time.Minute

// OutputDrain is how long output is awaited from a command's background
// children after it has exited: enough for a filter such as tee to finish.
const OutputDrain = 100 * time.Millisecond

// HostConnect is how long smith tries to connect to an allowed host for a
// command. The command's thread waits meanwhile, so its own timeout cannot act.
const HostConnect = 15 * time.Second

// PortPoll is how often, without the monitor, an allowed port is checked for a
// new server while anything runs. It is less than the time to switch to a browser.
const PortPoll = 200 * time.Millisecond

// CommandProgress is the time between updates of a running command's output:
// live to the eye, and free for a quick command.
const CommandProgress = 100 * time.Millisecond

// CommandProgressBytes is how much of the end of the output such an update
// shows, which is about a screenful.
const CommandProgressBytes = 4 << 10

// DenialScanBytes is how much of the end of a command's output is searched for
// signs that the sandbox stopped it. Errors come last.
const DenialScanBytes = 8 << 10

// DenialScanPaths is how many paths in one line are looked up for that. An
// error message names one or two.
const DenialScanPaths = 16

// CommandRefusals is how many refused folders are noted for one command, of which the first few are reported.
const CommandRefusals = 16

// CommandDenials is how many denials one command reports. More would be the
// same cause again.
const CommandDenials = 3

// ShellPartsBytes is the size of all the parts of a command line together.
// Nested parts repeat text, so it could else grow with the square of the line.
const ShellPartsBytes = 1 << 20
