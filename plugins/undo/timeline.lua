-- Which operations belong to which prompt and tool call, read from the conversation.

---@type smith
local smith = require("smith")

local timeline = {}

-- Most prompts fit in a page or two, so /undo reads little of a long session.
local PAGE = 100

local UNRECORDED_COMMAND = "a command that ran without undo: its changes were not recorded with the prompt"

---@class undo.Turn
---@field prompt? smith.Entry absent for what came before the first prompt
---@field text string
---@field operations string[] oldest first
---@field calls table<string, string> the tool behind each operation
---@field unrecorded string[] the tools that acted, or may have, and left no operation
---@field marks table<string, boolean> the paths that have been undone for a prompt, or redone

---Goes through a branch from its end.
---@param ctx smith.Context
---@param from? string the leaf by default
---@return fun(): smith.Entry?
local function backwards(ctx, from)
  local page = {}
  local more = from ~= "root"
  return function()
    if #page == 0 and more then
      page = assert(ctx.branch { from = from, limit = PAGE })
      from = page[1] and page[1].parent
      more = from ~= nil and from ~= "root"
    end
    return table.remove(page)
  end
end

---@param message smith.Message
---@return string
local function text_of(message)
  local texts = {}
  for _, block in ipairs(message.content or {}) do
    texts[#texts + 1] = block.text
  end
  return table.concat(texts)
end

-- A result that was imported has no evidence, so only its tool says that it changed something.
local CHANGES = { bash = true, edit = true, write = true }

---@param entry smith.Entry
---@return boolean
local function acted(entry)
  local message = entry.message
  if not message or not message.tool_name or entry.kind == "edit" then
    return false
  elseif entry.evidence then
    return entry.evidence ~= "not-applied"
  end
  return CHANGES[message.tool_name] and not message.is_error or false
end

---@param list string[]
---@param more? string[]
---@return string[] list
function timeline.extend(list, more)
  for _, item in ipairs(more or {}) do
    list[#list + 1] = item
  end
  return list
end

---@alias undo.Call { tool: string?, operations: string[] }

---Lists the calls that a crash cut off, which have no result yet.
---@param ctx smith.Context
---@return undo.Call[]
local function unfinished_calls(ctx)
  local calls = {}
  for _, work in ipairs(ctx.work()) do
    if work.tally then
      calls[#calls + 1] = { tool = work.name, operations = work.tally.operations or {} }
    elseif work.kind == "call" then
      for _, effect in ipairs(work.effects or {}) do
        if effect.operation then
          calls[#calls + 1] = { tool = work.name, operations = { effect.operation } }
        end
      end
    end
  end
  return calls
end

---Whether a slash command changed files. A try of the session's check names a command too, but is part of its prompt.
---@param entry smith.Entry
---@return boolean
local function is_command(entry)
  local named = type(entry.data) == "table" and type(entry.data.command) == "string"
  return named and entry.operations ~= nil and entry.type ~= "check_result"
end

---Goes through the prompts of a branch, newest first.
---@param ctx smith.Context
---@param from? string the leaf by default
---@return fun(): undo.Turn?
function timeline.turns(ctx, from)
  local entries, unfinished = backwards(ctx, from), from and {} or unfinished_calls(ctx)
  return function()
    local turn = { text = "", operations = {}, calls = {}, unrecorded = {}, marks = {} }
    local calls = unfinished -- newest first
    unfinished = {}
    for entry in entries do
      if not entry.kind and entry.message and entry.message.role == "user" then
        turn.prompt, turn.text = entry, text_of(entry.message)
        break
      elseif is_command(entry) then
        -- A command that changed files, such as a merge, is undone by itself as a prompt is.
        calls[#calls + 1] = { tool = entry.type, operations = entry.operations }
        turn.prompt, turn.text = entry, entry.data.command
        break
      elseif entry.operations then
        calls[#calls + 1] = { tool = entry.message and entry.message.tool_name, operations = entry.operations }
      elseif acted(entry) then
        table.insert(turn.unrecorded, entry.message.tool_name)
      end
      local mark = entry.type == "undo" and entry.data and entry.data.mark
      if mark and turn.marks[mark] == nil then
        turn.marks[mark] = not entry.data.redone
      end
    end
    for i = #calls, 1, -1 do
      for _, id in ipairs(calls[i].operations) do
        turn.operations[#turn.operations + 1] = id
        turn.calls[id] = calls[i].tool
      end
    end
    return (turn.prompt or #calls > 0) and turn or nil
  end
end

---Adds a caveat for each tool that acted where undo does not look: an MCP tool, or any with undo off.
---@param caveats string[]
---@param tools string[]
function timeline.add_unrecorded(caveats, tools)
  local passed = {}
  for _, tool in ipairs(#tools > 0 and smith.get_all_tools() or {}) do
    passed[tool.name] = tool.read_only
  end
  for _, name in ipairs(tools) do
    if not passed[name] then
      passed[name] = true
      caveats[#caveats + 1] = name == "bash" and UNRECORDED_COMMAND
        or ("a call of %s: its changes were not recorded"):format(name)
    end
  end
end

---Returns the id of the branch's last prompt, or "root".
---@param ctx smith.Context
---@return string
function timeline.last_prompt(ctx)
  local turn = timeline.turns(ctx)()
  return turn and turn.prompt and turn.prompt.id or "root"
end

---@param entry? smith.Entry
---@return number
local function age(entry)
  local seq, place = (entry and entry.id or "0"):match("^(%d+)%.?(%d*)$")
  return seq * 4096 + (tonumber(place) or 0)
end

---Returns the way for the files from one entry to another, which may be on another branch.
---@param ctx smith.Context
---@param from? string the leaf by default
---@param to string
---@return smith.Span
function timeline.between(ctx, from, to)
  local span, left, entered = { revert = {}, apply = {} }, backwards(ctx, from), backwards(ctx, to)
  local a, b = left(), entered()
  while age(a) ~= age(b) do
    if a and age(a) > age(b) then
      timeline.extend(span.revert, a.operations)
      a = left()
    elseif b then
      timeline.extend(span.apply, b.operations)
      b = entered()
    end
  end
  for _, work in ipairs(ctx.work()) do
    for _, effect in ipairs(work.kind == "call" and work.effects or {}) do
      span.revert[#span.revert + 1] = effect.operation
    end
  end
  return span
end

return timeline
