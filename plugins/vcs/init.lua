-- The vcs tool: the repository and the undo log, for the model. It is off until it is chosen,
-- as with --tools +vcs.

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "vcs",
    inactive = true,
    read_only = true,
    description = "Look at version history. Of the git or jj repository: "
      .. "status, log, diff (of revision, else uncommitted), blame. "
      .. "Of the undo log, which records every write and command: operations, operation_diff, "
      .. "interdiff (operation against other), evolog (a path's changes), file (a path as operation left it).",
    parameters = {
      type = "object",
      properties = {
        action = {
          type = "string",
          enum = { "status", "log", "diff", "blame", "operations", "operation_diff", "interdiff", "evolog", "file" },
        },
        path = { type = "string" },
        revision = { type = "string" },
        operation = { type = "string" },
        other = { type = "string" },
        limit = { type = "integer", minimum = 1, description = "Entries, default 20" },
        offset = { type = "integer", minimum = 1, description = "First line of the answer" },
      },
      required = { "action" },
    },
    execute = function(args)
      return require("vcs.actions")(args)
    end,
  }
end
