-- Switches model, thinking level and tools together, with /preset NAME or --preset NAME.
-- Presets come from the settings:
--
--   { "plugins": { "presets": {
--       "review": { "model": "sonnet", "thinking": "high", "tools": ["read", "grep"],
--                   "instructions": "Change nothing." }
--   } } }

---@class Preset
---@field model? string
---@field thinking? string
---@field tools? string[]
---@field instructions? string

---@param smith smith
return function(smith)
  ---@return table<string, Preset>
  local function presets()
    return smith.settings.get("plugins.presets") or {}
  end

  ---@return string[]
  local function names()
    local list = {}
    for name in pairs(presets()) do list[#list + 1] = name end
    return list
  end

  ---@param name string
  ---@return string? output, string? problem
  local function apply(name)
    local preset = presets()[name]
    if not preset then
      return nil, ("no preset is named %q; the settings have: %s"):format(name, table.concat(names(), ", "))
    end
    if preset.model then
      local ok, problem = smith.set_model(preset.model)
      if not ok then return nil, problem end
    end
    if preset.thinking then
      local ok, problem = smith.set_thinking_level(preset.thinking)
      if not ok then return nil, problem end
    end
    if preset.tools then smith.set_active_tools(preset.tools) end
    smith.state.set("active", name)
    smith.ui.set_status("preset", name)
    return "Using the preset " .. name .. "."
  end

  smith.register_command {
    name = "preset",
    description = "Switch model, thinking level and tools",
    argument_hint = "[NAME]",
    complete = function(prefix)
      local matching = {}
      for _, match in ipairs(smith.fuzzy(prefix, names())) do matching[#matching + 1] = match.text end
      return matching
    end,
    handler = function(name, ctx)
      if name == "" and ctx.has_ui() and next(presets()) then
        name = ctx.ui.select { title = "Preset", options = names() }
        if not name then return end
      end
      return apply(name)
    end,
  }

  smith.register_flag { name = "preset", type = "string", description = "start with a preset" }

  smith.on("session_start", function(event)
    local name = smith.get_flag("preset")
    if event.reason == "open" and name and name ~= "" then assert(apply(name)) end
  end)

  smith.on("before_agent_start", function(event)
    local preset = presets()[smith.state.get("active")]
    if preset and preset.instructions then
      return { system_prompt = event.system_prompt .. "\n\n" .. preset.instructions }
    end
  end)
end
