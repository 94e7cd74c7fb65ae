-- Separate trees: /worktree for the user, and the worktree tool for a model whose sub-agents have had one.

---@param smith smith
local function register_tool(smith)
  smith.register_tool {
    name = "worktree",
    description = "List, diff, merge or remove the separate trees of sub-agents.",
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
  -- The tool exists only once a session has a use for it, so that other sessions pay no tokens.
  smith.state.declare { name = "offered" }
  smith.events.on("worktree_tool", function()
    smith.state.set("offered", true)
    register_tool(smith)
  end)
  smith.on("session_start", function()
    if smith.state.get("offered") then
      register_tool(smith)
    end
  end)
end
