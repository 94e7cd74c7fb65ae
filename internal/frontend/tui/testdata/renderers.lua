---@param smith smith
return function(smith)
  smith.ui.set_layout {
    { type = "slot", name = "header", children = { "The usual header" } },
    { type = "slot", name = "transcript" },
    { type = "field", name = "model" },
    { type = "slot", name = "editor" },
  }

  smith.on("session_start", function()
    smith.ui.set_header { type = "rule", text = "My header" }
  end)

  smith.register_tool {
    name = "quick",
    description = "Counts",
    parameters = { type = "object", properties = { n = { type = "number" } } },
    execute = function()
      return "raw"
    end,
    render_call = function(args)
      return args.n .. " apples"
    end,
    render_result = function(result)
      return { type = "markdown", text = "- cooked from " .. result.content }
    end,
  }

  smith.register_tool {
    name = "stuck",
    description = "Has a renderer that never answers",
    parameters = { type = "object" },
    execute = function()
      return "the plain result"
    end,
    render_result = function()
      smith.time.sleep(60000)
    end,
  }

  smith.register_message_renderer("badge", function(entry)
    return "★ " .. entry.data.name
  end)

  smith.register_command {
    name = "badge",
    handler = function()
      smith.append_entry("badge", { name = "gold" })
    end,
  }
end
