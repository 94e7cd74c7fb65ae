-- /undo, /redo, /diff and /history, and the offer to bring the files along on a move or a fork.
-- Each part is loaded when it is first needed, so that none weighs on a launch.

---@param smith smith
return function(smith)
  ---@param part string
  ---@param name string
  local function lazy(part, name)
    return function(...)
      return require("undo." .. part)[name](...)
    end
  end

  smith.state.declare { name = "undone", fork = "fresh" }
  smith.register_command {
    name = "undo",
    description = "Take back the last prompt and its changes, or restore one path",
    argument_hint = "[--force] [--skip | PATH]",
    handler = lazy("rewind", "undo"),
    complete = lazy("rewind", "complete"),
  }
  smith.register_command {
    name = "redo",
    description = "Reverse the last undo or restore",
    argument_hint = "[--force]",
    handler = lazy("rewind", "redo"),
  }
  smith.register_command {
    name = "diff",
    description = "Review what the last prompt, or the session, changed",
    argument_hint = "[session] [PATH]",
    handler = lazy("review", "diff"),
  }
  smith.register_command {
    name = "history",
    description = "Browse the changes to files, and restore to any point",
    argument_hint = "[FILTER | all | show ID [PATH] | restore [before] ID | revert ID]",
    handler = lazy("review", "history"),
  }
  smith.register_message_renderer("turn_changes", lazy("review", "turn"))
  smith.register_message_renderer("changes_list", lazy("changes", "list"))
  smith.register_message_renderer("changes_total", lazy("changes", "total"))
  smith.on("session_before_tree", lazy("rewind", "before_tree"))
  smith.on("session_before_fork", lazy("rewind", "before_fork"))
end
