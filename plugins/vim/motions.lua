-- Motions. Each returns where it leads and how an operator takes that, or nil if it cannot move.

local text = require("vim.text")
local class = text.class

---@alias vim.Reach "exclusive"|"inclusive"|"lines"
---@alias vim.Motion fun(s: vim.State, command: vim.Command): integer?, vim.Reach?

---@type table<string, vim.Motion>
local M = {}

function M.h(s, command)
  return math.max(s.at - command.count, text.line_start(s.chars, s.at)), "exclusive"
end

function M.l(s, command)
  return math.min(s.at + command.count, text.line_end(s.chars, s.at)), "exclusive"
end

M["0"] = function(s)
  return text.line_start(s.chars, s.at), "exclusive"
end

M["^"] = function(s)
  return text.on_char(s.chars, text.indent_end(s.chars, s.at)), "exclusive"
end

M["|"] = function(s, command)
  local c = s.chars
  return text.on_char(c, math.min(text.line_start(c, s.at) + command.count - 1, text.line_end(c, s.at))), "exclusive"
end

M["$"] = function(s, command)
  s.next_column = math.huge
  return text.line_end(s.chars, text.line_below(s.chars, s.at, command.count - 1)), "inclusive"
end

---@param s vim.State
---@param lines integer
---@return integer? start nil if there is no line that way
local function other_line(s, lines)
  local start = text.line_below(s.chars, s.at, lines)
  return (lines == 0 or start ~= text.line_start(s.chars, s.at)) and start or nil
end

for key, direction in pairs { j = 1, k = -1 } do
  M[key] = function(s, command)
    local start = other_line(s, direction * command.count)
    s.next_column = s.column or s.at - text.line_start(s.chars, s.at)
    return start and math.min(start + s.next_column, text.line_end(s.chars, start)), "lines"
  end
  M[direction > 0 and "+" or "-"] = function(s, command)
    local start = other_line(s, direction * command.count)
    return start and text.indent_end(s.chars, start), "lines"
  end
end

function M._(s, command)
  local start = other_line(s, command.count - 1)
  if start == text.line_start(s.chars, s.at) and command.operator and command.operator ~= "d" then
    return s.at, "lines"
  end
  return start and text.indent_end(s.chars, start), "lines"
end

function M.gg(s, command)
  return text.indent_end(s.chars, text.line_below(s.chars, 1, command.count - 1)), "lines"
end

function M.G(s, command)
  if command.counted then return M.gg(s, command) end
  return text.indent_end(s.chars, #s.chars + 1), "lines"
end

---The far end of the run of one class that a position is in.
---@param c vim.Chars
---@param at integer
---@param step integer
---@param big boolean
---@return integer
local function run_end(c, at, step, big)
  local kind = class(c[at], big)
  while kind ~= 0 and class(c[at + step], big) == kind do
    at = at + step
  end
  return at
end

---Skips space and line ends, but stops at an empty line if that counts as a word.
---@param c vim.Chars
---@param at integer
---@param step integer
---@param stops boolean
---@return integer
local function skip_space(c, at, step, stops)
  while c[at] and class(c[at]) == 0 and not (stops and text.is_empty_line(c, at)) do
    at = at + step
  end
  return at
end

for key, big in pairs { w = false, W = true } do
  ---@param c vim.Chars
  ---@param at integer
  ---@param count integer
  ---@return integer, vim.Reach
  local function word_end(c, at, count)
    for _ = 1, math.min(count, #c) do
      at = math.min(run_end(c, skip_space(c, at + 1, 1, false), 1, big), #c + 1)
    end
    return at, "inclusive"
  end
  M[key] = function(s, command)
    local c, at = s.chars, s.at
    if command.operator == "c" and class(c[at]) ~= 0 then -- cw leaves the space after the word
      return word_end(c, run_end(c, at, 1, big), command.count - 1)
    end
    for i = 1, math.min(command.count, #c + 1) do
      local stop = text.line_end(c, at)
      local is_last = command.operator and i == command.count and stop > at
      at = math.min(skip_space(c, run_end(c, at, 1, big) + 1, 1, true), is_last and stop or #c + 1)
    end
    return at, "exclusive"
  end
  M[big and "E" or "e"] = function(s, command)
    return word_end(s.chars, s.at, command.count)
  end
  M[big and "B" or "b"] = function(s, command)
    local at = s.at
    for _ = 1, math.min(command.count, #s.chars) do
      at = math.max(run_end(s.chars, skip_space(s.chars, at - 1, -1, true), -1, big), 1)
    end
    return s.at > 1 and at or nil, "exclusive"
  end
  M[big and "gE" or "ge"] = function(s, command)
    local at = s.at
    for _ = 1, math.min(command.count, #s.chars) do
      at = math.max(skip_space(s.chars, run_end(s.chars, at, -1, big) - 1, -1, true), 1)
    end
    return s.at > 1 and at or nil, "inclusive"
  end
end

---@param s vim.State
---@param key string f, F, t or T
---@param char string
---@param count integer
---@param again boolean A repeated t does not stay before the same character.
---@return integer?, vim.Reach?
local function find(s, key, char, count, again)
  local step, short = key:find("%l") and 1 or -1, key:lower() == "t"
  local at = s.at
  if short and again and count == 1 and s.chars[at + step] == char then at = at + step end
  while count > 0 do
    at = at + step
    if (s.chars[at] or "\n") == "\n" or s.chars[at - step] == "\n" and step > 0 then return nil end
    if s.chars[at] == char then count = count - 1 end
  end
  return short and at - step or at, step > 0 and "inclusive" or "exclusive"
end

local opposite = { f = "F", F = "f", t = "T", T = "t" }
for key in pairs(opposite) do
  M[key] = function(s, command)
    s.found = { key = key, char = command.argument }
    return find(s, key, command.argument, command.count, false)
  end
end

for key, reverses in pairs { [";"] = false, [","] = true } do
  M[key] = function(s, command)
    if not s.found then return nil end
    return find(s, reverses and opposite[s.found.key] or s.found.key, s.found.char, command.count, true)
  end
end

M["%"] = function(s)
  for at = s.at, text.line_end(s.chars, s.at) - 1 do
    for _, pair in ipairs { "()", "[]", "{}" } do
      local open, close = pair:sub(1, 1), pair:sub(2)
      if s.chars[at] == open then return text.unmatched(s.chars, at + 1, 1, close, open), "inclusive" end
      if s.chars[at] == close then return text.unmatched(s.chars, at - 1, -1, open, close), "inclusive" end
    end
  end
end

for key, step in pairs { ["}"] = 1, ["{"] = -1 } do
  M[key] = function(s, command)
    local c, at = s.chars, s.at
    for _ = 1, math.min(command.count, #c) do
      while text.is_empty_line(c, at) and c[at + math.min(step, 0)] do
        at = at + step
      end
      while not text.is_empty_line(c, at) and c[at + math.min(step, 0)] do
        at = at + step
      end
    end
    if at > #c and not text.is_empty_line(c, at) then return #c, "inclusive" end
    return at, "exclusive"
  end
end

---Finds the last search's text, and continues from the other end.
---@param s vim.State
---@param count integer
---@param step integer
---@return integer?, vim.Reach?
local function search(s, count, step)
  local c, wanted, matches = s.chars, text.split(s.search.text), {}
  for i = 1, #c do
    local at = (s.at - 1 + i * step) % #c + 1
    if c[at] == wanted[1] and text.slice(c, at, at + #wanted) == s.search.text then
      local in_word = class(c[at - 1]) == 2 or class(c[at + #wanted]) == 2
      if not (s.search.whole and in_word) then matches[#matches + 1] = at end
    end
  end
  return #matches > 0 and matches[(count - 1) % #matches + 1] or nil, "exclusive"
end

for key, step in pairs { ["/"] = 1, ["?"] = -1 } do
  M[key] = function(s, command)
    if command.argument ~= "" or not s.search then s.search = { text = command.argument } end
    s.search.step = step
    return search(s, command.count, step)
  end
  M[step > 0 and "n" or "N"] = function(s, command)
    if s.search then return search(s, command.count, step * s.search.step) end
  end
  M[step > 0 and "*" or "#"] = function(s, command)
    local c = s.chars
    if class(c[s.at]) ~= 2 then return nil end
    local start = run_end(c, s.at, -1, false)
    s.search = { text = text.slice(c, start, run_end(c, s.at, 1, false) + 1), step = step, whole = true }
    return search(s, command.count + (step < 0 and start < s.at and 1 or 0), step)
  end
end

return M
