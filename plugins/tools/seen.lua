-- What the model has seen of each file: its hash when it was last read or written. This is
-- branch state, so it survives a restart and rewinds with the conversation.

local seen = {}

-- Beyond this many files the oldest is forgotten, and has to be read again before a write.
local CAPACITY = 1024

-- The last slot used in the ring of paths. Calls that run in parallel do not see each other's
-- state, so they count here.
---@type integer?
local last_slot

---Returns the hash that the model knows a file by, if any.
---@param smith smith
---@param path string a resolved path
---@return string?
function seen.get(smith, path)
  return smith.state.get("seen:" .. path, "branch")
end

---@param smith smith
---@param path string a resolved path
---@param hash string
function seen.set(smith, path, hash)
  local known = seen.get(smith, path)
  if known == hash then
    return
  end
  if not known then
    local stored = smith.state.get("slot", "branch") or 0
    local slot = (last_slot or stored) % CAPACITY + 1
    last_slot = slot
    local oldest = smith.state.get("slot:" .. slot, "branch")
    if oldest then
      smith.state.set("seen:" .. oldest, nil, "branch")
    end
    smith.state.set("slot:" .. slot, path, "branch")
    smith.state.set("slot", slot, "branch")
  end
  smith.state.set("seen:" .. path, hash, "branch")
end

return seen
