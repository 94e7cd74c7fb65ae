-- What the file tools do about a path that does not exist. A tool that only reads accepts
-- the same name in another spelling; one that writes never does, and only suggests it.

local output = require("tools.output")

local missing = {}

-- These look like a plain space, so the model has to be told that they are not.
local SPACES = { ["\194\160"] = "U+00A0", ["\226\128\175"] = "U+202F" }

---@param found smith.SimilarPaths
---@param given string
---@return string
local function list_paths(found, given)
  local text = table.concat(found.paths, " or ")
  for space, code in pairs(found.respelled and SPACES or {}) do
    if text:find(space, 1, true) and not given:find(space, 1, true) then
      return ("%s (with the no-break space %s)"):format(text, code)
    end
  end
  if found.respelled and text:find("\204[\128-\191]") and not given:find("\204[\128-\191]") then
    return text .. " (with combining accents)"
  end
  return text
end

---Whether a failure of smith.fs or smith.search says that there is nothing at a path. The API gives only a message.
---@param path string
---@param err string?
---@return boolean
local function is_missing(path, err)
  return err == path .. " does not exist"
end

---Suggests what a missing path may have meant, if anything.
---@param smith smith
---@param path string
---@return string?
function missing.advice(smith, path)
  local found = smith.search.similar(path)
  return found and #found.paths > 0 and ("Did you mean %s?"):format(list_paths(found, path)) or nil
end

---Returns a tool's failure, with the names that may have been meant if the path is missing.
---@param smith smith
---@param path string?
---@param err string?
---@return nil
---@return string?
function missing.failure(smith, path, err)
  local advice = path and is_missing(path, err) and missing.advice(smith, path)
  if advice then
    return nil, err .. ". " .. advice
  end
  return output.failure(err)
end

---Handles the failure of a tool that only reads. If one path differs from the missing one only
---in its spelling, that gets a call of its own, so that the user's rules check the real name.
---@param smith smith
---@param tool string
---@param args { path: string? }
---@param err string?
---@return smith.Result?
---@return string? err
function missing.retry(smith, tool, args, err)
  local given = args.path
  local found = given and is_missing(given, err) and smith.search.similar(given, { spelling_only = true })
  if not given or not found or #found.paths ~= 1 then
    return missing.failure(smith, given, err)
  end
  args.path = found.paths[1]
  local result = smith.call_tool(tool, args)
  local note, first = { ("%s does not exist; this is %s."):format(given, list_paths(found, given)) }, result.content[1]
  first.text = output.with_notes(first.text or "", note)
  return result
end

---Refuses to create a file or directory that a person could not tell from one that exists.
---Names that differ in letter case can be told apart.
---@param smith smith
---@param path string
---@return string? refusal
---@return string? note about a name in another case
function missing.look_alike(smith, path)
  local found = smith.search.similar(path, { spelling_only = true })
  if not found or #found.paths == 0 then
    local dir = path:match("^(.+)/[^/]+$")
    return dir and dir:find("[ '\128-\255]") and missing.look_alike(smith, dir) or nil
  elseif not (path .. table.concat(found.paths)):find("[\128-\255]") then
    return nil, ("There is also %s."):format(list_paths(found, path))
  end
  local refusal = "Nothing was changed: %s does not exist, but %s does. Give that name exactly, or another."
  return refusal:format(path, list_paths(found, path))
end

return missing
