-- /review: a sub-agent that can only read reviews a change.

---@param smith smith
return function(smith)
  smith.register_command {
    name = "review",
    description = "Have a read-only sub-agent review the uncommitted work, a commit or a branch",
    argument_hint = "[COMMIT | BRANCH | A..B] [FOCUS]",
    handler = function(args, ctx)
      return require("review.run")(args, ctx)
    end,
  }
end
