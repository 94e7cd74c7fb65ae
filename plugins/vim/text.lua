-- A draft as a list of characters. A position is an index in it, and one past the end is a position too.

local M = {}

---@alias vim.Chars string[]

---Whether a code point belongs to the one before: an accent, a joiner, a variation or a skin tone.
---@param char string
---@return boolean
local function extends(char)
  return char >= "\u{300}" and char <= "\u{36F}"
    or char == "\u{200D}"
    or char >= "\u{FE00}" and char <= "\u{FE0F}"
    or char >= "\u{1F3FB}" and char <= "\u{1F3FF}"
end

---Splits a text into characters. The marker of a paste or an image is one, so that no command cuts it.
---@param source string
---@return vim.Chars
function M.split(source)
  local chars, count, at, joins = {}, 0, 1, false
  while at <= #source do
    local byte = source:byte(at)
    local char = source:sub(at, at + (byte < 0xC0 and 0 or byte < 0xE0 and 1 or byte < 0xF0 and 2 or 3))
    if char == "[" then
      char = source:match("^%[paste #%d+, %d+ %a+%]", at) or source:match("^%[image #%d+%]", at) or char
    end
    if byte > 127 and count > 0 and chars[count] ~= "\n" and (joins or extends(char)) then
      chars[count] = chars[count] .. char
    else
      count = count + 1
      chars[count] = char
    end
    at, joins = at + #char, char == "\u{200D}"
  end
  return chars
end

---@param c vim.Chars
---@param from integer
---@param to integer The first position that is left out.
---@return string
function M.slice(c, from, to)
  return table.concat(c, "", from, math.min(to - 1, #c))
end

---@param c vim.Chars
---@param bytes integer How many come before the position.
---@return integer
function M.position(c, bytes)
  local at = 1
  while c[at] and bytes >= #c[at] do
    at, bytes = at + 1, bytes - #c[at]
  end
  return at
end

---@param char string?
---@return boolean
function M.is_blank(char)
  return char == " " or char == "\t"
end

---0 for space and line ends, 1 for punctuation and 2 for a word's characters. A big word has only 1.
---@param char string?
---@param big boolean?
---@return integer
function M.class(char, big)
  if not char or char == "\n" or M.is_blank(char) then return 0 end
  local is_mark = char >= "\u{2010}" and char <= "\u{2BFF}" or char >= "\u{3000}" and char <= "\u{3020}"
  return not big and (char:byte() > 127 and not is_mark or char:find("^[%w_]")) and 2 or 1
end

---@param c vim.Chars
---@param at integer
---@return integer
function M.line_start(c, at)
  while at > 1 and c[at - 1] ~= "\n" do
    at = at - 1
  end
  return at
end

---The position of a line's break, or the one past the text.
---@param c vim.Chars
---@param at integer
---@return integer
function M.line_end(c, at)
  while c[at] and c[at] ~= "\n" do
    at = at + 1
  end
  return at
end

---@param c vim.Chars
---@param at integer
---@return integer
function M.skip_blanks(c, at)
  while M.is_blank(c[at]) do
    at = at + 1
  end
  return at
end

---The first position of a line that is not blank.
---@param c vim.Chars
---@param at integer
---@return integer
function M.indent_end(c, at)
  return M.skip_blanks(c, M.line_start(c, at))
end

---Whether a position is that of a line with nothing in it.
---@param c vim.Chars
---@param at integer
---@return boolean
function M.is_empty_line(c, at)
  return (c[at] or "\n") == "\n" and (c[at - 1] or "\n") == "\n"
end

---The start of the line that is some lines down, or up if negative, as far as there are any.
---@param c vim.Chars
---@param at integer
---@param lines number
---@return integer
function M.line_below(c, at, lines)
  at = M.line_start(c, at)
  while lines > 0 and M.line_end(c, at) <= #c do
    at, lines = M.line_end(c, at) + 1, lines - 1
  end
  while lines < 0 and at > 1 do
    at, lines = M.line_start(c, at - 1), lines + 1
  end
  return at
end

---Moves a position off the end of a line, where the cursor cannot be in normal mode.
---@param c vim.Chars
---@param at integer
---@return integer
function M.on_char(c, at)
  at = math.max(math.min(at, #c + 1), 1)
  return (c[at] or "\n") == "\n" and not M.is_empty_line(c, at) and at - 1 or at
end

---Finds the first bracket one way that no other has been paired with.
---@param c vim.Chars
---@param at integer
---@param step integer
---@param wanted string
---@param other string
---@return integer?
function M.unmatched(c, at, step, wanted, other)
  local depth = 0
  while c[at] do
    if c[at] == wanted and depth == 0 then return at end
    depth = depth + (c[at] == other and 1 or c[at] == wanted and -1 or 0)
    at = at + step
  end
end

return M
