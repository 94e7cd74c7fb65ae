-- What the model has seen of each file: its hash when it was last read or written. This is
-- branch state, so it survives a restart and rewinds with the conversation.

local seen = {}

-- Beyond this many files the oldest is forgotten, and has to be read again before a write.
local CAPACITY = 1024

-- How many files have been seen. Calls that run in parallel do not see each other's state, so they
-- count here, and the stored count may lag behind.
---@type integer?
local count

---Gives a path the next slot in a ring, and forgets the file that had it.
---@param smith smith
---@param path string
local function take_slot(smith, path)
  local stored = smith.state.get("count", "branch") or 0
  repeat
    local number = (count or stored) + 1
    count = number
    local key = "slot:" .. number % CAPACITY
    local slot = smith.state.get(key, "branch")
    local free = not slot or slot.number < number
    if free then
      if slot then
        smith.state.set("seen:" .. slot.path, nil, "branch")
      end
      smith.state.set(key, { number = number, path = path }, "branch")
      smith.state.set("count", number, "branch")
    end
  until free
end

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
    take_slot(smith, path)
  end
  smith.state.set("seen:" .. path, hash, "branch")
end

return seen
