-- Sub-agents: the agent tool, and the profiles in agents/NAME.md.

local DESCRIPTION = "Have a sub-agent with your tools and a fresh context do a task. It sees only the prompt, "
  .. "and you only its answer. Calls in one reply run in parallel."

-- A profile's description is part of every request.
local MAX_DESCRIPTION = 300

---Reads a list of tools as people write it: a YAML list, or names with commas between.
---@param smith smith
---@param written any
---@return string[]?
local function tool_names(smith, written)
  if written == nil then
    return nil
  end
  local spelling, names = {}, {}
  for _, tool in ipairs(smith.get_all_tools()) do
    spelling[tool.name:lower()] = tool.name
  end
  for name in (type(written) == "table" and smith.json.encode(written) or tostring(written)):gmatch("[%w_-]+") do
    names[#names + 1] = spelling[name:lower()] or name
  end
  return names
end

---@param smith smith
---@param profile smith.Resource
---@param prompt string
---@return smith.Delegation? task
---@return string? err
local function task_for(smith, profile, prompt)
  local file, err = smith.resources.read(profile.path)
  if not file then
    return nil, err
  end
  local model, thinking = file.fields.model, file.fields.thinking
  return {
    prompt = prompt,
    name = profile.name,
    instructions = file.body,
    model = model and model ~= "inherit" and tostring(model) or nil,
    thinking = thinking and tostring(thinking):lower() or nil,
    tools = tool_names(smith, file.fields.tools),
  }
end

---@param smith smith
---@param task smith.Delegation
---@return smith.Result? result
---@return string? err
local function run(smith, task)
  local child, err = smith.agent.run(task)
  if not child then
    return nil, err
  end
  local outcome = child.outcome
  local text, failed = outcome.text or "", outcome.result ~= "done"
  if failed then
    text = ("The sub-agent did not finish: %s\n%s"):format(outcome.error or outcome.result, text)
  end
  return {
    content = text:find("%S") and text or "(The sub-agent ended with no answer.)",
    is_error = failed,
    details = { session = child.session, usage = child.usage },
  }
end

---@param profile smith.Resource
---@return string
local function describe(profile)
  local text = tostring(profile.fields.description or profile.body):gsub("%s+", " ")
  return profile.name .. ": " .. text:sub(1, (utf8.offset(text, MAX_DESCRIPTION + 1) or 0) - 1)
end

---@param smith smith
---@param profiles smith.Resource[]
local function offer(smith, profiles)
  local properties, by_name, names, lines = { prompt = { type = "string" } }, {}, {}, {}
  for i, profile in ipairs(profiles) do
    by_name[profile.name], names[i], lines[i] = profile, profile.name, describe(profile)
  end
  if #names > 0 then
    properties.profile = { type = "string", enum = names, description = table.concat(lines, "\n") }
  end
  smith.register_tool {
    name = "agent",
    description = DESCRIPTION,
    parameters = { type = "object", properties = properties, required = { "prompt" } },
    read_only = true, -- each of the child's calls is judged by itself
    execute = function(args)
      if not args.prompt:find("%S") then
        return nil, "the prompt is empty; say what the sub-agent is to do"
      elseif not args.profile then
        return run(smith, { prompt = args.prompt })
      elseif not by_name[args.profile] then
        return nil, "there are no profiles; call again without one"
      end
      local task, err = task_for(smith, by_name[args.profile], args.prompt)
      if not task then
        return nil, err
      end
      return run(smith, task)
    end,
    render_call = function(args)
      return { type = "text", text = (args.profile and tostring(args.profile) .. ": " or "") .. tostring(args.prompt or ""), fold = 2 }
    end,
    render_result = function(result)
      return { type = "markdown", text = result.content, fold = 6 }
    end,
  }
end

---@param smith smith
return function(smith)
  offer(smith, {})
  smith.on("session_start", function()
    local profiles = assert(smith.resources.find("agents"))
    for _, problem in ipairs(profiles.problems) do
      smith.ui.notify("profile skipped: " .. problem, "warning")
    end
    if #profiles.found > 0 then
      offer(smith, profiles.found)
    end
  end)
end
