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
---@param keyed boolean? whether a quote also counts after NAME=
---@return string[]
function arguments.split(text, keyed)
  local words, at = {}, text:find("%S")
  while at do
    local key = keyed and text:match("^%u[%u%d_]*=", at) or ""
    at = at + #key
    local first, quoted = text:sub(at, at), ""
    local close = (first == '"' or first == "'") and closing(text, at)
    if close then
      quoted, at = text:sub(at + 1, close - 1):gsub("\\" .. first, first), close + 1
    end
    local rest = text:match("^%S*", at)
    words[#words + 1] = key .. quoted .. rest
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
  if inner:find("^%d+$") then
    return lookup(words, inner)
  end
  local from, count = inner:match("^@:(%d+):?(%d*)$")
  if from then
    local first = math.min(math.max(1, tonumber(from) or 1), #words + 1)
    return table.concat(words, " ", first, math.min(#words, first - 1 + (tonumber(count) or #words)))
  end
  return nil
end

---Reports whether the digits at a position, after a dollar sign, are an amount of money or a field of awk's.
---@param text string
---@param at integer
---@return boolean
function arguments.is_literal(text, at)
  if text:find("^%d+[.,]%d", at) then
    return true
  end
  local from = select(2, text:find("%f[%w][gmn]?awk%s"))
  while from and from < at do
    local _, last, between = text:find("^([^\n'|;`]*)'[^']*'", from)
    while last and last < at and between:find("%-[Fv][%s%w_=]*$") do -- that was an option's value
      _, last, between = text:find("^([^\n'|;`]*)'[^']*'", last + 1)
    end
    if last and at < last and at > from + #between then
      return true
    end
    from = select(2, text:find("%f[%w][gmn]?awk%s", from))
  end
  return false
end

---Reads what follows a dollar sign. Returns the placeholder's value and length, and true if it is no argument.
---@alias templates.Reader fun(text: string, at: integer): string?, integer?, boolean?

---Fills the placeholders in one pass, so that a dollar sign in an argument stays as it is. A backslash escapes one.
---@param body string
---@param read templates.Reader
---@return string text
---@return boolean used whether there was a place for an argument
function arguments.replace(body, read)
  local parts, done, used, at = {}, 0, false, body:find("$", 1, true)
  while at do
    local value, length, other = read(body, at + 1)
    if at > done + 1 and body:sub(at - 1, at - 1) == "\\" and (value or body:find("^%d", at + 1)) then
      parts[#parts + 1], done = body:sub(done + 1, at - 2) .. "$", at
    elseif value then
      parts[#parts + 1], done, used = body:sub(done + 1, at - 1) .. value, at + length, used or not other
    end
    at = body:find("$", math.max(at, done) + 1, true)
  end
  return table.concat(parts) .. body:sub(done + 1), used
end

---Fills a template of smith's, Pi's or Codex's.
---@param body string
---@param words string[]
---@param format string?
---@return string text
---@return boolean used whether there was any placeholder
function arguments.fill(body, words, format)
  local named = {}
  for _, word in ipairs(format == "codex" and words or {}) do
    named[word:match("^(%u[%u%d_]*)=") or ""] = word:match("=(.*)")
  end
  return arguments.replace(body, function(text, at)
    local inner, number, key = text:match("^{([^}]*)}", at), text:match("^%d+", at), text:match("^%u[%u%d_]*", at)
    if inner then
      return braced(words, inner), #inner + 2
    elseif format == "codex" and text:find("^%$", at) then
      return "$", 1, true
    elseif named[key] then
      return named[key], #key
    elseif number then
      -- With no such argument, $250 is a price, unless the text also has $249.
      local n = tonumber(number) --[[@as number]]
      local counts = words[n] or n == 1 or text:find("%${?" .. ("%.0f"):format(n - 1) .. "%f[%D]")
      return counts and n > 0 and not arguments.is_literal(text, at) and (words[n] or "") or nil, #number
    end
    local name = text:match("^@", at) or text:match("^ARGUMENTS", at)
    return name and lookup(words, name), name and #name
  end)
end

return arguments
