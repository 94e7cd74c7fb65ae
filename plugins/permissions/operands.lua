-- Which files a command's words stand for, as far as that shows before it runs.

local operands = {}

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end

local removers = set("rm mv shred unlink")
local readers = set("cat head tail less more bat nl tac cut sort strings xxd od base64")
local narrowers = set("-name -iname -path -ipath -regex -iregex -empty")
-- Their first operand is a pattern or a script, unless an option gives that.
local matchers = set("grep egrep fgrep rg awk sed")

---Reports whether any argument fits any of the patterns.
---@param words string[]
---@param ... string
---@return boolean
function operands.has(words, ...)
  for i = 2, #words do
    for _, pattern in ipairs({ ... }) do
      if words[i]:find(pattern) then
        return true
      end
    end
  end
  return false
end

---Says what the policy makes of reading a path, from where the command runs.
---@param smith smith
---@param part smith.Part
---@param word string
---@return smith.Decision
function operands.locate(smith, part, word)
  return smith.policy.check("read", word:find("^[~/]") and word or part.dir .. "/" .. word)
end

---Reports whether there is a file that may be read only with the user's leave.
---@param smith smith
---@param decision smith.Decision
---@return boolean
function operands.is_secret(smith, decision)
  local info = decision.verdict == "ask" and smith.fs.stat(decision.path)
  return info and info.type == "file" or false
end

---Adds what the shell would make of an argument to a list. Of variables, it knows HOME and PWD.
---@param smith smith
---@param part smith.Part
---@param i integer
---@param into string[]
local function expand(smith, part, i, into)
  local word, matches = part.words[i], nil
  if part.dynamic and i >= part.dynamic then
    word = word:gsub("[\"']", ""):gsub("^%${?HOME%f[^%w_]}?", "~")
    word = word:gsub("^%${?PWD%f[^%w_]}?", "."):gsub("^%$%(pwd%)", ".")
    matches = word:find("[*?[]") and smith.fs.glob(word, part.dir)
  end
  for _, path in ipairs(matches and #matches > 0 and matches or { word }) do
    into[#into + 1] = path
  end
end

---Lists the paths whose content a command may print.
---@param smith smith
---@param part smith.Part
---@return string[]
function operands.printed(smith, part)
  local words, paths = part.words, { unpack(part.reads) }
  local matcher = matchers[words[1]]
  if not matcher and not readers[words[1]] then
    return paths
  end
  local pattern_next = matcher and not operands.has(words, "^%-%a*[ef]", "^%-%-regexp", "^%-%-expression", "^%-%-file")
  for i = 2, #words do
    local is_option = words[i]:find("^%-") or matcher and words[i - 1]:find("^%-%a*e$")
    if not is_option and pattern_next then
      pattern_next = false
    elseif not is_option then
      expand(smith, part, i, paths)
    end
  end
  return paths
end

---Lists the words for the files that a command writes over.
---@param part smith.Part
---@return string[]
function operands.replaced(part)
  local words, paths = part.words, { unpack(part.empties) }
  if (words[1] == "cp" or words[1] == "mv") and not operands.has(words, "^%-%a*n", "^%-%-no%-clobber$") then
    paths[#paths + 1] = words[#words]
  end
  return paths
end

---Reports whether find would come to -delete before any test of a file's name.
---@param words string[]
---@return boolean
local function deletes_all(words)
  for _, word in ipairs(words) do
    if narrowers[word] or word == "-delete" then
      return word == "-delete"
    end
  end
  return false
end

---Lists the absolute paths that a command takes away. A symlink stands for itself.
---@param smith smith
---@param part smith.Part
---@return string[]
---@return boolean recursive
function operands.removed(smith, part)
  local words, paths = part.words, {}
  local sweeps = words[1] == "find" and deletes_all(words)
  if not sweeps and not removers[words[1]] then
    return paths, false
  end
  for i = 2, words[1] == "mv" and #words - 1 or #words do
    if not words[i]:find("^%-") then
      expand(smith, part, i, paths)
    elseif sweeps then
      paths[1] = paths[1] or "."
      break
    end
  end
  for i, path in ipairs(paths) do
    local dir, name = path:match("^(.-)([^/]*)$")
    local whole = name == "" or name == "." or name == ".." or path == "~"
    if whole then
      paths[i] = operands.locate(smith, part, path).path
    else
      paths[i] = operands.locate(smith, part, dir).path:gsub("/$", "") .. "/" .. name
    end
  end
  return paths, sweeps or operands.has(words, "^%-%a*[rR]", "^%-%-recursive$")
end

return operands
