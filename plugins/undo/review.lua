-- /diff and /history.

local report = require("undo.report")
local rewind = require("undo.rewind")
local timeline = require("undo.timeline")
---@type smith
local smith = require("smith")

local review = {}

-- Each row costs a diff, and a filter finds the older ones.
local MAX_ROWS = 300

---@param args string
---@param ctx smith.Context
function review.diff(args, ctx)
  local after_session = (args .. " "):match("^%-*session%s+(.*)$")
  local operations, unrecorded = {}, {}
  for turn in timeline.turns(ctx) do
    timeline.extend(operations, turn.operations)
    timeline.extend(unrecorded, turn.unrecorded)
    if not after_session then
      break
    end
  end
  local diff, err = smith.vcs.diff { apply = operations, path = (rewind.parse(after_session or args)) }
  if not diff then
    return nil, err
  end
  timeline.add_unrecorded(diff.caveats, unrecorded)
  if #diff.files == 0 or not ctx.has_ui() then
    return report.patch(diff)
  end
  local options, lines = {}, {}
  for i, file in ipairs(diff.files) do
    lines[i] = report.file(file)
    options[i] = { value = tostring(i), label = lines[i] }
  end
  ---@param value string the position of a file in the diff
  local function only(value)
    return { files = { diff.files[tonumber(value)] }, caveats = diff.caveats }
  end
  local chosen = smith.ui.select {
    title = (after_session and "Changes in this session: " or "Changes of the last prompt: ") .. report.stat(diff),
    options = options,
    preview = function(value)
      return report.view(only(value))
    end,
  }
  return chosen and report.patch(only(chosen)) or table.concat(lines, "\n")
end

---Shows what the turn that ends at an entry changed. No session holds such an entry: a frontend asks with one.
---@param entry smith.Entry
---@param ctx smith.Context
function review.turn(entry, _, ctx)
  local turn = timeline.turns(ctx, entry.id)() or { operations = {}, unrecorded = {} }
  local diff, err = smith.vcs.diff { apply = turn.operations }
  if not diff then
    return { text = err, style = "error" }
  end
  timeline.add_unrecorded(diff.caveats, turn.unrecorded)
  return report.view(diff)
end

---@class undo.Row
---@field id string
---@field call string
---@field prompt string
---@field stat string

---Lists the operations that changed something, newest first.
---@param ctx smith.Context
---@param filter string
---@param all boolean those of every branch and session too
---@return undo.Row[]? rows
---@return string? err
local function rows(ctx, filter, all)
  local ids = { "" } -- an empty list would select all
  local turns, found = {}, {}
  for turn in timeline.turns(ctx) do
    for _, id in ipairs(turn.operations) do
      ids[#ids + 1] = id
      turns[id] = turn
    end
  end
  local operations, err = smith.vcs.operations { ids = not all and ids or nil }
  if not operations then
    return nil, err
  end
  for i = #operations, 1, -1 do
    local operation = operations[i]
    local id = operation.job or operation.id
    local turn = turns[id]
    local call = (turn and turn.calls[id] or operation.kind) .. " " .. operation.target
    local prompt = turn and turn.prompt and turn.prompt.id .. " " .. report.excerpt(turn.text)
      or smith.time.format(operation.time):sub(1, 10)
    local paths = table.concat(operation.paths, " ")
    local words = table.concat({ operation.id, call, turn and turn.text or "", paths }, " ")
    local acted = #operation.paths > 0 or operation.caveat
    if #found < MAX_ROWS and acted and words:lower():find(filter:lower(), 1, true) then
      local stat = report.stat(assert(smith.vcs.diff { apply = { operation.id } }))
      found[#found + 1] = { id = operation.id, call = report.excerpt(call), prompt = prompt, stat = stat }
    end
  end
  return found
end

---Returns the way from the leaf back to an operation of this branch.
---@param ctx smith.Context
---@param id string
---@param before boolean
---@return smith.Span?
local function back_to(ctx, id, before)
  local later = {}
  for turn in timeline.turns(ctx) do
    for i = #turn.operations, 1, -1 do
      if turn.operations[i] == id then
        return { revert = timeline.extend(later, before and { id } or nil) }
      end
      later[#later + 1] = turn.operations[i]
    end
  end
end

---@param word string
---@return boolean
local function is_entry(word)
  return word == "root" or word:find("^%d+%.?%d*$") ~= nil
end

---Says so if an id is neither an entry's nor an operation's.
---@param ctx smith.Context
---@param id string
---@return string? err
local function unknown(ctx, id)
  if id == "root" then
    return nil
  elseif is_entry(id) then
    local _, err = ctx.branch { from = id, limit = 1 }
    return err
  end
  local found, err = smith.vcs.operations { ids = { id } }
  if found and #found == 0 then
    return ("there is no operation %q; /history lists them"):format(id)
  end
  return err
end

---@alias undo.Action fun(ctx: smith.Context, id: string, rest: string, force: boolean, before: boolean): string?, any
---@type table<string, undo.Action>
local actions = {}

function actions.show(_, id, path, _, before)
  if path ~= "" then
    local data, err = smith.vcs.file(id, (rewind.parse(path)), before)
    return data and data:find("%z") and ("(binary, %d bytes)"):format(#data) or data, err
  end
  return report.patch(assert(smith.vcs.diff { apply = { id } }))
end

function actions.revert(ctx, id, path, force)
  local title = "/history revert " .. id
  return rewind.restore(ctx, { revert = { id }, path = rewind.parse(path), force = force, title = title })
end

function actions.restore(ctx, id, rest, force, before)
  local from = rest:match("^from%s+(%S+)$")
  if from and not is_entry(from) then
    return nil, "after `from` comes an entry's id"
  end
  local err = from and unknown(ctx, from)
  if err then
    return nil, err
  end
  local span = is_entry(id) and timeline.between(ctx, from, id) or back_to(ctx, id, before)
  if not span then
    return nil, id .. " is not on this branch; "
      .. "/history revert takes back one operation, and /tree moves to another branch"
  end
  local title = "/history restore " .. (before and "before " or "") .. id
  local path = not from and rewind.parse(rest) or nil
  return rewind.restore(ctx, { revert = span.revert, apply = span.apply, path = path, force = force, title = title })
end

---@param ctx smith.Context
---@param found undo.Row[]
local function browse(ctx, found)
  local options = {}
  for i, row in ipairs(found) do
    options[i] = { value = row.id, label = row.call, description = row.stat .. " · " .. row.prompt }
  end
  local id = smith.ui.select {
    title = "Changes to files",
    options = options,
    preview = function(value)
      return report.view(assert(smith.vcs.diff { apply = { value } }))
    end,
  }
  if not id then
    return ""
  end
  local choice = smith.ui.select {
    title = "Operation " .. id,
    options = {
      { value = "show", label = "Print its diff" },
      { value = "read", label = "Read a file as it left it" },
      { value = "restore", label = "Restore the files to just after it" },
      { value = "before", label = "Restore the files to just before it" },
      { value = "revert", label = "Take back only this" },
    },
  }
  if not choice then
    return ""
  elseif choice == "read" then
    local first = assert(smith.vcs.operations { ids = { id } })[1].paths[1]
    local path = smith.ui.input { title = "Which file?", placeholder = first }
    if not path then
      return ""
    end
    return actions.show(ctx, id, path ~= "" and path or first or "", false, false)
  end
  return (actions[choice] or actions.restore)(ctx, id, "", false, choice == "before")
end

---@param args string
---@param ctx smith.Context
function review.history(args, ctx)
  local words, force = rewind.parse(args)
  local verb, rest = words:match("^(%S*)%s*(.*)$")
  if actions[verb] then
    local target = rest:match("^before%s+(.*)$")
    local id, more = (target or rest):match("^(%S*)%s*(.*)$")
    if id == "" or is_entry(id) and verb ~= "restore" then
      return nil, ("/history %s needs the id of an operation; /history lists them"):format(verb)
    end
    local err = unknown(ctx, id)
    if err then
      return nil, err
    end
    return actions[verb](ctx, id, more, force, target ~= nil)
  end
  local found, err = rows(ctx, verb == "all" and rest or words, verb == "all")
  if not found then
    return nil, err
  elseif #found == 0 then
    return words == "" and "No file has been changed on this branch; /history all lists the project's operations."
      or "No operation matches."
  elseif ctx.has_ui() then
    return browse(ctx, found)
  end
  local lines = { #found == MAX_ROWS and ("(only the last %d; a filter finds older ones)"):format(MAX_ROWS) or nil }
  for i = #found, 1, -1 do
    local row, older = found[i], found[i + 1]
    if not older or older.prompt ~= row.prompt then
      lines[#lines + 1] = row.prompt
    end
    lines[#lines + 1] = ("  %s  %s  (%s)"):format(row.id, row.call, row.stat)
  end
  return table.concat(lines, "\n") .. "\n/history show ID [PATH], /history restore [before] ID, /history revert ID"
end

return review
