-- /race: several models try one task side by side, each in a tree of its own.

---@param smith smith
return function(smith)
  smith.state.declare { name = "results", fork = "fresh" }
  smith.register_command {
    name = "race",
    description = "Have several models try a task side by side, and merge the best attempt",
    argument_hint = "MODEL,MODEL [--from ENTRY] [--until COMMAND] PROMPT | --pick N | --resume | --discard [all]",
    handler = function(line, ctx)
      return require("race.command")(line, ctx)
    end,
  }
  smith.register_message_renderer("race_pick", function(entry)
    local text = ("%s was chosen in the race for: %s"):format(entry.data.name, entry.data.prompt)
    return { type = "text", text = text, fold = 3 }
  end)
end
