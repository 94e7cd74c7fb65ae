-- What changes the text: the operators, and the commands that take no motion.

local text = require("vim.text")

local M = {}

local indent = "  "
-- A put that would be larger is refused, since the editor lays out all its text at every key.
local max_put_bytes = 65536

---Puts a text in place of a range, and returns the position after it.
---@param s vim.State
---@param from integer
---@param to integer
---@param new string
---@return integer
function M.replace(s, from, to, new)
  local before = text.slice(s.chars, 1, from) .. new
  s.chars = text.split(before .. text.slice(s.chars, to, #s.chars + 1))
  s.at = from
  return text.position(s.chars, #before)
end

---Inserts a text some times, unless that would be too much.
---@param s vim.State
---@param at integer
---@param new string
---@param count integer
---@return integer after
function M.insert(s, at, new, count)
  return M.replace(s, at, at, new:rep(#new * count <= max_put_bytes and count or math.min(count, 1)))
end

---@param s vim.State
---@param range vim.Range
---@param command vim.Command
local function keep(s, range, command)
  local name = command.register or command.operator == "y" and "0" or '"'
  if name == "_" or #s.chars == 0 or range.from == range.to and not range.lines then return end
  local kept = { text = text.slice(s.chars, range.from, range.to), lines = range.lines }
  local old = name:find("^%u$") and s.registers[name:lower()]
  if old then
    kept.lines = old.lines or kept.lines
    kept.text = old.text .. (kept.lines and "\n" or "") .. kept.text
  end
  s.registers[name:lower()], s.registers['"'] = kept, kept
end

---@type table<string, fun(s: vim.State, range: vim.Range, command: vim.Command)>
M.operators = {}

function M.operators.y(s, range, command)
  keep(s, range, command)
end

function M.operators.c(s, range, command)
  keep(s, range, command)
  M.replace(s, range.from, range.to, "")
  s.mode = "insert"
end

function M.operators.d(s, range, command)
  keep(s, range, command)
  local from, to = range.from, range.to
  if range.lines and to <= #s.chars then
    to = to + 1
  elseif range.lines then
    from = math.max(from - 1, 1)
  end
  M.replace(s, from, to, "")
  if range.lines then s.at = text.indent_end(s.chars, from) end
end

for key, pattern in pairs { [">"] = "^()[^\n]", ["<"] = "^ ? ?()" } do
  M.operators[key] = function(s, range, command)
    local from, to = text.line_start(s.chars, range.from), text.line_end(s.chars, math.max(range.to - 1, range.from))
    local lines = text.slice(s.chars, from, range.lines and range.to or to)
    for _ = 1, command.size and math.min(command.count, 40) or 1 do
      lines = lines:gsub("[^\n]+", function(line)
        if key == "<" and line:find("^\t") then return line:sub(2) end
        return (key == ">" and indent or "") .. line:sub(line:match(pattern))
      end)
    end
    M.replace(s, from, range.lines and range.to or to, lines)
    s.at = text.indent_end(s.chars, from)
  end
end

-- The capitals of Latin-1, Greek and Cyrillic: the first, the last, and how far on their small letters are.
local alphabets = { { 0xC0, 0xD6, 32 }, { 0xD8, 0xDE, 32 }, { 0x391, 0x3A1, 32 }, { 0x3A3, 0x3AB, 32 } }
alphabets[5], alphabets[6], alphabets[7] = { 0x400, 0x40F, 80 }, { 0x410, 0x42F, 32 }, { 65, 90, 32 }

---@param char string
---@param key string The operator.
---@return string
local function recase(char, key)
  local code = utf8.codepoint(char)
  local rest = char:sub(#utf8.char(code) + 1)
  for _, range in ipairs(alphabets) do
    local first, last, distance = range[1], range[2], range[3]
    if key ~= "gU" and code >= first and code <= last then return utf8.char(code + distance) .. rest end
    if key ~= "gu" and code >= first + distance and code <= last + distance then
      return utf8.char(code - distance) .. rest
    end
  end
  return char
end

for _, key in ipairs { "g~", "gu", "gU", "r" } do
  M.operators[key] = function(s, range, command)
    for at = range.from, math.min(range.to - 1, #s.chars) do
      local char = s.chars[at]
      if char ~= "\n" then s.chars[at] = key == "r" and command.argument or recase(char, key) end
    end
  end
end

function M.operators.J(s, range)
  local _, breaks = text.slice(s.chars, range.from, range.to):gsub("\n", "")
  local c, at = s.chars, range.from
  for _ = 1, math.max(breaks, 1) do
    local stop = text.line_end(c, at)
    if stop > #c then break end
    local rest = text.skip_blanks(c, stop + 1)
    local tight = text.class(c[stop - 1]) == 0 or text.class(c[rest]) == 0 or c[rest] == ")"
    M.replace(s, stop, rest, tight and "" or " ")
    c, at = s.chars, stop
  end
end

---@param s vim.State
---@param command vim.Command
---@return { text: string, lines: boolean? }?
local function register(s, command)
  return s.registers[(command.register or '"'):lower()]
end

function M.operators.p(s, range, command)
  local kept = register(s, command)
  if not kept then return end
  if command.name == "p" then keep(s, range, { name = "d", count = 1, counted = false, argument = "" }) end
  local own_lines = kept.lines and not range.lines
  local after = M.replace(s, range.from, range.to, own_lines and "\n" .. kept.text .. "\n" or kept.text)
  s.at = (kept.lines or range.lines) and text.indent_end(s.chars, range.from + (own_lines and 1 or 0)) or after - 1
end

---@type table<string, fun(s: vim.State, command: vim.Command)>
M.commands = {}

for key, after in pairs { p = true, P = false } do
  M.commands[key] = function(s, command)
    local c, kept = s.chars, register(s, command)
    if not kept then return end
    if kept.lines then
      local at = after and text.line_end(c, s.at) or text.line_start(c, s.at)
      M.insert(s, at, after and "\n" .. kept.text or kept.text .. "\n", command.count)
      s.at = text.indent_end(s.chars, after and at + 1 or at)
    else
      local stop = M.insert(s, math.min(s.at + (after and 1 or 0), text.line_end(c, s.at)), kept.text, command.count)
      if not kept.text:find("\n") then s.at = stop - 1 end
    end
  end
  M.commands[after and "o" or "O"] = function(s)
    local at = after and text.line_end(s.chars, s.at) or text.line_start(s.chars, s.at)
    M.replace(s, at, at, "\n")
    s.at, s.mode = after and at + 1 or at, "insert"
  end
end

for key, place in pairs {
  i = function(_, at)
    return at
  end,
  a = function(c, at)
    return math.min(at + 1, text.line_end(c, at))
  end,
  I = text.indent_end,
  A = text.line_end,
} do
  M.commands[key] = function(s)
    s.at, s.mode = place(s.chars, s.at), "insert"
  end
end

function M.commands.r(s, command)
  local to = s.at + command.count
  if to > text.line_end(s.chars, s.at) then return end
  if command.argument == "enter" then
    s.at = M.replace(s, s.at, to, "\n")
  else
    s.at = M.replace(s, s.at, to, command.argument:rep(command.count)) - 1
  end
end

M.commands["~"] = function(s, command)
  local to = math.min(s.at + command.count, text.line_end(s.chars, s.at))
  M.operators["g~"](s, { from = s.at, to = to }, command)
  s.at = to
end

function M.commands.J(s, command)
  M.operators.J(s, { from = s.at, to = text.line_below(s.chars, s.at, command.count - 1) }, command)
end

return M
