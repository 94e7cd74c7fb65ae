-- The arguments of a prompt template, and their places in its text.

local arguments = {}

---Returns the position of the quote that closes the one at `from`, if any does.
---@param text string
---@param from integer
---@return integer?
local function closing(text, from)
  local quote = text:sub(from, from)
  local _, at = text:find("[^\\]" .. quote, from)
  return at
end

---Splits at blanks. A quote counts only if it begins a word and is closed, so that apostrophes are kept.
---@param text string
---@return string[]
function arguments.split(text)
  local words, at = {}, text:find("%S")
  while at do
    local first, quoted = text:sub(at, at), ""
    local close = (first == '"' or first == "'") and closing(text, at)
    if close then
      quoted, at = text:sub(at + 1, close - 1):gsub("\\" .. first, first), close + 1
    end
    local rest = text:match("^%S*", at)
    words[#words + 1] = quoted .. rest
    at = text:find("%S", at + #rest)
  end
  return words
end

---@param words string[]
---@param name string
---@return string? value nil if the name is not a placeholder
local function lookup(words, name)
  if name == "@" or name == "ARGUMENTS" then
    return table.concat(words, " ")
  end
  return name:find("^%d+$") and (words[tonumber(name)] or "") or nil
end

---@param words string[]
---@param inner string what stands between ${ and }
---@return string?
local function braced(words, inner)
  local name, default = inner:match("^([^:]+):%-(.*)$")
  if name then
    local value = lookup(words, name)
    return value == "" and default or value
  end
  local from, count = inner:match("^@:(%d+):?(%d*)$")
  if from then
    local first = math.min(math.max(1, tonumber(from) or 1), #words + 1)
    return table.concat(words, " ", first, math.min(#words, first - 1 + (tonumber(count) or #words)))
  end
  return nil
end

---Fills the placeholders in one pass, so that a dollar sign in an argument stays as it is.
---@param body string
---@param words string[]
---@return string text
---@return boolean used whether there was any placeholder
function arguments.fill(body, words)
  local parts, done, at = {}, 0, body:find("$", 1, true)
  while at do
    local inner = body:match("^{([^}]*)}", at + 1)
    local name = body:match("^%d+", at + 1) or body:match("^@", at + 1) or body:match("^ARGUMENTS", at + 1)
    local value = inner and braced(words, inner) or name and lookup(words, name)
    if value then
      parts[#parts + 1] = body:sub(done + 1, at - 1) .. value
      done = at + (inner and #inner + 2 or #name)
    end
    at = body:find("$", math.max(at, done) + 1, true)
  end
  return table.concat(parts) .. body:sub(done + 1), done > 0
end

return arguments
