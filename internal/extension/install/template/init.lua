-- `smith plugin docs` is the guide, and `smith plugin docs api` the reference.
-- To read files or run commands, list the capabilities in plugin.json.

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "greet",
    description = "Greets someone by name.",
    parameters = {
      type = "object",
      properties = { who = { type = "string" } },
      required = { "who" },
    },
    read_only = true,
    execute = function(args)
      return "Hello, " .. args.who .. "!"
    end,
  }

  smith.register_command {
    name = "greet",
    description = "Say hello",
    handler = function(args)
      return "Hello, " .. (args ~= "" and args or "you") .. "!"
    end,
  }
end
