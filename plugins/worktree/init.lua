-- Separate trees: /worktree for the user, and the worktree tool for a model whose sub-agents have had one.

---@param smith smith
return function(smith)
  smith.register_command {
    name = "worktree",
    description = "List the project's separate trees, or review, merge or remove one",
    argument_hint = "[diff NAME | merge NAME | remove [--force] NAME]",
    handler = function(line, ctx)
      return require("worktree.actions").command(line, ctx)
    end,
    complete = function(typed)
      return require("worktree.actions").complete(typed)
    end,
  }
  smith.register_tool {
    name = "worktree",
    description = "Merge a sub-agent's tree. It also lists, compares or removes trees.",
    exposure = "deferred",
    parameters = {
      type = "object",
      properties = {
        action = { type = "string", enum = { "list", "diff", "merge", "remove" } },
        name = { type = "string" },
      },
      required = { "action" },
    },
    execute = function(args, ctx)
      return require("worktree.actions").tool(args, ctx)
    end,
  }
end
