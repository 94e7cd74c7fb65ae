-- A tool call as the hooks of Claude Code and Codex expect to see it.

local smith = require("smith")

local NAMES = {
  bash = "Bash", read = "Read", write = "Write", edit = "Edit", grep = "Grep", find = "Glob", ls = "LS",
  fetch = "WebFetch", web_search = "WebSearch", agent = "Agent",
}
-- Further names that a matcher may use.
local ALIASES = { edit = "MultiEdit", agent = "Task" }

-- The arguments that Claude Code names differently.
local FILE = { path = "file_path" }
local ARGUMENTS = {
  read = FILE, write = FILE, edit = FILE,
  bash = { background = "run_in_background" },
  grep = { ignoreCase = "-i", context = "-C", limit = "head_limit" },
  agent = { profile = "subagent_type" },
}

---@class hooks.View
---@field names string[] for matchers; the script is given the first
---@field inputs table[] the arguments, once for each edit

local calls = {}

---@param input table
---@param names table<string, string>
---@return table
local function renamed(input, names)
  local copy = {}
  for key, value in pairs(input) do
    copy[names[key] or key] = value
  end
  return copy
end

---@param path string
---@return string
local function absolute(path)
  return smith.fs.resolve(path) or path
end

---@param call smith.ToolCallEvent
---@return hooks.View?
local function for_claude(call)
  local tool, input = call.tool_name, renamed(call.input, ARGUMENTS[call.tool_name] or {})
  input.file_path = ARGUMENTS[tool] == FILE and absolute(input.file_path) or input.file_path
  if tool == "bash" and input.timeout then
    input.timeout = input.timeout * 1000
  end
  local view = { names = { NAMES[tool] or tool, ALIASES[tool] }, inputs = { input } }
  for i, edit in ipairs(tool == "edit" and input.edits or {}) do
    view.inputs[i] = {
      file_path = input.file_path, old_string = edit.oldText, new_string = edit.newText,
      replace_all = edit.replaceAll or false,
    }
  end
  return view
end

---@param mark string
---@param text string
---@return string
local function marked(mark, text)
  return mark .. text:gsub("\n$", ""):gsub("\n", "\n" .. mark) .. "\n"
end

---Codex changes every file by a patch.
---@param call smith.ToolCallEvent
---@return hooks.View
local function as_patch(call)
  local input = call.input
  local patch = "*** Update File: " .. input.path .. "\n"
  if call.tool_name == "write" then
    patch = "*** Add File: " .. input.path .. "\n" .. marked("+", input.content or "")
  end
  for _, edit in ipairs(input.edits or {}) do
    patch = patch .. "@@\n" .. marked("-", edit.oldText) .. marked("+", edit.newText)
  end
  local command = "*** Begin Patch\n" .. patch .. "*** End Patch\n"
  return { names = { "apply_patch", "Edit", "Write" }, inputs = { { command = command } } }
end

---@param call smith.ToolCallEvent
---@param format string
---@return hooks.View?
function calls.view(call, format)
  local tool = call.tool_name
  if tool == "apply_patch" then -- handlers get its edits and writes too
    return nil
  elseif tool == "job" and call.input.input then -- what is typed may reach a shell
    return { names = { "Bash" }, inputs = { { command = call.input.input } } }
  elseif format == "codex" and (tool == "edit" or tool == "write") then
    return as_patch(call)
  end
  return for_claude(call)
end

---Returns a call's arguments with a hook's changes to one of its view's inputs.
---@param tool string
---@param input table
---@param changes table
---@param index integer
---@return table
function calls.changed(tool, input, changes, index)
  local back = {}
  for own, theirs in pairs(ARGUMENTS[tool] or {}) do
    back[theirs] = own
  end
  input, changes = renamed(input, {}), renamed(changes, back)
  if changes.path and input.path and changes.path == absolute(input.path) then
    changes.path = nil
  end
  if tool == "edit" then
    local edit = renamed(input.edits[index], {})
    edit.oldText, edit.newText = changes.old_string or edit.oldText, changes.new_string or edit.newText
    if changes.replace_all ~= nil then
      edit.replaceAll = changes.replace_all or nil
    end
    input.path, input.edits = changes.path or input.path, renamed(input.edits, {})
    input.edits[index] = edit
    return input
  elseif tool == "job" then
    changes = { input = changes.command }
  elseif tool == "bash" then
    changes.description, changes.timeout = nil, tonumber(changes.timeout) and changes.timeout / 1000
  elseif tool == "write" then
    changes.command = nil
  end
  for key, value in pairs(changes) do
    input[key] = value
  end
  return input
end

---@param glob string in which only * is special
---@param text string
---@return boolean
local function fits(glob, text)
  return text:find("^" .. glob:gsub("%*+", "*"):gsub("%p", "%%%0"):gsub("%%%*", ".*") .. "$") ~= nil
end

---Reports whether a call is one that a hook's `if` names. In doubt it is.
---@param rule smith.PermissionRule?
---@param call smith.ToolCallEvent
---@return boolean
function calls.selected(rule, call)
  local tool = ({ edit = "write", job = "bash" })[call.tool_name] or call.tool_name
  if not rule or not fits(rule.tool, tool:lower()) then
    return not rule
  end
  for _, pattern in ipairs(rule.paths or {}) do
    if smith.fs.match(pattern, absolute(call.input.path or ".")) then
      return true
    end
  end
  local parts = rule.pattern and call.tool_name == "bash" and smith.shell.parse(call.input.command)
  for _, part in ipairs(parts or {}) do
    local line, stem = table.concat(part.words, " "), rule.pattern:match("^(.*)[ :]%*$")
    if part.dynamic == 1 or fits(stem or rule.pattern, line) or stem and fits(stem .. " *", line) then
      return true
    end
  end
  return not parts and not rule.paths
end

---@param result smith.ToolResultEvent
---@param input table as the hook sees it
---@return table response
---@return string text
function calls.response(result, input)
  local texts = {}
  for _, block in ipairs(result.content) do
    texts[#texts + 1] = block.text
  end
  local text = table.concat(texts, "\n")
  if result.tool_name == "bash" then
    local code = result.details and result.details.exit_code
    return { stdout = text, stderr = "", interrupted = false, exit_code = code }, text
  end
  return { filePath = input.file_path, success = not result.is_error, content = text }, text
end

return calls
