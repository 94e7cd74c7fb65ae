-- Claude Code's commands and skills: their placeholders, and the commands whose output they include.

local smith = require("smith")
local arguments = require("templates.arguments")

---Returns what reads a placeholder of this template.
---@param file smith.Resource
---@param args string
---@param ctx smith.Context
---@return templates.Reader
local function reader(file, args, ctx)
  local words, named = arguments.split(args), {}
  local variables = {
    CLAUDE_SKILL_DIR = file.path:match("^(.*)/"),
    CLAUDE_PROJECT_DIR = smith.fs.places().project,
    CLAUDE_SESSION_ID = ctx.session().id,
  }
  local names, count = file.fields.arguments, 0
  for name in (type(names) == "table" and smith.json.encode(names) or tostring(names or "")):gmatch("[%a_][%w_]*") do
    count = count + 1
    named[name] = words[count] or ""
  end
  -- Claude Code counts from $0, and once counted from $1. A file that has no $0 was written for that.
  local first = (file.body:find("%$0%f[^%w.]") or file.body:find("$ARGUMENTS[", 1, true)) and 0 or 1
  return function(text, at)
    local variable, index = text:match("^{([%u_]+)}", at), text:match("^ARGUMENTS%[(%d+)%]", at)
    local name, number = text:match("^[%a_][%w_]*", at), text:match("^%d+", at)
    if variable then
      return variables[variable], #variable + 2, true
    elseif index then
      return words[tonumber(index) + 1], #"ARGUMENTS[]" + #index
    elseif text:find("^ARGUMENTS", at) then
      return args, #"ARGUMENTS"
    elseif number and not arguments.is_literal(text, at) then
      return words[tonumber(number) + 1 - first], #number
    end
    return named[name], name and #name
  end
end

---Finds the next !`COMMAND`, or block that opens with ```!.
---@param body string
---@param from integer
---@return integer? first
---@return integer? last
---@return string? command
local function next_command(body, from)
  local first, last, command = body:find("%f[%S]!`([^`\n]+)`", from)
  local block_first, block_last, block = body:find("```![ \t]*\n(.-)\n[ \t]*```", from)
  if block_first and (not first or block_first < first) then
    return block_first, block_last, block
  end
  return first, last, command
end

---The commands are found before the arguments are filled in, so that no argument becomes one.
---@param file smith.Resource
---@param args string
---@param ctx smith.Context
---@return string? text
---@return boolean|string used whether it had a place for the arguments, or else the error
return function(file, args, ctx)
  local read, parts, from, used = reader(file, args, ctx), {}, 1, false
  ---@param text string
  ---@return string
  local function fill(text)
    local filled, any = arguments.replace(text, read)
    used = used or any
    return filled
  end
  while true do
    local first, last, command = next_command(file.body, from)
    parts[#parts + 1] = fill(file.body:sub(from, (first or 0) - 1))
    if not command then
      return table.concat(parts), used
    end
    local result = smith.call_tool("bash", { command = fill(command) })
    local output = result.content[1].text or ""
    if result.is_error and not (result.details and result.details.exit_code) then
      return nil, ("`%s` was not run: %s"):format(command, output)
    end
    parts[#parts + 1], from = output, last + 1
  end
end
