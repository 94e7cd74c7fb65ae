-- Commands that undo cannot take back, which are asked about whatever the rules say.

local operands = require("permissions.operands")

local has = operands.has

local risks = {}

---@param words string[]
---@return string? why
local function git_risk(words)
  local action, detail = words[2], words[3]
  if has(words, "^%-%-dry%-run$") then
    return nil
  elseif action == "clean" and has(words, "^%-%a*[xX]") and not has(words, "^%-%a*n") then
    return "deletes ignored files"
  elseif action == "push" and has(words, "^%-%-force", "^%-%a*[fd]", "^%-%-delete$", "^%-%-mirror$", "^[+:]") then
    return "overwrites or deletes history on the remote"
  elseif action == "stash" and detail == "clear" then
    return "discards every stash"
  elseif action == "reflog" and detail == "expire" or action == "prune" or action == "gc" and has(words, "^%-%-prune=") then
    return "discards what git keeps for recovery"
  end
end

---Reports whether a path is a file of secrets that undo has no copy of, since it is ignored.
---@param smith smith
---@param path string
---@return boolean
local function only_copy(smith, path)
  local decision = smith.policy.check("read", path)
  if decision.path ~= path or not operands.is_secret(smith, decision) then
    return false
  end
  local dir, name = path:match("^(.*/)(.*)$")
  local listed = smith.search.find { path = dir, glob = name, max_depth = 1 }
  return listed ~= nil and #listed.paths == 0
end

---@param smith smith
---@param part smith.Part
---@return string? why
---@return string? rule what the sandbox must allow too
local function removal_risk(smith, part)
  local removed, recursive = operands.removed(smith, part)
  local root = #removed > 0 and smith.policy.state().root
  local why
  for _, path in ipairs(removed) do
    if path == root .. "/.git" then
      return "removes the project's git history", "write:" .. path
    elseif recursive and path:sub(1, #root + 1) == root .. "/" and (path .. "/"):find("/%.git/") and not path:find("/%.git/rebase%-") then
      why = "removes git history"
    elseif recursive and (path == "/" or (root .. "/"):sub(1, #path + 1) == path .. "/") then
      why = "removes the whole project"
    elseif not why and part.words[1] ~= "mv" and only_copy(smith, path) then
      why = "removes " .. path
    end
  end
  return why
end

---Says why undo could not take a command back.
---@param smith smith
---@param part smith.Part
---@return string? why
---@return string? rule
function risks.lasting(smith, part)
  for _, word in ipairs(operands.replaced(part)) do
    local path = operands.locate(smith, part, word).path
    if only_copy(smith, path) then
      return "overwrites " .. path
    end
  end
  if part.words[1] == "git" then
    return git_risk(part.words)
  end
  return removal_risk(smith, part)
end

return risks
