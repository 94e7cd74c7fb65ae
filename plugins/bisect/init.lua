-- /bisect: finds the call that made a test fail, in scratch trees.

---@param smith smith
return function(smith)
  smith.state.declare { name = "culprit", scope = "branch" }
  smith.register_command {
    name = "bisect",
    description = "Find the call that made a test fail, and offer to revert it",
    argument_hint = "[--revert] COMMAND",
    handler = function(line, ctx)
      return require("bisect.command")(line, ctx)
    end,
  }
end
