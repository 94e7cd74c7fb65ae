-- Prompt templates: prompts/NAME.md is the command /NAME.

---@param smith smith
---@param path string
---@param args string
---@return string? prompt
---@return string? err
local function expand(smith, path, args)
  local file, err = smith.resources.read(path)
  if not file then
    return nil, err
  end
  local arguments = require("templates.arguments")
  local text, used = arguments.fill(file.body, arguments.split(args))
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
  if owners[name] then
    return ("/%s is a command of the plugin %s; rename the file"):format(name, owners[name])
  elseif template.body == "" then
    return "it is empty"
  end
  local registered = pcall(smith.register_command, {
    name = name,
    description = written(template.fields.description) or template.body,
    argument_hint = written(template.fields["argument-hint"]),
    expand = function(args)
      return expand(smith, template.path, args)
    end,
  })
  return not registered and "a command's name is a letter and then letters, digits, _, - and :; rename the file" or nil
end

---@param smith smith
return function(smith)
  smith.on("session_start", function()
    local query = { paths = smith.get_resources().prompt_paths, only = smith.get_flag("no-prompt-templates") == true }
    local templates, owners = assert(smith.resources.find("prompts", query)), {}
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
