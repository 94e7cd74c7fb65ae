-- /name, /session, /usage, /plugins and /reload.

local KINDS = {
  "tool", "command", "shortcut", "flag", "provider", "policy", "renderer", "interface", "implementation", "event",
}

---@param ctx smith.Context
---@return string
local function describe_session(ctx)
  local info, context = ctx.session(), ctx.context_usage()
  local usage, model, lines = info.usage, ctx.model(), {}
  ---@param name string
  ---@param value string?
  local function add(name, value)
    if value and value ~= "" then
      lines[#lines + 1] = ("%-10s%s"):format(name, value)
    end
  end
  add("Session", info.id)
  add("Name", info.name)
  add("File", info.path or "none; nothing is saved")
  add("Fork of", info.fork_of)
  add("Directory", info.dir)
  add("Model", model and model.provider .. "/" .. model.id or info.settings.model)
  add("Thinking", info.settings.thinking)
  add("Entries", tostring(info.entries))
  add("Context", model and ("%d of %d tokens (%.0f%%)"):format(context.tokens, context.context_window, context.percent))
  local cache = ("%d cache read, %d cache write"):format(usage.cache_read, usage.cache_write)
  add("Tokens", ("%d in, %d out, %s"):format(usage.input, usage.output, cache))
  add("Cost", ("$%.4f"):format(usage.cost))
  return table.concat(lines, "\n")
end

---@param plugins smith.PluginInfo[]
---@return string
local function describe_plugins(plugins)
  local lines = {}
  ---@param name string
  ---@param text string
  local function add(name, text)
    lines[#lines + 1] = ("  %-16s%s"):format(name, text)
  end
  for _, plugin in ipairs(plugins) do
    lines[#lines + 1] = ("%s (%s)%s"):format(plugin.name, plugin.source, plugin.loaded and "" or ", not loaded")
    if plugin.tier > 0 and #plugin.grants > 0 then
      add("grants", table.concat(plugin.grants, ", "))
    end
    for _, kind in ipairs(KINDS) do
      local names, mark = plugin.registered[kind], ({ command = "/", flag = "--" })[kind] or ""
      if names then
        add(kind, mark .. table.concat(names, ", " .. mark))
      end
    end
    if plugin.error then
      add("last error", plugin.error)
    end
  end
  return table.concat(lines, "\n")
end

---@param smith smith
return function(smith)
  smith.register_command {
    name = "name",
    description = "Name the session",
    argument_hint = "[NAME]",
    handler = function(name)
      if name == "" then
        name = smith.get_session_name()
        return name ~= "" and name or "The session has no name. Give it one with /name NAME."
      end
      local ok, err = smith.set_session_name(name)
      return ok and "The session is now named " .. name .. ".", err
    end,
  }

  smith.register_command {
    name = "session",
    description = "Show the session's file, model, tokens and cost",
    handler = function(_, ctx)
      return describe_session(ctx)
    end,
  }

  smith.register_command {
    name = "usage",
    description = "Show what was spent, by model and session, and why the cache missed",
    fallback = true,
    handler = function(_, ctx)
      return require("session.usage")(smith, ctx)
    end,
  }

  smith.register_command {
    name = "plugins",
    description = "List the plugins and what each adds",
    handler = function()
      return describe_plugins(smith.get_plugins())
    end,
  }

  smith.register_command {
    name = "reload",
    description = "Load the plugins, their settings and the project's rules again",
    handler = function(_, ctx)
      local warnings, err = ctx.reload()
      if not warnings then
        return nil, "nothing was reloaded: " .. err
      end
      table.insert(warnings, 1, "Reloaded.")
      return table.concat(warnings, "\nwarning: ")
    end,
  }
end
