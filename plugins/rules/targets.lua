-- Which files a tool call is about to change, as far as can be known before it runs.

-- Programs that change the files they are given: always, or with an option that fits the pattern.
local MODIFIERS = {
  rm = true, mv = true, tee = true, touch = true, truncate = true, unlink = true, patch = true,
  sed = "^%-%-?[Enrsz]*i", perl = "^%-[%dalnpw]*i", ruby = "^%-[alnpw]*i", awk = "^inplace$", gawk = "^inplace$",
}
-- These change only their last operand.
local COPIERS = { cp = true, install = true, ln = true, rsync = true }
-- These options make formatters and linters rewrite files.
local REWRITE_OPTIONS = { ["--write"] = true, ["--fix"] = true, ["--in-place"] = true }

---@param words string[]
---@return boolean
local function changes_operands(words)
  local rule = MODIFIERS[words[1]]
  for i = 2, #words do
    local formats = words[i] == "-w" and words[1]:find("fmt$")
    if formats or REWRITE_OPTIONS[words[i]] or type(rule) == "string" and words[i]:find(rule) then
      return true
    end
  end
  return rule == true or words[1] == "git" and (words[2] == "mv" or words[2] == "rm")
end

---@param smith smith
---@param command string
---@return string[]
local function command_targets(smith, command)
  local paths = {}
  for _, part in ipairs(smith.shell.parse(command) or {}) do
    local words, named = part.words, { unpack(part.writes) }
    local first = COPIERS[words[1]] and #words or changes_operands(words) and 2 or #words + 1
    for i = first, #words do
      -- Only the directories count, which are far fewer than the files that a glob may match.
      local dirs = part.dynamic and i >= part.dynamic and words[i]:match("^(.*[*?[].*)/")
      if dirs then
        for _, path in ipairs(smith.fs.glob(dirs, part.dir) or {}) do
          named[#named + 1] = path
        end
      elseif not words[i]:find("^%-") then
        named[#named + 1] = words[i]
      end
    end
    for _, word in ipairs(named) do
      paths[#paths + 1] = word:find("^[~/]") and word or part.dir .. "/" .. word
    end
  end
  return paths
end

---@param smith smith
---@param call smith.ToolCallEvent
---@return string[]
return function(smith, call)
  local tool, input, paths = call.tool_name, call.input, {}
  if tool == "bash" and type(input.command) == "string" then
    return command_targets(smith, input.command)
  elseif tool == "apply_patch" and type(input.input) == "string" then
    for _, file in ipairs(smith.patch.parse(input.input) or {}) do
      paths[#paths + 1] = file.path
      paths[#paths + 1] = file.move_to
    end
  elseif (tool == "edit" or tool == "write") and type(input.path) == "string" then
    paths[1] = input.path
  end
  return paths
end
