-- Code mode: a tool that runs the model's Lua script, which calls other tools.

---@param smith smith
---@param on boolean
local function register(smith, on)
  smith.register_tool {
    name = "code",
    description = "Run a Lua 5.1 script that calls tools, to loop over them or to filter what they return. "
      .. "You get only what it prints. "
      .. "tools.NAME{arguments} returns a tool's text, or nil and an error; that includes tools that are not loaded. "
      .. "It has json.decode, json.encode, string, table and math, and no io or os.",
    parameters = { type = "object", properties = { script = { type = "string" } }, required = { "script" } },
    inactive = not on,
    read_only = true, -- each of the script's calls is checked separately
    execution_mode = "sequential",
    execute = function(args, ctx)
      return require("code.run")(smith, args.script, ctx)
    end,
    render_call = function(args)
      return { type = "code", language = "lua", text = tostring(args.script or ""), fold = 12 }
    end,
  }
end

---@param smith smith
return function(smith)
  register(smith, false)
  smith.events.on("code_mode", function()
    register(smith, true)
  end)
end
