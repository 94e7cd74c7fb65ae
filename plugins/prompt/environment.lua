-- What the model is told of where it works. Each fact has a line of its own, since
-- a later change reaches the model as the lines that differ.

local SYSTEMS = { linux = "Linux", darwin = "macOS" }
local UNATTENDED = "Nobody can answer or grant anything while you work: decide, finish, and say what you assumed."

---@param head smith.Head?
---@return string
local function repository(head)
  if not head then
    return "Version control: none"
  end
  local place = head.branch and ", on branch " .. head.branch or head.detached and ", detached HEAD" or ""
  local unfinished = head.in_progress and ", in the middle of a " .. head.in_progress or ""
  return "Version control: " .. head.tool .. place .. unfinished
end

---@param policy smith.PolicyState
---@return string
local function sandbox(policy)
  if not policy.sandbox then
    return "Sandbox: off"
  end
  local network, allowed = "no network but what the user allows, host by host", {}
  for _, grant in ipairs(policy.grants) do
    local kind = grant.rule:match("^(%a+):")
    if grant.rule == "net" then
      network = "the network is open"
    elseif kind == "read" or kind == "net" or kind == "port" or kind == "write" and not policy.read_only then
      allowed[#allowed + 1] = "\nAlso allowed: " .. grant.rule
    end
  end
  local writes = policy.read_only and "the project is read-only" or "writes only to the project, temp and build caches"
  return ("Sandbox: %s; %s%s"):format(network, writes, table.concat(allowed))
end

---@param check string?
---@return string
local function until_passes(check)
  if not check or check == "" or check == "off" then
    return ""
  end
  return ("\nWhen you stop, smith runs the user's check and shows you any failure. It must pass: `%s`"):format(check)
end

---@param smith smith
---@param ctx smith.Context
---@return string
return function(smith, ctx)
  local system = smith.get_system()
  return table.concat({
    "Date: " .. smith.time.format(smith.time.now()):sub(1, #"2000-01-01"),
    ("System: %s, %s"):format(SYSTEMS[system.os] or system.os, system.arch),
    repository(system.repository),
    sandbox(smith.policy.state()) .. until_passes(ctx.session().settings.check),
    not ctx.has_ui() and UNATTENDED or nil,
  }, "\n")
end
