-- The user's allow, ask and deny rules: "TOOL" or "TOOL(PATTERN)".

---@class permissions.Rule
---@field text string as the user wrote it
---@field tool string a Lua pattern for the tool's name
---@field glob string? what is in the brackets

---@alias permissions.Rules table<"allow"|"ask"|"deny", permissions.Rule[]>

local rules = {}

---Makes a Lua pattern in which only * is special.
---@param glob string
---@return string
function rules.pattern(glob)
  return "^" .. glob:gsub("%p", "%%%0"):gsub("%%%*", ".*"):gsub("%.%*[.*]*%*", ".*") .. "$"
end

---@param text any
---@param list string
---@return permissions.Rule
local function parse(text, list)
  if type(text) == "string" then
    local tool, glob = text:match("^%s*([%w_*-]+)%s*%(%s*(.-)%s*%)%s*$")
    tool = tool or text:match("^%s*([%w_*-]+)%s*$")
    if tool and glob ~= "" then
      return { text = text, tool = rules.pattern(tool:lower()), glob = glob }
    end
  end
  local message = "permissions.%s in the settings holds %s; write TOOL or TOOL(PATTERN), as in bash(git push)"
  error(message:format(list, tostring(text)), 0)
end

---Gathers the rules of every settings file, so that a project can add to them and take none away.
---@param smith smith
---@return permissions.Rules
function rules.load(smith)
  local loaded = { allow = {}, ask = {}, deny = {} }
  for list, into in pairs(loaded) do
    for _, texts in ipairs(smith.settings.all("permissions." .. list) or {}) do
      for _, text in ipairs(type(texts) == "table" and texts or { texts }) do
        into[#into + 1] = parse(text, list)
      end
    end
  end
  return loaded
end

---Returns the first rule for a tool that has no pattern, or whose pattern fits.
---@param list permissions.Rule[]
---@param tool string
---@param fits fun(glob: string): any
---@return permissions.Rule?
function rules.find(list, tool, fits)
  for _, rule in ipairs(list) do
    if tool:lower():find(rule.tool) and (not rule.glob or fits(rule.glob)) then
      return rule
    end
  end
end

---No pattern fits a call that has neither a command nor a path.
---@return boolean
function rules.fits_nothing()
  return false
end

---A pattern fits the whole of a command, or its first words.
---@param command string
---@return fun(glob: string): any
function rules.fits_command(command)
  return function(glob)
    glob = glob:gsub("%s+", " "):gsub("[ :]%*$", "")
    return command:find(rules.pattern(glob)) or command:find(rules.pattern(glob .. " *"))
  end
end

---A pattern fits a path or a directory above it. A relative one starts at the project's top.
---@param smith smith
---@param path string
---@return fun(glob: string): any
function rules.fits_path(smith, path)
  return function(glob)
    local resolved = smith.policy.check("read", path).path
    glob = smith.policy.check("read", glob:find("^[~/]") and glob or smith.policy.state().root .. "/" .. glob).path
    return resolved:find(rules.pattern(glob)) or resolved:find(rules.pattern(glob .. "/*"))
  end
end

return rules
