package limits

import "time"

// PluginValueDepth is how deeply a value may nest when it is passed to or from a plugin. This stops a table that
// contains itself.
const PluginValueDepth = 100

// PluginRegistrations is how many tools, commands, handlers and the like one
// plugin may hold, so that one that registers in a loop cannot fill memory.
const PluginRegistrations = 5000

// PluginCallDepth is how deeply plugins may call tools, interfaces and each
// other's listeners. It ends a cycle of calls.
const PluginCallDepth = 8

// PluginTimers is how many timers one plugin may have set at once.
const PluginTimers = 100

// PluginTimerPeriod is the shortest interval of a repeating timer, so that none keeps a core busy.
const PluginTimerPeriod = 10 * time.Millisecond

// PluginHandlerSleep is how long an event handler or a policy may sleep in total, since the session waits for
// it.
const PluginHandlerSleep = 30 * time.Second

// PluginSleep is how long a tool, a command or a timer may sleep in total. It ends one that would never answer,
// and leaves time to poll a slow job.
const PluginSleep = 10 * time.Minute

// PluginTextBytes is the most text that a plugin's result, note or summary
// holds; the rest is cut. It is about half of a usual model's context.
const PluginTextBytes = 256 << 10

// PluginDetailsBytes is the most JSON that is kept as a result's details, which
// every reader of the session has to load. Larger details are left out.
const PluginDetailsBytes = 1 << 20

// Tuning, which the page of limits leaves out.

// PluginStorageBytes is how much a plugin may keep across sessions. Each change writes all of it.
const PluginStorageBytes = 4 << 20

// PluginStorageTries is how often an update of a stored value starts again because the value has changed.
const PluginStorageTries = 1000

// PluginErrorChars is how much of a plugin's error, or of a schema error, is shown. Both may quote a whole
// argument.
const PluginErrorChars = 600
