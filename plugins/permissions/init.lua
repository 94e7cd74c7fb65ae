-- Permissions: the user's rules, read-only mode, and a question before what
-- undo cannot take back. The sandbox holds whatever is decided here.
-- The other modules are required where they are used, since the first request needs none of them.

---@param smith smith
---@param loaded permissions.Rules
---@return string
local function summary(smith, loaded)
  local state = smith.policy.state()
  local lines = { state.sandbox and "The sandbox is on." or "The sandbox is off." }
  if state.read_only then
    lines[#lines + 1] = "Read-only mode is on."
  end
  for _, list in ipairs({ "deny", "allow", "ask" }) do
    for _, rule in ipairs(loaded[list]) do
      lines[#lines + 1] = ("%-8s %s"):format(list, rule.text) .. (rule.source and "  in " .. rule.source or "")
    end
  end
  for _, grant in ipairs(state.grants) do
    lines[#lines + 1] = ("granted  %s (%s)"):format(grant.rule, grant.span)
  end
  lines[#lines + 1] = "Grants for the project are kept in " .. state.grants_file
  lines[#lines + 1] = "Hosts allowed everywhere are kept in " .. state.grants_file:gsub("[^/]*$", "everywhere", 1)
  return table.concat(lines, "\n")
end

---@param smith smith
return function(smith)
  local loaded ---@type permissions.Rules?
  local function current_rules()
    loaded = loaded or require("permissions.rules").load(smith)
    return loaded
  end

  smith.register_policy {
    name = "permissions",
    permission = function(call)
      -- The sandbox holds bash and its jobs to read-only mode. Nothing holds another tool but its word.
      local sandboxed = call.tool_name == "bash" or call.tool_name == "job"
      if not call.read_only and not sandboxed and smith.policy.state().read_only then
        return { block = true, reason = ("denied: %s cannot be used in read-only mode"):format(call.tool_name) }
      end
      local judgement = require("permissions.judge")(smith, current_rules(), call)
      if judgement.denied then
        return { block = true, reason = judgement.denied }
      elseif #judgement.needs > 0 then
        local why = table.concat(judgement.reasons, "; ")
        if call.tool_name == "bash" then
          why = why .. "\nTo run: " .. call.input.command
        elseif call.tool_name == "job" and call.input.input then
          why = why .. "\nTo type: " .. call.input.input
        end
        local granted, refusal = smith.policy.request(judgement.needs, why)
        if not granted then
          return { block = true, reason = refusal }
        end
      end
    end,
    inspect = function(result)
      return require("permissions.withhold")(smith, current_rules(), result)
    end,
  }

  smith.interfaces.publish {
    name = "permissions",
    version = 1,
    methods = { forbids_reading = { params = { type = "string" }, result = { type = "string" } } },
  }
  smith.interfaces.implement {
    interface = "permissions",
    version = 1,
    name = "rules",
    methods = {
      forbids_reading = function(path)
        local rules = require("permissions.rules")
        local rule = rules.find(current_rules().deny, "read", rules.fits_path(smith, path))
        return rule and rule.text or ""
      end,
    },
  }

  smith.register_command {
    name = "permissions",
    description = "Show the rules and what has been granted",
    handler = function()
      return summary(smith, current_rules())
    end,
  }

  smith.on("session_start", function(_, ctx)
    if ctx.has_ui() then
      local on = smith.policy.state().sandbox
      smith.ui.set_status("sandbox", on and "sandbox" or { text = "no sandbox", style = "warning" })
    end
  end)
end
