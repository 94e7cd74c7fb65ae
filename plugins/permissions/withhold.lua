-- A search of a directory names no file, so it is judged by its result: the lines that it found
-- in a file of secrets, or in one that a rule forbids reading, are taken out.

local operands = require("permissions.operands")
local rules = require("permissions.rules")

local searchers = { grep = true, egrep = true, fgrep = true, rg = true }

---Lists the searches that a call made, each with its directory.
---@param smith smith
---@param result smith.ToolResultEvent
---@return { dir: string }[]
local function searches(smith, result)
  if result.tool_name == "grep" then
    return { { dir = "." } }
  end
  local line, found = result.tool_name == "bash" and result.input.command, {}
  if type(line) == "string" and (line:find("grep", 1, true) or line:find("%f[%w]rg%f[%W]")) then
    for _, part in ipairs(smith.shell.parse(line) or {}) do
      found[#found + 1] = searchers[part.words[1]] and part or nil
    end
  end
  return found
end

---Lists the paths that begin a line as `path:`, and are protected.
---@param text string
---@param protects fun(path: string): boolean
---@return string[]
local function protected_paths(text, protects)
  local judged, paths = {}, {}
  for line in text:gmatch("[^\n]+") do
    local path = line:match("^([^:]+):")
    if path and not judged[path] then
      judged[path] = true
      paths[#paths + 1] = protects(path) and path or nil
    end
  end
  return paths
end

---@param smith smith
---@param loaded permissions.Rules
---@param result smith.ToolResultEvent
---@return smith.ToolResultAnswer?
return function(smith, loaded, result)
  local made, text = searches(smith, result), result.content[1] and result.content[1].text
  if #made == 0 or not text then
    return nil
  end
  local paths = protected_paths(text, function(path)
    for _, search in ipairs(made) do
      local decision = operands.locate(smith, search --[[@as smith.Part]], path)
      local denied = rules.find(loaded.deny, "read", rules.fits_path(smith, decision.path))
        and smith.fs.stat(decision.path)
      if denied or operands.is_secret(smith, decision) then
        return true
      end
    end
    return false
  end)
  if #paths == 0 then
    return nil
  end
  text = "\n" .. text
  for _, path in ipairs(paths) do
    text = text:gsub("\n" .. path:gsub("%p", "%%%0") .. "[:-][^\n]*", "")
  end
  text = ("%s\n[Left out what was found in protected files: %s]"):format(text, table.concat(paths, ", "))
  return { content = text:sub(2) }
end
