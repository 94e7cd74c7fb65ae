-- Commands that undo cannot take back, which are asked about whatever the rules say.
-- The monitor sees what a command does to the project. Only without it is that guessed from the command line.

local operands = require("permissions.operands")

local has = operands.has

local risks = {}

---@param smith smith
---@param words string[]
---@return string? why
local function git_risk(smith, words)
  local action, root, lost = words[2], smith.policy.state().root, nil
  if has(words, "^%-%-dry%-run$") then
    return nil
  elseif action == "push" and has(words, "^%-%-force", "^%-%a*[fd]", "^%-%-delete$", "^%-%-mirror$", "^[+:]") then
    return "overwrites or deletes history on the remote"
  elseif action == "clean" and not has(words, "^%-%a*n") then
    lost = smith.vcs.uncovered(root, has(words, "^%-%a*[xX]"))
  elseif action == "restore" or action == "reset" and has(words, "^%-%-hard$")
    or action == "checkout" and has(words, "^%-%-$", "^%-f$", "^%.$") then
    lost = smith.vcs.uncovered(root)
  elseif action == "prune" or action == "gc" and has(words, "^%-%-prune=") then
    lost = smith.vcs.uncovered(root .. "/.git", true)
  elseif action == "stash" and words[3] == "clear" or action == "reflog" and words[3] == "expire" then
    lost = smith.vcs.uncovered(root .. "/.git/logs", true)
  end
  return lost and "may destroy " .. lost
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
    -- The sandbox guards a part of .git, so without a grant these two would only half succeed.
    if path == root .. "/.git" then
      return "removes the project's git history", "write:" .. path
    elseif recursive and (path == "/" or (root .. "/"):sub(1, #path + 1) == path .. "/") then
      why = "removes the whole project"
    elseif not why and part.words[1] ~= "mv" then
      local lost = smith.vcs.uncovered(path, true)
      why = lost and "removes " .. lost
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
    local info = smith.fs.stat(path)
    local lost = info and info.type == "file" and smith.vcs.uncovered(path, true)
    if lost then
      return "overwrites " .. lost
    end
  end
  if part.words[1] == "git" then
    return git_risk(smith, part.words)
  end
  return removal_risk(smith, part)
end

return risks
