-- Runs the shell hooks of Claude Code's and Codex's settings, in the sandbox.

---@param smith smith
return function(smith)
  smith.on("session_start", function(start)
    local events = {}
    for _, hook in ipairs(smith.resources.hooks()) do
      events[hook.event] = true
    end
    if next(events) then
      require("hooks.events")(events, start.reason)
    end
  end)
end
