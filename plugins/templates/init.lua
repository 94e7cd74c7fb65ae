-- Prompt templates: prompts/NAME.md is the command /NAME.

---@param smith smith
---@param template smith.Resource
---@param args string
---@param ctx smith.Context
---@return string? prompt
---@return string? err
local function expand(smith, template, args, ctx)
  local file, err = smith.resources.read(template.path)
  if not file then
    return nil, err
  end
  local arguments, format = require("templates.arguments"), template.format
  local text, used
  if format == "claude" then
    text, used = require("templates.claude")(file, args, ctx)
  else
    text, used = arguments.fill(file.body, arguments.split(args, format == "codex"), format)
  end
  if not text then
    return nil, tostring(used)
  elseif template.path:lower():find("/skill%.md$") then
    text = ("References are relative to %s.\n\n%s"):format(template.path:match("^(.*)/"), text)
  end
  return (used or args == "") and text or text .. "\n\n" .. args
end

---A field as it was written: YAML reads [PATH] as a list.
---@param value any
---@return string?
local function written(value)
  if type(value) == "table" then
    return type(value[1]) == "string" and "[" .. value[1] .. "]" or nil
  end
  return value and tostring(value) or nil
end

---@param smith smith
---@param template smith.Resource
---@param owners table<string, string> the plugin of each command
---@return string? problem
local function register(smith, template, owners)
  local name = template.name:gsub("[ .]+", "-")
  if template.format and (owners[name] or not name:find("^%a")) then -- the file is not smith's to have renamed
    name = template.format .. ":" .. name
  end
  if owners[name] then
    return ("/%s is a command of the plugin %s; rename the file"):format(name, owners[name])
  elseif template.body == "" then
    return "it is empty"
  end
  local registered = pcall(smith.register_command, {
    name = name,
    description = written(template.fields.description) or template.body,
    argument_hint = written(template.fields["argument-hint"]),
    expand = function(args, ctx)
      return expand(smith, template, args, ctx)
    end,
  })
  return not registered and "a command's name is a letter and then letters, digits, _, - and :; rename the file" or nil
end

---@param smith smith
return function(smith)
  smith.register_command {
    name = "init",
    description = "Draft an AGENTS.md for this project",
    argument_hint = "[WISHES]",
    fallback = true,
    expand = function(args)
      return require("templates.draft") .. (args ~= "" and "\n\n" .. args or "")
    end,
  }

  -- In Claude Code a skill is a command too. It comes first, so that a template of its name replaces it.
  local skills = {} ---@type smith.Resource[]
  smith.events.on("skill_commands", function(list)
    skills = list
  end)

  smith.on("session_start", function()
    local query = { paths = smith.get_resources().prompt_paths, only = smith.get_flag("no-prompt-templates") == true }
    local templates, owners = assert(smith.resources.find("prompts", query)), {}
    for _, skill in ipairs(skills) do
      table.insert(templates.found, 1, skill)
    end
    for _, command in ipairs(templates.found[1] and smith.get_commands() or {}) do
      owners[command.name] = not command.fallback and command.plugin or nil
    end
    for _, template in ipairs(templates.found) do
      local problem = register(smith, template, owners)
      if problem then
        table.insert(templates.problems, template.path .. ": " .. problem)
      end
    end
    for _, problem in ipairs(templates.problems) do
      smith.ui.notify("prompt template skipped: " .. problem, "warning")
    end
  end)
end
