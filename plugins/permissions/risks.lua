-- Commands that are asked about whatever the rules say: those that undo cannot
-- take back, and those that would show the model a file of secrets.

local rules = require("permissions.rules")

local risks = {}

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end

local removers = set("rm mv shred")
local readers = set("cat head tail less more bat nl tac grep rg awk sed cut sort strings xxd od base64")

---@param words string[]
---@param ... string patterns
---@return boolean
local function has(words, ...)
  for i = 2, #words do
    for _, pattern in ipairs({ ... }) do
      if words[i]:find(pattern) then
        return true
      end
    end
  end
  return false
end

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

---@param smith smith
---@param words string[]
---@param locate fun(word: string): smith.Decision
---@return string? why
---@return string? rule what the sandbox must allow too
local function removal_risk(smith, words, locate)
  local root = smith.policy.state().root
  local recursive = has(words, "^%-%a*[rR]", "^%-%-recursive$")
  for i = 2, words[1] == "mv" and #words - 1 or #words do
    if not words[i]:find("^%-") then
      local path = locate(words[i]).path
      local dotted = path:find("/%.[^/]*$")
      if dotted and (root .. "/.git"):find(rules.pattern(path)) then
        return "removes the project's git history", "write:" .. root .. "/.git"
      elseif recursive and path:sub(1, #root + 1) == root .. "/" and (path .. "/"):find("/%.git/") and not path:find("/%.git/rebase%-") then
        return "removes git history"
      elseif recursive and (path == "/" or (root .. "/"):sub(1, #path + 1) == path .. "/") then
        return "removes the whole project"
      end
    end
  end
end

---Says why undo could not take a command back.
---@param smith smith
---@param part smith.Part
---@param locate fun(word: string): smith.Decision
---@return string? why
---@return string? rule
function risks.lasting(smith, part, locate)
  if part.words[1] == "git" then
    return git_risk(part.words)
  elseif removers[part.words[1]] then
    return removal_risk(smith, part.words, locate)
  end
end

---Lists the words of a command that may be files whose content it prints.
---@param part smith.Part
---@return string[]
function risks.printed(part)
  local paths = { unpack(part.reads) }
  if readers[part.words[1]] then
    for i = 2, #part.words do
      if not part.words[i]:find("^%-") then
        paths[#paths + 1] = part.words[i]
      end
    end
  end
  return paths
end

return risks
