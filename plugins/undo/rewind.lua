-- All that changes files: /undo, /redo, restores, and bringing the files along.

local report = require("undo.report")
local timeline = require("undo.timeline")
---@type smith
local smith = require("smith")

local rewind = {}

-- How many undos in a row can be redone. /tree still reaches older branches.
local MAX_UNDONE = 200
local BUSY = "the agent is working; wait for it or abort it first"

-- Set while this plugin moves the conversation, when the files need no offer.
local moving = false

---@class undo.Undone
---@field key string finds the restores in the undo log
---@field operations? string[] those restores, which the log may have dropped by now
---@field prompt? string the last prompt afterwards; a newer one ends the chance to redo
---@field leaf? string where the conversation was, if it was rewound
---@field text? string the prompt that was put in the editor
---@field mark? string
---@field partial? boolean set while some of the prompt is left to undo
---@field left? string what the model was told remains of it
---@field skipped? string the same, of the later prompts whose undo was given up

---@return { count: integer, stack: undo.Undone[] }
local function undone()
  return smith.state.get("undone") or { count = 0, stack = {} }
end

---Names the next restore. One that is run again after a crash gets the same name.
---@param ctx smith.Context
---@return string
local function next_key(ctx)
  return ("%s %s %d"):format(ctx.session().id, timeline.last_prompt(ctx), undone().count)
end

---@param key string
---@return string[]
local function restores(key)
  local ids = {}
  for i, operation in ipairs(smith.vcs.operations { key = key } or {}) do
    ids[i] = operation.id
  end
  return ids
end

---@param stack undo.Undone[]
local function save(stack)
  smith.state.set("undone", { count = undone().count + 1, stack = stack })
end

---Makes a restore the next to be redone.
---@param ctx smith.Context
---@param item undo.Undone
local function remember(ctx, item)
  item.prompt = timeline.last_prompt(ctx)
  item.operations = restores(item.key)
  local stack = undone().stack
  table.insert(stack, item)
  if #stack > MAX_UNDONE then
    table.remove(stack, 1)
  end
  save(stack)
end

local function forget_last()
  local stack = undone().stack
  table.remove(stack)
  save(stack)
end

---Restores files, and then moves the conversation. If that is refused, the restore is taken back.
---@param ctx smith.Context
---@param request smith.RestoreRequest
---@param entry? string without one, the conversation stays
---@return smith.Restored? restored
---@return string? err
local function restore_and_move(ctx, request, entry)
  local restored, err = smith.vcs.restore(request)
  if not restored or not entry then
    return restored, err
  end
  moving = true
  local _, moved, refusal = pcall(ctx.navigate, entry)
  moving = false
  if moved == true then
    return restored
  end
  if restored.operation then
    smith.vcs.restore { revert = { restored.operation }, title = "a refused move" }
  end
  return nil, tostring(refusal or moved) -- after an error, moved is its message
end

---Tells the model of a restore that the conversation did not follow.
---@param operations string[]
---@param text string
---@param data? table
local function tell_model(operations, text, data)
  text = text .. "\nRead a file again before you change it."
  smith.send_message { type = "undo", hidden = true, operations = operations, data = data, content = text }
end

---@param args string
---@return string rest
---@return boolean force
function rewind.parse(args)
  local rest, count = (" " .. args .. " "):gsub(" %-%-force ", " ")
  rest = rest:match("^%s*(.-)%s*$")
  return rest:match('^"(.*)"$') or rest:match("^'(.*)'$") or rest, count > 0
end

---Restores files and leaves the conversation where it is.
---@param ctx smith.Context
---@param request smith.RestoreRequest
---@param mark? string
---@return string? output
---@return string? err
function rewind.restore(ctx, request, mark)
  if not ctx.is_idle() then
    return nil, BUSY
  end
  ctx.abandon()
  request.key = next_key(ctx)
  local result, err = smith.vcs.restore(request)
  if not result then
    return nil, err
  end
  local text, operations = report.restored(result, "adding --force"), restores(request.key)
  local whole = report.whole(result)
  mark = whole and mark or nil -- so that the same command tries again
  if #operations > 0 then
    local news = "The user asked for files to be restored to an earlier state, with " .. request.title .. ".\n"
    tell_model(operations, news .. text, { mark = mark })
    remember(ctx, { key = request.key, mark = mark })
    text = text .. "\n/redo reverses this."
  elseif mark then
    tell_model({}, "The user has taken back your last change to " .. request.path .. " themselves.", { mark = mark })
    text = "It is already as it was before the last prompt that changed it. Again goes further back."
  end
  return report.outcome(ctx, whole, whole and text or "Not everything was restored.\n" .. text)
end

---Restores a path to before the last prompt that changed it, and that it has not been undone for.
---@param ctx smith.Context
---@param path string
---@param force boolean
local function undo_path(ctx, path, force)
  local marks, resolved = {}, smith.fs.resolve(path) or path
  for turn in timeline.turns(ctx) do
    for mark, set in pairs(turn.marks) do
      if marks[mark] == nil then -- the newest decides
        marks[mark] = set
      end
    end
    local operations, mark = {}, (turn.prompt and turn.prompt.id or "root") .. " " .. resolved
    for _, id in ipairs(turn.operations) do
      operations[#operations + 1] = turn.calls[id] and id
    end
    local diff, err = smith.vcs.diff { revert = operations, path = path }
    if not diff then
      return nil, err
    elseif #diff.files > 0 and not marks[mark] then
      return rewind.restore(ctx, { revert = operations, path = path, force = force, title = "/undo " .. path }, mark)
    elseif #diff.caveats > 0 and not marks[mark] then
      local message = "it is not known whether %q changed %s (%s); /history restores older changes"
      return nil, message:format(report.excerpt(turn.text), path, diff.caveats[1])
    end
  end
  return nil, ("the agent has no change to %s left to undo; /diff session lists its changes"):format(path)
end

---@param operations string[]
---@return boolean
local function ran_commands(operations)
  for _, operation in ipairs(#operations > 0 and smith.vcs.operations { ids = operations } or {}) do
    if operation.kind == "exec" then
      return true
    end
  end
  return false
end

---Says how far a prompt has been undone.
---@param ctx smith.Context
---@param item undo.Undone
---@param turn undo.Turn
---@param result smith.Restored
local function describe_undo(ctx, item, turn, result)
  local heading = item.partial and 'Rewound the conversation to before "%s", but not all that it did is undone.'
    or 'Undid "%s".'
  local lines = { heading:format(item.text) .. " /redo reverses this.", report.restored(result, "/undo --force") }
  if ran_commands(turn.operations) then
    lines[#lines + 1] = "What its commands did outside the project or on the network stays."
  end
  if item.partial then
    lines[#lines + 1] = "/undo --skip leaves the rest and goes further back. If you remove the cause, /undo continues."
  end
  return report.outcome(ctx, not item.partial, table.concat(lines, "\n"))
end

---@param item undo.Undone
---@param turn undo.Turn
---@param result smith.Restored
local function note_what_is_left(item, turn, result)
  timeline.add_unrecorded(result.caveats, turn.unrecorded)
  item.partial = not report.whole(result) or nil
  -- The conversation no longer has the prompt, so the model would not know of what remains.
  local left = report.left(result)
  left = left and ('The user undid their prompt "%s". %s'):format(item.text, left)
  if left ~= item.left then
    tell_model({}, left or ('The rest of "%s" has now been undone too.'):format(item.text))
  end
  item.left = left
end

---Returns what remains of later prompts, since the model's notes on that are rewound with this one.
---@param last undo.Undone? the undo before
---@param turn undo.Turn
---@return string?
local function skipped_changes(last, turn)
  if not last or last.prompt ~= turn.prompt.id then
    return nil
  end
  return last.left and last.skipped and last.left .. "\n" .. last.skipped or last.left or last.skipped
end

---Finds the undo that led to where the conversation is, if it was partial.
---@param ctx smith.Context
---@param stack undo.Undone[]
---@return undo.Undone?
local function unfinished_undo(ctx, stack)
  for i = #stack, 1, -1 do
    if stack[i].leaf then
      return stack[i].partial and stack[i].prompt == timeline.last_prompt(ctx) and stack[i] or nil
    end
  end
end

---@param ctx smith.Context
---@param stack undo.Undone[]
---@param item undo.Undone one of the stack's
---@param force boolean
local function undo_again(ctx, stack, item, force)
  local turn = assert(timeline.turns(ctx, item.leaf)())
  local result, err = smith.vcs.restore { revert = turn.operations, force = force, key = item.key, title = "/undo" }
  if not result then
    return nil, err
  end
  item.operations = timeline.extend(item.operations or {}, { result.operation })
  note_what_is_left(item, turn, result)
  save(stack)
  return describe_undo(ctx, item, turn, result)
end

---@param args string
---@param ctx smith.Context
function rewind.undo(args, ctx)
  local path, force = rewind.parse(args)
  local skip = path == "--skip"
  if not ctx.is_idle() then
    return nil, BUSY
  elseif path ~= "" and not skip then
    return undo_path(ctx, path, force)
  end
  ctx.abandon()
  local stack = undone().stack
  local unfinished = not skip and unfinished_undo(ctx, stack)
  if unfinished then
    return undo_again(ctx, stack, unfinished, force)
  end
  local turn = timeline.turns(ctx)()
  if not turn or not turn.prompt then
    return nil, "there is no prompt to undo"
  end
  local item = { key = next_key(ctx), leaf = ctx.session().leaf, text = report.excerpt(turn.text) }
  local request = { revert = turn.operations, force = force, key = item.key, title = "/undo" }
  local result, err = restore_and_move(ctx, request, turn.prompt.parent or "root")
  if not result then
    return nil, err
  end
  item.skipped = skipped_changes(stack[#stack], turn)
  if item.skipped then
    tell_model({}, item.skipped)
  end
  note_what_is_left(item, turn, result)
  remember(ctx, item)
  smith.ui.set_editor_text(turn.text)
  return describe_undo(ctx, item, turn, result)
end

---@param args string
---@param ctx smith.Context
function rewind.redo(args, ctx)
  local rest, force = rewind.parse(args)
  if rest ~= "" then
    return nil, "/redo takes only --force"
  elseif not ctx.is_idle() then
    return nil, BUSY
  end
  local stack = undone().stack
  local item = stack[#stack]
  -- A restore that a crash cut off comes first.
  local operations = restores(next_key(ctx))
  if #operations > 0 then
    item = { key = next_key(ctx) }
    remember(ctx, item)
  elseif not item then
    return nil, "there is nothing to redo"
  elseif item.prompt ~= timeline.last_prompt(ctx) then
    return nil, "a prompt has followed the last undo; /tree goes back to the branch that was left, files and all"
  else
    operations = timeline.extend(restores(item.key), item.operations) -- a crash may have cut off a second try
  end
  local result, err = restore_and_move(ctx, { revert = operations, force = force, title = "/redo" }, item.leaf)
  if not result then
    return nil, err
  end
  local text = report.restored(result, "/history revert --force " .. (operations[1] or ""))
  local whole = report.whole(result)
  forget_last()
  if not item.leaf then
    local news = "The user reversed their last restore of files.\n"
    tell_model({ result.operation }, news .. text, { mark = item.mark, redone = true })
    local heading = whole and "Reversed the last restore.\n" or "The last restore is not wholly reversed.\n"
    return report.outcome(ctx, whole, heading .. text)
  end
  if report.excerpt(smith.ui.get_editor_text() or "") == item.text then
    smith.ui.set_editor_text("")
  end
  local heading = whole and 'Redid "%s".' or 'Returned the conversation to after "%s", but not all of its files.'
  return report.outcome(ctx, whole, heading:format(item.text) .. "\n" .. text)
end

---Offers the paths that the last prompt changed.
---@param typed string
---@param ctx smith.Context
---@return string[]
function rewind.complete(typed, ctx)
  local turn, paths = timeline.turns(ctx)(), {}
  local diff = turn and smith.vcs.diff { apply = turn.operations }
  for _, file in ipairs(diff and diff.files or {}) do
    paths[#paths + 1] = file.path:find(typed, 1, true) and file.path or nil
  end
  return paths
end

---@param ctx smith.Context
---@param to string
---@param hint string how to do it with no UI
local function offer(ctx, to, hint)
  local span = timeline.between(ctx, nil, to)
  local diff = #span.revert + #span.apply > 0 and smith.vcs.diff(span)
  if not diff or #diff.files == 0 then
    return nil
  elseif not ctx.has_ui() then
    local message = "The files stay as they are (%s). To bring them along: %s"
    return smith.ui.notify(message:format(report.stat(diff), hint), "warning")
  end
  local choice = smith.ui.select {
    title = "Bring the files along?",
    options = {
      { value = "no", label = "Leave the files", description = "only the conversation moves" },
      { value = "yes", label = "Restore the files too", description = report.stat(diff), preview = report.view(diff) },
    },
  }
  if not choice then
    return { cancel = true, reason = "cancelled" }
  elseif choice ~= "yes" then
    return nil
  end
  local result, err = smith.vcs.restore { revert = span.revert, apply = span.apply, title = "a move to " .. to }
  if not result then
    return { cancel = true, reason = err }
  end
  smith.ui.notify(report.restored(result, hint .. " --force"))
end

---@param event smith.TreeEvent
---@param ctx smith.Context
function rewind.before_tree(event, ctx)
  if event.to and not moving then
    return offer(ctx, event.to, ("/history restore %s from %s"):format(event.to, event.from or "root"))
  end
end

---@param event smith.ForkEvent
---@param ctx smith.Context
function rewind.before_fork(event, ctx)
  if event.entry then
    return offer(ctx, event.entry, ("in session %s, /history restore %s"):format(ctx.session().id, event.entry))
  end
end

return rewind
