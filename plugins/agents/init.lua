-- Sub-agents: the agent tool, and the profiles in agents/NAME.md.

local DESCRIPTION = "Have a sub-agent with your tools do a task. It sees only the prompt, "
  .. "and you only its answer. Calls in one reply run in parallel."

local WORKTREE = { type = "string", description = "Project copy to work in" }

-- A profile's description is part of every request.
local MAX_DESCRIPTION = 300

---@param profile smith.Resource
---@return string
local function describe(profile)
  local text = tostring(profile.fields.description or profile.body):gsub("%s+", " ")
  local excess = utf8.offset(text, MAX_DESCRIPTION + 1)
  return profile.name .. ": " .. (excess and text:sub(1, excess - 1) or text)
end

---@param smith smith
---@param profiles smith.Resource[]
local function register(smith, profiles)
  local properties = { prompt = { type = "string" }, name = { type = "string" }, worktree = WORKTREE }
  local by_name, names, lines = {}, {}, {}
  for i, profile in ipairs(profiles) do
    by_name[profile.name] = profile
    names[i], lines[i] = profile.name, describe(profile)
  end
  if #names > 0 then
    properties.profile = { type = "string", enum = names, description = table.concat(lines, "\n") }
  end
  smith.register_tool {
    name = "agent",
    description = DESCRIPTION,
    parameters = { type = "object", properties = properties, required = { "prompt" } },
    read_only = true, -- each of the child's calls is checked separately
    execution_mode = "parallel", -- beside other sub-agents, but not beside reads of what they change
    execute = function(args, ctx)
      return require("agents.run")(smith, args, by_name, ctx)
    end,
    render_call = function(args)
      local name = require("agents.name")(args)
      local profile = args.profile and args.profile ~= name and (" (%s)"):format(tostring(args.profile)) or ""
      return { type = "text", text = ("%s%s: %s"):format(name, profile, tostring(args.prompt or "")), fold = 2 }
    end,
    render_result = function(result)
      return { type = "markdown", text = result.content, fold = 6 }
    end,
  }
end

---@param smith smith
return function(smith)
  register(smith, {})
  smith.on("session_start", function()
    local profiles = assert(smith.resources.find("agents"))
    for _, problem in ipairs(profiles.problems) do
      smith.ui.notify("profile skipped: " .. problem, "warning")
    end
    if #profiles.found > 0 then
      register(smith, profiles.found)
    end
  end)
end
