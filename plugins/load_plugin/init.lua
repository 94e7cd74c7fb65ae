-- Lets the agent use a plugin that it has written, once the user approves it.

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "load_plugin",
    description = "Load a smith plugin. The user is asked first. After an edit, load it again.",
    exposure = "deferred",
    parameters = { type = "object", properties = { path = { type = "string" } }, required = { "path" } },
    execute = function(args, ctx)
      local name, problem = ctx.load_plugin(args.path)
      if not name then
        return nil, problem
      end
      return name .. " is loaded until this session closes. To keep it, the user can run `smith plugin install`."
    end,
  }
end
