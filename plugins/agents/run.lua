-- Runs one sub-agent.

local others = require("agents.others")

---Reads a list of tools as people write it: a YAML list, or names separated by commas,
---in any case and with * for any text.
---@param smith smith
---@param written any
---@return string[]?
local function tool_names(smith, written)
  if written == nil or written == "" then
    return nil
  end
  local names, all = {}, smith.get_all_tools()
  local text = type(written) == "table" and smith.json.encode(written) or tostring(written)
  for name in text:gsub("%b()", ""):gmatch("[%w_*-]+") do
    name = others.TOOLS[name:lower()] or name:find("^mcp__") and name:gsub("%-", "_") or name
    name = name:find("^mcp__") and not name:find("__", 6, true) and name .. "__*" or name
    local pattern = "^" .. name:lower():gsub("%-", "%%-"):gsub("%*+", ".*") .. "$"
    local before = #names
    for _, tool in ipairs(all) do
      if tool.name:lower():find(pattern) then
        table.insert(names, tool.name)
      end
    end
    if #names == before then
      table.insert(names, name) -- an MCP server may add it later
    end
  end
  return names
end

---Returns the tools that a profile leaves its sub-agent, or nil for all.
---@param smith smith
---@param fields table
---@return string[]?
local function profile_tools(smith, fields)
  local names, denied = tool_names(smith, fields.tools), tool_names(smith, fields.disallowedtools)
  if fields.permissionmode == "plan" or fields.sandbox_mode == "read-only" then
    names = { "read", "grep", "find", "ls" }
  end
  if not denied then
    return names
  end
  local kept, excluded = {}, " " .. table.concat(denied, " ") .. " "
  if excluded:find(" edit ") or excluded:find(" write ") then
    excluded = excluded .. "apply_patch "
  end
  for _, name in ipairs(names or tool_names(smith, "*") or {}) do
    kept[#kept + 1] = not excluded:find(" " .. name .. " ", 1, true) and name or nil
  end
  return kept
end

---@param smith smith
---@param profile smith.Resource
---@param prompt string
---@param ctx smith.Context
---@return smith.Delegation? task
---@return string? err
local function task_for(smith, profile, prompt, ctx)
  local file, err = smith.resources.read(profile.path)
  if not file then
    return nil, err
  end
  local model, thinking, tools = file.fields.model, file.fields.thinking, file.fields.tools
  if type(tools) == "table" and next(tools) and not tools[1] then
    return nil, profile.path .. ": tools must be a list of the tools that the sub-agent gets, such as read, grep"
  end
  if profile.format then
    model, thinking = model and others.model(tostring(model), ctx), others.thinking(smith, file.fields)
  end
  return {
    prompt = prompt,
    name = profile.name,
    instructions = file.body,
    model = model and model ~= "inherit" and tostring(model) or nil,
    thinking = thinking and tostring(thinking):lower() or nil,
    tools = profile_tools(smith, file.fields),
  }
end

-- More of a tree's changed files than this are only counted.
local MAX_PATHS = 20

---@param smith smith
---@param name string
---@return string
local function describe_tree(smith, name)
  local diff, err = smith.trees.diff(name)
  if not diff or #diff.files == 0 then
    return ("[The tree %s: %s]"):format(name, err or "no file was changed")
  end
  local paths = {}
  for i = 1, math.min(#diff.files, MAX_PATHS) do
    paths[i] = ("%s +%d -%d"):format(diff.files[i].path, diff.files[i].added, diff.files[i].removed)
  end
  paths[#paths + 1] = #diff.files > MAX_PATHS and ("and %d more"):format(#diff.files - MAX_PATHS) or nil
  smith.events.emit("worktree_tool")
  pcall(smith.load_tools, { "worktree" }) -- the user may have disabled it
  local text = "[Changed in the tree %s, not yet in the project: %s. The worktree tool shows or merges it.]"
  return text:format(name, table.concat(paths, ", "))
end

---@param smith smith
---@param task smith.Delegation
---@param args { prompt: string, name: string?, profile: string?, worktree: string? }
---@return smith.Result? result
---@return string? err
local function run(smith, task, args)
  local tree = args.worktree
  task.label = require("agents.name")(args)
  if tree and tree ~= "" then
    local made, err = smith.trees.create { name = tree }
    if not made then
      return nil, err
    end
    task.worktree = tree
  end
  local child, err = smith.agent.run(task)
  if not child then
    return nil, err
  end
  local outcome = child.outcome
  local text, failed = outcome.text or "", outcome.result ~= "done"
  if failed then
    text = ("The sub-agent did not finish: %s\n%s"):format(outcome.error or outcome.result, text)
  end
  text = text:find("%S") and text or "(The sub-agent ended with no answer.)"
  return {
    content = task.worktree and text .. "\n\n" .. describe_tree(smith, task.worktree) or text,
    is_error = failed,
    details = { session = child.session, usage = child.usage, worktree = task.worktree },
  }
end

---@param smith smith
---@param args { prompt: string, name: string?, profile: string?, worktree: string? }
---@param by_name table<string, smith.Resource> the profiles
---@param ctx smith.Context
---@return smith.Result? result
---@return string? err
return function(smith, args, by_name, ctx)
  if not args.prompt:find("%S") then
    return nil, "the prompt is empty; say what the sub-agent is to do"
  elseif not args.profile then
    return run(smith, { prompt = args.prompt }, args)
  elseif not by_name[args.profile] then
    return nil, "there are no profiles; call again without one"
  end
  local task, err = task_for(smith, by_name[args.profile], args.prompt, ctx)
  if not task then
    return nil, err
  end
  return run(smith, task, args)
end
