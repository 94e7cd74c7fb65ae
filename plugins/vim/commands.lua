-- Runs a command of normal or visual mode.

local edits = require("vim.edits")
local motions = require("vim.motions")
local objects = require("vim.objects")
local text = require("vim.text")

local M = {}

---@param c vim.Chars
---@param a integer
---@param b integer
---@return vim.Range
local function whole_lines(c, a, b)
  return { from = text.line_start(c, math.min(a, b)), to = text.line_end(c, math.max(a, b)), lines = true }
end

---@param s vim.State
---@return vim.Range
function M.selection(s)
  local anchor = math.min(s.anchor, #s.chars + 1)
  if s.mode == "V" then return whole_lines(s.chars, anchor, s.at) end
  return { from = math.min(anchor, s.at), to = math.min(math.max(anchor, s.at), #s.chars) + 1 }
end

---@param s vim.State
---@param command vim.Command
---@return vim.Range?
local function object(s, command)
  local find = (command.name == "i" or command.name == "a") and objects[command.argument]
  return find and find(s.chars, s.at, command.name == "a", command.count) or nil
end

---What an operator acts on, and where the cursor is if it changes nothing.
---@param s vim.State
---@param command vim.Command
---@return vim.Range?, integer?
local function operand(s, command)
  local c, motion = s.chars, motions[command.name]
  if not motion then
    local range = object(s, command)
    return range, range and range.from
  end
  local target, reach = motion(s, command)
  if not target then return nil end
  local from, to = math.min(s.at, target), math.max(s.at, target)
  if reach == "lines" then return whole_lines(c, from, to), from end
  local in_indent = from <= text.indent_end(c, from)
  if reach == "inclusive" and (c[to] or "\n") ~= "\n" then
    to = to + 1
  elseif reach == "exclusive" and to > from and c[to - 1] == "\n" then -- it ends with the line before
    to = to - 1
    if in_indent then return whole_lines(c, from, to), from end
  end
  local leaves_blanks = in_indent and text.skip_blanks(c, to) == text.line_end(c, to)
  if command.operator == "d" and leaves_blanks and to > text.line_end(c, from) then
    return whole_lines(c, from, to), from
  end
  return { from = from, to = to }, from
end

-- The operator that a key is in visual mode. The second list takes whole lines.
local on_selection = { x = "d", s = "c", u = "gu", U = "gU", ["~"] = "g~", P = "p" }
local on_lines = { X = "d", D = "d", C = "c", S = "c", R = "c", Y = "y" }

---@param s vim.State
---@param command vim.Command
---@return boolean edited
local function run_visual(s, command)
  local name, c = command.name, s.chars
  local operator = on_lines[name] or on_selection[name] or name
  local range = object(s, command)
  if range then
    s.mode = range.lines and command.argument == "p" and "V" or "v"
    s.anchor = s.anchor == s.at and range.from or math.min(s.anchor, range.from)
    s.at = range.lines and range.to or math.max(range.to - 1, range.from)
  elseif name == "o" or name == "O" then
    s.anchor, s.at = s.at, s.anchor
  elseif name == "I" or name == "A" then
    range = M.selection(s)
    s.at, s.mode = name == "I" and range.from or range.to, "insert"
  elseif edits.operators[operator] and command.argument ~= "enter" then
    local from, to = math.min(s.anchor, s.at), math.max(s.anchor, s.at)
    local _, lines = text.slice(c, from, to):gsub("\n", "")
    s.mode = on_lines[name] and "V" or s.mode
    command.size = { mode = s.mode, lines = lines, columns = to - (lines > 0 and text.line_start(c, to) or from) }
    range = M.selection(s)
    s.mode, s.at, command.operator = "normal", range.from, operator
    edits.operators[operator](s, range, command)
    return operator ~= "y"
  end
  return false
end

---Ends insert mode. The command that began it repeats what was typed, as its count says.
---@param s vim.State
---@param typed string
function M.end_insert(s, typed)
  local command = s.inserting
  if command then
    command.typed = typed
    if not command.operator and command.count > 1 then
      s.at = edits.insert(s, s.at, (command.name:lower() == "o" and "\n" or "") .. typed, command.count - 1)
    end
  end
  s.mode, s.inserting = "normal", nil
  s.at = math.max(s.at - 1, text.line_start(s.chars, s.at))
end

---@param s vim.State
---@param dot vim.Command
local function repeat_edit(s, dot)
  local command = s.last_edit
  if not command then return end
  local size = command.size
  if size then
    local start = size.lines > 0 and text.line_below(s.chars, s.at, size.lines) or s.at
    s.mode, s.anchor = size.mode, s.at
    s.at = math.min(start + size.columns, text.line_end(s.chars, start))
  elseif dot.counted then
    command.count, command.counted = dot.count, true
  end
  M.run(s, command)
  if s.mode == "insert" then
    s.at = edits.insert(s, s.at, command.typed or "", 1)
    M.end_insert(s, command.typed or "")
  end
end

---@param s vim.State
---@param command vim.Command
function M.run(s, command)
  local name, visual, edited = command.name, s.mode ~= "normal", false
  if command.operator and not visual then
    local range, at = operand(s, command)
    if range and at then
      s.at, s.edit_start, edited = at, at, command.operator ~= "y"
      edits.operators[command.operator](s, range, command)
    end
    s.next_column = nil
  elseif motions[name] then
    s.at = motions[name](s, command) or s.at
  elseif name == "v" or name == "V" then
    s.anchor = visual and s.anchor or s.at
    s.mode = s.mode == name and "normal" or name
  elseif visual then
    edited = run_visual(s, command)
  elseif name == "." then
    repeat_edit(s, command)
  elseif edits.commands[name] then
    edits.commands[name](s, command)
    edited = true
  end
  if edited then s.last_edit, s.inserting = command, s.mode == "insert" and command or nil end
end

return M
