-- The user's allow, ask and deny rules: "TOOL" or "TOOL(PATTERN)".

---@class permissions.Rule
---@field text string as the user wrote it
---@field tool string a Lua pattern for the tool's name
---@field glob string? what is in the brackets
---@field source string? the file, for a rule of another agent's
---@field paths string[]? for such a rule, the patterns that stand for its glob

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
  for _, rule in ipairs(smith.resources.permissions()) do
    local glob = rule.pattern or rule.paths and rule.paths[1]
    local tool = rules.pattern(rule.tool)
    local translated = { text = rule.text, tool = tool, glob = glob, paths = rule.paths, source = rule.source }
    table.insert(loaded[rule.list], translated)
  end
  return loaded
end

---Returns the first rule for a tool that has no pattern, or whose pattern fits.
---@param list permissions.Rule[]
---@param tool string
---@param fits fun(glob: string, rule: permissions.Rule): any
---@param counts? fun(rule: permissions.Rule): any which rules to consider; by default all
---@return permissions.Rule?
function rules.find(list, tool, fits, counts)
  for _, rule in ipairs(list) do
    if tool:lower():find(rule.tool) and (not counts or counts(rule)) and (not rule.glob or fits(rule.glob, rule)) then
      return rule
    end
  end
end

---@param rule permissions.Rule
---@return boolean
function rules.is_own(rule)
  return not rule.source
end

---No pattern fits a call that has neither a command nor a path.
---@return boolean
function rules.fits_nothing()
  return false
end

---A pattern fits the whole of a command, or its first words. Another agent's fits those only if it ends in *.
---@param command string
---@return fun(glob: string, rule: permissions.Rule?): any
function rules.fits_command(command)
  return function(glob, rule)
    local whole = rule and rule.source and not glob:find("[ :]%*$")
    glob = glob:gsub("%s+", " "):gsub("[ :]%*$", "")
    return command:find(rules.pattern(glob)) or not whole and command:find(rules.pattern(glob .. " *"))
  end
end

---Another agent's pattern fits the host that is fetched, or the profile of a sub-agent.
---@param tool string
---@param input table
---@return fun(glob: string, rule: permissions.Rule): any
function rules.fits_subject(tool, input)
  return function(glob, rule)
    local subject = tool == "agent" and tostring(input.profile or "general-purpose")
    if tool == "fetch" then
      local authority = tostring(input.url):lower():gsub("^%s*%a+://", ""):match("^[^/?#]*")
      subject = authority:gsub("^.*@", ""):gsub(":%d*$", ""):gsub("%.$", "")
    end
    return rule.source and subject and subject:find(rules.pattern(glob))
  end
end

---A pattern fits a path or a directory above it. A relative one starts at the project's top.
---@param smith smith
---@param path string
---@return fun(glob: string, rule: permissions.Rule?): any
function rules.fits_path(smith, path)
  local resolved
  return function(glob, rule)
    resolved = resolved or smith.policy.check("read", path).path
    if rule and rule.paths then
      local link = smith.policy.check("read", path:match("^(.*/)") or ".").path .. "/" .. path:match("[^/]*$")
      for _, pattern in ipairs(rule.paths) do
        if smith.fs.match(pattern, resolved) or not link:find("/%.?%.?$") and smith.fs.match(pattern, link) then
          return true
        end
      end
      return false
    end
    glob = smith.policy.check("read", glob:find("^[~/]") and glob or smith.policy.state().root .. "/" .. glob).path
    return resolved:find(rules.pattern(glob)) or resolved:find(rules.pattern(glob .. "/*"))
  end
end

return rules
