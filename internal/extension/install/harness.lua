-- Loads a plugin, and makes a command of each test in one of its test files.

---What a plugin's test gets.
---@class smith.Test
---@field ctx smith.Context
---Calls a tool as the model would, through every hook and policy.
---@field tool fun(name: string, args?: table): { text: string, is_error: boolean?, details: any }
---@field command fun(name: string, args?: string): string?, string? Runs one of the plugin's commands.
---Runs the plugin's handlers of an event, and returns the first answer.
---@field emit fun(event: string, payload?: table): any
---@field equal fun(got: any, want: any) Fails unless the two are equal; tables are compared by content.

---@param value any
---@return string
local function show(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = "[" .. show(key) .. "] = " .. show(item)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

---@param smith smith
---@param setup fun(smith: smith) The plugin.
---@param tests table<string, fun(t: smith.Test)>
return function(smith, setup, tests)
  local commands, handlers, ended = {}, {}, {}
  local register_command, on, off = smith.register_command, smith.on, smith.off
  rawset(smith, "register_command", function(command)
    register_command(command)
    commands[command.name] = command.handler
  end)
  rawset(smith, "on", function(event, handler)
    local id = on(event, handler)
    handlers[event] = handlers[event] or {}
    table.insert(handlers[event], function(...)
      if not ended[id] then return handler(...) end
    end)
    return id
  end)
  rawset(smith, "off", function(id)
    off(id)
    ended[id] = true
  end)
  setup(smith)

  ---@param ctx smith.Context
  ---@return smith.Test
  local function helpers(ctx)
    return {
      ctx = ctx,
      tool = function(name, args)
        local result, texts = smith.call_tool(name, args or {}), {}
        for _, block in ipairs(result.content --[[@as table]] or {}) do texts[#texts + 1] = block.text end
        return { text = table.concat(texts), is_error = result.is_error, details = result.details }
      end,
      command = function(name, args)
        return (commands[name] or error("the plugin has no command " .. name, 2))(args or "", ctx)
      end,
      emit = function(event, payload)
        for _, handler in ipairs(handlers[event] or error("the plugin does not handle " .. event, 2)) do
          local answer = handler(payload or {}, ctx)
          if answer ~= nil then return answer end
        end
      end,
      equal = function(got, want)
        if show(got) ~= show(want) then error("got " .. show(got) .. ", want " .. show(want), 2) end
      end,
    }
  end

  assert(type(tests) == "table" and next(tests), "a test file must return a table of functions, by name")
  local names = {}
  for name in pairs(tests) do names[#names + 1] = name end
  table.sort(names)
  for i, name in ipairs(names) do
    register_command {
      name = ("test-case-%04d"):format(i),
      description = tostring(name),
      handler = function(_, ctx) tests[name](helpers(ctx)) end,
    }
  end
end
