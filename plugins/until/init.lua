-- --until and /until: a run is done only when the session's check passes.

---@param smith smith
return function(smith)
  smith.state.declare { name = "tries", scope = "work" }

  smith.register_command {
    name = "until",
    description = "Keep the model working until a command passes",
    argument_hint = "[COMMAND | off]",
    handler = function(args, ctx)
      return require("until.check").command(smith, args, ctx)
    end,
  }

  smith.on("agent_before_settle", function(event, ctx)
    if event.check and event.outcome.result == "done" then
      return require("until.check").run(smith, event, ctx)
    end
  end)

  smith.register_message_renderer("check", function(entry)
    local text = entry.message.content[1].text or ""
    return { type = "text", text = text:match("^(.-)\n\n[^\n]*$") or text, fold = 8 }
  end)
end
