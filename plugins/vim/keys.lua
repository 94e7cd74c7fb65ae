-- The modes, and undo. In insert mode all keys but Esc are smith's own.

local commands = require("vim.commands")
local parse = require("vim.parse")
local text = require("vim.text")

---@class vim.Version
---@field text string
---@field at integer Where the change that followed it began.

---@class vim.State
---@field mode string insert, normal, v or V
---@field chars vim.Chars
---@field at integer The cursor's position.
---@field anchor integer The selection's other end.
---@field keys string[] Those of a command that is not complete.
---@field column? number The column that j and k keep to. A motion that wants one sets next_column.
---@field next_column? number
---@field registers table<string, { text: string, lines: boolean? }>
---@field found? { key: string, char: string } The last f, F, t or T.
---@field search? { text: string, step?: integer, whole?: boolean }
---@field edit_start? integer Where the last operator began.
---@field last_edit? vim.Command
---@field inserting? vim.Command The one that began insert mode.
---@field before_insert string The text before the cursor at that time.
---@field saved vim.Version The text after the last step of undo.
---@field undo vim.Version[]
---@field redo vim.Version[]

local M = {}

local max_undo_steps = 200

-- The keys that type nothing and mean something in normal mode. Any other is left to smith.
local named = { left = true, right = true, up = true, down = true, home = true, ["end"] = true }
named.backspace, named.delete, named["ctrl+r"] = true, true, true

---Begins a new prompt.
---@param s table
local function reset(s)
  s.mode, s.keys, s.inserting, s.before_insert = "insert", {}, nil, ""
  s.saved, s.undo, s.redo = { text = "", at = 1 }, {}, {}
end

---@return vim.State
function M.new()
  local s = { chars = {}, at = 1, anchor = 1, registers = {} }
  reset(s)
  return s --[[@as vim.State]]
end

---Takes the editor's text and cursor, which other keys, pastes and plugins change too.
---@param s vim.State
---@param editor smith.EditorQuery
function M.load(s, editor)
  if editor.text ~= table.concat(s.chars) then s.chars = text.split(editor.text) end
  s.at, s.anchor = text.position(s.chars, editor.cursor), math.min(s.anchor, #s.chars + 1)
  if s.mode == "normal" then s.at = text.on_char(s.chars, s.at) end
end

---Makes a step of undo, if the text has changed since the last.
---@param s vim.State
local function save(s)
  local now = table.concat(s.chars)
  if now == s.saved.text then return end
  s.undo[#s.undo + 1], s.saved, s.redo = s.saved, { text = now, at = s.at }, {}
  if #s.undo > max_undo_steps then table.remove(s.undo, 1) end
end

---@param s vim.State
---@param from vim.Version[]
---@param to vim.Version[]
---@param count integer
local function travel(s, from, to, count)
  for _ = 1, math.min(count, #from) do
    local version = table.remove(from)
    to[#to + 1], s.saved = { text = s.saved.text, at = version.at }, version
    s.chars, s.at = text.split(version.text), version.at
  end
end

---@param s vim.State
---@param command vim.Command
---@return string? action of the editor, to do in its place
local function execute(s, command)
  local name, before = command.name, s.at
  local is_plain = s.mode == "normal" and not command.operator
  local direction = ({ j = "Down", k = "Up" })[name:match("^g?([jk])$") or ""]
  if is_plain and (name == "u" or name == "ctrl+r") then
    travel(s, name == "u" and s.undo or s.redo, name == "u" and s.redo or s.undo, command.count)
  elseif direction and name:sub(1, 1) == "g" then
    return "tui.editor.cursor" .. direction
  else
    s.edit_start = nil
    commands.run(s, command)
    -- Past the first or last line come its wrapped rows, and then the earlier prompts.
    if direction and is_plain and s.at == before then return "tui.editor.cursor" .. direction end
    s.saved.at = s.edit_start or name:find("^[aAI]$") and s.at or math.min(before, s.at)
  end
end

---Handles a key of normal or visual mode.
---@param s vim.State
---@param key string What it types, or else its name.
---@return string? action
local function press(s, key)
  local searching = table.concat(s.keys):find("^%w*[/?]") and not parse(s.keys, s.mode ~= "normal")
  if searching and key == "backspace" then
    table.remove(s.keys)
    return nil
  elseif named[key] and (searching or (s.keys[#s.keys] or ""):find("^[fFtTr]$")) then
    s.keys = {}
    return nil
  end
  s.keys[#s.keys + 1] = key
  local command = parse(s.keys, s.mode ~= "normal")
  if not command then return nil end
  s.keys, s.next_column = {}, nil
  local action = execute(s, command)
  s.column = s.next_column
  if s.mode == "insert" then
    s.before_insert = text.slice(s.chars, 1, s.at)
  elseif s.mode == "normal" or not s.column and command.name ~= "l" then -- only l, $, j and k select a line's break
    s.at = text.on_char(s.chars, s.at)
  end
  return action
end

---@param s vim.State
local function escape(s)
  if s.mode == "insert" then
    local before = text.slice(s.chars, 1, s.at)
    local is_added = before:sub(1, #s.before_insert) == s.before_insert
    commands.end_insert(s, is_added and before:sub(#s.before_insert + 1) or "")
  elseif #s.keys == 0 then
    s.mode, s.at = "normal", text.on_char(s.chars, s.at)
  end
  s.keys, s.column = {}, nil
end

---@param s vim.State
---@param editor smith.EditorQuery
---@return smith.EditorChange?
function M.handle(s, editor)
  local name, typed = editor.key or "", editor.typed
  local escapes = name == "escape" or name == "ctrl+["
  -- Esc and a quick key after it reach a terminal program as that key with Alt.
  local shift, after_escape = name:match("^alt%+(.-)([^+])$")
  if shift == "" or shift == "shift+" then
    escapes, typed = true, shift == "" and after_escape or after_escape:upper()
  end
  local idle = #s.keys == 0
  if idle and (name == "enter" or name == "alt+enter") then
    local sends = editor.text:sub(editor.cursor, editor.cursor) ~= "\\"
    if sends then reset(s) end
    return nil
  end
  if s.mode == "insert" and not escapes then return nil end
  if idle and s.mode == "normal" then
    if name == "escape" and editor.busy then return nil end
    if editor.text == "" and (typed == "/" or typed == "!") then
      s.mode, s.before_insert = "insert", ""
      return nil
    end
  end
  local key = typed or (named[name] or name == "enter") and name
  if not key and not escapes then
    s.keys = {}
    return nil
  end

  M.load(s, editor)
  if escapes then escape(s) end
  save(s)
  local action = key and press(s, key) or nil
  if s.mode ~= "insert" then save(s) end
  return { text = table.concat(s.chars), cursor = #text.slice(s.chars, 1, s.at), action = action }
end

return M
