-- Skills: instructions that the model reads when a task calls for them, or the user sends as /skill:NAME.

-- The limits of the Agent Skills format. A description is part of every request.
local MAX_NAME, MAX_DESCRIPTION = 64, 1024

local YES = { ["true"] = true, yes = true, on = true, ["1"] = true }

local INTRODUCTION = "Skills are instructions for particular tasks. When one fits the task, read its file first. "
  .. "Paths in it are relative to its folder."

---@param text string
---@return string
local function escaped(text)
  return (text:gsub('[&<>"]', { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }))
end

---@param smith smith
---@param skill smith.Resource
---@param args string
---@return string? prompt
---@return string? err
local function expand(smith, skill, args)
  local file, err = smith.resources.read(skill.path)
  if not file then
    return nil, err
  end
  local template = '<skill name="%s" location="%s">\nReferences are relative to %s.'
  local opening = template:format(skill.name, escaped(skill.path), skill.path:match("^(.*)/"))
  return opening .. "\n\n" .. file.body .. "\n</skill>" .. (args ~= "" and "\n\n" .. args or "")
end

---Makes a skill's command, and returns its line for the prompt, if it has one.
---@param smith smith
---@param skill smith.Resource
---@return string? line
---@return string? problem
local function register(smith, skill)
  local description = skill.fields.description or skill.format == "claude" and skill.body
  if type(description) ~= "string" or description == "" then
    return nil, "it has no description; put one in its front matter"
  end
  skill.name = skill.name:gsub("[ .]+", "-")
  if #skill.name > MAX_NAME or not skill.name:find("^[%w_:-]+$") then
    return nil, ("its name must be at most %d letters, digits and hyphens"):format(MAX_NAME)
  end
  if description:find("\n", 1, true) then
    description = description:gsub("%s+", " "):gsub(" $", "")
  end
  local excess = #description > MAX_DESCRIPTION and utf8.offset(description, MAX_DESCRIPTION + 1)
  if excess and excess <= #description then
    description = description:sub(1, excess - 1)
    local warning = "%s: the description was cut at %d characters; shorten it"
    smith.ui.notify(warning:format(skill.path, MAX_DESCRIPTION), "warning")
  end
  smith.register_command {
    name = "skill:" .. skill.name,
    description = description,
    expand = function(args)
      return expand(smith, skill, args)
    end,
  }
  local hidden = YES[tostring(skill.fields["disable-model-invocation"]):lower()]
  return not hidden and ("- %s (%s): %s"):format(skill.name, skill.path, description) or nil
end

---Has a broken skill's command fail with the cause. A warning alone can be lost when the program exits at once.
---@param smith smith
---@param name string
---@param problem string
local function explain(smith, name, problem)
  pcall(smith.register_command, { -- the name may be the problem
    name = "skill:" .. name,
    description = "Broken: " .. problem,
    expand = function()
      return nil, problem
    end,
  })
end

---@param smith smith
---@return boolean
local function can_read(smith)
  for _, name in ipairs(smith.get_active_tools()) do
    if name == "read" or name == "bash" then
      return true
    end
  end
  return false
end

---@param smith smith
return function(smith)
  smith.on("session_start", function(_, ctx)
    local only = smith.get_flag("no-skills") == true
    local query = { marker = "SKILL.md", paths = smith.get_resources().skill_paths, only = only }
    local skills, lines, commands = assert(smith.resources.find("skills", query)), {}, {}
    local names = {}
    for _, problem in ipairs(skills.problems) do
      explain(smith, problem:match("([^/]+)/[Ss][Kk][Ii][Ll][Ll]%.[Mm][Dd]") or "/", problem)
    end
    for _, skill in ipairs(skills.found) do
      local line, problem = register(smith, skill)
      if problem then
        table.insert(skills.problems, skill.path .. ": " .. problem)
        explain(smith, skill.name, skill.path .. ": " .. problem)
      elseif line then
        table.insert(lines, line)
      end
      names[#names + 1] = not problem and skill.name or nil
      if not problem and skill.format == "claude" and skill.fields["user-invocable"] ~= false then
        table.insert(commands, skill)
      end
    end
    if names[1] and ctx.has_ui() then
      local text = ("Skills (%d): %s"):format(#names, table.concat(names, ", "))
      smith.ui.set_widget("loaded skills", { text = text, style = "dim", clip = true }, { placement = "header" })
    end
    if commands[1] then
      smith.events.emit("skill_commands", commands)
    end
    for _, problem in ipairs(skills.problems) do
      smith.ui.notify("skill skipped: " .. problem, "warning")
    end
    if #lines > 0 then
      smith.register_prompt_section {
        name = "skills",
        order = 70,
        build = function()
          return can_read(smith) and INTRODUCTION .. "\n" .. table.concat(lines, "\n") or nil
        end,
      }
    end
  end)
end
