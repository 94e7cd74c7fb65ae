-- Text objects, such as iw and a(.

local text = require("vim.text")

---@class vim.Range
---@field from integer
---@field to integer The first position that is left out. For lines, the last one's end.
---@field lines? boolean

---@alias vim.Object fun(c: vim.Chars, at: integer, around: boolean, count: integer): vim.Range?

---@type table<string, vim.Object>
local objects = {}

---Takes runs of like items from a list: for "around", each with the gap after it, or else the gap before.
---@param kind fun(i: integer): integer? 0 for a gap, and nil past either end
---@param at integer
---@param around boolean
---@param count integer
---@param keeps_indent boolean
---@return integer? from, integer to
local function runs(kind, at, around, count, keeps_indent)
  ---@param i integer
  ---@param step integer
  ---@return integer
  local function past(i, step)
    local first = kind(i)
    while first and kind(i) == first do
      i = i + step
    end
    return i
  end
  local from, to = past(at, -1) + 1, at
  for _ = 1, count do
    if not kind(to) then return nil, to end
    local starts_in_gap = kind(to) == 0
    to = past(to, 1)
    if around and (starts_in_gap or kind(to) == 0) then to = past(to, 1) end
  end
  if around and kind(from) ~= 0 and kind(to - 1) ~= 0 and kind(from - 1) == 0 then
    local before = past(from - 1, -1)
    if kind(before) or not keeps_indent then from = before + 1 end
  end
  return from, to
end

for key, big in pairs { w = false, W = true } do
  objects[key] = function(c, at, around, count)
    local from, to = runs(function(i)
      return (c[i] or "\n") ~= "\n" and text.class(c[i], big) or nil
    end, at, around, count, true)
    return from and { from = from, to = to }
  end
end

function objects.p(c, at, around, count)
  local starts, current = { 1 }, 1
  for i, char in ipairs(c) do
    if char == "\n" then
      starts[#starts + 1] = i + 1
      if i < at then current = #starts end
    end
  end
  local from, to = runs(function(line)
    return starts[line] and math.min(text.class(c[text.skip_blanks(c, starts[line])]), 1)
  end, current, around, count, false)
  return from and { from = starts[from], to = text.line_end(c, starts[to - 1]), lines = true }
end

function objects.s(c, at, around, count)
  local kinds, sentence, ended = {}, 1, true
  for i, char in ipairs(c) do
    local is_space = text.class(char) == 0
    if is_space and (i > 1 and c[i - 1]:find("^[.!?]$") or char == "\n" and c[i + 1] == "\n") then ended = true end
    if ended and not is_space then
      sentence, ended = sentence + 1, false
    end
    kinds[i] = not (ended and char == "\n") and (ended and 0 or sentence) or nil
  end
  local from, to = runs(function(i)
    return kinds[i]
  end, at, around, count, true)
  return from and { from = from, to = to }
end

for _, quote in ipairs { '"', "'", "`" } do
  objects[quote] = function(c, at, around)
    local quotes, first = {}, 1
    for i = text.line_start(c, at), text.line_end(c, at) do
      if c[i] == quote and c[i - 1] ~= "\\" then
        quotes[#quotes + 1] = i
        -- On a quote, the pairs are counted from the start of the line.
        if i < at or i == at and #quotes % 2 == 1 then first = #quotes end
      end
    end
    local from, to = quotes[first], quotes[first + 1]
    if not to then return nil end
    if not around then return { from = from + 1, to = to } end
    while not text.is_blank(c[to + 1]) and text.is_blank(c[from - 1]) do
      from = from - 1
    end
    return { from = from, to = text.skip_blanks(c, to + 1) }
  end
end

for _, names in ipairs { "()b", "{}B", "[]", "<>" } do
  local open, close = names:sub(1, 1), names:sub(2, 2)
  ---@type vim.Object
  local function block(c, at, around, count)
    local from = text.unmatched(c, c[at] == close and at - 1 or at, -1, open, close)
    local step = from and -1 or 1 -- outside any block, the next one is taken
    from = from or text.unmatched(c, at, 1, open, close)
    for _ = 2, count do
      from = from and text.unmatched(c, from + step, step, open, close)
    end
    local to = from and text.unmatched(c, from + 1, 1, close, open)
    if not from or not to then return nil end
    if around then return { from = from, to = to + 1 } end
    local breaks, last = c[from + 1] == "\n", text.line_start(c, to) - 1
    from = from + (breaks and 2 or 1)
    if text.indent_end(c, to) < to or last < from then return { from = from, to = to } end
    return { from = from, to = last, lines = breaks }
  end
  for name in names:gmatch(".") do
    objects[name] = block
  end
end

return objects
