-- Applies a patch, whether it came to apply_patch or in a command.

local missing = require("tools.missing")
local output = require("tools.output")
local seen = require("tools.seen")

local patch = {}

---@alias tools.Run fun(args: table): (any, string?)

---@param hunk smith.PatchHunk
---@return smith.Replacement
local function as_replacement(hunk)
  local old, new = {}, {}
  for _, line in ipairs(hunk.lines) do
    local sign, text = line:sub(1, 1), line:sub(2) .. "\n"
    old[#old + 1] = sign ~= "+" and text or nil
    new[#new + 1] = sign ~= "-" and text or nil
  end
  return { oldText = table.concat(old), newText = table.concat(new) }
end

---Lists the calls of edit and write that the user's rules and guards must check.
---A file that is deleted or moved counts as written with no content.
---@param smith smith
---@param text string
---@return smith.EquivalentCall[]?
---@return string? err
function patch.equivalent_calls(smith, text)
  local files, err = smith.patch.parse(text)
  if not files then
    return nil, "Nothing was changed: " .. err
  end
  local calls = {}
  for _, file in ipairs(files) do
    local edits = {}
    for i, hunk in ipairs(file.hunks or {}) do
      edits[i] = as_replacement(hunk)
    end
    if file.action ~= "update" or file.move_to then
      calls[#calls + 1] = { tool_name = "write", input = { path = file.path, content = file.content } }
    end
    if file.move_to then
      calls[#calls + 1] = { tool_name = "write", input = { path = file.move_to, content = "" } }
    end
    if file.action == "update" or file.action == "delete" then
      calls[#calls + 1] = { tool_name = "edit", input = { path = file.path, edits = edits } }
    end
  end
  return calls
end

---@param file smith.FilePatch
---@return string
local function name_of(file)
  return file.move_to and file.path .. " → " .. file.move_to or file.path
end

---Names the files of a patch, for its card.
---@param smith smith
---@param text any
---@return string?
function patch.title(smith, text)
  local names = {}
  for i, file in ipairs(type(text) == "string" and smith.patch.parse(text) or {}) do
    names[i] = name_of(file)
  end
  return names[1] and table.concat(names, ", ")
end

---Records what the model now knows of each file: all of one that it wrote, and
---of one that it updated or moved, as much as it knew before.
---@param smith smith
---@param files smith.FilePatch[]
---@param changes smith.FileChange[]
---@param known table<string, string>
local function remember(smith, files, changes, known)
  local current = {}
  for _, change in ipairs(changes) do
    current[change.path] = known[change.path] == change.previous_hash
  end
  for _, file in ipairs(files) do
    local path = smith.fs.resolve(file.path) or file.path
    current[smith.fs.resolve(file.move_to or file.path) or path] = file.action == "add" or current[path]
  end
  for _, change in ipairs(changes) do
    if change.hash and current[change.path] then
      seen.set(smith, change.path, change.hash)
    end
  end
end

---Refuses a patch that needs a file which is not there, or would make a look-alike of one that is.
---@param smith smith
---@param files smith.FilePatch[]
---@return string? refusal
local function check_names(smith, files)
  local named = {}
  for _, file in ipairs(files) do
    local created = file.action == "add" and file.path or file.move_to
    local refusal = created and not file.move_to and missing.look_alike(smith, created)
    if refusal then
      return refusal
    elseif file.action ~= "add" and not named[file.path] then
      local advice = missing.advice(smith, file.path)
      if advice then
        return ("Nothing was changed: %s does not exist. %s"):format(file.path, advice)
      end
    end
    named[created or file.path] = true
  end
end

local VERBS = { add = "Created", update = "Edited", delete = "Deleted" }

---@param smith smith
---@param text string
---@return smith.Result?
---@return string? err
function patch.apply(smith, text)
  local files, known, lines = assert(smith.patch.parse(text)), {}, {}
  local refusal = check_names(smith, files)
  if refusal then
    return nil, refusal
  end
  for i, file in ipairs(files) do
    lines[i] = ("%s %s."):format(file.move_to and "Moved" or VERBS[file.action], name_of(file))
    for _, path in ipairs { file.path, file.move_to } do
      path = smith.fs.resolve(path) or path
      known[path] = seen.get(smith, path)
    end
  end
  local changes, err = smith.fs.patch(text, { known = next(known) and known or nil })
  if not changes then
    return nil, (tostring(err):gsub("^%l", string.upper))
  end
  remember(smith, files, changes, known)
  for _, change in ipairs(changes) do
    if change.hash ~= change.previous_hash then
      return output.changed(table.concat(lines, "\n"), unpack(changes))
    end
  end
  return nil, "Nothing was changed: the patch leaves its files as they are."
end

local NAMES = { apply_patch = true, applypatch = true }

---Returns where a command line runs apply_patch, if all else that it does is `cd`, or `cd || exit`.
---@param smith smith
---@param line string
---@return smith.Part?
local function sole_call(smith, line)
  local parts = smith.shell.parse((line:gsub("||%s*exit[ %d]*([\n;])", "%1"))) or {}
  for i, part in ipairs(parts) do
    if part.dynamic or #part.writes > 0 or i < #parts and part.words[1] ~= "cd" then
      return nil
    end
  end
  local last = parts[#parts]
  return last and NAMES[last.words[1]] and last or nil
end

local ESCAPES = { n = "\n", r = "\r", t = "\t", ["\\"] = "\\", ["'"] = "'", ['"'] = '"' }

---Finds the patch in `apply_patch 'TEXT'`, or in `apply_patch $'TEXT'`, which a list of arguments becomes.
---@param smith smith
---@param command string
---@return { text: string, dir: string, rest: string? }?
local function split_argument(smith, command)
  local head, escaped = command:match("^(.-apply_?patch)%s+%$'(.*)'%s*$")
  local call = sole_call(smith, head or command)
  if call and not head then
    return #call.words == 2 and { text = call.words[2], dir = call.dir } or nil
  elseif call and not escaped:gsub("\\[nrt\\'\"]", ""):find("[\\']") then
    return { text = escaped:gsub("\\(.)", ESCAPES), dir = call.dir }
  end
end

---Splits `[cd DIR &&] apply_patch <<EOF` from its text and the commands after it.
---@param smith smith
---@param command string
---@return { text: string, dir: string, rest: string? }?
local function split_command(smith, command)
  local head, delimiter, tail, body = command:match("^(.-)<<%-?[ \t]*\\?['\"]?([%w_-]+)['\"]?([^\n]*)\n(.*)$")
  local call = head and sole_call(smith, head)
  if not call then
    return split_argument(smith, command)
  end
  local text, after = (body .. "\n"):match("^(.-\n)\t*" .. delimiter:gsub("%p", "%%%0") .. "[ \t\r]*\n(.*)$")
  local chained = tail:match("^%s*&&(.*)$") or tail:match("^%s*;(.*)$")
  if #call.words > 1 or not chained and tail:find("%S") then
    return nil
  end
  local rest = (chained or "") .. "\n" .. (after or "")
  -- The commands after it run where its cd has led.
  local cd = head:gsub("%S*apply_?patch%s*$", "")
  return { text = text or body, dir = call.dir, rest = rest:find("%S") and cd .. rest:gsub("^%s+", "") or nil }
end

---Makes a patch's relative paths start in a directory.
---@param text string
---@param dir string
---@return string
local function from_directory(text, dir)
  for _, marker in ipairs(dir ~= "." and { "Add File", "Update File", "Delete File", "Move to" } or {}) do
    text = text:gsub("(\n%*%*%* " .. marker .. ":)[ \t]*([^/~%s])", function(start, first)
      return ("%s %s/%s"):format(start, dir:gsub("/$", ""), first)
    end)
  end
  return text
end

---Adds to a patch's result that of the commands after it, which may be more patches.
---@param result any
---@param later any
---@param err? string
---@return smith.Result
local function join_results(result, later, err)
  later = type(later) == "table" and later or { content = later or err, is_error = later == nil }
  for _, block in ipairs(type(later.content) == "table" and later.content or { { text = later.content } }) do
    table.insert(result.content, { type = "text", text = "\n" .. block.text })
  end
  local first, details = result.details or {}, later.details or {}
  if first.patch then
    details.patch, details.diff = first.patch .. (details.patch or ""), first.diff .. "\n" .. (details.diff or "")
  end
  details.output_bytes = nil -- the content no longer begins with the command's output
  return { content = result.content, is_error = later.is_error, details = next(details) and details or nil }
end

---Does what a bash command with a patch in it means, since there is no such program.
---@param smith smith
---@param args table the call of bash
---@param run tools.Run runs a real command
---@return string|smith.Result|nil
---@return string? err
function patch.run_command(smith, args, run)
  local call = split_command(smith, args.command)
  if not call then
    for _, part in ipairs(smith.shell.parse(args.command) or {}) do
      if NAMES[part.words[1]] then
        return nil, "Nothing was run: apply_patch must come first in its command, as in [cd DIR &&] apply_patch <<'EOF'"
      end
    end
    return run(args)
  elseif not smith.fs.stat(call.dir) then
    return nil, ("Nothing was run: the directory %s does not exist"):format(call.dir)
  end
  local result = smith.call_tool("apply_patch", { input = from_directory(call.text, call.dir) })
  if not call.rest then
    return result
  elseif result.is_error then
    local note = { type = "text", text = "[The commands after the patch were not run]" }
    table.insert(result.content --[[@as table]], note)
    return result
  end
  args.command = call.rest
  return join_results(result, patch.run_command(smith, args, run))
end

return patch
