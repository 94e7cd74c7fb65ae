package limits

import "time"

// LuaCallDepth is how deep Lua functions may call each other, which stops
// endless recursion.
const LuaCallDepth = 4000

// LuaStackValues is how many values one Lua stack holds, and so the most that
// unpack or string.byte can return.
const LuaStackValues = 250_000

// LuaStringBytes is the longest string that string.rep builds, so that a mistake gives an error instead of using
// up the plugin's memory.
const LuaStringBytes = 64 << 20

// PluginOutputBytes is how much one call into a user's plugin may hand to
// smith, in its result and all its API calls together. It is room for a whole
// provider request with images.
const PluginOutputBytes = 32 << 20

// PluginFiles is how many files and folders a plugin may hold, so that a wrong
// path is refused before a whole disk is walked.
const PluginFiles = 2000

// PluginSourceBytes is how much Lua one plugin may hold. All of it is read and
// hashed at each launch.
const PluginSourceBytes = 8 << 20

// PluginDataBytes is how much a plugin's other files may hold, such as its skills and data. They are hashed again only
// when one has changed.
const PluginDataBytes = 64 << 20

// PluginCloneTime is how long fetching a plugin from a git URL may take.
const PluginCloneTime = 5 * time.Minute

// Tuning, which the page of limits leaves out.

// LuaArrayItems is the integer key from which a table hashes its keys. Below it, the interpreter takes 16 bytes
// for every smaller key, used or not.
const LuaArrayItems = 1 << 18

// PluginAnswerGrace is how much longer than its computing time a plugin's process may stay silent, and how long
// a Lua or Go plugin may take to end an aborted call, before smith gives up on it. It allows for a busy machine.
const PluginAnswerGrace = 2 * time.Second
